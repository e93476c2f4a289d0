"""Pictures of the result of `nearest`."""

from dataclasses import replace
from typing import Any

import numpy as np

from demarcate._api.nearest_result import Nearest
from demarcate._draw.axes import margins_for, name_axis, style_axes
from demarcate._draw.display import Display
from demarcate._draw.images import draw_image_changes
from demarcate._draw.sheet import Picture
from demarcate._draw.text import Ruler
from demarcate._draw.theme import LITERAL, Theme, points, small_points
from demarcate._errors import InputError
from demarcate._scene.captions import counted, exact_text
from demarcate._scene.change import answer_names, are_routes, change_scene, distance_note, image_change, within
from demarcate._scene.images import image_layout
from demarcate._scene.palette import MUTED, Fill, Style, styles_for
from demarcate._scene.scene import Axis, Key, Scene
from demarcate._tables.columns import Column
from demarcate._tables.labels import ordered
from demarcate._types import Label, Rows

_MOST_FRAGILE = 40
_MOST_ROUTES = 9
_LONGEST_SENTENCE = 110
_RED_AND_BLUE = "In the difference, red rises and blue falls."


def plot_nearest(
    result: Nearest,
    row: int | None = None,
    X: Rows | None = None,
    y: Any = None,
    *,
    image: bool | tuple[int, ...] | None = None,
    ax: Any = None,
) -> Display | Picture:
    """Draw the row at this position, its nearest point, and the regions in a view that holds both.

    An image is drawn as it is, as it is changed, and as the difference, which gives a Picture with three axes.

    Parameters
    ----------
    row : by default the first, or for the result of `alternatives` every route
    image : whether rows are images, or the shape of one; by default this is found from the rows
    """
    all_routes = row is None and are_routes(_checked(result))
    rows = np.flatnonzero(np.isfinite(result.distance))[:_MOST_ROUTES] if all_routes else np.array([row or 0])
    if shape := image_layout(_checked(result).modelled.table, image):
        changes = [image_change(result, each, shape) for each in rows.tolist()]
        about = _proof_notes(result) if all_routes else [distance_note(result, rows[0], rounded=False)]
        return draw_image_changes(changes, [*about, _RED_AND_BLUE], ax)
    scenes, regions = zip(*(change_scene(result, each, X, y) for each in rows.tolist()), strict=True)
    if all_routes:
        scenes = tuple(
            replace(scene, title=name) for scene, name in zip(scenes, answer_names(result, rows), strict=True)
        )
    return Display(scenes, regions, several=all_routes).plot(ax)


def plot_distances(result: Nearest, *, ax: Any = None) -> Picture:
    """Draw, for each class, the share of its rows whose answer is within each distance."""
    styles = _styles(_checked(result))
    present = [label for label in styles if (result.original == label).any()]
    keys = [Key(styles[label].name, Fill(styles[label].colour)) for label in present]
    picture, theme = _chart(result, ax, (5.2, 3.4), keys, Axis("rows with an answer this close", (0, 1000)))
    ax = picture.ax_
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
            color=theme.colour(styles[label].colour),
            linewidth=1.8,
        )
    ax.set(xlim=(0, farthest), ylim=(0, 1.02))
    ax.yaxis.set_major_formatter("{x:.0%}")
    return picture


def plot_fragile(
    result: Nearest, count: int = 10, *, image: bool | tuple[int, ...] | None = None, ax: Any = None
) -> Picture:
    """Draw the `count` rows that are closest to another class, each with the change that flips it.

    Images are shown as by `plot_nearest`, side by side.
    """
    if not 1 <= count <= _MOST_FRAGILE:
        raise InputError(f"count must be from 1 to {_MOST_FRAGILE}, not {count!r}.")
    rows = np.flatnonzero(np.isfinite(_checked(result).distance) & (result.original != result.labels))
    rows = rows[np.argsort(result.distance[rows], kind="stable")[:count]]
    if not len(rows):
        raise InputError("No row has a point of another class, so there is nothing to draw.")
    if shape := image_layout(result.modelled.table, image):
        caption = [f"Changes are by {result.measure}.", *_proof_notes(result), _RED_AND_BLUE]
        return draw_image_changes([image_change(result, row, shape) for row in rows.tolist()], caption, ax)
    styles = _styles(result)
    own = [styles[label] for label in result.original[rows].tolist()]
    keys = [Key(style.name, Fill(style.colour)) for style in styles.values() if style in own]
    names = answer_names(result, rows)
    by_name = Axis("", (0, len(rows)), Column("row", categories=tuple(names)))
    picture, theme = _chart(result, ax, (6.4, 0.042 * points("font.size") * len(rows) + 0.3), keys, by_name)
    ax = picture.ax_
    ax.barh(np.arange(len(rows)) + 0.2, result.distance[rows], 0.3, color=[theme.colour(style.colour) for style in own])
    for place, row in enumerate(rows.tolist()):
        ax.annotate(
            _short_sentence(result, row),
            (0, place - 0.2),
            (3, 0),
            textcoords="offset points",
            va="center",
            **theme.text(small_points(), theme.colour(MUTED)),
        )
    ax.set_yticks(range(len(rows)), names, fontfamily=theme.families, **LITERAL)
    ax.set_ylim(len(rows) - 0.4, -0.7)
    return picture


def _chart(result: Nearest, ax: Any, size: tuple[float, float], keys: list[Key], up: Axis) -> tuple[Picture, Theme]:
    """Empty axes with distance across them. `up` only names the other axis, and sets the room for its ticks."""
    picture, theme = Picture(), Theme.of(ax, _styles(result))
    margins = margins_for(Scene([Axis(result.measure, (0, 1)), up]), size)
    margins = replace(margins, left=max(margins.left, Ruler(points("ytick.labelsize")).widest(up.bands) + 0.25) + 0.1)
    (ax,), _ = picture.lay_out(ax, size, margins, keys, [_proof_notes(result)], theme)
    style_axes(ax, theme)
    name_axis(ax.xaxis, result.measure, theme)
    name_axis(ax.yaxis, up.name, theme)
    return picture, theme


def _checked(result: Any) -> Nearest:
    if not isinstance(result, Nearest):
        raise InputError(f"This picture is for the result of nearest(), not a {type(result).__name__}.")
    return result


def _short_sentence(result: Nearest, row: int) -> str:
    """Whole changes are left out, since a number that was cut short would be another number."""
    count = len(result.named_changes(row))
    bare = f"Changing {counted(count, 'feature')} turns {result.original[row]} into {result.labels[row]}"
    return next((text for most in (2, 1) if len(text := result.describe(row, most)) < _LONGEST_SENTENCE), bare)


def _styles(result: Nearest) -> dict[Label, Style]:
    classifier = result.modelled.classifier
    return styles_for(ordered(classifier.labels) if classifier.open_classes else classifier.labels)


def _proof_notes(result: Nearest) -> list[str]:
    meanings = {
        "optimal": "proved cheapest of their kind" if are_routes(result) else "proved nearest",
        "bounded": "at most this far",
        "unreachable": "with no allowed change",
        "unknown": "with no point found",
    }
    counts = {meaning: int((result.status == status).sum()) for status, meaning in meanings.items()}
    tally = ", ".join(f"{count:,} {meaning}" for meaning, count in counts.items() if count)
    goal = [] if result.threshold is None else [f"Each must reach a probability of {exact_text(result.threshold)}."]
    return [f"Of {counted(len(result), 'route' if are_routes(result) else 'row')}{within(result)}: {tally}.", *goal]
