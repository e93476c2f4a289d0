"""A view that holds a row and its nearest point, with the most changed columns as its axes."""

from dataclasses import dataclass, replace

import numpy as np

from demarcate._api.framing import PADDING
from demarcate._api.modelled import ModelledTable
from demarcate._api.wishes.groups import folded_predictor, one_hot_groups
from demarcate._domain.domain import Domain
from demarcate._domain.one_hot import Group, group_wording
from demarcate._errors import InputError
from demarcate._forms.predictor import Predictor
from demarcate._forms.section import Section
from demarcate._forms.view import View
from demarcate._geometry.flat import Flat
from demarcate._tables.schema import Schema
from demarcate._types import Array

_REACH = 1.6
"""How far the window runs on each side of a change's middle, in lengths of that change."""
_MOST_TRIED = 64


@dataclass(frozen=True, eq=False)
class ChangeView:
    """`followers` move in step with the first of the `axes`. Changed columns that are `held` have their new values."""

    section: Section
    axes: list[int]
    followers: list[str]
    held: list[str]


def view_of_change(modelled: ModelledTable, ends: Array, scale: Array, domain: Domain) -> ChangeView:
    """`ends` are the row and the point. A one-hot group that switches is one axis, with a band for each member."""
    schema, (row, point) = modelled.predictor.schema, ends
    groups = {group.positions[0]: group for group in one_hot_groups(schema, domain)}
    later_members = [position for group in groups.values() for position in group.positions[1:]]
    is_number = ~schema.categorical & np.isfinite(row)
    is_number[[*groups, *later_members]] = False
    step = np.where(is_number, np.nan_to_num(point - row) / scale, 0)
    differs = (row != point) & ~np.isnan(point)
    differs[list(groups)] = [differs[group.positions].any() for group in groups.values()]
    differs[later_members] = False
    changed = sorted(np.flatnonzero(differs).tolist(), key=lambda position: -abs(step[position]))
    reach = _REACH * (np.linalg.norm(step) or 1.0) * scale

    axes = changed[:2]
    if len(axes) < 2:
        movable = [domain[key].kind not in ("id", "constant") for key in schema.keys]
        axes += _most_telling(modelled.predictor, point, np.flatnonzero(is_number & ~differs & movable), reach)
    names = {
        p: group_wording(schema, groups[p])[0] if p in groups else schema.columns[p].name for p in {*changed, *axes}
    }
    predictor = _with_bands(modelled.predictor, [groups[axis] for axis in axes if axis in groups])
    schema = predictor.schema
    view = replace(View.along(schema, axes, schema.fold(point[None])[0]), names=tuple(names[axis] for axis in axes))
    if followers := [position for position in changed[2:] if step[position]]:
        view = _with_followers(view, axes, followers, ends)
    window = np.array([_limits(schema, axis, ends[:, axis], reach[axis], domain) for axis in axes])
    held = [names[position] for position in changed[2:] if not step[position]]
    section = Section.of(predictor, view, window)
    return ChangeView(section, axes, [names[position] for position in followers], held)


def _with_bands(predictor: Predictor, groups: list[Group]) -> Predictor:
    """Each group as one category, whose values are named for a reader."""
    folded = folded_predictor(predictor, groups)
    columns = list(folded.schema.columns)
    for group in groups:
        bands = [predictor.schema.columns[position].name for position in group.positions]
        first = group.positions[0]
        columns[first] = replace(columns[first], categories=(*bands, "none") if group.may_be_empty else tuple(bands))
    return replace(folded, schema=replace(folded.schema, columns=tuple(columns)))


def _with_followers(view: View, axes: list[int], followers: list[int], ends: Array) -> View:
    (row, point), origin, directions = ends, view.flat.origin.copy(), view.flat.directions.copy()
    directions[0, followers] = (point - row)[followers] / (point - row)[axes[0]]
    origin[followers] -= directions[0, followers] * point[axes[0]]
    units = np.where(np.isin(np.arange(len(row)), axes), 1.0, np.inf)  # so a row's place depends on the axes alone
    return View(view.schema, Flat(origin, directions, units), view.names)


def _limits(schema: Schema, axis: int, ends: Array, reach: float, domain: Domain) -> tuple[float, float]:
    """Around a change, or `reach` around a value that stays, but little beyond what the column can be."""
    column = schema.columns[axis]
    if column.categories is not None:
        return -0.5, len(column.categories) - 0.5
    least, most = np.nanmin(ends), np.nanmax(ends)
    middle = (least + most) / 2
    possible = domain[column.key]
    finest = 2.0 if possible.kind == "whole" else 1e-9 * abs(middle)
    half = max(_REACH * (most - least) or reach, finest)
    low = middle - half if possible.low is None else max(middle - half, min(column.encode(possible.low), least))
    high = middle + half if possible.high is None else min(middle + half, max(column.encode(possible.high), most))
    margin = PADDING * ((high - low) or half)
    lowest = 0.9 * low if 0 < low < margin else low - margin  # a positive column may go into a logarithm
    return max(lowest, middle - half), min(high + margin, middle + half)


def _most_telling(predictor: Predictor, point: Array, numbers: Array, reach: Array) -> list[int]:
    """The number column along which the class changes most often near the point, if there is any to choose."""
    columns, offsets = numbers[:_MOST_TRIED], np.linspace(-1, 1, 8)
    if len(columns) < 2:
        return columns.tolist()
    probes = np.tile(point, (len(columns), len(offsets), 1))
    probes[np.arange(len(columns)), :, columns] += reach[columns, None] * offsets
    try:
        codes = predictor.widened(columns).codes(probes.reshape(-1, len(point))).reshape(len(columns), -1)
    except InputError:
        return [int(columns[0])]
    return [int(columns[np.count_nonzero(np.diff(codes), axis=1).argmax()])]
