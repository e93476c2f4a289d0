"""Large sparse tables and many classes: the answers of a small dense table, without a dense copy."""

import copy
import pickle
import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, linprog, milp, minimize
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler

import demarcate as dm
from demarcate._api import nearest_blocks, nearest_result
from demarcate._tables import blocks
from demarcate._tables.reading import read_rows


def counts(rows, width, words=12):
    random = np.random.default_rng(0)
    shares = 1 / np.arange(5, width + 5)
    cells = np.repeat(np.arange(rows), words), random.choice(width, rows * words, p=shares / shares.sum())
    return sparse.csr_matrix((np.ones(rows * words), cells), (rows, width))


def linear(width, classes=2, seed=1):
    model, random, scores = LogisticRegression(), np.random.default_rng(seed), classes if classes > 2 else 1
    model.coef_, model.intercept_ = random.normal(size=(scores, width)), random.normal(size=scores)
    model.classes_, model.n_features_in_ = np.arange(classes), width
    return model


@pytest.fixture
def small_blocks(monkeypatch):
    """Call it, and a table of a few thousand cells counts as large."""

    def shrink():
        monkeypatch.setattr(blocks, "CELLS_PER_BLOCK", 600)
        monkeypatch.setattr(nearest_blocks, "_MOST_CELLS_KEPT", 500)

    return shrink


def awkward():
    """With a stored zero, a gap, an empty column, a full one, a negative one and a one-hot group."""
    cells = counts(90, 30).toarray()
    cells[:, 20], cells[:, 21], cells[:, 22] = 0, np.arange(90) + 0.5, -cells[:, 0]
    cells[:, 24:27], cells[4, 7] = np.eye(3)[np.arange(90) % 3], np.nan
    X = sparse.csr_matrix(cells)
    X.data[0] = 0
    return X


def test_a_table_in_blocks_reads_as_it_does_filled_in(small_blocks):
    X = awkward()
    whole, domain = read_rows(X), dm.Domain.of(X)
    small_blocks()
    table = read_rows(X)
    assert isinstance(table.values, blocks.SparseValues)
    assert repr(dm.Domain.of(X)) == repr(domain)
    assert domain.one_hot == [[24, 25, 26]]
    np.testing.assert_array_equal(table.typical(range(30)), whole.typical(range(30)))
    for key in (
        4,
        -1,
        slice(3, 40, 7),
        [5, 5, 2],
        np.arange(90) > 80,
        np.s_[:, 7],
        np.s_[:, [22, 1]],
        np.s_[[4, 0], 7],
    ):
        np.testing.assert_array_equal(table.values[key], whole.values[key])
    back = table.schema.rows(table.values)
    assert type(back) is type(X)
    np.testing.assert_array_equal(np.r_[back.data, back.indices], np.r_[X.data, X.indices])


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(
    "options",
    [{}, {"domain": "free"}, {"norm": 1, "target": 1}, {"norm": "inf", "domain": "free"}, {"norm": 1, "count": 2}],
)
def test_answers_in_blocks_are_those_of_the_table_filled_in(small_blocks, options, dtype):
    X, model = awkward()[5:50].astype(dtype), linear(30, 3)
    whole = dm.nearest(model, X, **options)
    small_blocks()
    found = pickle.loads(pickle.dumps(dm.nearest(model, X, **options)))
    assert type(found.points) is type(X)
    assert found.points.dtype == whole.points.dtype
    assert found.status.tolist() == whole.status.tolist()
    assert (model.predict(found.points) == found.labels).all()
    assert (model.predict(found.rounded_points) == found.labels).all()
    np.testing.assert_allclose(found.points.toarray(), whole.points.toarray(), atol=1e-9)
    for name in ("distance", "rounded_distance", "probability"):
        np.testing.assert_allclose(getattr(found, name), getattr(whole, name), atol=1e-9)
    assert repr(found) == repr(whole)
    frames = found.to_frame(), whole.to_frame()
    assert frames[0].change.tolist() == frames[1].change.tolist()
    np.testing.assert_allclose(*(frame.iloc[:, -30:].to_numpy(float) for frame in frames), atol=1e-9)


def test_a_frame_of_too_many_changes_is_refused(small_blocks, monkeypatch):
    small_blocks()
    monkeypatch.setattr(nearest_result, "_MOST_CHANGES_SPELLED", 100)
    with pytest.raises(dm.LimitError, match="norm=1"):
        dm.nearest(linear(30), counts(50, 30), domain="free").to_frame()


def test_a_form_that_a_late_block_exposes_loses_the_earlier_proofs(small_blocks, monkeypatch):
    small_blocks()
    solve = nearest_blocks.Workers.solve

    def exposing(self, values, answers):
        yield from solve(self, values, answers)
        answers.exposed[:] = len(values) < 20

    monkeypatch.setattr(nearest_blocks.Workers, "solve", exposing)
    found = dm.nearest(linear(30), counts(50, 30), domain="free")
    assert set(found.status) == {"bounded"}
    assert "disagrees" in found.reason


def test_reviews_in_blocks_are_those_of_the_table_filled_in(small_blocks):
    X, model = awkward()[5:], linear(30)
    model.coef_[0, 21] = 0.01
    other = copy.deepcopy(model)
    other.coef_[0, :3] *= -1

    def review():
        found = dm.flips(model, X, [0, 25]), dm.monotone(model, X, 1, target=0), dm.diff(model, other, X)
        return [(each.describe(), each.to_frame().to_csv()) for each in found]

    whole = review()
    small_blocks()
    assert review() == whole


def peak_bytes(job):
    tracemalloc.start()
    try:
        job()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


VERBS = {
    "a few rows": lambda model, X: repr(dm.nearest(model, X[:3], data=X)),
    "every row": lambda model, X: dm.nearest(model, X, domain="free").describe(-1, most=2),
    "a frame": lambda model, X: dm.nearest(model, X, domain="free", norm=1).to_frame(),
    "regions": lambda model, X: dm.regions(model, X, features=[0, 1]),
    "flips": lambda model, X: dm.flips(model, X, 0).describe(),
    "diff": lambda model, X: dm.diff(model, linear(500, seed=2), X).describe(),
}


@pytest.mark.parametrize("verb", VERBS)
def test_no_dense_copy_is_made(verb, monkeypatch):
    X, model = counts(6000, 500, words=6), linear(500)
    for name in ("CELLS_PER_BLOCK", "_CELLS_IN_A_SAMPLE"):
        monkeypatch.setattr(blocks, name, 50_000)
    monkeypatch.setattr(nearest_blocks, "_MOST_CELLS_KEPT", 50_000)
    VERBS[verb](model, X[:500])  # imports and kernels
    assert peak_bytes(lambda: VERBS[verb](model, X)) < 8 * np.prod(X.shape)


def test_a_table_too_large_to_fill_in_is_answered():
    X, model = counts(30_000, 10_000, words=3), linear(10_000)
    found = dm.nearest(model, X[:2], data=X, norm=1)
    assert found.status.tolist() == ["optimal"] * 2
    assert (model.predict(found.points) != model.predict(X[:2])).all()


def least_steps(slopes, need, row, high, norm):
    """By a MILP with a 0/1 variable for each step of 1 that a count can take."""
    rooms = np.where(slopes > 0, high - row, row).astype(int)
    gains, steps = np.repeat(np.abs(slopes), rooms), np.concatenate([np.arange(room) for room in rooms])
    found = milp(
        (steps + 1) ** norm - steps**norm, constraints=LinearConstraint(gains, need), integrality=1, bounds=Bounds(0, 1)
    )
    return round(found.fun) ** (1 / norm)


@pytest.mark.parametrize(("norm", "classes", "lead"), [(1, 2, 0), (2, 2, 0), (2, 6, 0), (1, 6, 12), (2, 2, 150)])
def test_counts_of_many_words_move_as_little_as_a_milp_finds(norm, classes, lead):
    X, model = counts(400, 320, words=30), linear(320, classes)
    model.intercept_[0] += lead
    found, high = dm.nearest(model, X[:3], data=X, norm=norm), X.max(axis=0).toarray()[0]
    weights, bias = (np.r_[0 * each, each] if classes == 2 else each for each in (model.coef_, model.intercept_))
    for row, own, distance in zip(X[:3].toarray(), found.original, found.distance, strict=True):
        scores, rivals = weights @ row + bias, np.delete(np.arange(classes), own)
        least = [least_steps(weights[k] - weights[own], scores[own] - scores[k], row, high, norm) for k in rivals]
        assert distance == pytest.approx(min(least))
    assert set(found.status) == {"optimal"}


@pytest.mark.parametrize("target", [None, 3])
@pytest.mark.parametrize("step", [None, MaxAbsScaler(), TfidfTransformer(norm=None)])
def test_many_classes_and_columns_agree_with_linear_programmes(step, target):
    X, last = counts(300, 300) * 0.3, linear(300, 15)
    model = last if step is None else make_pipeline(step.fit(X), last)
    found = dm.nearest(model, X[:2], data=X, norm=1, target=target, limits=(0, 0.5))
    bias = model.decision_function(sparse.csr_matrix((1, 300)))[0]
    weights = (model.decision_function(sparse.identity(300, format="csr")) - bias).T
    for row, own, distance in zip(X[:2].toarray(), found.original, found.distance, strict=True):
        start = np.minimum(row, 0.5)
        scores, ends = weights @ start + bias, np.c_[np.zeros(600), np.r_[0.5 - start, start]]
        contests = [(k, [own]) for k in range(15) if k != own] if target is None else [(target, np.arange(15))]
        least = [
            linprog(
                np.ones(600), np.kron([1, -1], weights[losers] - weights[k]), scores[k] - scores[losers], bounds=ends
            )
            for k, losers in contests
        ]
        assert distance == pytest.approx(min(each.fun for each in least) + (row - start).sum(), rel=1e-4)
    assert set(found.status) == {"optimal"}


def test_a_target_among_many_classes_is_as_near_as_a_general_solver_finds():
    X, model = counts(200, 140) * 0.3, linear(140, 20)
    found, row = dm.nearest(model, X[:1], target=3, limits=(0, None)), X[0].toarray()[0]
    leads = LinearConstraint(
        np.delete(model.coef_[3] - model.coef_, 3, 0), np.delete(model.intercept_ - model.intercept_[3], 3)
    )
    best = minimize(
        lambda x: ((x - row) @ (x - row), 2 * (x - row)), row, jac=True, bounds=Bounds(0), constraints=leads, tol=1e-10
    )
    assert found.status[0] == "optimal"
    assert found.distance[0] == pytest.approx(best.fun**0.5, rel=1e-4)


def test_a_threshold_among_many_classes_takes_the_nearest_target():
    X, model = counts(40, 12) * 0.3, linear(12, 6)
    found = dm.nearest(model, X[:2], data=X, threshold=0.7)
    each = np.array([dm.nearest(model, X[:2], data=X, threshold=0.7, target=code).distance for code in range(6)])
    each[found.original, [0, 1]] = np.inf
    np.testing.assert_allclose(found.distance, each.min(axis=0), rtol=1e-4)
    assert set(found.status) == {"optimal"}
