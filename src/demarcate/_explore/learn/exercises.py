"""Generated exercises. The library works out, or checks, every answer."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from demarcate._api.crossings import crossings
from demarcate._errors import InputError
from demarcate._geometry.hyperplane import Hyperplane
from demarcate._learn.combination import combine
from demarcate._learn.perceptron import Perceptron
from demarcate._scene.arithmetic import explain_update, number, vector
from demarcate._types import Array


@dataclass(frozen=True, eq=False)
class Exercise:
    """`answer` is one right answer. With `test`, any numbers that pass it are right too."""

    question: str
    answer: Array
    hint: str
    solution: str
    test: Callable[[Array], bool] | None = None

    def accepts(self, typed: str) -> bool:
        text = typed.replace("−", "-")
        text = text.replace(",", ".") if len(self.answer) == 1 else text
        found = re.findall(r"(-?\d*\.?\d+)(?:\s*/\s*(0*[1-9]\d*))?", text)
        if len(found) != len(self.answer):
            raise InputError(
                "Type one number."
                if len(self.answer) == 1
                else f"Type {len(self.answer)} numbers, with commas between."
            )
        given = np.array([float(above) / float(below or 1) for above, below in found])
        return self.test(given) if self.test else bool(np.allclose(given, self.answer, atol=0.011))


def _small(random: Generator, count: int) -> Array:
    return random.choice([-3.0, -2, -1, 1, 2, 3], count)


def _working(plane: Hyperplane, x: Array) -> str:
    products = " + ".join(f"({number(w)})·({number(value)})" for w, value in zip(plane.w, x, strict=True))
    return f"w·x + b = {products} + ({number(plane.b)}) = {number(float(plane.score(x)))}"


def score(random: Generator) -> Exercise:
    plane, x = Hyperplane(_small(random, 2), _small(random, 1)[0]), _small(random, 2)
    question = (
        f"A line has w = {vector(plane.w)} and b = {number(plane.b)}. What is the score of the point {vector(x)}?"
    )
    return Exercise(
        question,
        np.array([plane.score(x)]),
        "Multiply matching entries of w and x, add them, then add b.",
        _working(plane, x),
    )


def side(random: Generator) -> Exercise:
    plane, x = Hyperplane(_small(random, 2), _small(random, 1)[0]), _small(random, 2)
    question = f"Which side of {plane} is {vector(x)} on? Answer 1, −1, or 0 for on the line."
    return Exercise(
        question,
        np.array([plane.side(x)]),
        "Only the sign of the score matters.",
        f"{_working(plane, x)}, so the side is {number(float(plane.side(x)))}.",
    )


def offset(random: Generator) -> Exercise:
    w = np.array([[2.0], [3, 4], [1, 2, 2]][random.integers(3)])
    plane = Hyperplane(w * random.choice([-1, 1], len(w)), 2 * _small(random, 1)[0])
    question = (
        f"In {len(w)}-D, w = {vector(plane.w)} and b = {number(plane.b)}. "
        "What is the boundary's offset along w, to two decimals?"
    )
    solution = f"‖w‖ = {number(float(np.linalg.norm(w)))}, so the offset −b/‖w‖ is {number(plane.offset)}."
    return Exercise(question, np.array([plane.offset]), "The offset is −b divided by the length of w.", solution)


def distance(random: Generator) -> Exercise:
    plane, x = Hyperplane(random.permutation([3, -4]), _small(random, 1)[0]), _small(random, 2)
    size = abs(float(plane.distance(x)))
    solution = f"{_working(plane, x)}\n‖w‖ = 5, so the distance is {number(size)}."
    return Exercise(
        f"How far is {vector(x)} from the line {plane}?",
        np.array([size]),
        "Divide the size of the score by the length of w.",
        solution,
    )


def crossing(random: Generator) -> Exercise:
    w, (at, height) = np.abs(_small(random, 2)), _small(random, 2)
    plane = Hyperplane(w, -w @ [at, height])
    found = crossings(plane, [-5, height], [5, height]).points[0, 0]
    question = f"You walk from (−5, {number(height)}) to (5, {number(height)}). At which x₁ do you cross {plane}?"
    solution = (
        f"With x₂ = {number(height)} the boundary is {plane.fix({1: height})}, so x₁ = {number(round(found, 9))}."
    )
    return Exercise(question, np.array([found]), "Put the fixed x₂ into the equation, and solve for x₁.", solution)


def any_separator(random: Generator) -> Exercise:
    plane = Hyperplane(_small(random, 2), 0.5)
    points = np.vstack(
        [
            plane.w + random.integers(2, size=2) * np.sign(plane.w),
            plane.w,
            -plane.w,
            -plane.w - np.sign(plane.w) * [1, 0],
        ]
    )
    signs = plane.side(points)
    question = (
        f"Give any w₁, w₂, b that score {vector(points[0])} and {vector(points[1])} "
        f"above 0, and {vector(points[2])} and {vector(points[3])} below."
    )
    solution = (
        f"One of many answers: {number(plane.w[0])}, {number(plane.w[1])}, "
        f"0.5. The scores are then {vector(plane.score(points))}."
    )
    hint = "Point w from the negative points towards the positive ones."
    return Exercise(
        question,
        np.r_[plane.w, plane.b],
        hint,
        solution,
        lambda given: bool((Hyperplane(given[:2], given[2]).side(points) == signs).all()),
    )


def update(random: Generator) -> Exercise:
    w, x, b = _small(random, 2), _small(random, 2), float(random.integers(-1, 2))
    y = -int(Hyperplane(w, b).predict(x))
    step = next(Perceptron(standardize=False, shuffle=False).steps([x, -x], [y, -y], w, b))
    after = np.r_[step.w_after, step.b_after]
    question = (
        f"With w = {vector(w)} and b = {number(b)}, the point {vector(x)} with "
        f"y = {y:+d} is a mistake. Give w₁, w₂, b after the update."
    )
    return Exercise(
        question, after, "Add y·x to w, and y to b.", "\n".join(explain_update(0, x, y, np.r_[w, b], after)[1:])
    )


def gate(random: Generator) -> Exercise:
    corners, needed = np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]]), int(random.integers(1, 3))
    units, wanted = [Hyperplane([1, 0], 0), Hyperplane([0, 1], 0)], np.where((corners > 0).sum(axis=1) >= needed, 1, -1)
    name, words = ("OR", "at least one is") if needed == 1 else ("AND", "both are")
    question = (
        "Two step units give 0 or 1, and each has weight 1. Give a bias "
        f"that makes {name}: a positive sum only when {words} on."
    )

    def works(given: Array) -> bool:
        return bool((np.sign(combine(units, [1, 1], given[0], "step").score(corners)) == wanted).all())

    solution = (
        f"The units add up to 0, 1 or 2. Any bias between {number(-needed)} and "
        f"{number(1 - needed)} works, such as {number(0.5 - needed)}."
    )
    return Exercise(
        question,
        np.array([0.5 - needed]),
        "List the possible sums, and put the cut between two of them.",
        solution,
        works,
    )


def network_sum(random: Generator) -> Exercise:
    units, x = [Hyperplane([1, 1], 0.5), Hyperplane([1, -1], -0.5)], _small(random, 2)
    net = combine(units, _small(random, 2), _small(random, 1)[0], "step")
    question = (
        "u1 is 1 where x₁ + x₂ + 0.5 > 0 and u2 where x₁ − x₂ − 0.5 > 0; else they "
        f"are 0. What is the sum in {net.equation()} at {vector(x)}?"
    )
    outputs = np.array([unit.predict(x) > 0 for unit in units], dtype=float)
    solution = f"(u1, u2) = {vector(outputs)}, so the sum is {number(float(net.score(x)))}."
    return Exercise(question, np.array([net.score(x)]), "Work out each unit's 0 or 1 first.", solution)
