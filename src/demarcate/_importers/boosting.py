"""What the boosting libraries share: their scores, and their own handling of categories."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np

from demarcate._errors import InputError, NotExact, listing
from demarcate._forms.classifier import log_odds_of
from demarcate._forms.features import Lineage, Vocabulary
from demarcate._forms.linear import Linear
from demarcate._forms.trees import Trees
from demarcate._importers.conversion import Columns, Output, Request
from demarcate._tables.containers import as_numpy, container_of
from demarcate._tables.labels import plain_values
from demarcate._types import Array, Rows

BOOSTER = "the booster"
FLOAT32_SUMS = 2e-6
"""The precision of scores that a library adds up in float32."""


@dataclass(frozen=True)
class Link:
    """What a booster's `predict` makes of its only score: the increasing `function` of `scale` times that score.

    The second class wins where the result is above `cut`.
    """

    function: Literal["identity", "sigmoid", "exp", "softplus", "square"]
    scale: float = 1.0
    cut: float = 0.5

    def score_at(self, value: float) -> float:
        with np.errstate(all="ignore"):
            inverse = _INVERSES[self.function](np.float64(value))
        return float(inverse / self.scale)

    def lead_at(self, probability: float) -> float:
        return self.score_at(probability) - self.score_at(self.cut)

    def read_as(self, output: Output) -> "Link":
        return replace(self, cut=0.5 if output == "probability" else 0.0)

    def applied(self, form: Trees | Linear) -> Trees | Linear:
        """From a form that cuts the score at zero, the one that decides as `predict` does."""
        if not np.isfinite(score := self.score_at(self.cut)):
            raise NotExact(f"the booster's output is always above {self.cut:g}")
        return form.cut_at(score) if score else form


_INVERSES: dict[str, Any] = {
    "identity": lambda value: value,
    "sigmoid": log_odds_of,
    "exp": np.log,
    "softplus": lambda value: np.log(np.expm1(value)),
    "square": np.sqrt,
}


def output_of(objective: str, stated: Output | None, given: Output | None) -> Output:
    """The meaning of a booster's output, which the user gives only if the objective does not state it."""
    if (output := stated or given) is None:
        raise InputError(
            f'This booster is a regressor ({objective}). If it gives probabilities, pass output="probability", '
            'and if it gives margins, output="logit".'
        )
    return output


def boosted_scores(start: Array, tree_class: Array) -> dict[str, Any]:
    """The `base` and `first_class` of a booster, whose only score for two classes is the second's lead."""
    lone = len(start) == 1
    return {"base": np.r_[[0.0] * lone, start], "first_class": np.asarray(tree_class, dtype=np.int64) + lone}


def codes_in_bitset(words: Array) -> Array:
    return np.flatnonzero(np.unpackbits(np.asarray(words, dtype="<u4").view(np.uint8), bitorder="little"))


def paired(codes_by_node: Mapping[int, Any]) -> Array:
    """The `left_codes` of a Trees form."""
    return np.array([(node, code) for node, codes in codes_by_node.items() for code in codes], np.int64).reshape(-1, 2)


@dataclass(frozen=True, eq=False)
class Categories:
    """A booster's categorical inputs. Those in `named` are coded by their place in a list, the others are codes.

    The names of the `garbled` inputs were lost and only their number is known, so those rely on a frame's own codes.
    With `as_codes`, a booster that was trained on names is asked with an array of their codes.
    An unseen name is a gap, or with `unseen_as_next` the name that follows it in sorted order.
    """

    width: int
    named: Mapping[int, Sequence[Any]]
    coded: Mapping[int, Vocabulary]
    garbled: Mapping[int, int] = field(default_factory=dict)
    as_codes: bool = False
    unseen_as_next: bool = False

    def given(self, request: Request) -> "Categories":
        """In an array of numbers, the booster takes each category as its code."""
        counts = {**{position: len(names) for position, names in self.named.items()}, **self.garbled}
        if not counts or not holds_codes(request.example()):
            return self
        coded = {position: Vocabulary(BOOSTER, range(count)) for position, count in counts.items()}
        return Categories(self.width, {}, {**self.coded, **coded}, as_codes=True)

    def columns(self, names: Sequence[str] | None) -> Columns:
        return Columns(self.width, names, "array" if names is None or self.as_codes else "frame")

    def transform(self, rows: Rows) -> Rows:
        if not (self.named or self.garbled) or container_of(rows) == "array":
            return rows
        columns = columns_of(rows)
        for position, names in self.named.items():
            places: dict[Any, float] = {name: code for code, name in enumerate(names)}
            values = columns[position].tolist()
            for unseen in plain_values({*values} - {*names}) if self.unseen_as_next else ():
                later = [name for name in names if type(name) is type(unseen) and name > unseen]
                places[unseen] = places[min(later)] if later else np.nan
            columns[position] = np.array([places.get(value, np.nan) for value in values])
        for position in self.garbled:
            codes = self.as_trained(rows).iloc[:, position].cat.codes.to_numpy()
            columns[position] = np.where(codes < 0, np.nan, codes)
        return np.column_stack(columns).astype(float)

    def trace(self, lineage: Lineage) -> Lineage:
        named = {position: Vocabulary(BOOSTER, names) for position, names in self.named.items()}
        garbled = {p: Vocabulary(BOOSTER, range(count), route=(self,)) for p, count in self.garbled.items()}
        return lineage.sized(self.width).encoded({**self.coded, **named, **garbled})

    def as_trained(self, rows: Rows) -> Rows:
        """A pandas frame with the category type wherever the booster was trained on one."""
        if container_of(rows) != "pandas":
            return rows
        if lost := [rows.columns[p] for p in self.garbled if rows.dtypes.iloc[p] != "category"]:
            raise InputError(
                f"XGBoost does not store the non-ASCII categories of {listing(lost)} whole. Pass a frame with the "
                "category type that it was trained on."
            )
        plain = {rows.columns[p]: list(names) for p, names in self.named.items() if rows.dtypes.iloc[p] != "category"}
        if plain:
            rows = rows.copy()
            for key, names in plain.items():
                rows[key] = rows[key].astype("category").cat.set_categories(names)
        return rows


def holds_codes(rows: Rows | None) -> bool:
    """Whether these rows are plain numbers, which cannot name a category."""
    kind = getattr(getattr(rows, "dtype", None), "kind", "O")
    return container_of(rows) == "array" and kind in "biuf"


def columns_of(rows: Rows) -> list[Array]:
    if container_of(rows) == "array":
        return list(as_numpy(rows).T)
    import narwhals as nw

    return [column.to_numpy() for column in nw.from_native(rows, eager_only=True).iter_columns()]
