"""A model together with the user's rows: where every verb starts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from demarcate._errors import InputError, listing
from demarcate._forms.classifier import Classifier
from demarcate._forms.view import Subject
from demarcate._importers import import_model
from demarcate._importers.functions import Output
from demarcate._tables.containers import container_of
from demarcate._tables.labels import plain_values
from demarcate._tables.reading import as_rows, read_rows, require_width
from demarcate._tables.schema import Column, Schema
from demarcate._tables.table import Table
from demarcate._types import Array, Label, Rows

MOST_JUDGED = 5000
"""Fidelity is measured on at most this many rows."""

UNJUDGED = -1


@dataclass(frozen=True, eq=False)
class Problem:
    """`table` keeps the user's container, and `subject` uses the one that the model needs."""

    subject: Subject
    table: Table

    @property
    def classifier(self) -> Classifier:
        return self.subject.classifier

    @property
    def schema(self) -> Schema:
        return self.table.schema

    @cached_property
    def sample(self) -> Array:
        return self.table.values[self.table.sample(MOST_JUDGED)]

    @cached_property
    def sample_codes(self) -> Array:
        return self.judge(self.sample)

    def judge(self, values: Array) -> Array:
        """Class codes, with UNJUDGED for rows with gaps if the model refuses those."""
        try:
            return self.subject.codes(values)
        except InputError:
            whole = np.isfinite(values).all(axis=1)
            if whole.all() or not whole.any():
                raise
        codes = np.full(len(values), UNJUDGED)
        codes[whole] = self.subject.codes(values[whole])
        return codes

    def read(self, rows: Rows, name: str = "X") -> Table:
        """Read further rows with the same columns."""
        named = container_of(rows) != "array" and self.schema.keys != list(range(len(self.schema)))
        table = read_rows(rows, self.schema.keys if named else None, name)
        require_width(len(table.schema), len(self.schema), name)
        return table

    def with_rows(self, rows: Rows, name: str = "X") -> "Problem":
        """The same model with other rows."""
        table = self.read(rows, name).with_categories(
            dict.fromkeys(np.flatnonzero(self.schema.categorical).tolist(), ())
        )
        values = table.recoded(self.schema)
        for position in np.flatnonzero((np.isnan(values) & ~np.isnan(table.values)).any(axis=0)):
            column = self.schema.columns[position]
            new = [
                value
                for value in table.schema.columns[position].categories or ()
                if value not in (column.categories or ())
            ]
            raise InputError(
                f"{name} has {listing(new)} in {column.name}, which the first rows lacked. Pass all at once."
            )
        return Problem(self.subject, Table(self.schema, values, table.index))


def pose(
    model: Any,
    X: Rows | None,
    *,
    output: Output | None = None,
    classes: Sequence[Label] | None = None,
    extent: Array | None = None,
    name: str = "X",
    one_or_many: bool = False,
) -> Problem:
    """Without `X`, `extent` gives a (low, high) for each column of a model that does not know its width.

    With `one_or_many`, a vector is one row rather than one column.
    """
    classifier = import_model(model, output, as_rows(X, None) if one_or_many else X)
    if one_or_many:
        X = as_rows(X, classifier.width)
    table = _no_rows(classifier, extent) if X is None else read_rows(X, classifier.keys, name)
    if classifier.width is not None:
        require_width(len(table.schema), classifier.width, name)
    lineage = classifier.features.lineage(len(table.schema))
    table = table.with_categories(lineage.categories)
    schema = table.schema
    if classifier.takes == "array":
        schema = replace(schema, container="array")
    elif classifier.takes == "frame" and schema.container == "array":
        schema = replace(schema, container="pandas")
    problem = Problem(Subject(classifier, schema, lineage), table)
    if classifier.open_classes:
        _meet(problem, extent)
    if classes is not None:
        classifier.name_classes(plain_values(classes))
    return problem


def _no_rows(classifier: Classifier, extent: Array | None) -> Table:
    width = classifier.width or (None if extent is None else len(extent))
    if width is None:
        raise InputError(f"Pass X or bounds, so that it is known which rows {classifier.name} takes.")
    columns = tuple(map(Column, classifier.keys or range(width)))
    return Table(Schema(columns), np.empty((0, width)))


def _meet(problem: Problem, extent: Array | None) -> None:
    """Show a function varied rows first: on round numbers alone, its scores could pass for labels."""
    generator, count = np.random.default_rng(0), 64
    subject = problem.subject.widened(np.arange(len(problem.schema)))
    if len(problem.table):
        rows = problem.table.values[generator.integers(len(problem.table), size=(2, count))]
        blended = rows[0] + generator.random((count, 1)) * (rows[1] - rows[0])
        values = np.where(problem.schema.categorical | ~np.isfinite(blended), rows[0], blended)
        replace(problem, subject=subject).judge(np.vstack([values, rows[1]]))
    elif extent is not None and len(extent) == len(problem.schema):
        subject.codes(generator.uniform(extent[:, 0], extent[:, 1], (count, len(extent))))
