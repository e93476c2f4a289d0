"""What the lessons say is true: their worked numbers, their pictures, their experiments and their exercises."""

import html
import re
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

import demarcate as dm
from demarcate._explore.learn import samples
from demarcate._explore.learn import state as settings
from demarcate._explore.learn.board import Board, network_of
from demarcate._explore.learn.course import exercises
from demarcate._explore.learn.course.classroom import start_of
from demarcate._explore.learn.course.lessons import LESSONS, Experiment, Practice, Reading, Recall
from demarcate._explore.learn.course.pictures import Picture

PAGES = {page.title: page for lesson in LESSONS[::-1] for page in lesson.pages}
READINGS = [title for title, page in PAGES.items() if isinstance(page, Reading)]
NUMBER, POINT = r"−?\d+(?:\.\d+)?", r"\(([−\d., ]+)\)"


def value_of(arithmetic):
    python = arithmetic.translate(str.maketrans({"−": "-", "×": "*", "÷": "/", "²": "**2"}))
    return eval(re.sub(r"√(\d+)", r"√(\1)", python).replace("√", "root"), {"root": np.sqrt, "σ": expit})


def numbers(text):
    return [value_of(each) for each in re.findall(NUMBER, text)]


def check_arithmetic(text):
    """Both sides of every = and ≈ between numbers agree. Returns how many there were."""
    count = 0
    for chain in re.findall(r"(?<!\S)(?<![₁₂] [−+] )[−(√σ\d](?:[−+×÷()√σ²\d =≈]|\.\d)*[=≈] −?\d+(?:\.\d+)?", text):
        if not chain.startswith("− "):  # the end of an equation, such as x₁ − 4 = 0
            for left, right in pairwise(re.split("[=≈]", chain)):
                assert value_of(left) == pytest.approx(value_of(right), abs=0.005 if "≈" in chain else 1e-12), chain
                count += 1
    return count


def test_the_course_asks_each_question_once():
    questions = [question for lesson in LESSONS for question in lesson.questions]
    assert len(LESSONS) == settings.LESSONS == 6
    assert len({question.key for question in questions}) == len(questions)
    assert {question.key for question in questions if isinstance(question, Practice)} == set(exercises.MAKERS)
    for recall in (question for question in questions if isinstance(question, Recall)):
        assert sum(recall.mark(choice)[0] for choice in range(len(recall.choices))) == 1


@pytest.mark.parametrize("title", READINGS)
def test_worked_examples_and_their_pictures(title):
    page, picture = PAGES[title], Picture(**PAGES[title].picture)
    assert check_arithmetic(page.example) or title == "Points and classes"
    for line in page.example.splitlines():
        if taken := re.search(rf"w = {POINT} and b = ({NUMBER})", line):
            plane = dm.Hyperplane(numbers(taken[1]), value_of(taken[2]))
        if scored := re.match(rf"{POINT} scores .*? = ({NUMBER})", line):
            assert plane.score(numbers(scored[1])) == value_of(scored[2])
    if picture.model:
        sides = [(-1, place) for place in picture.circles] + [(1, place) for place in picture.triangles]
        wrong = [place for side, place in sides if picture.model.predict(place) != side]
        assert wrong == ([(-1, 2)] if title == "Mistakes" else [])
        for _, _, words in picture.labels:
            if words.startswith("sum"):
                totals = picture.model.score([place for _, place in sides])
                assert np.abs(totals - numbers(words)).min() < 0.02
    assert ElementTree.fromstring(picture.svg()).get("aria-label")


class Reader:
    """Follows an experiment's steps on the playground's own board, from a state that play has changed."""

    def __init__(self, title):
        self.page = PAGES[title]
        self.start_again()

    def start_again(self):
        played = settings.State(seed=7, unit=1, bias=4, evidence=1)
        self.state = replace(played, **start_of(self.page))

    @property
    def board(self):
        return Board(samples.generated(self.state.data, self.state.seed), self.state)

    @property
    def wrong(self):
        return int(re.search(r"(\d+) of \d+ points", self.board.content(self.state).words)[1])

    def set(self, **changes):
        self.state = replace(self.state, **changes)
        return self

    def move(self, field, value):
        line = self.state.line
        return self.set(line=(*line[:field], value, *line[field + 1 :]))

    def sees(self, step, *phrases):
        """Both this step and the playground say each phrase."""
        content = self.board.content(self.state)
        for phrase in phrases:
            assert phrase in self.page.steps[step - 1]
            assert re.search(rf"(?<![\d·]){re.escape(phrase)}", html.unescape(content.words + content.verdict))


FOLLOWED = {}


def follows(title):
    return lambda steps: FOLLOWED.setdefault(title, steps)


@follows("move a boundary")
def _(reader):
    reader.sees(1, "x₁ − 1.5 = 0", "28 of 60 points are on the wrong side")
    reader.move(settings.OFFSET, 0).sees(3, "x₁ = 0", "0 of 60 points are on the wrong side")


@follows("turn the normal")
def _(reader):
    reader.sees(1, "0 of 60 points are on the wrong side")
    reader.move(settings.ANGLE, 225).sees(3, "60 of 60 points are on the wrong side")


@follows("scale the scores")
def _(reader):
    reader.sees(1, "x₂ − 0.5 = 0")
    reader.move(settings.STEEPNESS, 2).sees(2, "2·x₂ − 1 = 0")
    reader.move(settings.OFFSET, -1).sees(3, "2·x₂ + 2 = 0")


@follows("find other lines")
def _(reader):
    corners = []
    for angle in range(20, 71, 10):
        reader.move(settings.ANGLE, angle).sees(1, "0 of 4 points are on the wrong side")
        corners.append(settings.hyperplane_of(reader.state.line).predict([[-3, 3], [3, -3]]).tolist())
    assert (corners[0], corners[-1]) == ([-1, 1], [1, -1])
    reader.move(settings.ANGLE, 90).sees(2, "1 of 4 points are on the wrong side")


@follows("see the widest margin")
def _(reader):
    assert reader.wrong == 0
    assert settings.hyperplane_of(reader.state.line).distance([1, 1]) < 0.15
    reader.set(evidence=1).sees(2, "0.7071")
    reader.move(settings.ANGLE, 45).move(settings.OFFSET, 0.7)
    own, best = settings.hyperplane_of(reader.state.line), reader.board.answer.hyperplane
    assert [*own.normal, own.offset] == pytest.approx([*best.normal, best.offset], abs=0.01)


@follows("watch it learn")
def _(reader):
    board = reader.board
    updates = [(*board.X[step.row], step.y, *step.w_after, step.b_after) for step in board.steps]
    assert updates == [(-1, 1, -1, 1, -1, -1), (1, -1, -1, 0, 0, -2), (1, 1, 1, 1, 1, -1)]
    reader.set(step=3).sees(3, "0 of 4 points are on the wrong side")


@follows("a sample that it cannot learn")
def _(reader):
    reader.sees(2, "not separable")
    assert len(reader.set(data="blobs").board.steps) == 3
    assert reader.set(step=3).wrong == 0


@follows("the perceptron meets XOR")
def _(reader):
    assert [not (step.w_after.any() or step.b_after) for step in reader.board.steps[:4]] == [False] * 3 + [True]
    assert reader.board.answer.witness.point.tolist() == [0, 0]
    reader.set(evidence=1).sees(2, "not separable")


@follows("why the activation matters")
def _(reader):
    reader.sees(1, "0 of 4 points are on the wrong side")
    reader.set(bias=-0.5).sees(2, "2 of 4 points are on the wrong side")
    reader.set(bias=-1.5, activation="identity").sees(3, "2 of 4 points are on the wrong side")
    (line,) = dm.regions(network_of(reader.state), bounds=reader.board.window).boundaries.values()
    assert line.length > 5
    assert line.convex_hull.area < 1e-9


@follows("bend the curve")
def _(reader):
    def boundaries():
        return [*dm.regions(network_of(reader.state), bounds=reader.board.window).boundaries.values()]

    (even,) = boundaries()
    assert even.bounds == pytest.approx((-0.2, -0.2, 3.5, 3.5), abs=0.02)
    first, second = reader.state.units
    assert reader.state.unit == 1
    reader.set(units=(first, (*second[: settings.WEIGHT], 4.0)))
    left, bottom, right, top = boundaries()[0].bounds
    assert right - left == pytest.approx(7)
    assert -1.2 < bottom < top < 0
    reader.set(bias=0.5)
    assert not boundaries()


@follows("train a network")
def _(reader):
    reader.state = reader.board.trained(reader.state)
    assert reader.wrong > 10
    reader.start_again()
    reader.set(units=(*reader.state.units, (294.0, -0.5, 3.0, 1.0)))
    reader.state = reader.board.trained(reader.state)
    reader.sees(2, "0 of 120 points are on the wrong side")
    assert 0 < reader.set(seed=1).wrong < 12


@pytest.mark.parametrize("title", [title for title, page in PAGES.items() if isinstance(page, Experiment)])
def test_experiments_do_what_they_say(title):
    FOLLOWED[title](Reader(title))


def answer_from_the_words(kind, question):
    """Solved with the library, from the question as a reader sees it."""
    points = [numbers(each) for each in re.findall(rf"(?<![=σ]) {POINT}", question)]
    planes = [
        dm.Hyperplane(numbers(w), value_of(b)) for w, b in re.findall(rf"w = {POINT} and b = ({NUMBER})", question)
    ]
    labels = [value_of(y) for y in re.findall(r"y = (.1)", question)]

    def formula(first, second):
        text = re.search(r"(?:boundary|the sum) (.*?) (?:= 0|at|there)", question)[1]
        return value_of(re.sub("x₂|u2", f"({second})", re.sub("x₁|u1", f"({first})", text)).replace("·", "×"))

    def updated():
        (x,), (y,) = np.array(points), labels
        step = next(dm.Perceptron(standardize=False, shuffle=False).steps([x, -x], [y, -y], planes[0].w, planes[0].b))
        assert step.row == 0
        return [*step.w_after, step.b_after]

    return {
        "score": lambda: planes[0].score(points[0]),
        "side": lambda: np.sign(formula(*points[0])),
        "length": lambda: np.hypot(*numbers(question)),
        "distance": lambda: abs(planes[0].distance(points[0])),
        "offset": lambda: planes[0].offset,
        "crossing": lambda: [x for x in range(-5, 6) if formula(x, points[0][1]) == 0],
        "margin": lambda: np.abs(planes[0].distance(points)).min(),
        "mistakes": lambda: (planes[0].side(points) != labels).sum(),
        "update": updated,
        "network": lambda: formula(*(int(plane.predict(points[0]) > 0) for plane in planes)),
        "sigmoids": lambda: formula(*(expit(value_of(z)).round(2) for z in re.findall(r"scores (−?\d)", question))),
        "descent": lambda: numbers(question)[0] - numbers(question)[1] * numbers(question)[2],
    }[kind]()


@pytest.mark.parametrize("kind", exercises.MAKERS)
@pytest.mark.parametrize("seed", [0, 1, 999_999])
def test_exercises_differ_and_are_marked_exactly(kind, seed):
    versions = [exercises.version(kind, seed, number) for number in range(exercises.VERSIONS)]
    assert len({exercise.question for exercise in versions}) == len(versions)
    for exercise in versions:
        points = re.findall(rf"(?<![=σ]) {POINT}", exercise.question)
        assert len(set(points)) == len(points)
        assert check_arithmetic(exercise.solution) or kind in ("crossing", "update", "gate")
        assert exercise.mark("; ".join(map(str, exercise.answer.values())))[0]
        if kind not in ("gate", "separator"):
            answer = np.ravel(answer_from_the_words(kind, exercise.question))
            assert exercise.mark("; ".join(f"{value:.2f}" for value in answer))[0]
            for error in (0.01, -0.01):
                assert not exercise.mark("; ".join(f"{value + error:.2f}" for value in answer))[0]


@given(st.integers(0, 999), st.integers(-22, 2).map(lambda halves: Fraction(halves, 2)))
def test_every_bias_that_meets_the_wording_is_right(seed, bias):
    exercise = exercises.version("gate", seed, 0)
    weights = [int(weight or 1) for weight in re.findall(r"(?:(\d)·)?u\d", exercise.question)]
    on = [first * weights[0] + second * weights[1] + bias > 0 for first, second in ((0, 0), (0, 1), (1, 0), (1, 1))]
    either = "OR" in exercise.question
    assert exercise.mark(str(bias))[0] == (on == [False, either, either, True])


@given(st.integers(0, 999), st.tuples(*[st.integers(-2, 2)] * 3), st.booleans())
def test_every_line_that_separates_is_right(seed, change, flipped):
    exercise = exercises.version("separator", seed, 0)
    w1, w2, b = (np.array([*exercise.answer.values()]) + change) * (-1 if flipped else 1)
    points = [numbers(each) for each in re.findall(POINT, exercise.question)]
    separates = dm.Hyperplane([w1, w2], b).side(points).tolist() in ([1, 1, -1, -1], [-1, -1, 1, 1])
    assert exercise.mark(f"{w1}, {w2}, {b}")[0] == exercise.mark(f"{w1}x + {b} = {-w2}y")[0] == separates
