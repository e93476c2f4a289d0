"""A model that never saw `y` numbers its groups at will, so they are paired off with labels by the rows they share."""

import numpy as np

from demarcate._types import Array, Label


def pair_off(groups: list[Label], group_codes: Array, labels: list[Label], label_codes: Array) -> dict[Label, Label]:
    """The pairs that keep most rows together. Rows with a negative code do not count, and groups may be left over."""
    from scipy.optimize import linear_sum_assignment

    counted = (group_codes >= 0) & (label_codes >= 0)
    together = np.zeros((len(groups), len(labels)))
    np.add.at(together, (group_codes[counted], label_codes[counted]), 1)
    pairs = zip(*linear_sum_assignment(together, maximize=True), strict=True)
    return {groups[group]: labels[label] for group, label in pairs}
