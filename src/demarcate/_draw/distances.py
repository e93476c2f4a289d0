"""Pictures of the result of `nearest`."""

from typing import Any

import numpy as np

from demarcate._api.nearest_result import Nearest
from demarcate._draw import layout
from demarcate._draw.display import Display
from demarcate._draw.sheet import Picture
from demarcate._errors import InputError
from demarcate._scene.captions import counted, shortened
from demarcate._scene.change import change_scene
from demarcate._scene.palette import MUTED, Fill, Style, styles_for
from demarcate._scene.scene import Key
from demarcate._tables.labels import ordered
from demarcate._types import Label, Rows

_MOST_FRAGILE = 40
_LONGEST_SENTENCE = 110


def plot_nearest(result: Nearest, row: int = 0, X: Rows | None = None, y: Any = None, *, ax: Any = None) -> Display:
    """Draw the row at this position, its nearest point, and the regions in a view that holds both."""
    scene, regions = change_scene(_checked(result), row, X, y)
    return Display([scene], [regions]).plot(ax)


def plot_distances(result: Nearest, *, ax: Any = None) -> Picture:
    """Draw, for each class, the share of its rows that are within each distance of another class."""
    styles, picture = _styles(_checked(result)), Picture()
    present = [label for label in styles if (result.original == label).any()]
    keys = [Key(styles[label].name, Fill(styles[label].colour)) for label in present]
    (ax,) = picture.lay_out(ax, (5.2, 3.4), keys, [_proof_notes(result)])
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
    keys = [Key(style.name, Fill(style.colour)) for style in styles.values() if style in own]
    names = [shortened(f"row {name}") for name in result.modelled.table.row_names(rows)]
    size, left = (6.4, 0.42 * len(rows) + 0.3), max(layout.LEFT, layout.text_width(names) + 0.2)
    (ax,) = picture.lay_out(ax, size, keys, [_proof_notes(result)], left=left)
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
    bare = f"Changing {counted(count, 'feature')} turns {result.original[row]} into {result.labels[row]}"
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
    return [f"Of {counted(len(result), 'row')}: {tally}."]
