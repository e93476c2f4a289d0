"""Exercises with fresh numbers. Their answers are whole numbers or fractions, so marking is exact."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from itertools import product
from random import Random
from typing import Any

import numpy as np

from demarcate._explore.learn.course.answers import LINE_NAMES, Numbers, spelled, square_root
from demarcate._explore.learn.course.marking import Exercise, to_two_decimals
from demarcate._geometry.hyperplane import Hyperplane, weighted_sum
from demarcate._scene.arithmetic import explain_update

Maker = Callable[[Random], Exercise]

VERSIONS = 30
"""How many different questions each kind of exercise has."""
MAKERS: dict[str, Maker] = {}
_SMALL = (-3, -2, -1, 1, 2, 3)
_POINTS = list(product(_SMALL, repeat=2))
_WHOLE_LENGTHS = ((3, 4), (6, 8), (5, 12), (9, 12), (8, 15))


def version(kind: str, seed: int, number: int) -> Exercise:
    """No question comes twice in `VERSIONS` numbers in a row."""
    random, found = Random(f"{kind} {seed}"), dict[str, Exercise]()
    while len(found) <= number % VERSIONS:
        exercise = MAKERS[kind](random)
        found.setdefault(exercise.question, exercise)
    return exercise


def _exercise(make: Maker) -> Maker:
    MAKERS[make.__name__] = make
    return make


def _line(random: Random) -> tuple[tuple[int, ...], int]:
    return random.choice(_POINTS), random.choice(_SMALL)


def _whole_normal(random: Random, kinds: int = len(_WHOLE_LENGTHS)) -> list[int]:
    """Weights whose length is a whole number."""
    return [random.choice((-1, 1)) * each for each in random.sample(random.choice(_WHOLE_LENGTHS[:kinds]), 2)]


def _dot(w: Sequence[Any], x: Sequence[Any]) -> Any:
    return sum(weight * value for weight, value in zip(w, x, strict=True))


def _length(w: Sequence[int]) -> Fraction:
    return square_root(Fraction(_dot(w, w)))


def _term(value: Fraction | int) -> str:
    return f"({spelled(value)})" if value < 0 else spelled(value)


def _pair(values: Iterable[Fraction | int]) -> str:
    return f"({', '.join(map(spelled, values))})"


def _given(w: Sequence[int], b: int) -> str:
    return f"w = {_pair(w)} and b = {spelled(b)}"


def _working(w: Sequence[Any], x: Sequence[Any], b: Fraction | int) -> str:
    products = " + ".join(f"{_term(weight)} × {_term(value)}" for weight, value in zip(w, x, strict=True))
    return f"{products} + {_term(b)} = {spelled(_dot(w, x) + b)}"


def _length_working(w: Sequence[int]) -> str:
    return f"‖w‖ = √({' + '.join(f'{_term(each)}²' for each in w)}) = √{_dot(w, w)} = {spelled(_length(w))}"


def _quotient(above: int, below: Fraction) -> str:
    exact, rounded = above / below, round(above / below, 2)
    return f"{spelled(above)} ÷ {spelled(below)} {'=' if rounded == exact else '≈'} {spelled(rounded)}"


@_exercise
def score(random: Random) -> Exercise:
    (w, b), x = _line(random), random.choice(_POINTS)
    return Exercise(
        f"A classifier has {_given(w, b)}. What is the score of the point {_pair(x)}?",
        {"score": _dot(w, x) + b},
        "Multiply the first weight by the first feature, and the second by the second. Add the two, then add b. "
        "A negative number times a negative one is positive.",
        f"score = {_working(w, x, b)}",
    )


@_exercise
def side(random: Random) -> Exercise:
    w, x, value = random.choice(_POINTS), random.choice(_POINTS), random.choice((-3, -2, 0, 2, 3))
    b, sign = value - _dot(w, x), int(np.sign(value))
    return Exercise(
        f"Which side of the boundary {Hyperplane(w, b)} is the point {_pair(x)} on? "
        "Answer 1 for the positive side, −1 for the negative side, or 0 for on the boundary.",
        {"side": sign},
        "The part before = is the score. Put the point's two numbers in place of x₁ and x₂, and look at the sign.",
        f"score = {_working(w, x, b)}\nSo the answer is {spelled(sign)}.",
    )


@_exercise
def length(random: Random) -> Exercise:
    w = _whole_normal(random)
    return Exercise(
        f"What is the length ‖w‖ of the normal w = {_pair(w)}?",
        {"length": _length(w)},
        "Multiply each weight by itself, add the results, and take the square root.",
        _length_working(w),
    )


@_exercise
def distance(random: Random) -> Exercise:
    w, b, x = _whole_normal(random, kinds=2), random.choice(_SMALL), random.choice(_POINTS)
    size = abs(_dot(w, x) + b)
    return Exercise(
        f"A boundary has {_given(w, b)}. What is the distance from the point {_pair(x)} to it?",
        {"distance": size / _length(w)},
        "Find the score, drop its sign, and divide by the length of w. A distance is never negative.",
        f"score = {_working(w, x, b)}\n{_length_working(w)}\ndistance = {_quotient(size, _length(w))}",
    )


@_exercise
def offset(random: Random) -> Exercise:
    w, b = _whole_normal(random, kinds=4), random.choice(_SMALL) * random.choice((2, 4, 5))
    return Exercise(
        f"A boundary has {_given(w, b)}. What is its offset? Give a fraction, or round to two decimals.",
        {"offset": -b / _length(w)},
        "Turn the sign of b round, and divide by the length of w.",
        f"{_length_working(w)}\noffset = {_quotient(-b, _length(w))}",
        to_two_decimals(-b / _length(w)),
    )


@_exercise
def crossing(random: Random) -> Exercise:
    w, (across, height) = random.choice(_POINTS), random.choice(_POINTS)
    plane = Hyperplane(w, -_dot(w, (across, height)))
    return Exercise(
        f"You walk straight from {_pair((-5, height))} to {_pair((5, height))}. "
        f"At which x₁ do you cross the boundary {plane}?",
        {"x₁": across},
        f"All along the walk x₂ is {spelled(height)}. Put that into the equation, and find the x₁ that makes it true.",
        f"With x₂ = {spelled(height)} the equation becomes {plane.fix({1: height})}, so x₁ = {spelled(across)}.",
    )


@_exercise
def separator(random: Random) -> Exercise:
    w, b = _line(random)
    triangles, circles = (random.sample([x for x in _POINTS if sign * (_dot(w, x) + b) > 1], 2) for sign in (1, -1))

    def judge(given: Numbers) -> str | None:
        scores = {x: _dot(given[:2], x) + given[2] for x in (*triangles, *circles)}
        if not any(given[:2]):
            return "With both weights 0 there is no line."
        if on_line := [x for x, value in scores.items() if value == 0]:
            return f"The point {_pair(on_line[0])} lies on your line."
        for triangle, circle in product(triangles, circles):
            if scores[triangle] * scores[circle] > 0:
                return f"The triangle {_pair(triangle)} and the circle {_pair(circle)} are on the same side."
        return None

    return Exercise(
        f"Give any line with the triangles {' and '.join(map(_pair, triangles))} on one side, and the circles "
        f"{' and '.join(map(_pair, circles))} on the other. No point may lie on it. "
        "Type an equation in x1 and x2, or the three numbers w₁, w₂, b.",
        dict(zip(LINE_NAMES, (*w, b), strict=True)),
        "Look for a gap in the picture. An upright line is written like x1 = 0.5, a level one like x2 = −1, and "
        "slanted ones like x2 = x1 + 1 or x2 = −2x1.",
        "\n".join(
            [f"One of many answers is {Hyperplane(w, b)}."]
            + [f"{_pair(x)} scores {_working(w, x, b)}" for x in (*triangles, *circles)]
        ),
        judge,
        takes_equation=True,
        picture={"alt": "The four points.", "window": [[-4, 4], [-4, 4]], "triangles": triangles, "circles": circles},
    )


@_exercise
def margin(random: Random) -> Exercise:
    w, b = _whole_normal(random, kinds=1), random.choice(_SMALL)
    points = random.sample([x for x in _POINTS if _dot(w, x) + b], 3)
    least = min(abs(_dot(w, x) + b) for x in points)
    return Exercise(
        f"A boundary with {_given(w, b)} has each of the points {', '.join(map(_pair, points))} on its correct side. "
        "What is its margin?",
        {"margin": least / _length(w)},
        "The nearest point is the one whose score is closest to 0. Find its distance, as in lesson 2.",
        "\n".join(
            [f"{_pair(x)} scores {_working(w, x, b)}" for x in points]
            + [_length_working(w), f"margin = {_quotient(least, _length(w))}"]
        ),
    )


@_exercise
def mistakes(random: Random) -> Exercise:
    w, b = _line(random)
    labels = dict(zip(random.sample(_POINTS, 3), random.sample((1, 1, -1, -1), 3), strict=True))
    products = {x: y * (_dot(w, x) + b) for x, y in labels.items()}
    listed = "; ".join(f"{_pair(x)} with y = {_label(y)}" for x, y in labels.items())
    return Exercise(
        f"A perceptron has {_given(w, b)}. How many of these points are mistakes? {listed}.",
        {"mistakes": sum(value <= 0 for value in products.values())},
        "Multiply each point's score by its y. Count the results that are 0 or below.",
        "\n".join(
            f"{_pair(x)} scores {_working(w, x, b)}\n"
            f"y × score is {spelled(value)}: {'correct' if value > 0 else 'a mistake'}"
            for x, value in products.items()
        ),
    )


def _label(y: int) -> str:
    return "+1" if y > 0 else "−1"


@_exercise
def update(random: Random) -> Exercise:
    (w, b), x = _line(random), random.choice(_POINTS)
    y = -1 if _dot(w, x) + b > 0 else 1
    before = np.array([*w, b])
    after = before + y * np.array([*x, 1])
    return Exercise(
        f"A perceptron has {_given(w, b)}. The point {_pair(x)} with y = {_label(y)} is a mistake. "
        "What are w₁, w₂, b after the update?",
        dict(zip(LINE_NAMES, after.tolist(), strict=True)),
        "If y is +1, add the point to w and add 1 to b. If y is −1, subtract the point from w and subtract 1 from b.",
        "\n".join(explain_update(0, np.array(x, dtype=float), y, 1.0 * before, 1.0 * after)[1:]),
    )


@_exercise
def gate(random: Random) -> Exercise:
    weights, needed = (random.randint(1, 5), random.randint(1, 5)), random.choice((1, 2))
    name, words = ("OR", "at least one unit is") if needed == 1 else ("AND", "both units are")
    cases = list(product((0, 1), repeat=2))
    highest_off = max(_dot(weights, u) for u in cases if sum(u) < needed)
    lowest_on = min(_dot(weights, u) for u in cases if sum(u) >= needed)
    middle = -Fraction(highest_off + lowest_on, 2)

    def judge(given: Numbers) -> str | None:
        for u in cases:
            if ((total := _dot(weights, u) + given[0]) > 0) != (sum(u) >= needed):
                should = "0 or below" if total > 0 else "above 0"
                return f"With u1 = {u[0]} and u2 = {u[1]} the sum is {spelled(total)}, but it should be {should}."
        return None

    return Exercise(
        f"Two step units give 0 or 1, and their sum is {weighted_sum([*weights, 1], ['u1', 'u2', 'b'], 3)}. Give a "
        f"bias b that makes {name}: the sum must be above 0 when {words} on, and 0 or below otherwise.",
        {"b": middle},
        "Work out the four sums without b. Then choose a b that leaves only the wanted ones above 0.",
        f"Without b, the sums that must stay above 0 start at {lowest_on}, and the others reach {highest_off}. "
        f"So b must be above {spelled(-lowest_on)} and at most {spelled(-highest_off)}. "
        f"The middle, {spelled(middle)}, also keeps clear of ties.",
        judge,
    )


@_exercise
def network(random: Random) -> Exercise:
    x, (weights, bias) = random.choice(_POINTS), _line(random)
    units = random.sample([(w, b) for w in ((1, 1), (1, -1), (-1, 2)) for b in (-1, 1, 2) if _dot(w, x) + b], 2)
    outputs = [int(_dot(w, x) + b > 0) for w, b in units]
    return Exercise(
        f"The step unit u1 has {_given(*units[0])}. The step unit u2 has {_given(*units[1])}. "
        f"What is the sum {weighted_sum([*weights, bias], ['u1', 'u2', ''], 3)} at the point {_pair(x)}?",
        {"sum": _dot(weights, outputs) + bias},
        "Find each unit's score first. A positive score gives 1, and a negative one 0. Put those into the sum.",
        "\n".join(
            [f"u{n + 1} scores {_working(w, x, b)}, and gives {outputs[n]}" for n, (w, b) in enumerate(units)]
            + [f"sum = {_working(weights, outputs, bias)}"]
        ),
    )


@_exercise
def sigmoids(random: Random) -> Exercise:
    table = {z: Fraction(f"{1 / (1 + np.exp(-z)):.2f}") for z in range(-2, 3)}
    scores, (weights, bias) = random.sample([*table], 2), _line(random)
    outputs = [table[z] for z in scores]
    return Exercise(
        f"At some point, the sigmoid unit u1 scores {spelled(scores[0])} and u2 scores {spelled(scores[1])}. "
        f"What is the sum {weighted_sum([*weights, bias], ['u1', 'u2', ''], 3)} there? Use these values: "
        f"{', '.join(f'σ({spelled(z)}) = {spelled(value)}' for z, value in table.items())}.",
        {"sum": _dot(weights, outputs) + bias},
        "The sum is made of the units' outputs, not their scores. Look each output up first.",
        f"u1 gives {spelled(outputs[0])}, and u2 gives {spelled(outputs[1])}\nsum = {_working(weights, outputs, bias)}",
    )


@_exercise
def descent(random: Random) -> Exercise:
    weight, slope, rate = random.choice(_SMALL), 2 * random.choice(_SMALL), Fraction(random.choice((1, 2, 5)), 10)
    return Exercise(
        f"A weight is {spelled(weight)}, and the slope of the loss for that weight is {spelled(slope)}. "
        f"The learning rate is {spelled(rate)}. What is the weight after one step of gradient descent?",
        {"weight": weight - rate * slope},
        "Multiply the slope by the learning rate, and subtract that from the weight.",
        f"weight = {spelled(weight)} − {spelled(rate)} × {_term(slope)} = {spelled(weight - rate * slope)}",
    )
