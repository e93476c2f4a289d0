"""demarcate's own models."""

from typing import Any

from demarcate._forms.classifier import Classifier
from demarcate._forms.linear import Linear
from demarcate._geometry.hyperplane import Hyperplane, window_around
from demarcate._importers.conversion import Conversion, Request, attempt


def import_hyperplane(hyperplane: Hyperplane, request: Request) -> Classifier:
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


def import_combination(combination: Any, request: Request) -> Classifier:
    return combination._as_classifier()


def convert_perceptron(model: Any, request: Request) -> Conversion:
    from demarcate._importers.sklearn.fitness import require_fitted_classifier
    from demarcate._importers.sklearn.linear import convert_linear

    require_fitted_classifier(model)
    return attempt(model, "demarcate", lambda kind: Conversion(convert_linear(model), scores_lead=True))
