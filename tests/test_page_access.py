"""The pages on a phone, by keyboard and through a screen reader."""

import re

import numpy as np
import pandas as pd
import pytest
from bokeh import models
from browsing import faults
from playwright.sync_api import expect

import demarcate as dm
from demarcate._explore import widgets
from demarcate._explore.canvas import Canvas
from demarcate._explore.learn.playground import Playground
from demarcate._explore.server import Page

LONG = "_".join(["a_very_long_name_without_a_space"] * 4)
GRID = pd.DataFrame([(x, y, x * y % 3) for x in range(5) for y in range(5)], columns=[f"{n}{LONG}" for n in "xyz"]) / 2
MODEL = dm.Hyperplane([1, 1, 1], -2.2)


@pytest.fixture(scope="module")
def explorer():
    with dm.explore({LONG: MODEL, "other": dm.Hyperplane([1, -1, 0], 0.1)}, GRID, features=[0, 1], block=False) as page:
        yield page.url


@pytest.fixture(scope="module")
def playground():
    with Page(Playground) as page:
        yield page.url


def audit(tab):
    """Every control is named and within the screen's width, and the picture is in sight wherever the page ends."""
    tab.pixel(0, 0)
    assert tab.faults() == []
    tab.page.evaluate("scrollTo(0, document.documentElement.scrollHeight)")
    expect(tab.page.locator(".picture").filter(visible=True)).to_be_in_viewport(ratio=0.95)
    tab.page.evaluate("scrollTo(0, 0)")


def read_by(tab, key):
    tab.until("Bokeh.index.find_one(Bokeh.documents[0].get_model_by_name('picture')).el.onkeydown != null")
    tab.page.get_by_role("application").press(key)


@pytest.mark.parametrize("phone", [False, True])
def test_the_playground_in_each_mode(visit, playground, phone):
    tab = visit(playground, phone)
    for mode in ("Network", "Perceptron", "Line"):
        before = tab.text("words")
        tab.press(mode)
        expect(tab.page.locator(".words .bk-clearfix")).not_to_have_text(before, use_inner_text=True)
        expect(tab.page.get_by_role("button", name=mode, exact=True)).to_have_attribute("aria-pressed", "true")
        audit(tab)
    across, up = np.subtract(tab.pixel(1, 1), tab.pixel(0, 0))
    assert across == pytest.approx(-up, rel=0.005)
    expect(tab.page.locator(".verdict")).to_have_role("status")


@pytest.mark.parametrize("phone", [False, True])
def test_the_explorer_with_long_names(visit, explorer, phone):
    tab = visit(explorer, phone)
    audit(tab)
    tab.page.get_by_text("Probe along a path").click()
    tab.sees("readout", "Class")
    tab.fill("Row", "7")
    expect(tab.page.get_by_role("button", name="Reset", exact=True)).to_be_visible()
    tab.sees("answer", "turns 1 into")
    audit(tab)


def test_hover_boxes_stay_on_a_narrow_screen(visit, explorer):
    tab = visit(explorer)
    tab.page.set_viewport_size({"width": 390, "height": 600})
    tab.until("Bokeh.documents[0].get_model_by_name('picture').inner_width < 390")
    for row, x, y in ((0, 0, 0), (12, 1, 1), (24, 2, 2)):
        tab.hover(x, y)
        expect(tab.page.locator(".bk-Tooltip", has_text=f"Row {row}:")).to_be_in_viewport(ratio=1)


def test_scores_by_touch_and_by_keys_in_a_saved_page(visit, tmp_path):
    dm.explore(MODEL, GRID, features=[0, 1], save=tmp_path / "page.html")
    tab = visit(tmp_path / "page.html", phone=True)
    tab.click(1, 1)
    tab.sees("reading", re.compile(r"Row 12:.*score of 1 = 0\.3"))
    for key, row in (("ArrowRight", 17), ("ArrowUp", 18), ("ArrowUp", 19), ("ArrowUp", 19), ("ArrowLeft", 14)):
        read_by(tab, key)
        tab.sees("reading", f"Row {row}:")
    audit(tab)


def test_enter_chooses_the_row_that_the_keys_reached(visit, explorer):
    tab = visit(explorer)
    for key in ("ArrowRight", "ArrowRight", "Enter"):
        read_by(tab, key)
    expect(tab.page.get_by_label("Row", exact=True)).to_have_value("17")


def test_widgets_that_change_or_come_later(visit):
    def build(document):
        def grow():
            play.label = "Pause"
            card.children += [
                widgets.slider("Speed", 0, 1, 0.5, None),
                models.Spinner(title="Count"),
                widgets.checkbox("Loop", lambda on: canvas.caption.update(text=f"Loop is {on}.")),
            ]

        canvas, card = Canvas(), widgets.card("Controls", play := widgets.button("Play", grow))
        canvas.caption.text = "Ready."
        widgets.mount(document, "Widgets", widgets.page("", canvas.figure, notes=[canvas.caption], left=[card]))

    with Page(build) as served:
        tab = visit(served.url)
        tab.page.get_by_role("button", name="Play").press("Space")
        expect(tab.page.get_by_role("slider", name="Speed")).to_be_visible()
        expect(tab.page.get_by_role("button", name="Pause")).to_be_focused()
        tab.page.get_by_text("Loop", exact=True).click()
        tab.sees("caption", "Loop is True")
        assert tab.faults() == []


def test_the_player_by_touch_and_by_keys(open_page, tmp_path):
    film = dm.animate(dm.Perceptron(), GRID.iloc[:, :2], GRID.iloc[:, 0] > 0.7, max_frames=3)
    film.save(tmp_path / "player.html")
    page, headings = open_page(tmp_path / "player.html", phone=True), [each.split("\n")[0] for each in film.captions]
    page.get_by_role("button", name="Next").tap()
    expect(page.get_by_role("heading")).to_have_text(headings[1])
    for part in ("#panels img:first-child", "nav", "#words"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    page.get_by_role("button", name="Play").press("Space")
    expect(page.get_by_role("heading")).to_have_text(headings[2])
    expect(page.get_by_role("button", name="Play")).to_be_focused()
    page.get_by_role("slider").press("Home")
    expect(page.get_by_role("heading")).to_have_text(headings[0])
    assert faults(page) == []
