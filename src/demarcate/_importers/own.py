"""demarcate's own models."""

import numpy as np

from demarcate._forms.classifier import Classifier
from demarcate._forms.linear import Linear
from demarcate._geometry.hyperplane import Hyperplane
from demarcate._types import Array


def import_hyperplane(hyperplane: Hyperplane) -> Classifier:
    return Classifier(
        name="Hyperplane",
        predict=hyperplane.predict,
        classes=[-1, 1],
        form=Linear.from_scores(hyperplane.w, hyperplane.b),
        scorers={"score": hyperplane.score},
        width=len(hyperplane.w),
        numbered_classes=True,
        usual_window=window_around([hyperplane]),
    )


def window_around(hyperplanes: list[Hyperplane]) -> Array:
    """A cube on the origin that shows a good stretch of every boundary."""
    reach = 2.5 * max((abs(each.offset) for each in hyperplanes if each.w.any()), default=0.0) or 3.0
    return np.tile([-reach, reach], (len(hyperplanes[0].w), 1))
