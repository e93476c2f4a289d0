"""demarcate's own models."""

from demarcate._forms.classifier import Classifier
from demarcate._forms.linear import Linear
from demarcate._geometry.hyperplane import Hyperplane, window_around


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
