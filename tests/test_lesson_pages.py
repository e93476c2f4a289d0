"""The lessons in a browser."""

import re

import pytest
from playwright.sync_api import expect

from demarcate._explore.learn.course import exercises
from demarcate._explore.learn.course.lessons import LESSONS
from demarcate._explore.learn.course.progress import COOKIE
from demarcate._explore.learn.serving import serve

pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")


@pytest.fixture(scope="module")
def url():
    with serve(0) as page:
        yield page.url


def turn_to(tab, title):
    lesson, place = next(
        (n, place) for n, each in enumerate(LESSONS) for place, page in enumerate(each.pages) if page.title == title
    )
    tab.page.get_by_role("combobox", name="Lesson", exact=True).select_option(index=lesson)
    pages = tab.page.get_by_role("combobox", name="Page", exact=True)
    expect(pages).to_contain_text(title)
    pages.select_option(index=place)
    tab.sees("heading", title)


def asked(tab, kind, number=0):
    exercise = exercises.version(kind, 0, number)
    tab.sees("question", exercise.question)
    return [*exercise.answer.values()]


def answer(tab, typed, reply):
    """An edit clears the last reply, so the one that follows is to this answer."""
    field = tab.page.get_by_label("Your answer")
    field.fill(typed)
    expect(tab.page.locator(".feedback p")).to_have_count(0)
    field.press("Enter")
    tab.sees("feedback", reply)


def stored(tab, entry):
    tab.until("(entry) => document.cookie.includes(entry)", entry)


def test_answers_are_read_whole(url, visit):
    tab = visit(url)
    turn_to(tab, "find a length")
    (length,) = asked(tab, "length")
    answer(tab, f"- {length}", f"Not yet. Read as length = −{length}.")
    answer(tab, f"{length - 1}.99", "Not yet")
    answer(tab, f"{length} or <b>", "not marked: “or” is out of place")
    answer(tab, f"{length},0", "Right.")
    answer(tab, "", "Type an answer first")

    turn_to(tab, "separate four points")
    w1, w2, b = asked(tab, "separator")
    answer(tab, "x - y = 100", "are on the same side")
    answer(tab, f"{w1}x + {w2}y + {b} = 0".replace("-", "- "), "Right.")
    answer(tab, f"{w1}; {w2}; {b / 1}".replace(".", ","), "Right.")
    answer(tab, f"b = {b}, w1 = {w1}, w2 = {w2}", "Right.")
    tab.sees("progress", "1 of 5 in this lesson, 2 of")


def test_progress_outlasts_a_reload_another_tab_and_a_restart(url, visit):
    tab, other = visit(url), visit(url + "&lesson=4")
    tab.page.bring_to_front()
    turn_to(tab, "find a score")
    (score,) = asked(tab, "score")
    tab.press("Hint")
    tab.sees("help", "Multiply")
    tab.press("Solution")
    tab.sees("help", "score = ")
    answer(tab, str(score), "solve one yourself")
    tab.sees("progress", "0 of 4 in this lesson")
    tab.press("Another")
    answer(tab, str(*asked(tab, "score", 1)), "Right.")
    stored(tab, "score.version=2")

    other.page.bring_to_front()
    turn_to(other, "a proof")
    for choice, reply in (("Trying a hundred", "Not yet. The next line"), ("in the hulls of both", "Right.")):
        other.page.get_by_role("radio", name=choice).check()
        other.press("Check")
        other.sees("feedback", reply)
    stored(other, "hulls=1")

    tab.page.bring_to_front()
    tab.reload()
    tab.sees("progress", "1 of 4 in this lesson, 2 of")
    tab.sees("heading", "find a score ✓")
    asked(tab, "score", 2)
    with serve(0) as restarted:
        tab = visit(restarted.url)
        tab.sees("progress", "1 of 4 in this lesson, 2 of")
        turn_to(tab, "What you know now")
        tab.press("Forget this lesson's progress")
        tab.sees("progress", "0 of 4 in this lesson, 1 of")
        stored(tab, "score=0")
        tab.page.evaluate(f"document.cookie = '{COOKIE}=page.0=99&score=<b>&side=1&=&score.version=999999; path=/'")
        tab.reload()
        tab.sees("progress", "1 of 4 in this lesson, 1 of")
        tab.sees("heading", "What you know now")


def test_experiments_on_a_phone(url, visit):
    tab = visit(url + "&lesson=4&seed=3&points=[[3,3,1]]", phone=True)
    expect(tab.page.get_by_role("img", name="crosses that between")).to_be_visible()
    tab.press("Next page")
    expect(tab.page.get_by_role("heading", name="the perceptron meets XOR")).to_be_in_viewport()
    turn_to(tab, "why the activation matters")
    tab.press("Set up the playground")
    tab.sees("words", "0 of 4 points")
    expect(tab.page.locator(".picture")).to_be_in_viewport(ratio=0.9)
    tab.choose("Activation", "identity")
    tab.sees("words", "2 of 4 points")

    turn_to(tab, "train a network")
    tab.press("Set up the playground")
    tab.sees("words", "of 120 points")
    tab.press("Add unit")
    tab.sees("legend", "u3")
    tab.press("Train")
    tab.sees("words", re.compile(r"\b0 of 120 points"))
    assert not tab.faults()
