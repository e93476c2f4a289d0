"""Contests that are searched as one, so that a forest's many rival classes need not be ruled out one by one."""

from dataclasses import dataclass

import numpy as np

from demarcate._engines.nearest.trees.layout import Contest
from demarcate._forms.trees import Trees

_FEWEST_TO_JOIN = 24
"""Among fewer rivals, a few together already own so many leaves that their bound is useless."""
_BOXES_TO_SHARE = 1200


@dataclass(eq=False)
class Heat:
    """If its `contest` is lost in a box, so are all its `members`. `visited` counts the boxes of its last search."""

    contest: Contest
    members: list[Contest]
    visited: int = 0

    @classmethod
    def of(cls, members: list[Contest], visited: int = 0) -> "Heat":
        first, *others = members
        if not others:
            return cls(first, members, visited)
        allies = np.concatenate([each.winners for each in others])
        return cls(
            first._replace(allies=allies, base=np.max([each.base for each in members], axis=0)), members, visited
        )

    @property
    def joint(self) -> bool:
        return len(self.members) > 1

    @property
    def too_loose(self) -> bool:
        """More members loosen the bound, until their halves are quicker."""
        return self.joint and self.visited * len(self.members) > _BOXES_TO_SHARE

    def halves(self) -> list["Heat"]:
        middle = len(self.members) // 2
        return [Heat.of(self.members[:middle], self.visited), Heat.of(self.members[middle:], self.visited)]


def first_heats(contests: list[Contest], trees: Trees) -> list[Heat]:
    """Rivals of one class can be joined only if every leaf scores them all."""
    if len(contests) >= _FEWEST_TO_JOIN and trees.values.shape[1] == len(trees.base):
        return [Heat.of(contests)]
    return [Heat(contest, [contest]) for contest in contests]
