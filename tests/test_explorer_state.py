"""The explorer's picture, controls and address agree, in whatever order things happen."""

import threading
from dataclasses import fields, replace
from urllib.parse import parse_qs, urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier
from truth import mixed_pipeline, penguins

import demarcate as dm
from demarcate._explore.explorer import address
from demarcate._explore.explorer.exploration import Exploration
from demarcate._explore.explorer.settings import Settings

pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
SHOWN = ["bill_length_mm", "flipper_length_mm"]


@pytest.fixture(scope="module")
def fitted():
    X, y = penguins()
    y = y.where(y == "Adelie", "other")
    cores = {"linear": LogisticRegression(), "tree": DecisionTreeClassifier(max_depth=3, random_state=0)}
    return {name: mixed_pipeline(core).fit(X, y) for name, core in cores.items()}, X, y


@pytest.fixture(scope="module")
def page(fitted):
    with dm.explore(*fitted, features=SHOWN, block=False) as served:
        yield served


def fills_the_window(tab):
    """Wait until the regions reach the picture's sides, and no farther."""
    tab.until("""() => {
        const all = Bokeh.documents[0], { xs, ys } = all.get_model_by_name("shapes").data;
        const { x_range, y_range } = [...all.all_models].find((each) => each.css_classes?.includes("picture"));
        return [[xs, x_range], [ys, y_range]].every(([rings, { start, end }]) => {
            const places = rings.flatMap((ring) => [...ring]);
            return Math.abs(Math.min(...places) - start) + Math.abs(Math.max(...places) - end) < 1e-9 * (end - start);
        });
    }""")


def test_scrolling_over_a_picture_that_is_being_replaced_moves_no_other(visit):
    gate, X = threading.Event(), np.random.default_rng(0).uniform([0, 0, 500], [1, 1, 600], (40, 3))
    gate.set()

    def model(rows):
        gate.wait(60)
        return rows[:, 0] + rows[:, 2] / 100 > 6

    whole = np.array(dm.regions(model, X, features=[0, 2]).bounds)
    with dm.explore(model, X, features=[0, 1], block=False) as served:
        tab = visit(served.url)
        gate.clear()
        tab.choose("Up", "x₃")
        expect(tab.page.locator(".picture")).to_have_css("opacity", "0.35")
        tab.scroll(0.5, 0.5)
        tab.tick("Probe along a path")
        tab.sees("readout", "Class")  # so the scroll has been heard of
        gate.set()
        tab.sees("caption", "Held at x₂")
        fills_the_window(tab)
        assert tab.window() == pytest.approx(whole)
        tab.scroll(0.5, 550)
        tab.sees("caption", "outside the window")
        tab.press("Reset")
        expect(tab.page.locator(".caption")).not_to_contain_text("outside the window")
        fills_the_window(tab)
        assert tab.window() == pytest.approx(whole)


def test_names_of_categories_leave_with_their_column(page, visit):
    tab = visit(page.url)
    tab.choose("Across", "island")
    tab.sees("caption", "bill_length_mm =")
    assert [label for _, label in tab.ticks("x")] == ["Biscoe", "Dream", "Torgersen"]
    tab.scroll(1, 200, 900)
    tab.until("location.search.includes('bounds')")
    fills_the_window(tab)
    assert tab.window()[0] == [-0.5, 2.5]
    tab.choose("Show", "Principal components")
    tab.sees("caption", "A plane through")
    assert (0, "0") in tab.ticks("x")


@pytest.mark.parametrize("phone", [False, True])
def test_a_drag_moves_the_probe_or_uses_a_tool_but_never_both(page, visit, phone):
    tab = visit(page.url, phone)
    tab.tick("Probe along a path")
    tab.sees("readout", "Class other")
    handles = tab.data("handles")
    start, _, probe = zip(handles["x"], handles["y"], strict=True)
    tab.drag(probe, (start[0] - 2, start[1] - 2))
    tab.until("new URLSearchParams(location.search).get('probe')?.endsWith(',0.0]')")
    tab.sees("readout", "Class Adelie")
    before = parse_qs(urlsplit(tab.page.url).query)["probe"]
    tab.page.get_by_role("button", name="Box Zoom").click()
    tab.drag((40, 190), (50, 215))
    tab.until("location.search.includes('bounds')")
    fills_the_window(tab)
    assert tab.window() == pytest.approx(np.array([[40, 50], [190, 215]]), rel=0.02)
    assert parse_qs(urlsplit(tab.page.url).query)["probe"] == before
    assert not tab.faults()


def test_a_reload_keeps_the_view_and_the_address_holds_no_row(page, fitted, visit):
    tab, row = visit(page.url), fitted[1].iloc[200]
    tab.choose("Model", "tree")
    tab.choose("Compare with", "linear")
    tab.choose("Up", "bill_depth_mm")
    tab.slide("Threshold", "ArrowRight")
    tab.fill("Row", "200")
    tab.sees("caption", f"body_mass_g = {row['body_mass_g']:.0f}")
    tab.choose("island", "Dream")
    tab.sees("caption", "island = Dream")
    tab.scroll(45, 17)
    tab.sees("caption", "outside the window")
    tab.tick("Probe along a path")
    tab.until("location.search.includes('probe')")
    fills_the_window(tab)
    before = tab.text("caption"), tab.window()
    assert parse_qs(urlsplit(tab.page.url).query)["held"] == ["[[0,1.0]]"]
    tab.reload()
    assert (tab.text("caption"), tab.window()) == before
    tab.sees("readout", "Class")
    expect(tab.page.get_by_label("Row", exact=True)).to_have_value("200")
    expect(tab.page.get_by_role("combobox", name="Compare with").locator(":checked")).to_have_text("linear")
    tab.press("Reset")
    expect(tab.page.locator(".caption")).not_to_contain_text("outside the window")
    fills_the_window(tab)


def test_an_address_keeps_every_setting_and_drops_nonsense(fitted):
    exploration = Exploration(*fitted, SHOWN)
    start = exploration.start
    assert set(address.written(exploration, start)) == {each.name for each in fields(Settings)}
    settings = replace(start, held=exploration.held_at(3), row=3, model=1, rival=0, threshold=0.3, locked=(1, 2))
    settings = replace(settings.holding(0, np.nan), axes=(2, 1), bounds=((0.0, 1.5), (2.0, 3.0)), probe=(0.5,) * 5)
    texts = address.written(exploration, settings)
    assert repr(address.read(exploration, {name: [text.encode()] for name, text in texts.items()})) == repr(settings)
    nonsense = {
        "view": ["9", '"map"'],
        "axes": ["[1,1]", "[1]", "[1,99]"],
        "model": ["2", "-1"],
        "threshold": ["1.5", "NaN", '"0.5"'],
        "bounds": ["[[1,0],[0,1]]", "[[0,1]]", "[[0,Infinity],[0,1]]"],
        "row": ["344", "-1", "1.5"],
        "held": ["[[0,7]]", "[[0,0.5]]", "[[99,1]]", '[[1,"a"]]'],
        "probe": ["[2,0,0,0,0]", "[0]"],
    }
    for name in texts:
        for text in [*nonsense.get(name, []), "{", "[" * 9999]:
            assert repr(address.read(exploration, {name: [text.encode()]})) == repr(start), (name, text)


def test_one_feature_zooms_only_sideways(fitted, visit):
    with dm.explore(*fitted, features=SHOWN[0], block=False) as served:
        tab = visit(served.url)
        tab.scroll(44, 0.3)
        tab.sees("caption", "outside the window")
        assert tab.window()[1] == [0, 1]
