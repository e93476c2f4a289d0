"""Several tree ensembles, each behind steps of its own, whose scores a calibrator, a vote or a stacker combines."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from demarcate._forms.features import FeatureMap, Lineage, Transform
from demarcate._forms.signals import Bounds, Member, Signal, bound, in_order, members_of
from demarcate._forms.trees import Trees
from demarcate._types import Array, Rows


@dataclass(frozen=True, eq=False)
class SideBySide:
    """A step that sends the rows along each of `routes`, and joins the inputs that are `kept` of each."""

    routes: tuple[tuple[Transform, ...], ...]
    kept: tuple[Array, ...]

    @property
    def spans(self) -> list[slice]:
        """Where each route's inputs are."""
        return [slice(*ends) for ends in pairwise(np.cumsum([0, *map(len, self.kept)]).tolist())]

    def transform(self, rows: Rows) -> Rows:
        return np.hstack([FeatureMap(own).inputs(rows, kept) for own, kept in zip(self.routes, self.kept, strict=True)])

    def trace(self, lineage: Lineage) -> Lineage:
        parts = []
        for route, kept in zip(self.routes, self.kept, strict=True):
            part = lineage
            for step in route:
                part = part.through(step)
            parts.append(part.select(kept if len(part.shapes) > 1 else 0 * kept))
        return Lineage.side_by_side(parts)


@dataclass(frozen=True, eq=False)
class Blend:
    """The class is the first with the highest of `scores`, or for two classes the second if its one number is positive.

    The model's last step is `inputs`. It has a route for each member, on whose end that member's `trees` work.
    """

    scores: Signal
    trees: tuple[Trees, ...]
    inputs: SideBySide

    @property
    def members(self) -> list[Member]:
        return members_of(self.scores)

    def routes(self, steps: Sequence[Transform]) -> list[tuple[Transform, ...]]:
        """Each member's whole way from the user's columns, given all the model's `steps`."""
        return [(*steps[:-1], *route) for route in self.inputs.routes]

    def scores_of(self, inputs: Array) -> Array:
        of_members = {}
        for member, trees, kept, span in zip(
            self.members, self.trees, self.inputs.kept, self.inputs.spans, strict=True
        ):
            own = renumbered(trees, kept).scores_of(inputs[:, span]) @ member_scores(len(trees.base), member.width).T
            of_members[member] = own.T, own.T
        scores = np.mean(bound(in_order(self.scores), of_members, _at_middles), axis=0).T
        return scores if self.scores.width > 1 else np.hstack([0 * scores, scores])


def _at_middles(trees: Trees, low: Array, high: Array) -> Bounds:
    scores = trees.scores_of((low + high).T / 2).T
    return scores, scores


def member_scores(classes: int, width: int) -> Array:
    """The matrix from a form's scores to a member's `width` numbers."""
    return np.eye(classes) if width == classes else np.array([[-1.0, 1.0]])


def renumbered(trees: Trees, kept: Array, start: int = 0) -> Trees:
    """The trees on the `kept` inputs alone, which count from `start`."""
    return replace(trees, feature=np.where(trees.feature < 0, -1, start + np.searchsorted(kept, trees.feature)))
