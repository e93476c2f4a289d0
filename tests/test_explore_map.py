"""The explorer on a map."""

import re
from dataclasses import replace

from playwright.sync_api import expect
from sklearn.linear_model import LogisticRegression
from truth import mixed_pipeline, penguins

import demarcate as dm
from demarcate._explore.exploration import Exploration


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
