"""The scene of one small panel in a grid of models and data sets."""

import textwrap
from dataclasses import replace

import numpy as np

from demarcate._api.contest import Split
from demarcate._api.results import Regions
from demarcate._scene.palette import MUTED, WHITE, Marker
from demarcate._scene.placement import place_rows
from demarcate._scene.regions import Layers, regions_scene
from demarcate._scene.scene import Key, Scene
from demarcate._scene.truth import Truth
from demarcate._types import Label

_HEADING_WIDTH = 18
_HELD_OUT = Key("held out", marker=Marker("^", 5.5, WHITE, MUTED, 0.9), any_shape=True)


def panel_scene(
    result: Regions, truth: Truth, classes: list[Label], split: Split, heading: str, accuracy: float
) -> Scene:
    """Held-out rows are hollow, and only their errors are ringed, since those are what the accuracy counts."""
    placement = place_rows(result, truth, classes)
    held_out = split.held_out[placement.rows]
    placement = replace(placement, wrong=placement.wrong & held_out, off_slice=np.zeros_like(held_out))
    scene = regions_scene(result, placement, Layers(normal=False, notes=False))
    rows = [replace(own, hollow=split.held_out[own.rows]) for own in scene.rows]
    score = f"{split.name}: {accuracy:.0%} right".removeprefix(": ")
    lines = [*textwrap.wrap(heading.replace("(", " ("), _HEADING_WIDTH), score]
    if not result.section.view.is_whole:
        lines.append(f"{result.fidelity:.0%} fidelity")
    return replace(
        scene,
        axes=scene.axes if scene.shape == "strip" else [replace(axis, shown=False) for axis in scene.axes],
        rows=rows,
        title="\n".join(lines),
        legend=[*scene.legend, _HELD_OUT],
        caption=(),
    )
