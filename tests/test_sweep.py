"""The sweep over upright trees and the polygons made from its corners, against every cell of small grids."""

import pickle

import numpy as np
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import ExtraTreesClassifier, GradientBoostingClassifier, RandomForestClassifier
from truth import assert_tiles, blobs

import demarcate as dm
from demarcate._geometry.corner_kernels import OUTSIDE
from demarcate._geometry.corners import mosaic_of, without_straight


@settings(max_examples=300)
@given(st.integers(0, 2**31))
def test_any_grid_of_labels_becomes_its_own_polygons(seed):
    """Noise has islands within holes, and holes that touch their shell and each other at corners."""
    rng = np.random.default_rng(seed)
    classes = rng.integers(1, 5)
    grid = rng.choice(classes, rng.integers(1, 16, 2), p=rng.dirichlet([2] * classes))
    padded, (x, y) = np.pad(grid, 1, constant_values=OUTSIDE), np.indices(np.add(grid.shape, 1)).reshape(2, -1)
    places = np.column_stack([padded[x + 1, y + 1], padded[x, y + 1], padded[x, y], padded[x + 1, y], x, y])
    mosaic = mosaic_of(without_straight(places), *(np.arange(size + 1.0) for size in grid.shape))

    assert set(mosaic.areas) == set(grid.flat)
    for label, area in mosaic.areas.items():
        x, y = np.nonzero(grid == label)
        assert area.is_valid and area.equals(shapely.union_all(shapely.box(x, y, x + 1, y + 1)))
    assert shapely.coverage_is_valid(list(mosaic.areas.values()))
    shared = {(a, b): mosaic.areas[a] & mosaic.areas[b] for a in mosaic.areas for b in mosaic.areas if a < b}
    lengths = {pair: line.length for pair, line in shared.items() if line.length}
    assert {pair: line.length for pair, line in mosaic.borders.items()} == lengths


@pytest.mark.parametrize("classes", [2, 3, 25])
@pytest.mark.parametrize(
    "model",
    [
        RandomForestClassifier(8, random_state=0),
        RandomForestClassifier(6, min_samples_leaf=2, random_state=0),
        ExtraTreesClassifier(2, max_leaf_nodes=120, random_state=0),
        GradientBoostingClassifier(n_estimators=4, random_state=0),
    ],
    ids=["whole votes", "shares that tie", "random cuts", "boosted"],
)
def test_every_cell_between_the_cuts_has_the_models_class(model, classes):
    X, y = blobs(classes, rows=250, spread=4)
    result = dm.regions(model.fit(X, y), X)
    trees = [member.tree_ for member in np.ravel(np.array(list(model.estimators_), dtype=object))]
    cuts = [
        np.unique(np.concatenate([ends, *(tree.threshold[tree.feature == axis] for tree in trees)]))
        for axis, ends in enumerate(result.bounds)
    ]
    middles = [(own[1:] + own[:-1])[np.diff(own) > 1e-5] / 2 for own in cuts]
    points = np.stack(np.meshgrid(*middles), axis=-1).reshape(-1, 2)
    expected = model.predict(points)
    assert result.exact and set(result.polygons) >= set(expected)
    assert_tiles(result)
    assert all(shapely.contains_xy(result.polygons[label], points[expected == label]).all() for label in set(expected))


def test_short_bursts_give_the_same_regions_and_a_pickle_keeps_its_boundaries(monkeypatch):
    X, y = blobs(rows=300, spread=4)
    model = RandomForestClassifier(10, random_state=0).fit(X, y)
    whole = dm.regions(model, X)
    monkeypatch.setattr("demarcate._engines.upright_trees._EDGES_PER_BURST", 50)
    monkeypatch.setattr("demarcate._engines.upright_trees._CORNERS_PER_BURST", 3)
    copied = pickle.loads(pickle.dumps(dm.regions(model, X)))
    assert copied.polygons == whole.polygons and copied.boundaries == whole.boundaries
