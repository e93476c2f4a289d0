"""How far a row of a linear model must at least go for each class to reach a probability under a softmax."""

import numpy as np

from demarcate._engines.nearest.knapsack import Leads
from demarcate._engines.nearest.linear import LinearSearch
from demarcate._forms.classifier import log_odds_of
from demarcate._types import Array

_SLACK = 1e-3
"""In log odds. It is more than a model may differ from its link."""


def least_distances(search: LinearSearch, factor: float, threshold: float, row: Array) -> Array:
    """The probabilities are the softmax of `factor` times the scores.

    A class's log odds are concave, so their tangent at the row is one lead that every answer must meet.
    """
    from scipy.special import logsumexp, softmax

    classes, inputs = np.arange(len(search.form.bias)), search.predictor.inputs(row[None])
    imputed = search.predictor.lineage.mixes_gaps and np.isnan(row).any()
    if imputed or not (np.isfinite(inputs).all() and search.moves.possible(row)):
        return np.zeros(len(classes))
    rows, scores = np.tile(row, (len(classes), 1)), factor * search.form.scores_of(inputs)[0]
    over_first = search.leads(rows, np.tile(inputs, (len(classes), 1)), classes, 0 * classes)
    rivals = np.where(classes[:, None] == classes, -np.inf, scores)
    weights = np.eye(len(classes)) - softmax(rivals, axis=1)
    needs = (log_odds_of(threshold) - _SLACK - scores + logsumexp(rivals, axis=1)) / factor
    margins = np.abs(weights) @ over_first.margins
    tangents = Leads(weights @ over_first.slopes, weights @ over_first.switches, needs, margins)
    return search.knapsack.cheapest(rows, search.knapsack.freedom(rows), tangents, most_nodes=1).lower
