"""Turn the user's model into a `Classifier`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from demarcate._errors import InputError
from demarcate._forms.classifier import Classifier, ScoreKind
from demarcate._forms.features import FeatureMap
from demarcate._importers.conversion import Columns, Conversion, Output, Request
from demarcate._importers.registry import importer_for, is_registered
from demarcate._importers.snapshot import snapshot
from demarcate._tables.containers import as_numpy
from demarcate._tables.labels import plain_values
from demarcate._types import Rows

_SCORERS: dict[ScoreKind, str] = {"probability": "predict_proba", "score": "decision_function"}


def import_model(model: Any, output: Output | None = None, rows: Rows | None = None) -> Classifier:
    """`rows` give the shape of a row to the models that do not state it, and show how a booster gets its categories."""
    if isinstance(model, Classifier):
        return model
    if isinstance(model, type):
        raise InputError(f"{model.__name__} is a class. Make an instance and fit it first.")
    own, live = snapshot(model, registered=is_registered(model))
    imported = importer_for(model).convert(own, Request(output, rows))
    return replace(_as_classifier(own, imported) if isinstance(imported, Conversion) else imported, live=live)


def _as_classifier(model: Any, conversion: Conversion) -> Classifier:
    """What the conversion leaves out is read from the model, by scikit-learn's conventions."""
    if conversion.predict is None and not hasattr(model, "predict"):
        raise InputError(f"This {type(model).__name__} has no predict method. Pass a classifier that has one.")
    method = partial(_method, model, conversion.prepare)
    own_scorers = {kind: method(name) for kind, name in _SCORERS.items() if hasattr(model, name)}
    classes = plain_values(getattr(model, "classes_", []) if conversion.classes is None else conversion.classes)
    columns = conversion.columns or Columns.of(model)
    return Classifier(
        name=conversion.name or type(model).__name__,
        predict=conversion.predict or method("predict"),
        classes=classes,
        form=conversion.form,
        features=FeatureMap(conversion.steps),
        scorers=own_scorers if conversion.scorers is None else conversion.scorers,
        keys=columns.keys,
        width=columns.width,
        takes=columns.takes,
        open_classes=not classes,
        numbered_classes=conversion.numbered_classes,
        epsilon=conversion.epsilon,
        lead_at=conversion.lead_at,
        form_at=conversion.form_at,
        supervised=conversion.supervised,
        support_vectors=_support_vectors(conversion.core[0] if conversion.core else model),
    )


def _support_vectors(core: Any) -> Any:
    vectors = getattr(core, "support_vectors_", None)
    return None if vectors is None else as_numpy(vectors)


def _method(model: Any, prepare: Callable[[Rows], Rows] | None, name: str) -> Callable[[Rows], Any]:
    return lambda rows: getattr(model, name)(rows if prepare is None else prepare(rows))
