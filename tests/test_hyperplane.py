import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import demarcate as dm


def test_score_side_and_distance():
    line = dm.Hyperplane([1, -1], 0)
    assert (line.score([3, 3]), line.side([3, 3])) == (0, 0)
    assert (line.score([4, 2]), line.side([4, 2])) == (2, 1)
    assert line.distance([4, 2]) == pytest.approx(np.sqrt(2))
    assert_allclose(line.project([4, 2]), [3, 3])


def test_offset_and_origin_side():
    line = dm.Hyperplane([0, 1], -1)
    assert (line.score([3, 0]), line.offset, line.origin_side) == (-1, 1, -1)
    assert str(line) == "x₂ − 1 = 0"


def test_one_feature_gives_a_point():
    point = dm.Hyperplane([2], -6)
    assert (point.dim, point.offset) == (0, 3)
    assert point.side([2, 3, 4]).tolist() == [-1, 0, 1]
    assert dm.regions(point, bounds=(0, 10)).boundaries == {(-1, 1): [pytest.approx(3)]}
    assert dm.Hyperplane(np.ones(7), 0).dim == 6


@given(st.integers(0, 10**6), st.integers(2, 8))
def test_geometry_of_any_hyperplane(seed, width):
    rng = np.random.default_rng(seed)
    w, b, x, step = rng.normal(size=width), rng.normal(), rng.normal(size=width), rng.normal(size=width)
    plane = dm.Hyperplane(w, b)
    along = step - (step @ plane.normal) * plane.normal
    assert plane.score(x + along) == pytest.approx(plane.score(x))
    assert plane.score(x + plane.normal) >= plane.score(x + step / np.linalg.norm(step))
    assert np.sign(plane.offset) == -np.sign(b)
    assert plane.score(plane.offset * plane.normal) == pytest.approx(0, abs=1e-12)
    assert dm.Hyperplane(3.7 * w, 3.7 * b).distance(x) == pytest.approx(plane.distance(x))
    assert plane.fix({0: x[0]}).score(x[1:]) == pytest.approx(plane.score(x))


@pytest.mark.parametrize("tie", [1, -1])
def test_walk_across_and_the_tie_rule(tie):
    line = dm.Hyperplane([1, 1], -3, tie=tie)
    walk = [[1, 1], [2, 1], [3, 1]]
    assert line.score(walk).tolist() == [-1, 0, 1]
    assert line.predict(walk).tolist() == [-1, tie, 1]
    assert dm.regions(line, bounds=((0, 4), (0, 4))).label_at(walk).tolist() == [-1, tie, 1]
    assert dm.crossings(line, walk[0], walk[2]).points.tolist() == [[2, 1]]
    assert line.fix({1: 1}) == dm.Hyperplane([1], -2, tie)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dm.Hyperplane([1, np.nan], 0), "finite"),
        (lambda: dm.Hyperplane([[1, 2]], 0), "vector"),
        (lambda: dm.Hyperplane(["a"], 0), "numbers"),
        (lambda: dm.Hyperplane([1], 0, tie=0), "tie"),
        (lambda: dm.Hyperplane([1, 2], 0).score([1, 2, 3]), "2 features"),
        (lambda: dm.Hyperplane([1, 2], 0).predict([1, np.nan]), "missing"),
        (lambda: dm.Hyperplane([0, 0], 1).normal, "no boundary"),
        (lambda: dm.Hyperplane([1, 2], 0).fix({2: 0}), "positions"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(dm.InputError, match=message):
        call()
