"""A support vector machine's margins, and the rows that hold them up."""

from dataclasses import replace

import numpy as np

from demarcate._api.results import Regions, Surfaces
from demarcate._errors import InputError
from demarcate._scene.captions import counted
from demarcate._scene.palette import GREEN, Marker, marker_size
from demarcate._scene.placement import Placement
from demarcate._scene.scene import Cues, Key, Scene
from demarcate._scene.shades import Grid, Levels, level_of_points
from demarcate._scene.truth import Truth
from demarcate._types import Array

_MOST_UNASKED = 300
"""More support vectors than this would hide the rows, and make the margins slow to find."""
_COARSE_GRIDS, _CHECKS, _MOST_ERROR = (16, 36), 200, 0.01


class _Margins(Levels):
    """A machine's score is smooth, so a spline through a coarse grid stands in for it, if the model bears that out.

    That is checked at random nodes, and at the places of the support vectors, where any narrow peaks are.
    """

    labelled = False

    def __init__(self, result: Regions, truth: Truth, peaks: Array) -> None:
        self._peaks = peaks
        super().__init__(result, truth, [-1, 1], "score")

    def level_at(self, x: Array, y: Array) -> Grid:
        from scipy.interpolate import RectBivariateSpline

        if len(self._result.bounds) != 2 or self._result.section.view.bands or not len(self._peaks):
            return super().level_at(x, y)
        across, up = np.random.default_rng(0).integers(len(x), size=(2, _CHECKS))
        checks = np.vstack([np.column_stack([x[across], y[up]]), self._peaks])
        expected = level_of_points(self._result, "score", checks)
        for size in _COARSE_GRIDS:
            chosen = np.linspace(0, len(x) - 1, size).round().astype(int)
            coarse = super().level_at(x[chosen], y[chosen])
            spline = RectBivariateSpline(coarse.y, coarse.x, coarse.values, kx=5, ky=5)
            if np.abs(spline.ev(checks[:, 1], checks[:, 0]) - expected).max() <= _MOST_ERROR:
                return Grid(x, y, spline(y, x))
        return super().level_at(x, y)


def with_margins(scene: Scene, result: Regions | Surfaces, placement: Placement, wanted: bool | None) -> Scene:
    """By default they are drawn where the model has a few support vectors, and some are among the rows."""
    classifier = result.modelled.classifier
    vectors, has_margins = classifier.support_vectors, len(classifier.classes) == 2 and "score" in classifier.scorers
    if wanted and vectors is None and not has_margins:
        raise InputError(f"margins=True needs support vectors, or two classes and a score, unlike {classifier.name}.")
    if wanted is False or (wanted is None and (vectors is None or len(vectors) > _MOST_UNASKED)):
        return scene
    supporting = placement.rows[:0] if vectors is None else _supporting(result, placement.rows, vectors)
    if wanted is None and not len(supporting):
        return scene
    if vectors is not None and len(supporting):
        places = np.vstack([group.places[np.isin(group.rows, supporting)] for group in scene.rows])
        size = marker_size(len(placement.rows))
        marker = Marker("s", 2.3 * size, None, GREEN, size / 7)
        scene = scene.adding(
            cues=[Cues("support", places, marker)],
            legend=[Key("support vector", marker=replace(marker, size=9, edge_width=0.9))],
            caption=[f"The model has {counted(len(vectors), 'support vector')}."],
        )
    if not has_margins or scene.levels is not None or not isinstance(result, Regions):
        return scene
    levels = _Margins(result, placement.truth, placement.places[np.isin(placement.rows, supporting)])
    return replace(scene, levels=levels).adding(caption=[levels.note.replace("Dashed lines", "Margins, dashed")])


def _supporting(result: Regions | Surfaces, rows: Array, vectors: Array) -> Array:
    """Those of the rows that reach the machine as one of its support vectors. X need not be what it was fitted on."""
    from scipy.spatial import KDTree

    modelled = result.modelled
    values = modelled.table.values[rows]
    if not modelled.classifier.features.steps:
        rows, values = (each[np.isfinite(values).all(axis=1)] for each in (rows, values))
    inputs = modelled.predictor.inputs(values) if len(rows) else np.empty((0, 0))
    if inputs.shape[1] != vectors.shape[1]:  # a precomputed kernel keeps no vectors
        return rows[:0]
    unit = np.abs(vectors).max(axis=0) * 1e-9 + np.ptp(vectors, axis=0) * 1e-6 + np.finfo(float).tiny
    with np.errstate(over="ignore"):
        places = np.nan_to_num(inputs / unit, nan=1e30).clip(-1e30, 1e30)
    return rows[KDTree(vectors / unit).query(places, p=np.inf, distance_upper_bound=1)[0] <= 1]
