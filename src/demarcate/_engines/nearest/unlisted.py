"""Withdraw the bounds that a category which nobody has listed could break."""

from dataclasses import replace

import numpy as np

from demarcate._engines.nearest.answers import OPTIMAL, Answers
from demarcate._forms.categories import unlisted, with_stand_ins
from demarcate._forms.moves import Moves
from demarcate._forms.predictor import Predictor
from demarcate._types import Array


class UnlistedCategories:
    """`reasons` holds each moving column that may have further categories, and why.

    Where those all act alike, a made-up one stands in for them. `wider` is then the model and the moves with the
    `stand_ins`, whose answers show how far a proof holds. Elsewhere it ends at the cost of one switch.
    """

    def __init__(self, predictor: Predictor, moves: Moves, provable: bool) -> None:
        self.moves = moves
        self.reasons = {
            p: why for p, why in unlisted(predictor).items() if p in moves.categories and not moves.listed(p)
        }
        wider, self.stand_ins = with_stand_ins(predictor, self.reasons if provable else ())
        allowed = {position: np.r_[moves.allowed[position], code] for position, code in self.stand_ins.items()}
        self.wider = (wider, replace(moves, allowed={**moves.allowed, **allowed})) if allowed else None

    @property
    def cheapest_stand_in(self) -> float:
        return float(1 / self.moves.scale[list(self.stand_ins)].max())

    def cap_by_stand_ins(self, answers: Answers, rows: Array, wider: Answers) -> None:
        """Keep the bounds of these rows as far as their answers under the `wider` moves bear them out."""
        columns, codes = np.transpose([*self.stand_ins.items()])
        needless = (wider.status == OPTIMAL) & (wider.points[:, columns] != codes).all(axis=1)
        most = np.full(len(answers.lower), np.inf)
        most[rows] = np.where(needless, np.inf, np.maximum(wider.lower, self.cheapest_stand_in))
        answers.exposed[rows] |= wider.exposed
        answers.cap(most)

    def cap_at_one_switch(self, values: Array, answers: Answers) -> str | None:
        """For the columns without a stand-in. Returns the reason for which a row may have lost its proof."""
        reason = None
        for position, why in self.reasons.items():
            switch = np.where(np.isnan(values[:, position]), np.inf, 1 / self.moves.scale[position])
            if position in self.stand_ins or answers.cap(np.maximum(self.moves.forced(values), switch)).any():
                reason = reason or why
        return reason
