"""Ask a model about points that it may refuse."""

import numpy as np

from demarcate._errors import InputError
from demarcate._forms.predictor import Predictor
from demarcate._types import Array

REFUSED = -1


def codes_or_refused(predictor: Predictor, points: Array, halvings: int = 4) -> Array:
    """Class codes, with REFUSED for each part of the batch that holds a point such as a negative count."""
    try:
        with np.errstate(all="ignore"):
            return predictor.codes(points)
    except InputError:
        if not halvings or len(points) == 1:
            return np.full(len(points), REFUSED)
    return np.concatenate([codes_or_refused(predictor, half, halvings - 1) for half in np.array_split(points, 2)])
