"""The explorer's picture of three features."""

import json

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect
from sklearn.linear_model import LogisticRegression

import demarcate as dm

pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")


@pytest.fixture
def served():
    X = pd.DataFrame(np.random.default_rng(0).uniform(0, 10, (80, 4)).round(1), columns=[*"abc", "held"])
    model = LogisticRegression().fit(X, y := X.a + X.b - X.c + X.held > 10)
    with dm.explore(model, X, y, features=["a", "b"], block=False) as page:
        yield page, model, X, y


def turned_to(tab, azimuth, elevation):
    expect(tab.page.locator(".turntable canvas")).to_have_attribute("data-angles", f"{azimuth:.0f} {elevation:.0f}")


def made_solid(tab):
    tab.choose("Height, for 3-D", "c")
    expect(canvas := tab.page.locator(".turntable canvas[data-angles]")).to_be_visible()
    return canvas, json.loads(tab.data("solid")["json"][0])


def test_the_surface_is_the_boundary_and_keeps_its_angles_in_exports_and_on_reload(served, visit, monkeypatch):
    page, model, X, y = served
    tab = visit(page.url)
    canvas, solid = made_solid(tab)
    low, high = np.transpose(dm.regions(model, X, features=["a", "b", "c"]).bounds)
    corners = pd.DataFrame(low + (high - low) * (np.array(solid["faces"][0]["corners"]) + 1) / 2, columns=list("abc"))
    assert model.decision_function(corners.assign(held=X.held.median())) == pytest.approx(0, abs=0.01)
    azimuth, elevation = solid["angles"]
    canvas.press("ArrowLeft")
    canvas.press("ArrowDown")
    tab.until(f"location.search.includes('angles=%5B{azimuth + 10:.0f}%2C{elevation + 10}')")
    tab.slide("held", "End")
    tab.sees("caption", f"held = {X.held.max():g}")
    tab.reload()
    turned_to(tab, azimuth + 10, elevation + 10)
    assert not tab.faults()

    tab.fill("Row", "0")
    tab.sees("answer", " turns ")
    assert tab.download("PNG").read_bytes().startswith(b"\x89PNG")
    tab.press("GeoJSON")
    tab.sees("export-note", "flat pictures only")
    tab.press("Copy Python")
    expect(code := tab.page.get_by_label("Python for this view")).to_be_visible()
    monkeypatch.setattr("matplotlib.pyplot.show", lambda: None)
    exec(code.input_value(), names := {"model": model, "X": X, "y": y})
    assert (names["display"].ax_.azim, names["display"].ax_.elev) == (azimuth + 10, elevation + 10)
    tab.choose("Height, for 3-D", "none")
    expect(canvas).to_be_hidden()
    tab.sees("caption", "c = ")
    row = X[:1].to_numpy()[0]
    assert model.decision_function(pd.DataFrame([[*tab.boundary()[0], *row[2:]]], columns=list(X))) == pytest.approx(0)


@pytest.mark.parametrize("phone", [False, True])
def test_it_turns_by_mouse_finger_and_keys_without_the_server(served, visit, phone):
    tab = visit(served[0].url, phone)
    canvas, solid = made_solid(tab)
    tab.page.evaluate("void (WebSocket.prototype.send = () => {})")  # from now on the server hears of nothing
    (azimuth, elevation), before = solid["angles"], canvas.evaluate("each => each.toDataURL()")
    canvas.scroll_into_view_if_needed()
    box = canvas.bounding_box()
    tab.drag_pixels((box["x"] + 200, box["y"] + 100), (box["x"] + 100, box["y"] + 140))
    turned_to(tab, azimuth + 45, elevation + 18)
    assert canvas.evaluate("each => each.toDataURL()") != before
    canvas.press("Home")
    turned_to(tab, azimuth, elevation)
