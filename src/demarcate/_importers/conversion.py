"""What a converter is asked, what it returns, and the guard that makes a doubt cost exactness but not correctness."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Literal

from demarcate._errors import NotExact
from demarcate._forms.classifier import BlackBox, Classifier, Form, ScoreKind, Threshold
from demarcate._forms.features import FeatureMap, Transform
from demarcate._importers.trust import library_class
from demarcate._tables.containers import is_sparse
from demarcate._tables.reading import read_rows
from demarcate._types import Array, ColumnKey, Label, Rows

Output = Literal["label", "probability", "logit"]

_OUR_OWN = ("builtins", "demarcate", "numpy")


@dataclass(frozen=True, eq=False)
class Request:
    """The user's `output` and `rows`, if any, and the `steps` of the pipelines around the model that is converted."""

    output: Output | None = None
    rows: Rows | None = None
    steps: tuple[Transform, ...] = ()

    def example(self) -> Rows | None:
        """Rows as they reach the model."""
        if self.rows is None or not self.steps:
            return self.rows
        try:
            return FeatureMap(self.steps).transform(deepcopy(self.rows[:1]))
        except Exception:  # bad rows get their own error once they are read
            return None

    def row_shape(self) -> tuple[int, ...] | None:
        if (rows := self.example()) is None:
            return None
        if is_sparse(rows):
            return (rows.shape[1],)
        schema = read_rows(rows[:1]).schema
        return schema.row_shape or (len(schema),)


@dataclass(frozen=True)
class Columns:
    """What a model was fitted on: how many columns, their names, and the kind of table that it must be given."""

    width: int | None = None
    keys: Sequence[ColumnKey] | None = None
    takes: Literal["array", "frame", "either"] = "either"

    @classmethod
    def of(cls, estimator: Any) -> "Columns":
        """By scikit-learn's conventions."""
        if not hasattr(estimator, "n_features_in_"):
            return cls()
        names = getattr(estimator, "feature_names_in_", None)
        return cls.named(estimator.n_features_in_, None if names is None else list(names))

    @classmethod
    def named(cls, width: int, keys: Sequence[ColumnKey] | None) -> "Columns":
        return cls(width, keys, "array" if keys is None else "frame")


@dataclass(frozen=True, eq=False)
class Conversion:
    """A model's form, and whatever else cannot be read from the model by scikit-learn's conventions.

    Attributes
    ----------
    form : decides as the model does, on the inputs that `steps` make from its columns
    steps : fitted transformers
    lead_at : with two classes, the second's lead in the form at which it has a given probability
    scores_lead : whether the model's `decision_function` is that lead
    name, predict, classes, columns : by default its class's name, `predict`, `classes_`, and `n_features_in_` and so on
    scorers : functions for "probability" and "score"; by default `predict_proba` and `decision_function`
    prepare : changes rows into what the model's own methods need
    epsilon : the precision that the model computes in
    numbered_classes : whether its classes are mere positions, which may be named after `y`
    supervised : whether it was fitted on `y`
    form_at : with two classes, the form for a threshold, where `lead_at` cannot express that
    core, threshold : of a wrapper, the estimator within and its own conversion, and the threshold that is put on it
    """

    form: Form
    steps: tuple[Transform, ...] = ()
    lead_at: Callable[[float], float] | None = None
    scores_lead: bool = False
    name: str | None = None
    predict: Callable[[Rows], Array] | None = None
    classes: Sequence[Label] | None = None
    columns: Columns | None = None
    scorers: Mapping[ScoreKind, Callable[[Rows], Array]] | None = None
    prepare: Callable[[Rows], Rows] | None = None
    epsilon: float = Classifier.epsilon
    numbered_classes: bool = False
    supervised: bool = True
    form_at: Callable[[Threshold], Form] | None = None
    core: "tuple[Any, Conversion] | None" = None
    threshold: Threshold | None = None


def attempt(model: Any, library: str, convert: Callable[[str], Conversion]) -> Conversion:
    """Call `convert` with the name of the model's library class. What has no exact form is a black box."""
    try:
        with reading_internals():
            return convert(library_class(model, library))
    except NotExact as reason:
        return Conversion(BlackBox(str(reason)))


@contextmanager
def reading_internals() -> Iterator[None]:
    """An attribute that a library's object lacks is the mark of another release. Any other error is ours."""
    try:
        yield
    except AttributeError as error:
        owner = type(error.obj)
        if owner.__module__.partition(".")[0] in _OUR_OWN or hasattr(error, "__notes__"):  # a note names its source
            raise
        raise NotExact(f"this version of {owner.__name__} has no {error.name}") from error


class SavedFields(dict[str, Any]):
    """An object in the JSON that a library writes, where a missing field is likewise the mark of another release."""

    def __missing__(self, field: str) -> Any:
        raise NotExact(f"this version of the library saves no {field}")
