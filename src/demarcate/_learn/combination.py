"""Units weighed together into a network."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from demarcate._errors import InputError, require_choice
from demarcate._forms.classifier import BlackBox, Classifier, Form
from demarcate._forms.linear import Linear
from demarcate._forms.network import Affine, Layer, Network
from demarcate._geometry.hyperplane import Hyperplane, needed_digits, weighted_sum, window_around
from demarcate._types import Array

_MOST_IN_TRUTH_TABLE = 12


@dataclass(frozen=True)
class Activation:
    """`function` takes scores and the tie rule. `low` and `high` bound its values."""

    function: Callable[[Array, int], Array]
    low: float
    high: float


ACTIVATIONS = {
    "step": Activation(lambda z, tie: 1.0 * (z >= 0 if tie > 0 else z > 0), 0, 1),
    "sigmoid": Activation(lambda z, tie: np.exp(-np.logaddexp(0, -z)), 0, 1),
    "tanh": Activation(lambda z, tie: np.tanh(z), -1, 1),
    "relu": Activation(lambda z, tie: np.maximum(z, 0), 0, np.inf),
    "identity": Activation(lambda z, tie: z, -np.inf, np.inf),
}

Signal = tuple["Hyperplane | Combination", str]
"""A unit, and the activation that its score goes through."""


class Combination:
    """activation(Σ weight · unit's output + bias): a classifier, and itself a unit. Make one with `combine`.

    The class is +1 where the sum, `score`, is positive, -1 where it is negative, and `tie` where it is zero.
    """

    def __init__(self, units: Sequence[Any], weights: ArrayLike, bias: float, activation: str | None, tie: int) -> None:
        self.activation = "identity" if activation in (None, "none", "linear") else str(activation).lower()
        require_choice("activation", self.activation, ACTIVATIONS)
        self.units = tuple(map(_as_unit, units))
        self._top = Hyperplane(weights, bias, tie) if self.units else None
        if self._top is None or len(self._top.w) != len(self.units):
            raise InputError(f"There are {len(self.units)} units and {np.size(weights)} weights. Give each unit one.")
        self.weights, self.bias, self.tie = self._top.w, self._top.b, tie
        widths = [unit.width if isinstance(unit, Combination) else len(unit.w) for unit in self.units]
        if len(set(widths)) > 1:
            raise InputError(f"The units take different numbers of features: {widths}. They must take the same.")
        self.width: int = widths[0]

    @property
    def inputs(self) -> list[Signal]:
        """A hyperplane goes through this activation, and an earlier combination through its own."""
        return [(unit, getattr(unit, "activation", self.activation)) for unit in self.units]

    def score(self, X: ArrayLike) -> Array:
        """The weighted sum, before the activation."""
        return self._fold(
            lambda plane: plane.score(X),
            lambda z, unit, activation: ACTIVATIONS[activation].function(z, unit.tie),
            lambda parts, node: sum(w * part for w, part in zip(node.weights, parts, strict=True)) + node.bias,
        )

    def output(self, X: ArrayLike) -> Array:
        """The score after the activation."""
        return ACTIVATIONS[self.activation].function(self.score(X), self.tie)

    def predict(self, X: ArrayLike) -> Array:
        """The class, -1 or +1."""
        score = self.score(X)
        return Hyperplane([1], 0, self.tie).predict(np.asarray(score)[..., None])

    @property
    def hyperplane(self) -> Hyperplane | None:
        """The one hyperplane that this amounts to if no activation lies between the units, else None."""
        form = self._form()
        return Hyperplane(form.weights[1], form.bias[1], self.tie) if isinstance(form, Linear) else None

    @property
    def only_class(self) -> int | None:
        """The class of every point, if the ranges of the activations leave no room for the other."""
        ends = np.array([(ACTIVATIONS[name].low, ACTIVATIONS[name].high) for _, name in self.inputs])
        used = self.weights != 0
        low, high = np.sort(self.weights[used, None] * ends[used], axis=1).sum(axis=0) + self.bias
        return 1 if low > 0 or (low == 0 and self.tie > 0) else -1 if high < 0 or (high == 0 and self.tie < 0) else None

    def with_weight(self, index: int | str, value: float) -> "Combination":
        """A copy with one unit's weight changed, or with the bias changed if `index` is "bias"."""
        require_choice("index", index, [*range(len(self.units)), "bias"])
        weights = np.r_[self.weights, self.bias]
        weights[-1 if isinstance(index, str) else index] = value
        return Combination(self.units, weights[:-1], weights[-1], self.activation, self.tie)

    def train(self, X: Any, y: Any, *, max_iter: int = 1000, alpha: float = 1e-4) -> "Combination":
        """A copy trained further by scikit-learn's MLP. The second of the sorted labels is +1."""
        from demarcate._learn.training import train

        return train(self, X, y, max_iter, alpha)

    def equation(self) -> str:
        """The top sum in words that people read, with the units as u1, u2, …"""
        count = len(self.units)
        corners = list(product((0, 1), repeat=count)) if count <= _MOST_IN_TRUTH_TABLE else None
        digits = needed_digits(Hyperplane(self.weights, self.bias), corners, [(0, 1)] * count)
        terms = weighted_sum([*self.weights, self.bias], [*(f"u{n + 1}" for n in range(count)), ""], digits) or "0"
        return terms if self.activation == "identity" else f"{self.activation}({terms})"

    def __repr__(self) -> str:
        note = "" if self.only_class is None else f"; no boundary: class {self.only_class:+d} everywhere"
        return f"<Combination {self.equation()}{note}>"

    def _nodes(self) -> Iterator["Combination"]:
        """Every combination within this one, once, and after all that it draws on. No recursion, for any depth."""
        done: set[int] = set()
        pending = [self]
        while pending:
            waiting = [u for u in pending[-1].units if isinstance(u, Combination) and id(u) not in done]
            pending += waiting
            if not waiting and id(node := pending.pop()) not in done:
                done.add(id(node))
                yield node

    def _fold(self, start: Callable[..., Any], activate: Callable[..., Any], weigh: Callable[..., Any]) -> Any:
        """Compute the score from the hyperplanes up, in whatever kind of value the three functions work with."""
        scores: dict[int, Any] = {}
        outputs: dict[tuple[int, str], Any] = {}
        for node in self._nodes():
            for unit, activation in node.inputs:
                if (id(unit), activation) not in outputs:
                    score = start(unit) if isinstance(unit, Hyperplane) else scores[id(unit)]
                    outputs[id(unit), activation] = activate(score, unit, activation)
            scores[id(node)] = weigh([outputs[id(unit), activation] for unit, activation in node.inputs], node)
        return scores[id(self)]

    def _form(self) -> Form:
        smooth = {name for node in self._nodes() for _, name in node.inputs} & {"sigmoid", "tanh"}
        if smooth:
            return BlackBox(f"the {min(smooth)} activation makes curved boundaries")
        layers: list[Layer] = []

        def activate(z: Affine, unit: Any, activation: str) -> Affine:
            if activation == "identity":
                return z
            # A step that is on at zero is one minus the strict step of the opposite score.
            flip = activation == "step" and unit.tie > 0
            layers.append(Layer(z.mapped(-np.eye(1)) if flip else z, steps=activation == "step"))
            return Affine({len(layers): -np.eye(1) if flip else np.eye(1)}, np.array([float(flip)]))

        def weigh(parts: list[Affine], node: "Combination") -> Affine:
            weighed = (part.mapped(np.array([[w]])) for w, part in zip(node.weights, parts, strict=True))
            return sum(weighed, Affine({}, np.array([node.bias])))

        score = self._fold(lambda plane: Affine({0: plane.w[None]}, np.array([plane.b])), activate, weigh)
        return (
            Network(tuple(layers), score.as_class_scores())
            if layers
            else Linear.from_scores(score.terms[0], score.bias)
        )

    def _as_classifier(self) -> Classifier:
        planes = [unit for node in self._nodes() for unit in node.units if isinstance(unit, Hyperplane)]
        return Classifier(
            name="Combination",
            predict=self.predict,
            classes=[-1, 1],
            form=self._form(),
            scorers={"probability": self.output, "score": self.score}
            if self.activation == "sigmoid"
            else {"score": self.score},
            width=self.width,
            numbered_classes=True,
            usual_window=window_around(planes),
            one_class=self.only_class is not None,
        )


def combine(
    units: Sequence[Any], weights: ArrayLike, bias: float = 0.0, activation: str | None = "sigmoid", *, tie: int = 1
) -> Combination:
    """Weigh hyperplanes, fitted perceptrons or earlier combinations into one classifier.

    `activation` is "step" (0 or 1), "sigmoid", "tanh", "relu" or None. It applies to the sum, and to the
    score of each unit that has no activation of its own.

    >>> across, up = Hyperplane([1, 0], 0), Hyperplane([0, 1], 0)
    >>> combine([across, up], [0.4, 1], 0.5)
    <Combination sigmoid(0.4·u1 + u2 + 0.5); no boundary: class +1 everywhere>
    >>> print(combine([across, up], [2, 1], -1, activation=None).hyperplane)
    2·x₁ + x₂ − 1 = 0
    """
    return Combination(units, weights, bias, activation, tie)


def xor() -> Combination:
    """XOR from three perceptrons, for inputs of ±1: +1 where the two differ.

    >>> xor().predict([[1, 1], [-1, -1], [1, -1], [-1, 1]])
    array([-1, -1,  1,  1])
    """
    either, not_both = Hyperplane([1, 1], 1), Hyperplane([-1, -1], 1)
    return combine([either, not_both], [1, 1], -1.5, "step")


def _as_unit(unit: Any) -> Hyperplane | Combination:
    if isinstance(unit, Hyperplane | Combination):
        return unit
    if hasattr(unit, "coef_") and np.size(unit.intercept_) == 1:
        return Hyperplane(np.ravel(unit.coef_), unit.intercept_, tie=-1)
    raise InputError(
        f"This {type(unit).__name__} cannot be a unit. Use a Hyperplane, a combination, or a perceptron that has "
        "been fitted on two classes."
    )
