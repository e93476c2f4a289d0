"""A map's labels, thumbnails and caption."""

import re

import numpy as np
import pytest
import shapely
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from truth import mixed_pipeline, penguins

import demarcate as dm
from demarcate._scene.placement import place_rows
from demarcate._scene.regions import Layers, regions_scene
from demarcate._scene.truth import read_truth


def scene_of(model, X, y, **view):
    result = dm.regions(model, X, **view)
    return result, regions_scene(result, place_rows(result, read_truth(result.modelled, y)), Layers())


def test_labels_are_true_of_their_places():
    X, y = penguins()
    result, scene = scene_of(mixed_pipeline(LogisticRegression()).fit(X, y), X, y, plane="map")
    assert set(result.label_at([note.place for note in scene.notes])) == set(y)
    assert not any(axis.shown for axis in scene.axes)
    for note in scene.notes:
        row = result.to_input([note.place]).iloc[0]
        for line in re.sub(r"\n(?=[=≈])", " ", note.text).splitlines():
            arrow, name, value = re.fullmatch(r"(?:([↑↓]) )?(\w+) [=≈] (.+)", line).groups()
            if arrow is None:
                assert row[name] == value
            else:
                assert float(value) == pytest.approx(row[name], rel=0.005)
                assert (row[name] > X[name].median()) == (arrow == "↑")
    assert f"Resemblance {result.resemblance:.0%}" in " ".join(scene.caption)
    assert "scores help to place the rows" in " ".join(scene.caption)


def test_thumbnails_are_rows_of_their_region_and_cover_no_boundary():
    X, y = (each[:300] for each in load_digits(n_class=4, return_X_y=True))
    model = LogisticRegression(max_iter=50).fit(X, y)
    result, scene = scene_of(model, X, y, plane="map")
    places = np.array([each.place for each in scene.thumbnails])
    shown = np.array([16 * each.pixels[..., 0].ravel() for each in scene.thumbnails])
    assert np.array_equal(model.predict(shown), result.label_at(places)) and set(model.predict(shown)) == set(y)
    boxes = [shapely.Point(each.place).buffer(each.size / 2, cap_style="square") for each in scene.thumbnails]
    assert shapely.union_all(boxes).area == pytest.approx(sum(shapely.area(boxes)))
    assert not shapely.union_all(boxes).intersects(shapely.union_all(list(result.boundaries.values())))
    assert "Held" not in " ".join(scene.caption)


def test_the_caption_names_the_worst_class_and_counts_every_outlier():
    X = np.random.default_rng(0).normal(size=(12_000, 3))
    X[:7, 0] = 99
    rule = dm.Hyperplane([0, 0, 1], -2)
    _, scene = scene_of(rule, X, None, features=[0, 1], bounds=[(-9, 9), (-9, 9)])
    caption = " ".join(scene.caption)
    assert "Fidelity 50%" in caption and "worst for 1, 0%" in caption and "7 rows outside" in caption
