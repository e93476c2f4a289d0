import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect
from truth import PENGUINS

from demarcate._explore.learn import samples
from demarcate._explore.learn.lessons import LESSONS
from demarcate._explore.learn.state import State
from demarcate._explore.verbs import learn_page

pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")


@pytest.fixture(scope="module")
def url():
    with learn_page() as page:
        yield page.url


@given(st.integers(0, 10**6))
def test_exercises_accept_their_own_solution_and_refuse_a_wrong_one(seed):
    for make in (make for lesson in LESSONS for make in lesson.exercises):
        exercise = make(np.random.default_rng(seed))
        assert exercise.accepts(", ".join(f"{value:.2f}" for value in exercise.answer))
        assert not exercise.accepts(
            ", ".join(f"{value:.2f}" for value in 7 * np.sign(-exercise.answer - 0.1) - exercise.answer)
        )


def test_a_damaged_address_falls_back_on_defaults():
    damaged = {
        "data": [b"<b>"],
        "seed": [b"-1"],
        "units": [b"[[NaN,1,1,1]]"],
        "unit": [b"7"],
        "bias": [b"\xff"],
        "mode": [b"2"],
    }
    assert State.from_query(damaged) == State(mode=2, unit=1)


def test_dragging_the_line_and_the_address(url, visit):
    tab = visit(url + "&line=[0,0,1,1]")
    tab.sees("words", "x₁ = 0")
    tab.drag((0, 0), (1.5, 0))
    expect(tab.page.locator(".words")).to_contain_text(re.compile(r"x₁ − 1\.(4[89]|5)\d* = 0"))
    tab.drag((2.6, 0), (1.5, 2))
    expect(tab.page).to_have_url(re.compile(r"line=%5B(89|90)"))
    point = samples.generated("blobs", 0).X[0]
    tab.page.mouse.move(*tab.pixel(*point), steps=3)
    expect(tab.page.locator(".bk-tooltip-content")).to_contain_text("score = ")
    assert visit(tab.page.url).text("words") == tab.text("words")


def test_the_perceptron_steps_plays_and_rewinds(url, visit):
    tab = visit(url + "&data=and")
    tab.press("Perceptron")
    tab.sees("words", "w = (0, 0)")
    tab.press("Step")
    tab.sees("words", "w ← (0, 0)")
    tab.press("Play")
    tab.sees("words", "No mistakes are left")
    tab.press("Rewind")
    tab.sees("words", "Every score is 0")


def test_drawing_points_and_the_live_verdict(url, visit):
    tab = visit(url)
    tab.choose("Data set", "Empty: draw your own")
    tab.sees("verdict", "Add points")
    for label, places in (("A", [(-2, -2), (2, 2)]), ("B", [(-2, 2)])):
        tab.choose("A click adds", label)
        for place in places:
            tab.click(*place)
    tab.sees("verdict", "A and B: separable")
    tab.click(2, -2)
    tab.sees("verdict", "A and B: not separable")
    tab.tick("Show the evidence")
    tab.choose("A click adds", "C")
    tab.click(3, 0)
    tab.sees("verdict", "B and C: separable")


def test_units_and_training(url, visit):
    tab = visit(url + "&data=circles&mode=2")
    tab.press("Add unit")
    tab.sees("legend", "u3")
    tab.press("Add unit")
    tab.sees("legend", "u4")
    tab.choose("Activation", "step")
    tab.press("Train")
    tab.sees("notice", "no slope")
    tab.choose("Activation", "tanh")
    tab.press("Train")
    expect(tab.page.locator(".words")).to_contain_text(re.compile(r"\b[01] of 120 points"))


def test_bad_uploads_leave_the_page_working(url, visit):
    tab = visit(url)
    for name, content, words in [
        ("big.csv", b"1,2,a\n" * 4_000_000, "limit of 2 MB"),
        ("model.pkl", b"\x80\x04.", "not a table"),
        ("one.csv", b"a\n1\n", "two number columns"),
        ("penguins.csv", PENGUINS.read_bytes(), "Showing 342 rows"),
    ]:
        tab.page.locator("input[type=file]").set_input_files({"name": name, "mimeType": "text/csv", "buffer": content})
        tab.sees("notice", words)
    tab.sees("verdict", "Adelie and Gentoo")


def test_a_lesson_by_keyboard(url, visit):
    tab = visit(url)
    tab.choose("Lesson", "5. XOR and combined units")
    tab.sees("question", "Give a bias")
    tab.page.get_by_label("Lesson", exact=True).press("Tab")
    tab.page.keyboard.press("Enter")
    tab.sees("words", "0 of 4 points")
    right = "-1.5" if "AND" in tab.text("question") else "-0.5"
    for typed, words in (("many", "Type one number"), ("3", "Not yet"), (right, "Right.")):
        tab.page.get_by_label("Your answer").fill(typed)
        tab.page.keyboard.press("Enter")
        tab.sees("feedback", words)
    tab.page.keyboard.press("Tab")
    for words in ("List the possible sums", "Any bias between"):
        tab.page.keyboard.press("Tab")
        tab.page.keyboard.press("Enter")
        tab.sees("feedback", words)
