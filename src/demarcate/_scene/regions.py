"""The scene of a model's regions, or of where two models disagree."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import shapely

from demarcate._api.cells import Cells
from demarcate._api.compare import Comparison
from demarcate._api.results import DividedView, Regions, Surfaces
from demarcate._errors import InputError
from demarcate._forms.classifier import ScoreKind
from demarcate._scene import captions, palette
from demarcate._scene.comparison import with_changes
from demarcate._scene.outlines import area_runs, line_runs, line_weight
from demarcate._scene.palette import Pen
from demarcate._scene.placement import Placement
from demarcate._scene.rows import with_rows
from demarcate._scene.scene import Area, Axis, Lines, Normal, Note, Scene
from demarcate._scene.shades import Levels, Shading
from demarcate._scene.surfaces import lit_faces
from demarcate._scene.ticks import value_text

_MOST_CUT_LABELS = 12
_CLASSES_TOLD_BY_COLOUR = 7


@dataclass(frozen=True)
class Layers:
    """Extras besides regions and rows. `normal` is by default for a Hyperplane; `notes` name cuts and regions."""

    shading: ScoreKind | None = None
    levels: Sequence[float] | float | None = None
    normal: bool | None = None
    cells: bool = False
    notes: bool = True
    errors: bool = True
    margins: bool | None = False


def regions_scene(result: Regions | Surfaces, placement: Placement, layers: Layers) -> Scene:
    scene = _base(result, placement, layers, captions.of_regions(result, placement))
    own_hyperplane = result.modelled.classifier.name == "Hyperplane" and result.hyperplane is not None
    wanted = own_hyperplane if layers.normal is None else layers.normal
    return _with_normal(scene, result, placement) if wanted else scene


def comparison_scene(comparison: Comparison, placement: Placement, layers: Layers) -> Scene:
    neither = np.zeros(len(placement.rows), dtype=bool)  # those cues would speak for one of the models only
    placement = replace(placement, wrong=neither, off_slice=neither)
    a, caption = comparison.a, captions.of_comparison(comparison, placement)
    scene = with_changes(_base(a, placement, layers, caption), comparison, placement)
    return _with_normal(scene, a, placement) if layers.normal else scene


def _base(result: Regions | Surfaces, placement: Placement, layers: Layers, caption: list[str]) -> Scene:
    scene = with_rows(Scene(_axes(result, placement), caption=caption), placement)
    if isinstance(result, Surfaces):
        if layers.shading is not None or layers.levels is not None:
            raise InputError("Shading and level curves need one or two features, not three.")
        scene = replace(scene, faces=lit_faces(result, placement))
    else:
        scene = _with_areas(scene, result, placement, layers)
        if layers.notes and captions.is_map(result):
            scene = _with_landmarks(scene, result, placement)
    return _with_cells(scene, result) if layers.cells else scene


def _axes(result: DividedView, placement: Placement) -> list[Axis]:
    if captions.is_map(result):
        return [Axis("", bounds, shown=False) for bounds in result.bounds]
    if not placement.columns:  # an oblique axis may be named after one feature, but does not give its values
        suffix = " (scaled)" if captions.is_scaled(result) else " (offset)"
        return [Axis(name + suffix, bounds) for name, bounds in zip(result.features, result.bounds, strict=True)]
    axes = []
    for name, bounds, column in zip(result.features, result.bounds, placement.columns, strict=True):
        zone = column.timing and column.timing.zone
        axes.append(Axis(f"{name} ({zone})" if zone else name, bounds, column))
    return axes if len(axes) > 1 else [*axes, Axis("", (0.0, 1.0), shown=False)]


def _with_areas(scene: Scene, result: Regions, placement: Placement, layers: Layers) -> Scene:
    """Shading veils the exact fills where the model is unsure, so sampling never moves a boundary."""
    shading = None if layers.shading is None else Shading(result, placement.truth, layers.shading)
    levels = None if layers.levels is None else Levels(result, placement.truth, layers.levels, layers.shading)
    areas = []
    for label, area in result.polygons.items():
        style = placement.style(label)
        areas.append(Area("region", area_runs(area), style.fill(shaded=shading is not None), label))
    return replace(scene, shading=shading, levels=levels).adding(
        areas=areas,
        lines=[Lines("boundary", line_runs(result.boundaries.values()), Pen(palette.INK, line_weight(result)))],
        notes=_notes(scene, result, placement) if layers.notes else [],
        caption=[layer.note for layer in (shading, levels) if layer],
    )


def _with_landmarks(scene: Scene, result: Regions, placement: Placement) -> Scene:
    from demarcate._scene.landmarks import landmarks

    notes, thumbnails, unlabelled = landmarks(result, placement, scene.notes)
    caption = [captions.of_landmarks(result, thumbnails=bool(thumbnails))] if notes or thumbnails or unlabelled else []
    if unlabelled:
        found = [f"{topic} in {captions.shortened(name)}" for name, topic in unlabelled]
        caption.append(f"Where no label fits, most often: {captions.first_few(found, 3)}.")
    return scene.adding(notes=notes, thumbnails=thumbnails, caption=caption)


def _notes(scene: Scene, result: Regions, placement: Placement) -> list[Note]:
    if scene.shape == "strip":
        return [] if scene.axes[0].bands else _cut_values(result)
    return _region_names(result, placement) if len(placement.styles) > _CLASSES_TOLD_BY_COLOUR else []


def _cut_values(result: Regions) -> list[Note]:
    cuts, span = sorted(cut for own in result.boundaries.values() for cut in own), float(np.ptp(result.bounds))
    if len(cuts) > _MOST_CUT_LABELS:
        return []
    return [Note("cut", np.array([cut, 1.015]), value_text(result.columns[0], cut, span)) for cut in cuts]


def _region_names(result: Regions, placement: Placement) -> list[Note]:
    """Each class's name in its roomiest spot."""
    low, sides = np.min(result.bounds, axis=1), np.ptp(result.bounds, axis=1)
    notes = []
    for label, area in result.polygons.items():
        parts = shapely.get_parts(area)
        largest = shapely.transform(parts[shapely.area(parts).argmax()], lambda xy: (xy - low) / sides)
        radius = shapely.maximum_inscribed_circle(largest.simplify(0.003), 0.01)
        notes.append(Note("region", low + sides * radius.coords[0], placement.style(label).name, room=radius.length))
    return notes


def _with_cells(scene: Scene, result: DividedView) -> Scene:
    cells = Cells(result.modelled, result.section)
    pen = Pen(palette.GREY, float(np.clip(5 / len(cells) ** 0.4, 0.06, 0.375)))
    scene = replace(scene, lines=[Lines("cells", cells.outlines(), pen), *scene.lines])
    return scene.adding(caption=[f"Grey lines: {len(cells):,} linear pieces."])


def _with_normal(scene: Scene, result: Regions | Surfaces, placement: Placement) -> Scene:
    if result.hyperplane is None:
        raise InputError("normal=True needs a two-class linear model, on number columns.")
    equation = result.hyperplane.equation(result.features, bounds=result.bounds, rows=placement.places)
    caption = [f"Boundary: {equation}." if result.hyperplane.w.any() else f"{equation.capitalize()}."]
    if any(axis.times for axis in scene.axes):
        caption.append("There a duration is in days, and a date in days since 1970.")
    scene = replace(scene, caption=[*caption, *scene.caption])
    if not result.boundaries:
        return scene
    (boundary,) = result.boundaries.values()
    if scene.shape == "strip":
        return replace(scene, normal=Normal(np.array([boundary[0], 0.5]), np.r_[result.hyperplane.w, 0.0]))
    foot = (
        boundary[0].mean(axis=0) if scene.shape == "solid" else shapely.get_coordinates(shapely.centroid(boundary))[0]
    )
    return replace(scene, normal=Normal(foot, result.hyperplane.w))
