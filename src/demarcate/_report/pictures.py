"""A report's pictures. They show no rows but the ones that are discussed, and no ids."""

import io
from dataclasses import replace

import numpy as np
from matplotlib import style

from demarcate._api.compare import compare_on
from demarcate._api.framing import along
from demarcate._api.modelled import ModelledTable
from demarcate._api.pairs import rank_pairs
from demarcate._api.regions import divide_flat
from demarcate._api.results import Regions
from demarcate._draw.display import Display
from demarcate._report.document import Illustration
from demarcate._report.reviewed import Reviewed
from demarcate._scene import captions
from demarcate._scene.change import change_cues
from demarcate._scene.change_view import view_of_change
from demarcate._scene.palette import INK, Marker
from demarcate._scene.placement import place_compared_rows, place_rows
from demarcate._scene.regions import Layers, comparison_scene, regions_scene
from demarcate._scene.scene import Cues, Key, Scene
from demarcate._scene.truth import Truth
from demarcate._tables.table import Table
from demarcate._types import Array

_INCHES, _DPI = (4.6, 3.2), 150
_CASE = Marker("o", 7.4, INK, INK, 1.8)


def of_regions(reviewed: Reviewed, regions: Regions, description: str) -> Illustration:
    scene = regions_scene(regions, place_rows(regions, Truth(aliases=reviewed.truth.aliases)), Layers(normal=False))
    notes = [note for note in scene.notes if not reviewed.names_an_id(note.text)]
    caption = [captions.method(regions), *_held(reviewed, regions), *captions.fidelity(regions, reviewed.truth)]
    if captions.is_map(regions):
        caption[1:1] = [
            f"The map keeps {regions.resemblance or 0:.0%} of the rows' variance.",
            "The model's scores help to place the rows, which raises fidelity.",
            *([captions.of_landmarks(regions, thumbnails=False)] if notes else []),
        ]
    return _illustration(replace(_without_rows(scene), notes=notes), description, caption)


def of_change(reviewed: Reviewed, ends: Array, is_witness: bool) -> Illustration:
    """The regions along the columns in which two rows differ. Only a witness is marked."""
    modelled = _with_no_rows(reviewed.modelled)
    view = view_of_change(modelled, ends, reviewed.spread, reviewed.domain)
    regions = divide_flat(modelled, view.section)
    scene = regions_scene(regions, place_rows(regions, Truth(), axes=view.axes), Layers(normal=False))
    caption = [
        "Here the other features are at the example's values." if is_witness else "One slice, at typical values."
    ]
    if is_witness:
        projected = view.section.view.project(Table(modelled.schema, ends).recoded(view.section.view.schema))
        places = np.column_stack([projected, [0.5, 0.5]])[:, :2]
        scene = scene.adding(cues=change_cues(places), arrows=[places])
        caption.insert(0, "The arrow runs from the example as it was to the example as it is changed.")
    description = f"The model's decisions by {' and '.join(regions.features)}"
    return _illustration(scene, description, [*caption, captions.method(regions)])


def of_difference(reviewed: Reviewed, old: ModelledTable, witness: Array | None) -> Illustration:
    """The two models on the most faithful pair of features, through the witness if there is one."""
    new = reviewed.modelled
    held = new.table.typical(range(len(new.schema))) if witness is None else witness
    axes = rank_pairs(new, held, reviewed.shown)[0][0]
    section = along(new, axes, held)
    if witness is not None:
        at = np.nan_to_num(witness[list(axes)], nan=section.window.mean())
        window = np.column_stack([np.fmin(section.window[:, 0], at), np.fmax(section.window[:, 1], at)])
        section = replace(section, window=window)
    comparison = compare_on(section, _with_no_rows(old), _with_no_rows(new), names=("earlier model", "this model"))
    scene = comparison_scene(comparison, place_compared_rows(comparison, Truth()), Layers())
    caption = ["Hatched areas change class.", "One slice, at typical values."]
    if witness is not None:
        place = np.r_[witness[list(axes)], 0.5][None, :2]
        scene = scene.adding(cues=[Cues("handle", place, _CASE)], legend=[Key("the example", marker=_CASE)])
        caption[1] = "Here the other features are at the example's values."
    rougher = max(comparison.a, comparison.b, key=lambda regions: regions.tolerance)
    return _illustration(scene, "Where the two models differ", [*caption, captions.method(rougher)])


def _held(reviewed: Reviewed, regions: Regions) -> list[str]:
    schema = reviewed.modelled.schema
    shown = {key: value for key, value in regions.held.items() if schema.position(key) not in reviewed.ids}
    held = [captions.stated(schema.columns[schema.position(key)].name, value) for key, value in shown.items()]
    return [f"Held at {captions.first_few(held, 20)}."] if held and not captions.is_map(regions) else []


def _with_no_rows(modelled: ModelledTable) -> ModelledTable:
    return replace(modelled, table=Table(modelled.schema, modelled.table.values[:0]))


def _without_rows(scene: Scene) -> Scene:
    legend = [replace(key, marker=None) for key in scene.legend if key.is_class]
    return replace(scene, rows=(), cues=(), thumbnails=(), legend=legend)


def _illustration(scene: Scene, description: str, caption: list[str]) -> Illustration:
    with style.context("default"):
        size = None if scene.shape == "strip" else _INCHES
        display = Display([replace(scene, caption=())], [None], size=size, detached=True).plot()
        display.figure_.savefig(file := io.BytesIO(), format="png", dpi=_DPI, metadata={"Software": None})
    return Illustration(file.getvalue(), description, " ".join(caption))
