"""A model's scores for rows, and the words that appear over a row."""

import numpy as np

from demarcate._api.modelled import ModelledTable
from demarcate._forms.predictor import Predictor
from demarcate._scene.captions import stated
from demarcate._scene.placement import Placement
from demarcate._types import Array

_MOST_COLUMNS, _MOST_SCORES = 8, 3


def named_scores(predictor: Predictor, values: Array) -> tuple[list[str], Array]:
    """The names of a model's scores, and a column of each. Probabilities are preferred."""
    classifier = predictor.classifier
    if not classifier.scorers or not len(values):
        return [], np.empty((len(values), 0))
    kind, scorer = min(classifier.scorers.items())
    scores = np.asarray(scorer(predictor.schema.rows(values.copy())), dtype=float).reshape(len(values), -1)
    if scores.shape[1] > len(classifier.labels):
        return [], scores[:, :0]
    return [f"{kind} of {label}" for label in classifier.labels[-scores.shape[1] :]], scores


def row_tips(modelled: ModelledTable, placement: Placement) -> dict[int, str]:
    """By position in X. The columns on the axes come first."""
    schema, values, judged = modelled.schema, modelled.table.values[placement.rows], placement.predicted >= 0
    score_names, found = named_scores(modelled.predictor, values[judged])
    scores = np.full((len(values), len(score_names)), np.nan)
    scores[judged] = found
    highest = np.argsort(-scores, axis=1)[:, :_MOST_SCORES].tolist()
    on_axes = [schema.position(column.key) for column in placement.columns]
    columns = {p: schema.columns[p] for p in list(dict.fromkeys([*on_axes, *range(len(schema))]))[:_MOST_COLUMNS]}
    labels, names = [*placement.styles, "unknown"], modelled.table.row_names(placement.rows)
    tips = {}
    for n, row in enumerate(placement.rows.tolist()):
        truth = "" if placement.truth.codes is None else f"{labels[placement.classes[n]]}, "
        lines = [f"Row {names[n]}: {truth}predicted {labels[placement.predicted[n]]}"]
        lines += [stated(column.name, column.decode(values[n, position])) for position, column in columns.items()]
        lines += [f"{score_names[k]} = {scores[n, k]:.3g}" for k in highest[n]]
        tips[row] = "\n".join(lines)
    return tips
