"""A two-class model with its threshold moved."""

from dataclasses import replace
from functools import partial
from numbers import Real
from typing import Any, cast

import numpy as np

from demarcate._api.modelled import ModelledTable
from demarcate._errors import InputError
from demarcate._forms.classifier import BlackBox, Classifier, Form, ScoreKind, Threshold
from demarcate._tables.containers import count_rows
from demarcate._types import Array, Rows


def threshold_kind(classifier: Classifier) -> ScoreKind | None:
    """What a threshold applies to: the second class's probability if there is one, else its score."""
    return min(classifier.scorers) if len(classifier.classes) == 2 and classifier.scorers else None


def with_threshold(modelled: ModelledTable, threshold: float | None) -> ModelledTable:
    if threshold is None:
        return modelled
    classifier = modelled.classifier
    if (kind := threshold_kind(classifier)) is None:
        raise InputError(f"A threshold needs two classes and a probability or a score, unlike {classifier.name}.")
    if not (
        isinstance(threshold, Real) and (0 < float(threshold) < 1 if kind == "probability" else np.isfinite(threshold))
    ):
        raise InputError(
            f"threshold must be a {'probability between 0 and 1' if kind == 'probability' else 'finite score'}, "
            f"not {threshold!r}."
        )
    moved = replace(
        classifier,
        predict=partial(_reaches, classifier, kind, threshold),
        form=_cut_form(classifier, kind, threshold),
        lead_at=None,
        one_class=False,
        threshold=float(threshold),
    )
    modelled = modelled.with_classifier(moved)
    return modelled if modelled.first_answers is None else modelled.remembering(modelled.first_answers[0])


def _cut_form(classifier: Classifier, kind: ScoreKind, threshold: float) -> Form:
    """A form follows a threshold if it has `cut_at`. For a score it also needs `cut`, where its own lies."""
    if classifier.form_at is not None:
        return classifier.form_at(Threshold(kind, threshold))
    form: Any = classifier.form
    if hasattr(form, "cut_at") and kind == "probability" and classifier.lead_at is not None:
        return cast(Form, form.cut_at(classifier.lead_at(threshold)))
    if hasattr(form, "cut") and kind == "score":
        return cast(Form, form.cut_at(threshold - form.cut))
    return BlackBox(form.reason if classifier.black_box else f"this threshold on {classifier.name} has no exact form")


def _reaches(classifier: Classifier, kind: ScoreKind, threshold: float, rows: Rows) -> Array:
    scores = np.asarray(classifier.ask(classifier.scorers[kind], rows)).reshape(count_rows(rows), -1)
    second = scores[:, -1] - (scores[:, 0] if kind == "score" and scores.shape[1] == 2 else 0)
    return np.array(classifier.classes)[(second >= threshold).astype(int)]
