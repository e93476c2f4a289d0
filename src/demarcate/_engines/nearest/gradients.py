"""Where a model's gradients come from: its own library, or else its form."""

from collections.abc import Callable
from functools import partial

import numpy as np

from demarcate._engines.nearest.effects import InputEffects
from demarcate._errors import NotExact
from demarcate._forms.classifier import Differentiate
from demarcate._forms.moves import Moves
from demarcate._forms.network import Network
from demarcate._forms.predictor import Predictor
from demarcate._types import Array


def gradients_of(predictor: Predictor, moves: Moves, example: Array) -> Differentiate | None:
    classifier, form = predictor.classifier, predictor.classifier.form
    plain = predictor.schema.numeric and not classifier.features.steps
    if plain and classifier.differentiate is not None and classifier.threshold is None:
        try:
            scores, slopes_of = classifier.differentiate(np.nan_to_num(example[None]))
            slopes_of(np.ones(scores.shape))
        except (NotExact, RuntimeError):  # how torch says that an operator has no gradient
            pass
        else:
            if scores.shape[1] == len(classifier.classes):
                return classifier.differentiate
    if not isinstance(form, Network) or any(layer.steps for layer in form.layers):
        return None
    try:
        return form.differentiate if plain else partial(_through_steps, form, InputEffects(predictor, moves, example))
    except NotExact:
        return None


def _through_steps(form: Network, effects: InputEffects, rows: Array) -> tuple[Array, Callable[[Array], Array]]:
    scores, along_inputs = form.differentiate(effects.predictor.inputs(rows))

    def slopes_of(weights: Array) -> Array:
        slopes = np.zeros(rows.shape)
        slopes[:, effects.moves.numbers] = along_inputs(weights) @ effects.slopes
        return slopes

    return scores, slopes_of
