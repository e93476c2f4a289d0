"""A user's model as the rest of the package sees it."""

import pickle
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, Literal, TypeAlias

import numpy as np

from demarcate._errors import InputError, LimitError, listing
from demarcate._forms.blend import Blend
from demarcate._forms.features import FeatureMap
from demarcate._forms.linear import Duels, Linear
from demarcate._forms.network import Network
from demarcate._forms.trees import Trees
from demarcate._tables.containers import count_rows
from demarcate._tables.labels import factorize, plain_values
from demarcate._tables.narrowing import in_float32
from demarcate._types import Array, ColumnKey, Label, Rows

MOST_CLASSES = 1000


def log_odds_of(probability: float) -> float:
    return float(np.log(probability / (1 - probability)))


@dataclass(frozen=True)
class BlackBox:
    """A model that can only be asked. `reason` says why.

    `shortcut` gives class codes from inputs faster than `predict`, with -1 where it is in doubt.
    """

    reason: str
    shortcut: Callable[[Array], Array] | None = None


Form: TypeAlias = Linear | Duels | Trees | Network | Blend | BlackBox
ScoreKind: TypeAlias = Literal["probability", "score"]
Differentiate: TypeAlias = Callable[[Array], tuple[Array, Callable[[Array], Array]]]
"""From rows to a score for each class, and to a function that gives the slopes of a weighted sum of those scores."""


@dataclass(frozen=True)
class Threshold:
    """The second of two classes wins once its probability or score reaches `level`, or with `first` the first does."""

    kind: ScoreKind
    level: float
    first: bool = False


@dataclass(frozen=True, eq=False)
class Classifier:
    """`predict` is the truth. `form` claims to decide alike on the inputs that `features` makes.

    A class's code is its position in `classes`. Only a model with `open_classes` adds to that list, as it
    shows new labels, and no code ever changes. A model with `numbered_classes` has no names for them, so they
    may be named after `y`.
    `keys` and `width` describe the columns it was fitted on, and `takes` whether it needs an array.
    `usual_window` serves when there are no rows, and `one_class` says that no boundary exists anywhere.
    `as_input` turns an array into the model's own kind of tensor. With two classes, `lead_at` gives the
    form's lead for the second at which that class has a given probability, and `form_at` the form for a
    threshold that does more than shift that lead. `epsilon` is the
    precision that the model computes in, and `threshold` the one that the user has moved its boundary to.

    A model whose outputs have yet to be seen has `settle`, which takes it and some rows, and gives the model
    with its classes. One that is `live` runs code of the user's that could not be copied, and so may change.
    One that is not `supervised` never saw `y`, so its labels mean nothing beside the true ones.
    `float32` holds the positions of the columns that the user has in that type, which a model may insist on.
    """

    name: str
    predict: Callable[[Rows], Array]
    classes: list[Label]
    form: Form
    features: FeatureMap = field(default_factory=FeatureMap)
    scorers: Mapping[ScoreKind, Callable[[Rows], Array]] = field(default_factory=dict)
    keys: Sequence[ColumnKey] | None = None
    width: int | None = None
    takes: Literal["array", "frame", "either"] = "array"
    open_classes: bool = False
    numbered_classes: bool = False
    usual_window: Array | None = None
    one_class: bool = False
    epsilon: float = float(np.finfo(float).eps)
    names: list[Label] | None = None
    as_input: Callable[[Rows], Rows] | None = None
    lead_at: Callable[[float], float] | None = None
    form_at: Callable[[Threshold], Form] | None = None
    differentiate: Differentiate | None = None
    threshold: float | None = None
    settle: Callable[["Classifier", Rows], "Classifier"] | None = None
    live: bool = False
    supervised: bool = True
    support_vectors: Array | None = None
    float32: Sequence[int] = ()

    def __reduce__(self) -> tuple[Any, ...]:
        """By value, so that a result pickles even if its model is a lambda."""
        import cloudpickle

        return _unpickled, (cloudpickle.dumps(vars(self)),)

    def expecting(self, width: int, keys: Sequence[ColumnKey] | None) -> "Classifier":
        """The model as fitted on these columns: a frame's if they have names, else an array's."""
        return replace(self, width=width, keys=keys, takes="array" if keys is None else "frame")

    @property
    def black_box(self) -> BlackBox | None:
        """The form, if the model can only be asked."""
        return self.form if isinstance(self.form, BlackBox) else None

    @property
    def linear(self) -> Linear | None:
        """The form, if its weights can be read off."""
        return self.form if isinstance(self.form, Linear) else None

    @property
    def labels(self) -> list[Label]:
        """What the user calls each class."""
        return self.classes if self.names is None else [*self.names, *self.classes[len(self.names) :]]

    def labels_of(self, codes: Array) -> Array:
        """The label for each code, with None for a negative one."""
        if len(set(map(type, self.labels))) == 1 and codes.min(initial=0) >= 0:
            return np.array(self.labels)[codes]
        return np.array([*self.labels, None], dtype=object)[codes]

    def named(self, given: Sequence[Label] | Mapping[Label, Label]) -> "Classifier":
        """With names for the classes: a mapping from their labels, or a list if the model only numbers them."""
        if isinstance(given, Mapping):
            if unknown := [label for label in given if label not in self.labels]:
                raise InputError(
                    f"{self.name} has no class {listing(unknown)}. Its classes are {listing(self.labels)}."
                )
            names = [given.get(label, label) for label in self.labels]
        elif self.numbered_classes:
            names = plain_values(given)
        else:
            raise InputError(
                f"{self.name} names its own classes. Leave out the classes argument, or pass a mapping from "
                f"{listing(self.classes)} to their names."
            )
        if len(set(names)) != len(names) or len(names) != len(self.classes):
            raise InputError(
                f"{self.name} has {len(self.classes)} classes, but they were named {listing(names)}. "
                "Give each a name of its own."
            )
        return replace(self, names=names)

    def named_after(self, labels: Sequence[Label]) -> "Classifier":
        """If the model only numbers its classes, and `labels` are as many and other ones, it takes them in order."""
        unnamed = self.numbered_classes and self.names is None
        fitting = len(labels) == len(self.classes) and set(labels) != set(self.classes)
        return self.named(list(labels)) if unnamed and fitting else self

    def ask(self, method: Callable[[Rows], Any], rows: Rows) -> Any:
        """Call one of the model's methods, in the user's float32 if it refuses more. Any failure is an InputError."""
        narrow = in_float32(self.float32, rows) if self.float32 else None  # before a pipeline can work in place
        if narrow is not None:
            with suppress(Exception):
                return method(rows)
        try:
            return method(rows if narrow is None else narrow)
        except InputError:
            raise
        except Exception as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"{self.name} failed to predict: {type(error).__name__}: {cause}") from error

    def codes(self, rows: Rows) -> Array:
        """The code of the class that the model gives each row."""
        labels = np.asarray(self.ask(self.predict, rows))
        count = count_rows(rows)
        if labels.shape not in ((count,), (count, 1)):
            raise InputError(
                f"{self.name} must give one label per row, but for {count} rows it gave shape "
                f"{labels.shape}. Pass a model with a single target."
            )
        numbered = labels.dtype.kind in "biu" and self.classes == list(range(len(self.classes)))
        if numbered and len(labels) and labels.min() >= 0 and labels.max() < len(self.classes):
            return labels.ravel().astype(int, copy=False)
        distinct, position = factorize(labels.ravel())
        if (position < 0).any():
            raise InputError(f"{self.name} predicted NaN or None for some rows, which is no class.")
        return np.array([*map(self.code_of, distinct)], dtype=int)[position]

    def code_of(self, label: Label) -> int:
        if label not in self.classes:
            if not self.open_classes:
                raise InputError(f"{self.name} predicted {label!r}, not one of {listing(self.classes)}.")
            if len(self.classes) == MOST_CLASSES:
                raise LimitError(f"{self.name} gives over {MOST_CLASSES} labels. Is it a regressor?")
            self.classes.append(label)
        return self.classes.index(label)


def _unpickled(fields: bytes) -> Classifier:
    return Classifier(**pickle.loads(fields))
