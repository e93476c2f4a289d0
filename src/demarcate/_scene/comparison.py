"""The scene of where two models disagree, and in which direction."""

from dataclasses import replace

import numpy as np

from demarcate._api.compare import Comparison
from demarcate._api.modelled import MOST_JUDGED
from demarcate._scene import captions, palette
from demarcate._scene.outlines import area_runs, line_runs
from demarcate._scene.palette import Marker, Pen
from demarcate._scene.placement import Placement
from demarcate._scene.scene import Area, Cues, Key, Lines, Scene
from demarcate._types import Label

_MOST_DIRECTIONS = 6


def with_changes(scene: Scene, comparison: Comparison, placement: Placement) -> Scene:
    """To the scene of the first model, add the second's boundary, and the areas and the rows that change class."""
    first, second = (f"{letter}: {_telling_part(name)}" for letter, name in zip("ab", comparison.names, strict=True))
    scene = scene.adding(
        lines=[Lines("guide", line_runs(comparison.b.boundaries.values()), palette.SECOND_BOUNDARY)],
        legend=[Key(first, pen=Pen(palette.INK, 1.1)), Key(second, pen=palette.SECOND_BOUNDARY)],
    )
    scene = _with_changed_rows(_with_directions(scene, comparison, placement), comparison)
    return replace(scene, caption=[_counts(comparison, placement), *scene.caption])


def _counts(comparison: Comparison, placement: Placement) -> str:
    """Rows count whether or not they can be drawn. A large table is counted on a sample."""
    start, table = "From {} to {}".format(*comparison.names), comparison.modelled.table
    if not len(table):
        return f"{start}."
    rows = table.sample(MOST_JUDGED)
    counts = comparison.count_among(rows)
    named = {label: placement.style(label).name for pair in counts for label in pair}
    each = captions.first_few([f"{count:,} {named[old]} → {named[new]}" for (old, new), count in counts.items()])
    among = f"{len(rows):,} {'sampled ' * (len(rows) < len(table))}rows"
    return f"{start}, the class changes for {sum(counts.values()):,} of {among}{': ' * bool(each)}{each}."


def _telling_part(name: str) -> str:
    """For two models of one kind, the settings in brackets, which a legend would otherwise cut off."""
    settings = name.partition("(")[2].removesuffix(")")
    return settings if "=" in settings else name


def _with_directions(scene: Scene, comparison: Comparison, placement: Placement) -> Scene:
    """An area keeps the first model's colour, under lines in the second's. Many pairs share keys by the second's."""
    each_has_a_key = len(comparison.polygons) <= _MOST_DIRECTIONS
    areas, keys = [], dict[tuple[Label, ...], Key]()
    for (old, new), area in comparison.polygons.items():
        before, after = placement.style(old), placement.style(new)
        fill = replace(before.fill(), hatch=after.colour)
        areas.append(Area("disagreement", area_runs(area), fill))
        if each_has_a_key:
            keys[old, new] = Key(f"{before.name} → {after.name}", fill=fill)
        else:
            keys[new,] = Key(f"→ {after.name}", fill=palette.Fill(palette.WHITE, hatch=after.colour))
    return scene.adding(areas=areas, legend=keys.values())


def _with_changed_rows(scene: Scene, comparison: Comparison) -> Scene:
    if not scene.rows:
        return scene
    rows = np.concatenate([own.rows for own in scene.rows])
    places = np.concatenate([own.places for own in scene.rows])
    if not (changed := comparison.changed(rows)).any():
        return scene
    size = palette.marker_size(len(rows))
    ring = Marker("o", 1.9 * size, None, palette.ACCENT, size / 5)
    return scene.adding(
        cues=[Cues("evidence", places[changed], ring)], legend=[Key("row that changes", marker=replace(ring, size=9))]
    )
