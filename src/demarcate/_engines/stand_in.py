"""Let a large ensemble's own trees stand in for its `predict`, which would take several times as long."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from demarcate._errors import InputError
from demarcate._forms.predictor import Predictor
from demarcate._forms.trees import Trees
from demarcate._types import Array

_PROBES = 128
_FEWEST_NODES = 200_000
"""With fewer, the time saved does not pay for loading the kernel."""
_MOST_INPUTS = 256
"""The kernel takes its inputs as a dense matrix, where the model may keep a wide one sparse."""


@dataclass(frozen=True, eq=False)
class _StandIn(Predictor):
    """The model itself is still asked near a tie, and about rows that it may refuse."""

    def codes(self, values: Array) -> Array:
        codes = np.full(len(values), -1)
        for batch in self.batches(len(values)):
            with suppress(InputError, ValueError):
                codes[batch] = self._clear_winners(self.inputs(values[batch]))
        codes[codes < 0] = super().codes(values[codes < 0])
        return codes

    def _clear_winners(self, inputs: Array) -> Array:
        from demarcate._engines.block_scoring import scores_in_blocks

        extreme = np.abs(inputs) > np.finfo(np.float32).max
        scores = scores_in_blocks(self._trees, np.where(extreme, 0.0, inputs))
        close = np.count_nonzero(scores > scores.max(axis=1, keepdims=True) - self._rounding, axis=1) > 1
        return np.where(close | extreme.any(axis=1), -1, scores.argmax(axis=1))

    @property
    def _trees(self) -> Trees:
        assert isinstance(self.classifier.form, Trees)
        return self.classifier.form

    @cached_property
    def _rounding(self) -> float:
        return 2 * self._trees.precision * self._trees.score_size()


def may_stand_in(predictor: Predictor) -> bool:
    form = predictor.classifier.form
    if not (isinstance(form, Trees) and form.slow_library):
        return False
    return len(form.feature) >= _FEWEST_NODES and int(form.feature.max()) < _MOST_INPUTS


def stand_in(predictor: Predictor, values: Array) -> Predictor:
    """A quicker predictor if there is one, and it agrees on rows from all over `values`. Otherwise the given one."""
    if not (may_stand_in(predictor) and len(values)):
        return predictor
    first_gaps = np.unique(np.isnan(values).argmax(axis=0))
    probes = np.vstack([values[:: len(values) // _PROBES + 1], values[first_gaps]])
    quick = _StandIn(predictor.classifier, predictor.schema, predictor.lineage)
    with suppress(InputError):
        if (quick.codes(probes) == predictor.codes(probes)).all():
            return quick
    return predictor
