"""A model's scores for rows, and the words that appear over a row."""

from typing import Any

import numpy as np

from demarcate._api.modelled import ModelledTable
from demarcate._forms.predictor import Predictor
from demarcate._scene.captions import shortened, stated
from demarcate._scene.images import image_layout
from demarcate._scene.placement import Placement
from demarcate._types import Array

_MOST_COLUMNS, _MOST_SCORES = 8, 3
_LONGEST = 28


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


def score_lines(names: list[str], scores: Array) -> list[str]:
    """The highest of one row's scores, and none if it has none."""
    highest = [k for k in np.argsort(-scores)[:_MOST_SCORES].tolist() if not np.isnan(scores[k])]
    return [stated(names[k], float(scores[k])) for k in highest]


def row_tips(modelled: ModelledTable, placement: Placement) -> dict[int, str]:
    """By position in X. The columns on the axes come first, and long words are cut short."""
    schema, values, judged = modelled.schema, modelled.table.values[placement.rows], placement.predicted >= 0
    score_names, found = named_scores(modelled.predictor, values[judged])
    scores = np.full((len(values), len(score_names)), np.nan)
    scores[judged] = found
    score_names = [shortened(name, 2 * _LONGEST) for name in score_names]
    on_axes = [schema.position(column.key) for column in placement.columns]
    others = range(0 if image_layout(modelled.table) else len(schema))  # a few pixels say nothing
    columns = {p: schema.columns[p] for p in list(dict.fromkeys([*on_axes, *others]))[:_MOST_COLUMNS]}
    labels = [*map(_short, placement.styles), "unknown"]
    names = [*map(_short, modelled.table.row_names(placement.rows))]
    tips = {}
    for n, row in enumerate(placement.rows.tolist()):
        truth = "" if placement.truth.codes is None else f"{labels[placement.classes[n]]}, "
        lines = [f"Row {names[n]}: {truth}predicted {labels[placement.predicted[n]]}"]
        lines += [stated(_short(column.name), _short(column.decode(values[n, p]))) for p, column in columns.items()]
        tips[row] = "\n".join(lines + score_lines(score_names, scores[n]))
    return tips


def _short(value: Any) -> Any:
    return shortened(value, _LONGEST) if isinstance(value, str) else value
