"""The solver behind separability and networks' proofs."""

import threading

import numpy as np
import pytest

from demarcate._highs import minimise


def test_a_programme_gives_its_point_bound_and_multipliers():
    modelled = (np.array([2.0, 3.0]), np.array([[2.0, 2.0]]), np.array([3.0]), np.zeros(2), np.full(2, 9.0))
    linear, whole = minimise(*modelled), minimise(*modelled, whole=np.ones(2))
    assert (linear.x.tolist(), linear.bound, linear.multipliers.tolist()) == ([1.5, 0], 3, [1])
    assert (whole.x.tolist(), whole.bound) == ([2, 0], 4)


@pytest.mark.parametrize(("weight", "bound"), [(1.0, np.inf), (np.nan, -np.inf)], ids=["infeasible", "refused"])
def test_only_an_infeasible_programme_proves_that_there_is_no_point(weight, bound):
    found = minimise(np.ones(1), np.array([[weight]]), np.array([2.0]), np.zeros(1), np.ones(1))
    assert found.x is None and found.bound == bound


@pytest.mark.parametrize("unit", [1e-12, 1e-9, 1.0, 1e12])
def test_units_do_not_matter(unit):
    rows, high = np.array([[1 / unit, 1.0]]) * 1e-10, np.array([9 * unit, 1.0])
    found = minimise(np.array([1 / unit, 0.5]), rows, np.array([3e-10]), np.zeros(2), high, whole=np.array([0, 1]))
    assert found.bound == pytest.approx(2.5) and found.x == pytest.approx([2 * unit, 1], abs=0)


def test_a_tiny_entry_on_a_wide_column_is_not_dropped():
    modelled = np.array([1.0, 0.0]), np.array([[1.0, 1e-10]]), np.array([2.0]), np.zeros(2), np.array([1, 1e11])
    assert minimise(*modelled, whole=np.ones(2)).bound == 0


def test_an_interrupted_solver_has_ended():
    def interrupt():
        raise KeyboardInterrupt

    # Splitting each row's weights evenly takes branch and bound far longer than a test could wait.
    weights = np.random.default_rng(0).integers(100, size=(8, 70)).astype(float)
    halves, before = weights.sum(axis=1) // 2, set(threading.enumerate())
    modelled = (np.zeros(70), np.r_[weights, -weights], np.r_[halves, -halves], np.zeros(70), np.ones(70))
    with pytest.raises(KeyboardInterrupt):
        minimise(*modelled, whole=np.ones(70), poll=interrupt)
    assert set(threading.enumerate()) <= before
