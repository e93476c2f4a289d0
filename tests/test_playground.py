"""The playground in a browser."""

import re
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect
from truth import PENGUINS

from demarcate._explore.learn import samples
from demarcate._explore.verbs import learn_page

pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
COMMAS = b"Size;Mass;Kind\n1,250;2,500;p\n1,750;3,125;q\n2,375;1,625;p\n"


@pytest.fixture(scope="module")
def url():
    with learn_page() as page:
        yield page.url


@pytest.fixture
def play(url, visit):
    """Open the playground with these settings. It takes the token from its address once it is listening."""

    def opened(settings="", phone=False):
        tab = visit(f"{url}&{settings}", phone)
        tab.until("!location.search.includes('token')")
        return tab

    return opened


def shows_points(tab, places):
    """Wait until the picture has just these points, to within a few pixels."""
    script = """places => {
        const {x, y} = Bokeh.documents[0].get_model_by_name("rows").data;
        const near = ([a, b]) => [...x].some((_, n) => Math.hypot(x[n] - a, y[n] - b) < 0.08);
        return x.length === places.length && places.every(near);
    }"""
    tab.until(script, [*map(list, places)])


def chosen(tab, title):
    return tab.page.get_by_role("combobox", name=title, exact=True).locator("option:checked")


def test_dragging_the_line_and_the_address(play, visit):
    tab = play("line=[0,0,1,1]")
    tab.sees("words", "x₁ = 0")
    tab.drag((0, 0), (1.5, 0))
    tab.sees("words", re.compile(r"x₁ − 1\.(4[89]|5)\d* = 0"))
    tab.drag((2.6, 0), (1.5, 2))
    expect(tab.page).to_have_url(re.compile(r"line=%5B(89|90)"))
    tab.hover(*samples.generated("blobs", 0).X[0])
    expect(tab.page.locator(".bk-tooltip-content")).to_contain_text("score = ")
    tab.sees("words", visit(tab.page.url).text("words"))


@pytest.mark.parametrize("phone", [False, True])
def test_points_are_added_moved_deleted_and_brought_back(play, phone):
    tab = play("data=empty&line=[90,-3,1,1]", phone)
    tab.sees("verdict", "Add points")
    touch = tab.page.touchscreen.tap if phone else tab.page.mouse.click
    for label, places in (("A", [(-3.9, 0), (0, -3.9), (-2, -2), (2, 2)]), ("B", [(-2, 2), (2, -2)])):
        tab.choose("A click", f"adds {label}")
        for pixel in [tab.pixel(*place) for place in places]:  # with no pause, and the first two on the axes' labels
            touch(*pixel)
    shows_points(tab, drawn := [(-2, -2), (2, 2), (-2, 2), (2, -2)])
    tab.sees("verdict", "A and B: not separable")
    tab.drag((2, 2), (-1, -2))
    shows_points(tab, moved := [(-2, -2), (-1, -2), (-2, 2), (2, -2)])
    tab.sees("verdict", "A and B: separable")
    tab.choose("A click", "deletes a point")
    tab.click(-2, -2)
    shows_points(tab, moved[1:])
    for button, places in (("Undo", moved), ("Undo", drawn), ("Redo", moved)):
        tab.press(button)
        shows_points(tab, places)

    tab.choose("Data set", "AND")
    shows_points(tab, [*moved, (-1, -1), (-1, 1), (1, -1), (1, 1)])
    tab.sees("edits", "The points that you drew are still in the picture.")
    tab.click(-1, 1)
    tab.drag((1, 1), (3, 3))
    shows_points(tab, edited := [*moved, (-1, -1), (1, -1), (3, 3)])
    expect(tab.page).to_have_url(re.compile(r"moved=%5B%5B3%2C(2\.9|3\.0)\d*%2C(2\.9|3\.0)"))
    tab.reload()
    shows_points(tab, edited)


def test_the_perceptron_says_how_its_run_ends_and_play_keeps_the_focus(play):
    tab = play("data=xor")
    tab.press("Perceptron")
    tab.sees("words", "4 of 4 points are on the wrong side, counting 4 with a score of 0.")
    tab.press("Step")
    tab.sees("words", "w ← (0, 0)")
    tab.page.get_by_role("button", name="Play", exact=True).press("Enter")
    tab.sees("words", "going round in circles")
    expect(tab.page.get_by_role("button", name="Play", exact=True)).to_be_focused()
    tab.press("Rewind")
    tab.sees("words", "Every score is 0")

    tab = play("data=and&mode=1&step=500&points=[[0,0,2]]&positive=2")
    tab.sees("words", "limit of 500 updates")
    tab.sees("verdict", "C against the rest: not separable")
    tab = play("data=and&mode=1&step=500")
    tab.sees("words", "No mistakes are left")


def test_a_network_trains_and_starts_afresh(play):
    tab = play("data=circles&mode=2")
    start = tab.text("words")
    for name in ("u3", "u4"):
        tab.press("Add unit")
        tab.sees("legend", name)
    tab.choose("Activation", "step")
    tab.press("Train")
    tab.sees("training", "no slope")
    tab.choose("Activation", "tanh")
    tab.press("Train")
    tab.sees("words", re.compile(r"\b[01] of 120 points"))
    tab.press("Randomise")
    tab.sees("words", re.compile(r"\b\d\d+ of 120 points"))

    tab = play("data=circles&mode=2&units=[[0,30,1,1]]")
    offset = tab.page.get_by_role("slider", name="Offset")
    expect(offset).to_have_attribute("aria-valuemax", "30.0")
    tab.press("Reset")
    expect(offset).to_have_attribute("aria-valuemax", "4.0")
    tab.sees("words", start)


def test_uploads_offer_their_columns_and_ask_what_is_unclear(play):
    tab = play()
    for name, content, words in [
        ("big.csv", b"1,2,a\n" * 400_000, "limit of 2 MB"),
        ("none.csv", b"", "none.csv is empty"),
        ("model.pkl", b"\x80\x04.", "not a table"),
        ("commas.csv", COMMAS, "could mark decimals or thousands. Answer below"),
    ]:
        tab.upload(name, content)
        tab.sees("notice", words)
    tab.choose("How should that be read?", "Decimals")
    tab.sees("notice", "Showing 3 rows of commas.csv")
    tab.upload("years.csv", b"2020,2021,3\n1.5,2.5,1\n2.5,3.5,2\n")
    tab.sees("notice", "Showing 3 rows of years.csv")
    tab.choose("The first row holds", "names")
    tab.sees("notice", "Showing 2 rows of years.csv")
    expect(chosen(tab, "Across")).to_have_text("2020")

    lines = PENGUINS.read_bytes().splitlines()
    numbered = b"\n".join(b"%b,%b" % (b"%d" % n if n else b"ring", line) for n, line in enumerate(lines))
    for _ in range(2):
        tab.choose("Data set", "XOR")
        tab.sees("words", "of 4 points")
        tab.upload("birds.csv", numbered)
        tab.sees("words", "of 342 points")
    expect(chosen(tab, "Across")).to_have_text("bill_length_mm")
    tab.choose("Up", "flipper_length_mm")
    tab.choose("Classes", "island")
    tab.choose("Class +1", "Torgersen")
    tab.sees("verdict", "Torgersen against the rest: not separable")
    expect(tab.page).to_have_url(re.compile("positive=2"))

    later = play(urlsplit(tab.page.url).query)
    later.sees("missing", "This view needs the file birds.csv")
    shows_points(later, [])
    later.upload("birds.csv", numbered)
    later.sees("verdict", "Torgersen against the rest")
    expect(chosen(later, "Up")).to_have_text("flipper_length_mm")


def test_on_a_phone_the_picture_is_square_and_stays_in_sight(play):
    tab = play("mode=2", phone=True)
    tab.upload("a_long_name_" * 6 + ".csv", b"a_long_name_" * 9 + b",b,kind\n1.5,2,p\n2.5,3,q\n")
    tab.sees("words", "of 2 points")
    assert not tab.faults()
    for button in ("Reset", "Undo"):
        tab.press(button)
        expect(tab.page.locator(".picture")).to_be_in_viewport(ratio=0.99)
    tab.sees("words", "of 60 points")
    across, up = np.subtract(tab.pixel(3, -3), tab.pixel(-3, 3))
    assert across == pytest.approx(up, abs=1)


def test_a_saved_address_opens_after_a_restart_but_only_in_a_browser_that_has_shown_the_token(browser):
    with browser.new_context() as context, browser.new_context() as stranger:
        tab = context.new_page()
        with learn_page() as first:
            tab.goto(first.url + "&data=xor&seed=5")
            expect(tab).not_to_have_url(re.compile("token"))
        saved, port = tab.url, urlsplit(first.url).port
        tab.goto("about:blank")
        with learn_page(port) as second:
            waiting = [tab, stranger.new_page()]
            for page in waiting:
                page.goto(saved, wait_until="commit")
            expect(tab).to_have_url(re.compile(parse_qs(urlsplit(first.url).query)["token"][0]))
            for page in waiting:
                expect(page.get_by_role("heading", name="This view is waiting")).to_be_visible()
            context.new_page().goto(second.url)
            expect(tab.locator(".verdict")).to_contain_text("false and true: not separable")
            expect(tab).to_have_url(saved)
            refusal = stranger.request.get(saved)
            assert refusal.status == 403 and second.url.partition("token=")[2] not in refusal.text()
            assert not context.cookies()
