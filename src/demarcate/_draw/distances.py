"""Pictures of the result of `nearest`."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.patches import Patch

from demarcate._api.framing import along
from demarcate._api.nearest_result import Nearest
from demarcate._api.plane import Plane
from demarcate._api.problem import Problem
from demarcate._api.regions import divide_flat
from demarcate._draw import layout
from demarcate._draw.display import Display, Options, Panel
from demarcate._draw.marks import classes_shown, read_truth
from demarcate._draw.palette import ACCENT, INK, MUTED, Style, styles_for
from demarcate._draw.scene import compose
from demarcate._draw.sheet import Picture
from demarcate._errors import InputError
from demarcate._forms.view import Slice
from demarcate._tables.labels import ordered
from demarcate._tables.table import Table
from demarcate._tables.wording import format_value
from demarcate._types import Array, Label, Rows

_MOST_FRAGILE = 40


def plot_nearest(result: Nearest, row: int = 0, X: Rows | None = None, y: Any = None, *, ax: Any = None) -> Display:
    """Draw the row at this position, its nearest point, and the regions in a view that holds both."""
    if not _checked(result).changes(row):
        raise InputError(f"Row {row} has no other point to draw. {result.describe(row)}.")
    ends = np.array([result._problem.table.values[row], result._answers.points[row]])
    problem = (
        replace(result._problem, table=Table(result._problem.schema, ends[:0]))
        if X is None
        else result._problem.with_rows(X)
    )
    truth = read_truth(problem, y, rename=False)
    piece = _holding_both(problem, ends, result.scale)
    regions = divide_flat(problem, piece)
    scene = compose(regions, truth, classes_shown([regions], truth))
    found = f"{result.measure}: {format_value(float(result.distance[row]))}, {result.status[row]}."
    scene.caption[:0] = [f"{result.describe(row, most=4)}.", found]
    display = Display([Panel(scene, "", Options(normal=False))], several=False).plot(ax)
    start, end = np.column_stack([piece.view.project(ends), [0.5, 0.5]])[:, :2]
    arrow = {"arrowstyle": "-|>", "color": ACCENT, "linewidth": 1.8, "shrinkA": 4, "shrinkB": 4}
    display.ax_.annotate("", end, start, arrowprops=arrow, zorder=7)
    display.ax_.scatter(
        *np.column_stack([start, end]), s=55, color=[INK, "white"], edgecolors=[INK, ACCENT], linewidths=1.8, zorder=7
    )
    away = np.sign(start - end) * 9 + [0, 9 * (start[1] == end[1])]
    display.ax_.annotate(
        f"row {row}",
        start,
        away,
        textcoords="offset points",
        fontsize=layout.TEXT,
        ha="left" if away[0] >= 0 else "right",
        va="center",
        zorder=7,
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
    (ax,) = picture._lay_out(ax, (6.4, 0.42 * len(rows) + 0.3), entries, [_proof_notes(result)])
    ax.barh(np.arange(len(rows)) + 0.2, result.distance[rows], 0.3, color=[style.colour for style in own])
    for place, row in enumerate(rows.tolist()):
        text = result.describe(row, most=2)
        ax.annotate(
            text if len(text) < 110 else text[:108] + "…",
            (0, place - 0.2),
            (3, 0),
            textcoords="offset points",
            va="center",
            fontsize=layout.SMALL,
            color=MUTED,
            **layout.LITERAL,
        )
    layout.style_axes(ax)
    ax.set_yticks(range(len(rows)), [f"row {row}" for row in rows])
    ax.set_ylim(len(rows) - 0.4, -0.7)
    layout.name_axis(ax.xaxis, result.measure)
    return picture


def _checked(result: Any) -> Nearest:
    if not isinstance(result, Nearest):
        raise InputError(f"This picture is for the result of nearest(), not a {type(result).__name__}.")
    return result


def _styles(result: Nearest) -> dict[Label, Style]:
    classifier = result._problem.classifier
    return styles_for(ordered(classifier.labels) if classifier.open_classes else classifier.labels)


def _proof_notes(result: Nearest) -> list[str]:
    meanings = {
        "optimal": "proved nearest",
        "bounded": "at most this far",
        "unreachable": "cannot change class",
        "unknown": "with no point found",
    }
    counts = {meaning: int((result.status == status).sum()) for status, meaning in meanings.items()}
    return [f"Of {len(result):,} rows: {', '.join(f'{n:,} {meaning}' for meaning, n in counts.items() if n)}."]


def _holding_both(problem: Problem, ends: Array, scale: Array) -> Slice:
    """The changed columns as axes if there are at most two, else a plane along the change."""
    schema, (row, point) = problem.schema, ends
    changed = np.flatnonzero((row != point) & ~np.isnan(point))
    numbers = np.flatnonzero(~schema.categorical & np.isfinite(row))
    step = np.where(np.isin(np.arange(len(row)), numbers), np.nan_to_num(point - row) / scale, 0)
    numbers = numbers[np.argsort(-np.abs(step[numbers]), kind="stable")]
    reach = 1.6 * (np.linalg.norm(step) or 1.0)
    if len(changed) <= 2 or np.count_nonzero(step) < 2:
        changed = changed[np.argsort(schema.categorical[changed], kind="stable")][:2]
        axes = [
            *changed.tolist(),
            *(p for p in _by_effect(problem, point, numbers, reach * scale) if p not in changed),
        ][:2]
        middle = ends.mean(axis=0)[axes]
        half = np.where(step[axes] != 0, 1.6 * np.abs(point - row)[axes], reach * scale[axes])
        half = np.maximum(half, 1e-6 * np.abs(middle))
        return along(
            problem, axes, point, np.where(schema.categorical[axes, None], np.nan, np.c_[middle - half, middle + half])
        )
    first = step / np.linalg.norm(step)
    other = next(p for p in [*_by_effect(problem, point, numbers, reach * scale), *numbers] if abs(first[p]) < 0.9)
    second = np.eye(len(row))[other] - first[other] * first
    origin = np.where(schema.categorical, point, row)
    plane = Plane(Table(schema, origin[None]), np.array([first, second / np.linalg.norm(second)]) * scale, scale)
    centre = np.array([[reach / 3.2], [0]])
    return Slice.of(problem.subject, plane._view(problem), centre + np.array([-reach, reach]))


def _by_effect(problem: Problem, point: Array, numbers: Array, reach: Array) -> list[int]:
    """Number columns, first those along which the class changes most near the point."""
    columns, offsets = numbers[:64], np.linspace(-1, 1, 8)
    probes = np.tile(point, (len(columns), len(offsets), 1))
    probes[np.arange(len(columns)), :, columns] += reach[columns, None] * offsets
    try:
        codes = (
            problem.subject.widened(numbers).codes(probes.reshape(-1, len(point))).reshape(len(columns), len(offsets))
        )
    except InputError:
        return columns.tolist()
    return columns[np.argsort(-(np.diff(codes) != 0).sum(axis=1), kind="stable")].tolist()
