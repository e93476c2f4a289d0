"""Checks against independent truth, and the data that the tests share."""

from importlib.resources import files

import numpy as np
import pandas as pd
import shapely
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_blobs
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

PENGUINS = files("demarcate") / "_data" / "penguins.csv"
MEASURES = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]


def penguins():
    X = pd.read_csv(PENGUINS)
    return X, X.pop("species")


def mixed_pipeline(estimator):
    numbers = make_pipeline(SimpleImputer(add_indicator=True), StandardScaler())
    encoder = OneHotEncoder(handle_unknown="ignore")
    return make_pipeline(make_column_transformer((numbers, MEASURES), (encoder, ["island", "sex"])), estimator)


def blobs(classes=3, columns=2, rows=150, seed=0, spread=2.5):
    return make_blobs(rows, columns, centers=classes, cluster_std=spread, random_state=seed)


def mlp_with(weights, biases):
    """A ReLU network with exactly these parameters."""
    outputs = max(len(biases[-1]), 2)
    model = MLPClassifier([len(bias) for bias in biases[:-1]])
    model.partial_fit(np.zeros((outputs, len(weights[0]))), range(outputs), classes=range(outputs))
    model.coefs_ = [np.asarray(w, dtype=float) for w in weights]
    model.intercepts_ = [np.asarray(b, dtype=float) for b in biases]
    return model


def random_points(result, count=2000, seed=0):
    return np.random.default_rng(seed).uniform(*np.transpose(result.bounds), (count, len(result.bounds)))


def painted(result, points):
    """Each point's class read off the geometry alone, with None on an outline."""
    labels = np.full(len(points), None)
    for label, area in result.polygons.items():
        if len(result.bounds) == 1:
            inside = np.any([(low < points[:, 0]) & (points[:, 0] < high) for low, high in area], axis=0)
        else:
            inside = shapely.contains_xy(area, points)
        assert all(found is None for found in labels[inside]), "regions overlap"
        labels[inside] = label
    return labels


def assert_tiles(result):
    low, sides = np.min(result.bounds, axis=1), np.ptp(result.bounds, axis=1)
    if len(sides) == 1:
        spans = np.array(sorted(span for own in result.polygons.values() for span in own))
        assert (spans[0, 0], spans[-1, 1]) == result.bounds[0]
        assert (spans[1:, 0] == spans[:-1, 1]).all() and (spans[:, 0] < spans[:, 1]).all()
        return
    areas = list(result.polygons.values())
    for area in areas:
        assert isinstance(area, shapely.MultiPolygon) and not area.is_empty
        assert area.is_valid, shapely.is_valid_reason(area)
    assert shapely.total_bounds(areas).tolist() == np.transpose(result.bounds).ravel().tolist()
    assert abs(shapely.area(shapely.transform(areas, lambda xy: (xy - low) / sides)).sum() - 1) < 1e-9


def distance_to_boundary(result, points):
    """As a share of the window."""
    low, sides = np.min(result.bounds, axis=1), np.ptp(result.bounds, axis=1)
    if not result.boundaries:
        return np.full(len(points), np.inf)
    if len(sides) == 1:
        return np.abs(points - np.concatenate(list(result.boundaries.values()))).min(axis=1) / sides
    lines = shapely.transform(
        shapely.GeometryCollection(list(result.boundaries.values())), lambda xy: (xy - low) / sides
    )
    return shapely.distance(lines, shapely.points((points - low) / sides))


def assert_agrees(result, predict, points=None, band=0.0):
    """The geometry has the model's class at every point that is further than `band` from a boundary."""
    points = random_points(result) if points is None else points
    expected = np.asarray(predict(result.to_input(points))).ravel()
    drawn = painted(result, points)
    inside = np.array([label is not None for label in drawn])
    assert inside.any()
    wrong = (inside & (drawn != expected)) | (result.label_at(points) != expected)
    assert (distance_to_boundary(result, points[wrong]) < band).all(), points[wrong][:5]


def assert_exact(result, predict, band=1e-9):
    assert result.exact, result.reason
    assert_tiles(result)
    assert_agrees(result, predict, band=band)


def beside_cuts(result, seed=0):
    """Points on every axis-parallel boundary, and one float to either side of it."""
    if len(result.bounds) == 1:
        middles = np.concatenate(list(result.boundaries.values()))[:, None]
    else:
        lines = [shapely.get_coordinates(line) for own in result.boundaries.values() for line in own.geoms]
        middles = np.vstack([(line[1:] + line[:-1]) / 2 for line in lines])
    middles = np.random.default_rng(seed).permutation(middles)[:1500]
    return np.vstack([np.nextafter(middles, -np.inf), middles, np.nextafter(middles, np.inf)])
