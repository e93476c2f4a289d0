"""A model together with the user's rows: where every verb starts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from demarcate._api.layers import InnerLayer
from demarcate._engines.refuter.forms import from_every_class
from demarcate._errors import InputError, listing
from demarcate._forms.classifier import BlackBox, Classifier
from demarcate._forms.features import UNCHANGED, Lineage
from demarcate._forms.predictor import Predictor
from demarcate._forms.sparsity import with_absent_cells
from demarcate._importers import import_model
from demarcate._importers.functions import Output
from demarcate._tables.blocks import at_once, per_row
from demarcate._tables.columns import Column
from demarcate._tables.containers import container_of
from demarcate._tables.reading import as_rows, read_rows, require_width
from demarcate._tables.schema import Schema
from demarcate._tables.table import Table
from demarcate._types import Array, ClassNames, Label, Rows

MOST_JUDGED = 5000
"""Fidelity is measured on at most this many rows, and on further ones of the classes that are rare among them."""
_ENOUGH_OF_A_CLASS = 100
_MOST_SCREENED, _MOST_CELLS_SCREENED = 100_000, 20_000_000

SAMPLED = "demarcate sample"
"""The key in a pandas frame's `attrs` for its own length and that of the table that it is a sample of."""

UNJUDGED = -1
_VARIED_ROWS = 64


@dataclass(frozen=True, eq=False)
class ModelledTable:
    """`table` keeps the user's container, and `predictor` uses the one that the model needs.

    `first_answers` holds varied rows and the codes that a live model first gave them. With a `layer`, the
    table holds its outputs, and the model is the rest of the network. `sampled` is what the rows hold under SAMPLED.
    """

    predictor: Predictor
    table: Table
    first_answers: tuple[Array, Array] | None = None
    layer: InnerLayer | None = None
    sampled: tuple[int, int] = (0, 0)

    @property
    def classifier(self) -> Classifier:
        return self.predictor.classifier

    @property
    def schema(self) -> Schema:
        return self.table.schema

    @property
    def total(self) -> int:
        """How many rows the table stands for. A part of a sample inherits its mark, but stands for itself."""
        return self.sampled[1] if self.sampled[0] == len(self.table) else len(self.table)

    @cached_property
    def sample(self) -> Array:
        return self.table.values[self.table.sample(MOST_JUDGED)]

    @cached_property
    def sample_codes(self) -> Array:
        return self.judge(self.sample)

    @cached_property
    def of_every_class(self) -> tuple[Array, Array]:
        """Rows and their codes: the sample's judged ones, and then others of the classes that it has few of."""
        judged = self.sample_codes != UNJUDGED
        rows, codes = [self.sample if judged.all() else self.sample[judged]], self.sample_codes[judged]
        others = np.delete(np.arange(len(self.table)), self.table.sample(MOST_JUDGED))
        others = np.random.default_rng(0).permutation(others)
        others = others[: min(_MOST_SCREENED, _MOST_CELLS_SCREENED // len(self.schema))]
        for start in range(0, len(others), together := at_once(self.table.values, 4 * MOST_JUDGED)):
            counts = np.bincount(codes, minlength=len(self.classifier.classes))
            if counts.min() >= _ENOUGH_OF_A_CLASS and not self.classifier.open_classes:
                break
            values = self.table.values[others[start : start + together]]
            found = self.judge(values)
            rare = ~np.isin(found, [UNJUDGED, *np.flatnonzero(counts >= _ENOUGH_OF_A_CLASS)])
            rows, codes = [*rows, values[rare]], np.r_[codes, found[rare]]
        return (rows[0] if len(rows) == 1 else np.vstack(rows)), codes

    def in_turns(self, most: int) -> tuple[Array, Array]:
        """At most this many rows and their codes, taken from the classes in turn."""
        values, codes = self.of_every_class
        chosen = from_every_class(codes, most)
        return values[chosen], codes[chosen]

    def judge(self, values: Array) -> Array:
        """Class codes, with UNJUDGED for rows with gaps if the model refuses those."""
        return per_row(self._judged, values)

    def _judged(self, values: Array) -> Array:
        try:
            return self.predictor.codes(values)
        except InputError:
            whole = np.isfinite(values).all(axis=1)
            if whole.all() or not whole.any():
                raise
        codes = np.full(len(values), UNJUDGED)
        codes[whole] = self.predictor.codes(values[whole])
        return codes

    def with_classifier(self, classifier: Classifier) -> "ModelledTable":
        if classifier is self.classifier:
            return self
        return replace(self, predictor=replace(self.predictor, classifier=classifier))

    def named_after(self, labels: Sequence[Label]) -> "ModelledTable":
        """A copy in which a model that only numbers its classes takes these labels, in order."""
        return self.with_classifier(self.classifier.named_after(labels))

    def remembering(self, values: Array) -> "ModelledTable":
        """A copy that will notice if a live model comes to judge these rows differently."""
        if not (self.classifier.live and len(values)):
            return self
        return replace(self, first_answers=(values, self.judge_freely(values)))

    def require_unchanged(self) -> None:
        """Call this before asking the model again on behalf of a finished result."""
        if self.first_answers is None:
            return
        values, codes = self.first_answers
        now = self.judge_freely(values)
        # A model that decides at random differs from itself too, and has not changed.
        if (now != codes).any() and (now == self.judge_freely(values)).all():
            raise InputError(
                f"{self.classifier.name} decides differently than when this result was made, and its code could not "
                "be copied, so the result can no longer answer. Compute it again."
            )

    def judge_freely(self, values: Array) -> Array:
        return replace(self, predictor=self.predictor.widened(np.arange(len(self.schema)))).judge(values)

    def read(self, rows: Rows, name: str = "X") -> Table:
        """Read further rows with the same columns."""
        if self.layer is not None and self.layer.takes(given := read_rows(rows, name=name)):
            return self.layer.outputs(given)
        named = container_of(rows) != "array" and self.schema.keys != list(range(len(self.schema)))
        table = read_rows(rows, self.schema.keys if named else None, name)
        require_width(len(table.schema), len(self.schema), name)
        return table

    def with_more_categories(self, known: Mapping[int, Iterable[Any]]) -> "ModelledTable":
        """A copy in which categorical columns may take these values too."""
        table, asked = self.table.with_more_categories(known), self.predictor.schema
        schema = replace(table.schema, container=asked.container, sparse=asked.sparse)
        return replace(self, predictor=replace(self.predictor, schema=schema), table=table)

    def with_rows(self, rows: Rows, name: str = "X") -> "ModelledTable":
        """The same model with other rows."""
        table = self.read(rows, name).with_categories(
            dict.fromkeys(np.flatnonzero(self.schema.categorical).tolist(), ())
        )
        values = table.recoded(self.schema)
        for position in np.flatnonzero(self.schema.categorical):
            if not (np.isnan(values[:, position]) & ~np.isnan(table.values[:, position])).any():
                continue
            column = self.schema.columns[position]
            new = [value for value in table.schema.columns[position].categories or () if not column.knows(value)]
            raise InputError(
                f"{name} has {listing(new)} in {column.name}, which the first rows lacked. Pass all at once."
            )
        layer = self.layer and replace(self.layer, source=read_rows(rows, name=name))
        return replace(self, table=Table(self.schema, values, table.index), layer=layer)


def apply_from_layer(
    model: Any, X: Rows | None, name: str, output: Output | None, classes: ClassNames
) -> ModelledTable:
    layer = InnerLayer.of(model, name, X)
    modelled = apply_model(layer.cut.rest, layer.cut.outputs(layer.source.values), output=output, classes=classes)
    modelled = replace(modelled, table=replace(modelled.table, index=layer.source.index), layer=layer)
    return modelled.with_classifier(replace(modelled.classifier, name=type(model).__name__))


def apply_model(
    model: Any,
    X: Rows | None,
    *,
    output: Output | None = None,
    classes: ClassNames = None,
    extent: Array | None = None,
    example: Table | None = None,
    name: str = "X",
    one_or_many: bool = False,
) -> ModelledTable:
    """Without `X`, the columns are those of an `example` row, or else the model's own.

    `extent` gives a (low, high) for each column of a model that does not know its width.
    With `one_or_many`, a vector is one row rather than one column.
    """
    given = X if X is not None or example is None else example.schema.rows(example.values)
    classifier = import_model(model, output, as_rows(given, None) if one_or_many else given)
    if one_or_many:
        given = as_rows(given, classifier.width)
    table = _no_rows(classifier, extent) if given is None else read_rows(given, classifier.keys, name)
    if classifier.width is not None:
        require_width(len(table.schema), classifier.width, name)
    lineage = classifier.features.lineage(len(table.schema))
    table = table.with_categories(lineage.categories)
    if classifier.takes == "frame" and classifier.keys is None and table.schema.container == "array":
        table = replace(table, schema=replace(table.schema, as_objects=True))  # CatBoost refuses a float as a category
    # Without rows, the user's type is not known.
    classifier = replace(classifier, float32=np.flatnonzero(table.schema.float32 | (given is None)).tolist())
    predictor = Predictor(_for_times(classifier, table.schema, lineage), _asked_in(classifier, table), lineage)
    sampled = (0, 0) if table.index is None else getattr(given, "attrs", {}).get(SAMPLED, (0, 0))
    modelled = ModelledTable(with_absent_cells(predictor, table.values), table, sampled=sampled)
    if classifier.open_classes or classifier.live:
        modelled = _meet(modelled, _varied_rows(table, extent))
    if classes is not None:
        modelled = modelled.with_classifier(modelled.classifier.named(classes))
    return modelled if X is not None else replace(modelled, table=replace(table, values=table.values[:0], index=None))


def _no_rows(classifier: Classifier, extent: Array | None) -> Table:
    width = classifier.width or (None if extent is None else len(extent))
    if width is None:
        raise InputError(f"Pass X or bounds, so that it is known which rows {classifier.name} takes.")
    columns = tuple(map(Column, classifier.keys or range(width)))
    return Table(Schema(columns), np.empty((0, width)))


def _asked_in(classifier: Classifier, table: Table) -> Schema:
    """The user's own container, unless the model cannot take it."""
    schema = table.schema
    if schema.as_objects:
        return replace(schema, sparse=None)
    if schema.sparse is not None:
        try:
            classifier.ask(classifier.predict, schema.rows(table.values[[0, 0, -1]]))
            return schema
        except InputError:
            schema = replace(schema, sparse=None)
    if classifier.takes == "array":
        return replace(schema, container="array")
    return (
        replace(schema, container="pandas") if classifier.takes == "frame" and schema.container == "array" else schema
    )


def _for_times(classifier: Classifier, schema: Schema, lineage: Lineage) -> Classifier:
    """A model that is handed dates as they are counts them in units of its own, which no form records."""
    for position, column in enumerate(schema.columns):
        if column.step and (lineage.shapes[:, position] == UNCHANGED).any() and not classifier.black_box:
            return replace(
                classifier, form=BlackBox(f"{classifier.name} reads the {column.kind}s of {column.name} itself")
            )
    return classifier


def _varied_rows(table: Table, extent: Array | None) -> Array:
    """Rows, and blends of them: on round numbers alone, a function's scores could pass for labels."""
    generator, width = np.random.default_rng(0), len(table.schema)
    if len(table):
        rows = table.values[generator.integers(len(table), size=(2, _VARIED_ROWS))]
        with np.errstate(invalid="ignore"):
            blended = rows[0] + generator.random((_VARIED_ROWS, 1)) * (rows[1] - rows[0])
        return np.vstack([np.where(table.schema.categorical | ~np.isfinite(blended), rows[0], blended), rows[1]])
    if extent is not None and len(extent) == width and np.isfinite(extent).all():
        return generator.uniform(extent[:, 0], extent[:, 1], (_VARIED_ROWS, width))
    return np.empty((0, width))


def _meet(modelled: ModelledTable, varied: Array) -> ModelledTable:
    """Learn what a model's outputs mean, which classes it gives, and how it decides today."""
    classifier, schema = modelled.classifier, modelled.predictor.schema.widened(np.arange(len(modelled.schema)))
    if classifier.settle is not None:
        rows = varied if len(varied) else np.random.default_rng(0).random((_VARIED_ROWS, len(schema)))
        whole = np.isfinite(rows).all(axis=1)
        settled = classifier.settle(classifier, schema.rows(rows[whole] if whole.any() else rows.copy()))
        modelled = modelled.with_classifier(settled)
    if classifier.live:
        return modelled.remembering(varied)
    if len(varied):
        modelled.judge_freely(varied)
    return modelled
