"""The inputs that a model gets on each patch of a map."""

import numpy as np

from demarcate._errors import NotExact
from demarcate._forms.features import AFFINE, OPAQUE
from demarcate._forms.section import Section
from demarcate._geometry.folds import Folds
from demarcate._geometry.patches import Patches
from demarcate._types import Array


def patches_and_inputs(section: Section, wanted: Array | None = None) -> tuple[Patches, Array]:
    """The patches, and the model's inputs (patch, corner, input) from one transform. Raises NotExact if those bend."""
    folds, predictor = section.folds, section.predictor
    assert folds is not None
    patches = Patches.of(folds, section.window)
    rows = patches.corner_rows(folds).reshape(-1, len(predictor.schema))
    _require_affine(section, folds, rows, wanted)
    return patches, predictor.inputs(rows, wanted).reshape(len(patches), 3, -1)


def _require_affine(section: Section, folds: Folds, rows: Array, wanted: Array | None) -> None:
    predictor, lineage = section.predictor, section.predictor.lineage
    if not predictor.classifier.features.steps:
        return
    if lineage.mixes_gaps and folds.gaps.any():
        raise NotExact("an imputer fills the map's gaps from the features that move")
    shapes = lineage.shapes if wanted is None or len(lineage.shapes) == 1 else lineage.shapes[wanted]
    worst, blended = shapes.max(axis=0, initial=0), ~folds.discrete & (np.fmax.reduce(rows) > np.fmin.reduce(rows))
    for position in np.flatnonzero(blended & (worst > AFFINE)).tolist():
        verb = "reshapes" if worst[position] == OPAQUE else "bends"
        raise NotExact(f"{lineage.blame[position]} {verb} {predictor.schema.columns[position].name}")
