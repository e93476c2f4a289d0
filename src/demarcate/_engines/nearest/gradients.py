"""Where a model's gradients come from: its own library, or else its form."""

from collections.abc import Callable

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
        return form.differentiate if plain else _ThroughSteps(form, InputEffects(predictor, moves, example))
    except NotExact:
        return None


class _ThroughSteps:
    """A pipeline is slow beside a small network. A walk moves only numbers, so one call serves all its steps."""

    def __init__(self, form: Network, effects: InputEffects) -> None:
        self.form, self.effects = form, effects
        self._last = np.empty(0), np.empty(0)

    def __call__(self, rows: Array) -> tuple[Array, Callable[[Array], Array]]:
        effects, numbers = self.effects, self.effects.moves.numbers
        changes = rows[:, numbers] - effects.base[numbers]
        held = rows.copy()
        held[:, numbers] = np.where(np.isnan(changes), np.nan, effects.base[numbers])
        scores, along_inputs = self.form.differentiate(self._inputs(held) + np.nan_to_num(changes) @ effects.slopes.T)

        def slopes_of(weights: Array) -> Array:
            slopes = np.zeros(rows.shape)
            slopes[:, numbers] = along_inputs(weights) @ effects.slopes
            return slopes

        return scores, slopes_of

    def _inputs(self, held: Array) -> Array:
        rows, inputs = self._last  # one pair, since threads share this
        if not np.array_equal(rows, held, equal_nan=True):
            inputs = self.effects.predictor.inputs(held)
            self._last = held, inputs
        return inputs
