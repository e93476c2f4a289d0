"""The verb `crossings`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from demarcate._api.modelled import apply_model
from demarcate._api.regions import TOLERANCE
from demarcate._engines.partition import partition
from demarcate._errors import InputError
from demarcate._forms.section import Section
from demarcate._forms.view import View
from demarcate._geometry.flat import Flat
from demarcate._geometry.intervals import Intervals
from demarcate._importers.functions import Output
from demarcate._tables.reading import stack_rows
from demarcate._types import Array, Label, Rows


@dataclass(frozen=True, eq=False)
class Crossings:
    """Where the class changes along a segment.

    `t` holds positions from 0 to 1 and `points` the rows there. `labels` has one entry more: the class
    before each change, and after the last. `reason` says why the result is not exact, or is None.
    """

    t: Array
    points: Rows
    labels: Array
    exact: bool
    reason: str | None

    def __len__(self) -> int:
        return len(self.t)


def crossings(
    model: Any, start: Any, end: Any, *, output: Output | None = None, classes: Sequence[Label] | None = None
) -> Crossings:
    """Find every change of class on the straight path from one row to another.

    >>> import demarcate as dm
    >>> s = dm.crossings(dm.Hyperplane([1, 1], -3), [1, 1], [3, 1])
    >>> s.t, s.points, s.labels
    (array([0.5]), array([[2., 1.]]), array([-1,  1]))
    """
    modelled = apply_model(
        model, stack_rows([start, end], "start and end"), output=output, classes=classes, name="start"
    )
    schema, (first, last) = modelled.schema, modelled.table.values
    moving = np.flatnonzero((first != last) & ~(np.isnan(first) & np.isnan(last)))
    for position in moving:
        if schema.categorical[position] or not np.isfinite(last[position] - first[position]):
            raise InputError(
                f"start and end differ in {schema.columns[position].name}, but no path joins two categories, "
                "a gap or infinity. Give both the same value there."
            )
    ends = modelled.predictor.codes(modelled.table.values)
    if not len(moving):
        return Crossings(
            np.empty(0), schema.rows(np.empty((0, len(schema)))), modelled.classifier.labels_of(ends[:1]), True, None
        )
    if len(moving) == 1:  # in the column's own units, trees switch at exact values
        view, walk = View.along(modelled.predictor.schema, moving.tolist(), first), np.r_[first[moving], last[moving]]
    else:
        direction = np.zeros_like(first)
        direction[moving] = last[moving] - first[moving]
        view, walk = View(modelled.predictor.schema, Flat(first, direction[None]), ("t",)), np.array([0.0, 1.0])
    found = partition(
        Section.of(modelled.predictor, view, np.sort(walk)[None]), np.empty((0, len(view.schema))), TOLERANCE
    )
    assert isinstance(found.shapes, Intervals)
    forwards = slice(None, None, 1 if walk[0] < walk[1] else -1)
    codes = np.r_[ends[0], found.shapes.labels[forwards], ends[1]]
    changes = np.flatnonzero(np.diff(codes))
    places = found.shapes.edges[forwards][changes]
    return Crossings(
        t=np.abs((places - walk[0]) / (walk[1] - walk[0])),
        points=schema.widened(moving).rows(view.lift(places[:, None])),
        labels=modelled.classifier.labels_of(codes[np.r_[0, changes + 1]]),
        exact=found.reason is None,
        reason=found.reason,
    )
