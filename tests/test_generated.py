import numpy as np
import pytest
import shapely
from generated import awkward_network, check_fitted, check_network
from hypothesis import example, given, settings
from hypothesis import strategies as st
from truth import assert_exact, mlp_with, random_points

import demarcate as dm
from demarcate._geometry.seams import Seams, in_order
from demarcate._geometry.stitch import stitch

seeds = st.integers(0, 2**31)


@settings(max_examples=200)
@given(seeds)
@example(27729)  # two classes tie over half of the window, and rounding in predict picks either
@example(98733)  # a region too thin for floats, whose outline doubles back
def test_awkward_networks(seed):
    check_network(seed)


@settings(max_examples=150)
@given(seeds)
@example(69370)  # neighbouring cells tie at the same score, between different classes
def test_awkward_data_and_windows(seed):
    check_fitted(seed)


@pytest.mark.parametrize(
    ("weights", "biases"),
    [
        ([[1, 1, 2, 0], [1, 1, 2, 0]], [0.3, 0.3, -1, -1]),
        ([[1, 0, 1, -1], [0, 1, 1, 1]], [0, 0, 0, 0]),
        ([[1, -1, 0, 1], [0, 0, 1, -1]], [1, 1, 1, 0]),
    ],
    ids=["duplicated, parallel and dead", "through one point", "along the window's edge"],
)
def test_degenerate_units(weights, biases):
    model = mlp_with([weights, [[1], [-0.5], [-1], [2]]], [biases, [-0.25]])
    assert_exact(dm.regions(model, bounds=((-1, 1), (-1, 1))), model.predict)


def test_a_network_that_ties_over_an_area():
    model = mlp_with([[[1], [0]], [[1]]], [[0], [0]])
    result = dm.regions(model, bounds=((-1, 1), (-1, 1)))
    assert_exact(result, model.predict)
    assert result.polygons[0].area == pytest.approx(2)


@given(seeds)
def test_cells_hold_the_networks_own_patterns_and_outputs(seed):
    model = awkward_network(np.random.default_rng(seed))
    cells = dm.cells(model, bounds=((-2, 2), (-1, 3)))
    assert shapely.is_valid(cells.polygons).all() and shapely.area(cells.polygons).sum() == pytest.approx(16)
    points = random_points(cells, 200)
    point, cell = shapely.STRtree(cells.polygons).query(shapely.points(points), predicate="within")
    assert sorted(point) == list(range(200))
    values, inputs = points[point], []
    for weights, bias in zip(model.coefs_, model.intercepts_, strict=True):
        inputs.append(values @ weights + bias)
        values = np.maximum(inputs[-1], 0)
    hidden = np.hstack(inputs[:-1])
    assert ((hidden > 0) == cells.patterns[cell])[np.abs(hidden) > 1e-9].all()
    outputs = np.einsum("nkd,nd->nk", cells.maps[cell], np.column_stack([points[point], np.ones(200)]))
    np.testing.assert_allclose(outputs, inputs[-1], atol=1e-8)


def test_lines_in_general_position_make_the_known_number_of_cells():
    angles = np.arange(7) * np.pi / 7 + 0.1
    model = mlp_with([[np.cos(angles), np.sin(angles)], np.ones((7, 1))], [np.sqrt(np.arange(2, 9)), [0]])
    cells = dm.cells(model, bounds=((-99, 99), (-99, 99)))
    assert len(cells) == len(np.unique(cells.patterns, axis=0)) == 1 + 7 + 7 * 6 // 2


@settings(max_examples=300)
@given(seeds, st.integers(1, 60))
def test_chains_and_loops_are_put_in_order(seed, count):
    rng = np.random.default_rng(seed)
    previous = np.where(rng.random(count) < rng.choice([0, 0.1, 0.5]), np.arange(count), rng.permutation(count))
    order, begins = in_order(previous)
    assert sorted(order) == list(range(count)) and begins[0]
    assert (previous[order[1:]] == order[:-1])[~begins[1:]].all()
    for chain in np.split(order, np.flatnonzero(begins)[1:]):
        assert previous[chain[0]] in (chain[0], chain[-1])


@pytest.mark.parametrize("height", [0.3, 0.7, 0.8, 0.9, 0.95])
@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_seams_that_part_at_an_angle_too_small_for_floats(height, order):
    above = np.nextafter(height, 1)
    segments = np.array([[[1, height], [0, 0.1]], [[1, above], [0, 0.1]]])[order]
    seams = Seams(segments, left=np.array([0, 1])[order], right=np.array([1, 2])[order])
    areas = stitch(seams, np.array([[0.0, 1.0], [0.0, 1.0]]), None).areas
    assert areas[0].equals(shapely.Polygon([(0, 0), (1, 0), (1, height), (0, 0.1)]))
    assert areas[1].equals(shapely.Polygon([(0, 0.1), (1, height), (1, above)]))
    assert areas[2].equals(shapely.Polygon([(0, 0.1), (1, above), (1, 1), (0, 1)]))
