import json
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
import shapely
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import datasets
from sklearn.svm import SVC
from truth import MEASURES, PENGUINS, blobs

import demarcate as dm
from demarcate._cli import main


def assert_evidence(answer, X, y):
    """Recheck the evidence with none of the package's own code."""
    X, second = np.asarray(X, dtype=float), np.asarray(y) == np.unique(y)[1]
    assert answer.verify(X, y)
    if answer.separable:
        w, b = [Fraction(v) for v in answer.hyperplane.w], Fraction(answer.hyperplane.b)
        assert [sum(Fraction(v) * u for v, u in zip(row, w, strict=True)) + b > 0 for row in X] == second.tolist()
        assert answer.margin == pytest.approx(np.abs(answer.hyperplane.distance(X)).min())
    else:
        rows, weights = answer.witness.rows, answer.witness.weights
        assert len(rows) <= X.shape[1] + 2 and (weights > 0).all()
        for side in (second[rows], ~second[rows]):
            assert weights[side].sum() == pytest.approx(1)
            assert (np.abs(weights[side] @ X[rows[side]] - answer.witness.point) <= 1e-12 * np.abs(X).max(axis=0)).all()


def test_xor():
    X, y = [[1, 1], [-1, -1], [1, -1], [-1, 1]], [0, 0, 1, 1]
    answer = dm.separability(X, y)
    assert answer.separable is False and answer.witness.point.tolist() == [0, 0] and answer.hyperplane is None
    assert not answer.verify(X, [0, 1, 0, 1])
    answer.witness.weights[:2] = [0.6, 0.4]
    assert not answer.verify(X, y)


def test_well_known_data_sets():
    def against_rest(load):
        X, y = load(return_X_y=True)
        table = dm.separability(X, y)
        assert table.verify(X, y)
        return [answer.separable for answer in table.one_vs_rest.values()], table

    verdicts, iris = against_rest(datasets.load_iris)
    assert verdicts == [True, False, False] and [a.separable for a in iris.pairwise.values()] == [True, True, False]
    assert iris.pairwise[1, 2].witness.rows.min() >= 50 and "not separable" in str(iris)
    assert against_rest(datasets.load_wine)[0] == [True] * 3
    X, y = datasets.load_breast_cancer(return_X_y=True)
    answer = dm.separability(X, y)
    assert answer.separable and answer.margin_is_maximal
    assert_evidence(answer, X, y)


@settings(max_examples=150)
@given(st.integers(0, 10**6), st.sampled_from([1.0, 2.0**-40, 2.0**30]), st.sampled_from([0.0, 2.0**30]))
def test_small_lattices_against_the_hulls(seed, scale, shift):
    """Duplicates, collinear rows and touching hulls are common on a lattice."""
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 4, (rng.integers(2, 8), 2))
    y = np.arange(len(X)) % 2
    apart = shapely.MultiPoint(X[y == 0]).convex_hull.disjoint(shapely.MultiPoint(X[y == 1]).convex_hull)
    X = X * [scale, 1] + [0, shift]
    answer = dm.separability(X, y)
    assert answer.separable is apart
    assert_evidence(answer, X, y)


@given(st.integers(0, 10**6), st.integers(1, 12), st.integers(4, 300), st.booleans())
def test_evidence_on_badly_scaled_columns(seed, width, count, planted):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(count, width))
    scores = X @ rng.normal(size=width) if planted else rng.normal(size=count)
    X, y = X * 10.0 ** rng.integers(-6, 7, width), scores > np.median(scores)
    answer = dm.separability(X, y)
    assert answer.separable if planted else answer.separable is not None
    assert_evidence(answer, X, y)


@pytest.mark.parametrize(("rows", "columns"), [(200, 3), (20, 300)])
def test_the_margin_is_the_hard_margin_svms(rows, columns):
    X, y = blobs(2, columns, rows, spread=0.7)
    answer, svm = dm.separability(X, y), SVC(kernel="linear", C=1e9, tol=1e-9).fit(X, y)
    assert answer.margin == pytest.approx(1 / np.linalg.norm(svm.coef_), rel=1e-5)
    assert_allclose(answer.hyperplane.normal, svm.coef_[0] / np.linalg.norm(svm.coef_), atol=1e-4)
    assert set(answer.support) == set(svm.support_)
    assert not answer.verify(X, 1 - y)


@pytest.mark.parametrize(("gap", "separable"), [(1e-13, True), (0, False), (-1e-13, False)])
def test_gaps_below_the_solvers_tolerance(gap, separable):
    X, y = [[0, 0], [2, 2], [3, 0], [1, 1 + gap], [0, 3]], [0, 0, 0, 1, 1]
    answer = dm.separability(X, y)
    assert answer.separable is separable
    assert_evidence(answer, X, y)


def test_dependent_columns_and_a_duplicate_among_many():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 4)), rng.integers(2, size=300)
    X = np.column_stack([X, X[:, 0] + 0.1 * X[:, 1], np.eye(3)[rng.integers(3, size=300)], np.ones(300)])
    wide = rng.normal(size=(30, 500))
    wide[7] = wide[8]
    for rows, labels in ((X, y), (wide, np.arange(30) % 2)):
        answer = dm.separability(rows, labels)
        assert answer.separable is False
        assert_evidence(answer, rows, labels)


def test_what_floats_cannot_show_is_undecided():
    answer = dm.separability([[0], [1], [np.nextafter(1, 2)]], [0, 0, 1])
    assert answer.separable is None and answer.verdict == "undecided" and "rounding" in answer.reason
    with pytest.raises(dm.InputError, match="undecided"):
        bool(answer)


@pytest.mark.parametrize(
    ("X", "y", "message"),
    [
        ([[0], [1]], [1, 1], "one class"),
        (pd.DataFrame({"age": [0, np.nan]}), [0, 1], r"age is missing \(NaN\) in row 1"),
        ([[0], [np.inf]], [0, 1], "infinite"),
        ([[0], [1]], [0, 1, 1], "one label for each"),
        ([[0], [1], [2]], ["a", None, "b"], "y is missing"),
        (pd.DataFrame({"colour": ["red", "blue"]}), [0, 1], "'colour' holds text"),
    ],
)
def test_bad_input(X, y, message):
    with pytest.raises(dm.InputError, match=message):
        dm.separability(X, y)


@pytest.mark.parametrize("columns", [1, 2, 5])
def test_pictures(columns):
    for spread, words in ((0.1, "widest margin"), (30, "both hulls")):
        picture = dm.plot(dm.separability(*blobs(2, columns, spread=spread)))
        picture.figure_.canvas.draw()
        assert words in picture.caption_.get_text().replace("\n", " ")
    assert len(dm.plot(dm.separability(*blobs(3, columns))).ax_) == 3


def test_commands(tmp_path, capsys):
    table = [str(PENGUINS), "--target", "species"]
    assert main(["separable", *table]) == 1 and "holds text" in capsys.readouterr().err
    assert main(["separable", *table, "-f", *MEASURES]) == 1 and "--drop-gaps" in capsys.readouterr().err
    chosen = [*table, "--drop-gaps", "-f", "bill_depth_mm", "flipper_length_mm"]
    assert main(["separable", *chosen, "--json", "-o", str(tmp_path / "a.png")]) == 0
    report = json.loads(capsys.readouterr().out)
    assert [each["separable"] for each in report["one_vs_rest"]] == [False, False, True]
    witness, frame = report["pairwise"][0]["witness"], pd.read_csv(PENGUINS)
    assert_allclose(
        witness["weights"] @ frame[report["features"]].to_numpy()[np.array(witness["rows"]) - 1] / 2, witness["point"]
    )
    assert main(["perceptron", *chosen, "--positive", "Gentoo", "-o", str(tmp_path / "a.gif")]) == 0
    assert "No mistakes" in capsys.readouterr().out and (tmp_path / "a.gif").read_bytes().startswith(b"GIF")
    assert main(["perceptron", *chosen, "--max-epochs", "3"]) == 0 and "separable" in capsys.readouterr().out
