"""The explorer on a map."""

import base64
import io
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from truth import mixed_pipeline, penguins

import demarcate as dm
from demarcate._explore.explorer.exploration import Exploration


def test_a_page_starts_on_a_map_and_returns_to_it(visit):
    X, y = penguins()
    page = dm.explore(mixed_pipeline(LogisticRegression()).fit(X, y), X, y, plane="map", block=False)
    try:
        tab = visit(page.url)
        tab.press("Copy Python")
        expect(tab.page.get_by_label("Python for this view")).to_have_value(re.compile("plane=dm.Map.fit"))
        tab.choose("Show", "Fitted plane")
        tab.sees("caption", "A plane through")
        tab.choose("Show", "Map")
        expect(tab.page.get_by_text("Held at", exact=True)).to_be_hidden()
    finally:
        page.stop()


def test_a_given_map_is_shown_no_farther_than_it_reaches(tmp_path):
    X, y = penguins()
    model = mixed_pipeline(LogisticRegression()).fit(X, y)
    folded = dm.Map.fit(model, X[::2])
    exploration = Exploration(model, X, y, None, plane=folded)
    zoomed = exploration.content(replace(exploration.start, bounds=((-1, 0.5), (0.25, 3)))).regions
    assert zoomed.bounds == ((0, 0.5), (0.25, 1))
    assert (zoomed.project(X) == dm.regions(model, X, plane=folded).project(X)).all()
    dm.explore(model, X, y, plane=folded, save=tmp_path / "map.html")
    assert "Gentoo" in (tmp_path / "map.html").read_text("utf-8")


@pytest.mark.parametrize("phone", [False, True])
def test_a_map_has_the_labels_of_plot_and_tells_what_a_spot_stands_for(visit, phone):
    X, y = penguins()
    model = mixed_pipeline(LogisticRegression()).fit(X, y)
    result = dm.regions(model, X, plane=(folded := dm.Map.fit(model, X)))
    with dm.explore(model, X, y, plane=folded, block=False) as page:
        tab = visit(page.url, phone)
        labels = tab.data("labels")
        assert len(labels["text"]) > 2
        for text, *place in zip(labels["text"], labels["x"], labels["y"], strict=True):
            for name, value in re.findall(r"(\w+) ≈ ([\d.]+)", text):
                assert result.to_input(place)[name].item() == pytest.approx(float(value), rel=0.005)
        inside = result.polygons["Gentoo"].representative_point().coords[0]
        (tab.click if phone else tab.hover)(*inside)
        tab.sees("spot", "Predicted Gentoo")
        lines = dict(re.findall(r"· (\w+) [≈=] (\S+)", tab.text("spot")))
        row = pd.DataFrame([lines]).astype(dict.fromkeys(X.select_dtypes("number"), float))
        assert list(row) == list(X) and model.predict(row) == "Gentoo"
        tab.choose("Show", "Two features")
        tab.until("!Bokeh.documents[0].get_model_by_name('labels').data.x.length")
        expect(tab.page.locator(".spot")).to_be_hidden()


def test_a_map_of_images_has_thumbnails_and_shows_the_image_at_a_spot(visit, tmp_path):
    X, y = load_digits(n_class=3, return_X_y=True)
    model = LogisticRegression(max_iter=500).fit(X, y)
    result = dm.regions(model, X, plane=(folded := dm.Map.fit(model, X)))
    dm.explore(model, X, y, plane=folded, save=tmp_path / "map.html")
    with dm.explore(model, X, y, plane=folded, block=False) as page:
        for tab in (visit(tmp_path / "map.html"), visit(page.url, phone=True)):
            tab.until("Bokeh.documents[0].get_model_by_name('thumbnails').data.dw[2] > 10")
        tab.click(*result.polygons[2].representative_point().coords[0])
        tab.sees("spot", "Predicted 2")
        address = tab.page.get_by_alt_text("The image at this spot").get_attribute("src")
        image = Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2])))
        assert model.predict(np.asarray(image)[..., 0].reshape(1, 64) / 255 * 16) == 2
