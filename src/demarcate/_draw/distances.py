"""Pictures of the result of `nearest`."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.patches import Patch

from demarcate._api.framing import along
from demarcate._api.modelled import ModelledTable
from demarcate._api.nearest_result import Nearest
from demarcate._api.regions import divide_flat
from demarcate._draw import layout
from demarcate._draw.display import Display, Options, Panel
from demarcate._draw.marks import row_names
from demarcate._draw.palette import ACCENT, INK, MUTED, Style, styles_for
from demarcate._draw.scene import compose, distance_note
from demarcate._draw.sheet import Picture
from demarcate._draw.truth import read_truth
from demarcate._errors import InputError
from demarcate._forms.view import Section, View
from demarcate._geometry.flat import Flat
from demarcate._tables.labels import ordered
from demarcate._tables.table import Table
from demarcate._types import Array, Label, Rows

_MOST_FRAGILE = 40
_LONGEST_SENTENCE = 110


def plot_nearest(result: Nearest, row: int = 0, X: Rows | None = None, y: Any = None, *, ax: Any = None) -> Display:
    """Draw the row at this position, its nearest point, and the regions in a view that holds both."""
    _checked(result).modelled.require_unchanged()
    if not result.changes(row):
        raise InputError(f"Row {row} has no other point to draw. {result.describe(row)}.")
    ends = np.array([result.modelled.table.values[row], result.values[row]])
    modelled = (
        replace(result.modelled, table=Table(result.modelled.schema, ends[:0]))
        if X is None
        else result.modelled.with_rows(X)
    )
    truth = read_truth(modelled, y)
    section, axes = _holding_both(modelled, ends, result.scale)
    scene = compose(divide_flat(modelled, section), truth, axes=axes)
    found = distance_note(result, row)
    scene.caption[:0] = [f"{result.describe(row, most=4)}.", found, *_view_notes(section.view, axes, ends)]
    display = Display([Panel(scene, "", Options(normal=False))], several=False).plot(ax)
    start, end = np.column_stack([section.view.project(ends), [0.5, 0.5]])[:, :2]
    arrow = {"arrowstyle": "-|>", "color": ACCENT, "linewidth": 1.8, "shrinkA": 4, "shrinkB": 4}
    display.ax_.annotate("", end, start, arrowprops=arrow, zorder=7)
    display.ax_.scatter(
        *np.column_stack([start, end]), s=55, color=[INK, "white"], edgecolors=[INK, ACCENT], linewidths=1.8, zorder=7
    )
    (name,) = row_names(result.modelled.table, [row])
    away = np.sign(start - end) * 9 + [0, 9 * (start[1] == end[1])]
    display.ax_.annotate(
        layout.shortened(f"row {name}"),
        start,
        away,
        textcoords="offset points",
        fontsize=layout.TEXT,
        ha="left" if away[0] >= 0 else "right",
        va="center",
        zorder=7,
        **layout.LITERAL,
    )
    return display


def plot_distances(result: Nearest, *, ax: Any = None) -> Picture:
    """Draw, for each class, the share of its rows that are within each distance of another class."""
    styles, picture = _styles(_checked(result)), Picture()
    present = [label for label in styles if (result.original == label).any()]
    entries = [(Patch(color=styles[label].colour), layout.shortened(styles[label].name)) for label in present]
    (ax,) = picture._lay_out(ax, (5.2, 3.4), entries, [_proof_notes(result)])
    farthest = 1.05 * result.distance[np.isfinite(result.distance)].max(initial=0) or 1.0
    for label in present:
        own = np.sort(result.distance[result.original == label])
        ranks = np.unique(np.linspace(0, len(own) - 1, 2000).astype(int))
        ranks = ranks[np.isfinite(own[ranks])]
        shares = np.r_[0, ranks + 1] / len(own)
        ax.step(
            np.r_[0, own[ranks], farthest],
            np.r_[shares, shares[-1]],
            where="post",
            color=styles[label].colour,
            linewidth=1.8,
        )
    layout.style_axes(ax)
    ax.set(xlim=(0, farthest), ylim=(0, 1.02))
    ax.yaxis.set_major_formatter("{x:.0%}")
    layout.name_axis(ax.xaxis, result.measure)
    layout.name_axis(ax.yaxis, "rows this close to another class")
    return picture


def plot_fragile(result: Nearest, count: int = 10, *, ax: Any = None) -> Picture:
    """Draw the `count` rows that are closest to another class, each with the change that flips it."""
    if not 1 <= count <= _MOST_FRAGILE:
        raise InputError(f"count must be from 1 to {_MOST_FRAGILE}, not {count!r}.")
    rows = np.flatnonzero(np.isfinite(_checked(result).distance) & (result.original != result.labels))
    rows = rows[np.argsort(result.distance[rows], kind="stable")[:count]]
    if not len(rows):
        raise InputError("No row has a point of another class, so there is nothing to draw.")
    styles, picture = _styles(result), Picture()
    own = [styles[label] for label in result.original[rows].tolist()]
    entries = [(Patch(color=style.colour), layout.shortened(style.name)) for style in styles.values() if style in own]
    names = [layout.shortened(f"row {name}") for name in row_names(result.modelled.table, rows)]
    size, left = (6.4, 0.42 * len(rows) + 0.3), max(layout.LEFT, layout.text_width(names) + 0.2)
    (ax,) = picture._lay_out(ax, size, entries, [_proof_notes(result)], left=left)
    ax.barh(np.arange(len(rows)) + 0.2, result.distance[rows], 0.3, color=[style.colour for style in own])
    for place, row in enumerate(rows.tolist()):
        ax.annotate(
            _short_sentence(result, row),
            (0, place - 0.2),
            (3, 0),
            textcoords="offset points",
            va="center",
            fontsize=layout.SMALL,
            color=MUTED,
            **layout.LITERAL,
        )
    layout.style_axes(ax)
    ax.set_yticks(range(len(rows)), names, **layout.LITERAL)
    ax.set_ylim(len(rows) - 0.4, -0.7)
    layout.name_axis(ax.xaxis, result.measure)
    return picture


def _checked(result: Any) -> Nearest:
    if not isinstance(result, Nearest):
        raise InputError(f"This picture is for the result of nearest(), not a {type(result).__name__}.")
    return result


def _short_sentence(result: Nearest, row: int) -> str:
    """Whole changes are left out, since a number that was cut short would be another number."""
    count = len(result.changes(row))
    bare = f"Changing {count} feature{'s' * (count > 1)} turns {result.original[row]} into {result.labels[row]}"
    return next((text for most in (2, 1) if len(text := result.describe(row, most)) < _LONGEST_SENTENCE), bare)


def _styles(result: Nearest) -> dict[Label, Style]:
    classifier = result.modelled.classifier
    return styles_for(ordered(classifier.labels) if classifier.open_classes else classifier.labels)


def _proof_notes(result: Nearest) -> list[str]:
    meanings = {
        "optimal": "proved nearest",
        "bounded": "at most this far",
        "unreachable": "cannot change class",
        "unknown": "with no point found",
    }
    counts = {meaning: int((result.status == status).sum()) for status, meaning in meanings.items()}
    tally = ", ".join(f"{count:,} {meaning}" for meaning, count in counts.items() if count)
    return [f"Of {len(result):,} row{'s' * (len(result) != 1)}: {tally}."]


def _holding_both(modelled: ModelledTable, ends: Array, scale: Array) -> tuple[Section, list[int]]:
    """A view whose axes are two columns, the most changed first. Other changed numbers move in step with the first."""
    schema, (row, point) = modelled.schema, ends
    changed = np.flatnonzero((row != point) & ~np.isnan(point))
    numbers = np.flatnonzero(~schema.categorical & np.isfinite(row))
    step = np.where(np.isin(np.arange(len(row)), numbers), np.nan_to_num(point - row) / scale, 0)
    numbers = numbers[np.argsort(-np.abs(step[numbers]), kind="stable")]
    reach = 1.6 * (np.linalg.norm(step) or 1.0)
    changed = changed[np.argsort(-np.abs(step[changed]), kind="stable")].tolist()
    spare = _by_effect(modelled, point, numbers, reach * scale) if len(changed) < 2 else []
    axes = list(dict.fromkeys([*changed, *spare]))[:2]
    middle = np.where(np.isfinite(row), ends.mean(axis=0), point)[axes]
    half = np.where(step[axes] != 0, 1.6 * np.abs(point - row)[axes], reach * scale[axes])
    half = np.maximum(half, 1e-9 * np.abs(middle))
    window = np.where(schema.categorical[axes, None], np.nan, np.c_[middle - half, middle + half])
    section = along(modelled, axes, point, window)
    if not (followers := [position for position in changed[2:] if step[position]]):
        return section, axes
    origin, directions = section.view.flat.origin.copy(), section.view.flat.directions.copy()
    directions[0, followers] = (point - row)[followers] / (point - row)[axes[0]]
    origin[followers] -= directions[0, followers] * point[axes[0]]
    units = np.where(np.isin(np.arange(len(row)), axes), 1.0, np.inf)  # so a row's place depends on the axes alone
    view = View(section.view.schema, Flat(origin, directions, units), section.view.names)
    return Section.of(modelled.predictor, view, section.window), axes


def _view_notes(view: View, axes: list[int], ends: Array) -> list[str]:
    """What the axes do not tell of a change."""
    changed, names = np.flatnonzero((ends[0] != ends[1]) & ~np.isnan(ends[1])), [c.name for c in view.schema.columns]
    followers = [names[position] for position in view.flat.moving if position not in axes]
    held = [names[position] for position in changed if position not in view.flat.moving]
    notes = [f"Moving in step with {names[axes[0]]}: {_few(followers)}."] * bool(followers)
    return notes + [f"The row itself is off this view, which has the new {_few(held)}."] * bool(held)


def _few(names: list[str]) -> str:
    return ", ".join(names[:4]) + f" and {len(names) - 4:,} more" * (len(names) > 4)


def _by_effect(modelled: ModelledTable, point: Array, numbers: Array, reach: Array) -> list[int]:
    """Number columns, first those along which the class changes most near the point."""
    columns, offsets = numbers[:64], np.linspace(-1, 1, 8)
    probes = np.tile(point, (len(columns), len(offsets), 1))
    probes[np.arange(len(columns)), :, columns] += reach[columns, None] * offsets
    try:
        codes = (
            modelled.predictor.widened(numbers)
            .codes(probes.reshape(-1, len(point)))
            .reshape(len(columns), len(offsets))
        )
    except InputError:
        return columns.tolist()
    return columns[np.argsort(-(np.diff(codes) != 0).sum(axis=1), kind="stable")].tolist()
