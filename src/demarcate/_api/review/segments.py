"""Groups of rows, each with a description that is true as printed."""

import itertools
from dataclasses import dataclass
from typing import Any

import numpy as np

from demarcate._errors import InputError, LimitError
from demarcate._tables.blocks import at_once
from demarcate._tables.columns import Column
from demarcate._tables.containers import container_of
from demarcate._tables.reading import read_rows
from demarcate._tables.table import Table
from demarcate._tables.wording import format_exactly
from demarcate._types import Array, Rows

_MOST_SEGMENTS, _MOST_CONDITIONS, _MOST_GROUPS = 3, 3, 200
_MOST_COLUMNS, _MOST_ROWS, _MOST_VALUES = 100, 4000, 12
_LEAST_LIFT, _LEAST_GAIN, _LEAST_COVER = 1.25, 1.1, 0.05
_FEWEST_SHOWN = 3  # three conditions can single out any row or two, which tells nothing


@dataclass(frozen=True)
class Segment:
    """The `rows` of X that `text` describes, of which `shown` show the finding."""

    text: str
    rows: int
    shown: int

    @property
    def share(self) -> float:
        return self.shown / self.rows

    def __str__(self) -> str:
        return f"{self.text}: {self.shown:,} of {self.rows:,} rows ({self.share:.0%})"


@dataclass(frozen=True)
class _Condition:
    """`relation` is "=", "≤" or ">". A gap meets none."""

    position: int
    relation: str
    value: float

    def met_by(self, values: Array) -> Array:
        compare: Any = {"=": np.equal, "≤": np.less_equal, ">": np.greater}[self.relation]
        return compare(values[:, self.position], self.value)

    def text(self, column: Column) -> str:
        return f"{column.name} {self.relation} {format_exactly(column.decode(self.value))}"


def telling_segments(table: Table, positions: list[int], shown: Array) -> list[Segment]:
    """A few segments in which the thing is much commoner than overall, each chosen among the rows not yet covered."""
    if shown.sum() < _FEWEST_SHOWN or shown.all():
        return []
    sample = np.union1d(
        table.sample(_MOST_ROWS), np.flatnonzero(shown)[:: shown.sum() // at_once(table.values, _MOST_ROWS) + 1]
    )
    values, marked = table.values[sample], shown[sample]
    weights = np.where(marked, shown.sum() / marked.sum(), (~shown).sum() / max((~marked).sum(), 1))
    conditions = [
        own for p in positions[:_MOST_COLUMNS] for own in _conditions(table.schema.columns[p], p, values[:, p])
    ]
    if not conditions:
        return []
    met = np.array([each.met_by(values) for each in conditions], dtype=np.float32)
    segments: list[Segment] = []
    while len(segments) < _MOST_SEGMENTS and weights @ marked > 0.1 * shown.sum():
        chosen = _best_conjunction(met, weights, marked, shown.mean())
        segment = _segment(table, [conditions[each] for each in chosen], shown)
        if not chosen or not segment.rows or segment.share < min(_LEAST_LIFT * shown.mean(), (1 + shown.mean()) / 2):
            break
        if segment.shown < _FEWEST_SHOWN or (segments and segment.shown < _LEAST_COVER * shown.sum()):
            break
        segments.append(segment)
        weights = weights * (1 - met[chosen].min(axis=0))
    return segments


def _best_conjunction(met: Array, weights: Array, marked: Array, overall: float) -> list[int]:
    """Add conditions while they raise how far the count of marked rows exceeds chance, in standard errors."""
    chosen: list[int] = []
    best = 0.0
    for _ in range(_MOST_CONDITIONS):
        sizes, hits = met @ weights, met @ (weights * marked)
        scores = np.where(hits >= _FEWEST_SHOWN, hits - overall * sizes, 0) / np.sqrt(np.maximum(sizes, 1))
        if scores.max() <= _LEAST_GAIN * best:
            break
        chosen.append(int(scores.argmax()))
        best, weights = float(scores.max()), weights * met[chosen[-1]]
    return chosen


def _conditions(column: Column, position: int, values: Array) -> list[_Condition]:
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    if column.categories is not None or len(distinct) <= 2:
        return [_Condition(position, "=", value) for value in distinct[np.argsort(-counts)[:_MOST_VALUES]]]
    return [_Condition(position, relation, cut) for cut in _cuts(column, values, 12) for relation in "≤>"]


def _cuts(column: Column, values: Array, parts: int) -> list[float]:
    """Quantiles, in few digits."""
    present = values[np.isfinite(values)]
    cuts = np.quantile(present, np.arange(1, parts) / parts, method="lower")
    if column.kind == "number" and (spread := cuts[-1] - cuts[0]) > 0:
        cuts = np.array([round(cut, 1 - int(np.floor(np.log10(spread)))) for cut in cuts.tolist()])
    return np.unique(cuts).tolist()


def _segment(table: Table, conditions: list[_Condition], shown: Array) -> Segment:
    inside = np.ones(len(table), dtype=bool)
    for each in conditions:
        inside &= each.met_by(table.values)
    ordered = sorted(conditions, key=lambda each: (each.position, each.value))
    text = " and ".join(each.text(table.schema.columns[each.position]) for each in ordered)
    return Segment(text, int(inside.sum()), int((inside & shown).sum()))


def read_groups(by: Any, X: Rows, table: Table) -> Table:
    """`by` is one or more columns of X, which the model need not take, or a label for each row."""
    if np.ndim(by) == 1 and len(by) == len(table) and (not isinstance(by, list | tuple) or len(by) > len(table.schema)):
        name = getattr(by, "name", None) or "group"
        return read_rows(np.asarray(by, dtype=object)[:, None], [name], "by")
    source = table if container_of(X) == "array" else read_rows(X, list(np.atleast_1d(np.array(by, dtype=object))))
    positions = source.schema.positions(by)
    if not positions:
        raise InputError("by must name at least one column.")
    columns = tuple(source.schema.columns[position] for position in positions)
    return Table(type(table.schema)(columns), source.values[:, positions])


def grouped_segments(groups: Table, shown: Array) -> list[Segment]:
    """Every combination of values that occurs. A number with many values is cut into quarters."""
    options = [_options(column, p, groups.values[:, p]) for p, column in enumerate(groups.schema.columns)]
    if np.prod([len(each) for each in options]) > _MOST_GROUPS:
        raise LimitError(f"by makes over {_MOST_GROUPS} groups. Choose columns with fewer values.")
    segments = [_segment(groups, [*itertools.chain(*each)], shown) for each in itertools.product(*options)]
    if (gaps := np.isnan(groups.values).any(axis=1)).any():
        names = " or ".join(column.name for column in groups.schema.columns)
        segments.append(Segment(f"{names} is missing", int(gaps.sum()), int((gaps & shown).sum())))
    return [segment for segment in segments if segment.rows]


def _options(column: Column, position: int, values: Array) -> list[list[_Condition]]:
    distinct = np.unique(values[~np.isnan(values)])
    if column.categories is not None or len(distinct) <= _MOST_VALUES:
        return [[_Condition(position, "=", value)] for value in distinct]
    cuts = _cuts(column, values, 4)
    above, upto = ([[_Condition(position, relation, cut)] for cut in cuts] for relation in ">≤")
    return [low + high for low, high in zip([[], *above], [*upto, []], strict=True)]
