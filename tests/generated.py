"""Awkward models and views from a seed, for the property tests and the stress run."""

import itertools

import numpy as np
from sklearn import ensemble, linear_model, svm
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from truth import assert_agrees, assert_tiles, beside_cuts, mlp_with, random_points

import demarcate as dm

SCALES = [(1, 0), (1, 0), (1e-4, 0), (1e6, 0), (1, 1e9), (1e-3, -5)]


def awkward_network(rng):
    """Small whole weights make dead, duplicated and parallel units, shared points and ties with area."""
    sizes = [2, *rng.integers(1, 9, rng.integers(1, 4)), rng.choice([1, 3, 6])]
    kind = rng.integers(4)
    draw = (lambda shape: rng.normal(size=shape)) if kind == 0 else (lambda shape: rng.integers(-2, 3, shape) / 1.0)
    weights = [draw(shape) for shape in itertools.pairwise(sizes)]
    biases = [draw(size) * (kind != 2) for size in sizes[1:]]
    if kind == 3:  # nearly parallel and nearly coincident
        weights[0] += rng.normal(size=weights[0].shape) * 10.0 ** -rng.integers(6, 17)
    return mlp_with(weights, biases)


def check_network(seed):
    rng = np.random.default_rng(seed)
    model = awkward_network(rng)
    bounds = [((-2, 2), (-2, 2)), ((0, 1), (-1, 3)), np.sort(rng.normal(size=(2, 2)) * 3)][rng.integers(3)]
    result = dm.regions(model, bounds=bounds)
    assert_tiles(result)
    points = random_points(result, 300)
    shares = np.sort(model.predict_proba(points), axis=1)
    clear = shares[:, -1] - shares[:, -2] > 1e-9  # elsewhere rounding noise in predict picks the class
    if clear.any():
        assert_agrees(result, model.predict, points[clear], band=1e-9 + 1.5 * result.tolerance)
    return result.exact


def check_fitted(seed):
    rng = np.random.default_rng(seed)
    rows, width, classes = rng.integers(12, 60), rng.integers(2, 5), rng.integers(2, 6)
    X = rng.integers(0, 5, (rows, width)) / 4.0 if rng.random() < 0.4 else rng.random((rows, width))
    X[:2] = [[0], [1]]
    scale, shift = np.array(SCALES)[rng.integers(len(SCALES), size=width)].T
    X, y = X * scale + shift, rng.permutation(rows) % classes
    count, kind = int(rng.integers(1, 5)), rng.integers(6)
    core = [
        ensemble.RandomForestClassifier(count, random_state=seed),
        ensemble.ExtraTreesClassifier(count, max_depth=4, random_state=seed),
        ensemble.GradientBoostingClassifier(n_estimators=count, max_depth=2, random_state=seed),
        linear_model.RidgeClassifier(),
        svm.SVC(kernel="linear", C=10, break_ties=bool(seed % 2)),
        linear_model.Perceptron(random_state=seed),
    ][kind]
    model = (core if kind < 3 and rng.random() < 0.5 else make_pipeline(StandardScaler(), core)).fit(X, y)
    if width > 2 and shift.max() == 0 and rng.random() < 0.5:
        return _check_plane(model, X, kind, rng)
    features = rng.permutation(width)[: 2 if rng.random() < 0.85 else 1].tolist()
    result = dm.regions(model, X, features=features, at=X[rng.integers(rows)])
    if result.boundaries and len(features) == 2 and rng.random() < 0.3:
        result = _zoomed(result, model, X, features, rng)
    assert_tiles(result)
    floats = (np.spacing(np.abs(result.bounds).max(axis=1)) / np.ptp(result.bounds, axis=1)).max()
    noise = (np.spacing(np.abs(X).max(axis=0)) / scale).max() * (scale[features] / np.ptp(result.bounds, axis=1)).max()
    band = 1.5 * result.tolerance + (0 if kind < 3 else 1e-9 + 1e3 * max(floats, noise))
    points = random_points(result, 300)
    if kind >= 3:  # a model with equal scores everywhere leaves the class to rounding noise
        points = points[_clear_of_noise(model, result, points)]
    if len(points):
        assert_agrees(result, model.predict, points, band)
    if kind < 3 and result.boundaries:
        assert result.exact, result.reason
        assert_agrees(result, model.predict, beside_cuts(result))
    return result.exact


def _check_plane(model, X, kind, rng):
    """On a lattice, a plane through three rows meets many splits in one point or along one line."""
    try:
        plane = dm.Plane.through(*X[rng.permutation(len(X))[:3]], scale=np.ptp(X, axis=0))
    except dm.InputError:
        plane = dm.Plane.pca(X)
    result = dm.regions(model, X, plane=plane)
    assert_tiles(result)
    points = random_points(result, 300)
    points = points if kind < 3 else points[_clear_of_noise(model, result, points)]
    if len(points):
        assert_agrees(result, model.predict, points, 1e-7 + 1.5 * result.tolerance)
    return result.exact


def _clear_of_noise(model, result, points):
    core = model[-1]
    scores = model[:-1].transform(result.to_input(points)) @ np.atleast_2d(core.coef_).T + core.intercept_
    if isinstance(core, svm.SVC) or scores.shape[1] == 1:
        return np.abs(scores).min(axis=1) > 1e-12
    return np.diff(np.sort(scores, axis=1))[:, -1] > 1e-12


def _zoomed(result, model, X, features, rng):
    """The same slice, in a window of down to 1e-9 of the data around a point of a boundary."""
    centre = np.array(next(iter(result.boundaries.values())).geoms[0].coords[-1])
    reach = np.maximum(np.ptp(result.bounds, axis=1) * 10.0 ** -rng.integers(1, 10), 1e4 * np.spacing(np.abs(centre)))
    bounds = np.column_stack([centre - reach * rng.random(2), centre + reach])
    return dm.regions(model, X, features=features, at=result.held, bounds=bounds)
