"""What a figure shows or says must hold for the model."""

import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.colors import to_rgb
from sklearn.cluster import KMeans
from sklearn.ensemble import IsolationForest
from sklearn.linear_model import LogisticRegression
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from test_plot import assert_fits, caption
from timed_table import dated
from truth import blobs

import demarcate as dm
from demarcate._scene.ticks import time_labels, time_ticks
from demarcate._tables.reading import read_rows


def rendered(display, count=3000):
    """Random places on the page, in the data's coordinates, with those of their neighbours, and their colours."""
    display.figure_.canvas.draw()
    pixels = np.asarray(display.figure_.canvas.buffer_rgba())[::-1, :, :3] / 255
    box = display.ax_.bbox
    spots = np.random.default_rng(0).uniform(box.min + 5, box.max - 5, (count, 2)).astype(int)
    around = spots[:, None] + 0.5 + 3 * np.array([[0, 0], [1, 1], [1, -1], [-1, 1], [-1, -1]])
    places = display.ax_.transData.inverted().transform(around.reshape(-1, 2)).reshape(count, 5, 2)
    return places, pixels[spots[:, 1], spots[:, 0]]


def assert_true_colours(display, model):
    places, colours = rendered(display)
    labels = model.predict(places.reshape(-1, 2)).reshape(-1, 5)
    clear = (labels == labels[:, :1]).all(axis=1)
    expected = [to_rgb(display.fills_[label].get_facecolor()) for label in labels[clear, 0]]
    np.testing.assert_allclose(colours[clear], expected, atol=0.01)
    return set(labels[clear, 0])


def skewed(classes):
    X = np.random.default_rng(0).uniform(1, 100, (200, 2))
    return X, np.digitize(X @ [1, 1], [70, 120][: classes - 1])


@pytest.mark.parametrize("before", [False, True])
@pytest.mark.parametrize("scales", [("linear", "log"), ("log", "log"), ("symlog", "asinh")])
@pytest.mark.parametrize("low", [1, -4])
def test_regions_are_true_on_any_scale(scales, low, before):
    model, ax = LogisticRegression().fit(*skewed(3)), plt.subplots()[1]
    if before:
        ax.set(xscale=scales[0], yscale=scales[1])
    display = dm.plot(model, bounds=((low, 100), (low, 100)), ax=ax)
    ax.set(xscale=scales[0], yscale=scales[1])
    assert assert_true_colours(display, model) == {0, 1, 2}
    assert min(ax.get_ylim()) >= (0.05 if scales[1] == "log" else low)


@settings(max_examples=8, deadline=None, derandomize=True)
@given(st.floats(0, 6.28), st.floats(0.05, 0.95), st.sampled_from(["log", "logit"]))
def test_any_line_bends_with_the_scale(angle, through, scale):
    w = np.array([np.cos(angle), np.sin(angle)])
    line = dm.Hyperplane(w, -through * w.sum())
    display = dm.plot(line, bounds=((0.001, 0.999), (0.001, 0.999)), normal=False)
    display.ax_.set(xscale=scale, yscale=scale, xlim=(0.99, 0.01))
    assert_true_colours(display, line)
    plt.close(display.figure_)


def test_a_plane_in_three_dimensions_bends_too():
    display = dm.plot(dm.Hyperplane([1, 1, 1], -110), bounds=[(1, 100)] * 3)
    for scale, faces in (("log", 20), ("linear", 1)):
        display.ax_.set_yscale(scale)
        display.figure_.canvas.draw()
        assert len(display.boundary_.get_paths()) == faces


def test_level_curves_follow_a_new_scale():
    def model(rows):
        return np.log(rows[:, 1]) - rows[:, 0]

    display = dm.plot(model, bounds=((0, 9), (1, 1e4)), levels=[1], output="logit")
    display.ax_.set_yscale("log")
    display.figure_.canvas.draw()
    np.testing.assert_allclose(model(display.levels_.get_paths()[0].vertices), 1, atol=0.01)
    assert [text.get_text() for text in display.levels_.labelTexts] == ["1"]


@pytest.mark.parametrize("names", [[0, 1, 2], [2, 0, 1], ["c", "a", "b"]])
@pytest.mark.parametrize("model", [KMeans(3, random_state=0), make_pipeline(StandardScaler(), GaussianMixture(3))])
def test_clusters_are_matched_to_y(model, names):
    groups = np.arange(150) % 3
    X = np.array([[0, 0], [9, 0], [0, 9]])[groups] + np.random.default_rng(0).normal(size=(150, 2))
    y = np.array(names)[groups]
    y[0] = y[1]
    for display in (dm.plot(model.fit(X), X, y), dm.plot(dm.regions(model, X), X, y)):
        np.testing.assert_array_equal(display.errors_.get_offsets(), X[:1])
        assert f"{model.predict(X[[1]])[0]} as {y[1]}" in caption(display)
        fill, marker = display.fills_[model.predict(X[[1]])[0]], display.rows_[y[1]]
        np.testing.assert_allclose(fill.get_facecolor()[:3], 1 - 0.22 * (1 - marker.get_facecolor()[0, :3]), atol=0.01)


def test_compared_groups_are_paired_off():
    centres, names = np.array([[0.0, 0], [9, 1], [2, 8]]), np.array(["c", "a", "b"])
    X, y = np.repeat(centres, 5, axis=0), np.repeat(names, 5)
    first, second = (KMeans(3, init=centres[order]).fit(X) for order in ([0, 1, 2], [1, 2, 0]))
    taught = KNeighborsClassifier(1).fit(X, y)
    for pair in ((first, second), (first, taught), (taught, second)):
        assert dm.compare(*pair, bounds=((0, 9), (-1, 11.3)), tolerance=0.02).share < 0.01
        words = caption(dm.plot(both := dm.compare(*pair, X, tolerance=0.02), X, y))
        assert both.share < 0.01 and "paired off" in words
    fewer = KMeans(2, init=centres[:2]).fit(X[:10])
    assert set(dm.compare(fewer, first, X, tolerance=0.02).b.classes) == {0, 1, "unpaired 2"}


def test_rows_are_not_judged_where_labels_cannot_be_matched():
    X, y = blobs(3)
    for model in (KMeans(5, random_state=0).fit(X), IsolationForest(n_estimators=5).fit(X), lambda r: r[:, 0] > 0):
        display = dm.plot(model, X, np.array(["a", "b", "c"])[y], tolerance=0.02)
        assert display.errors_ is None and "rows have their" in caption(display)


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize("shading", [None, "probability", "score"])
def test_levels_that_no_probability_has_are_scores(shading):
    X, y = blobs(2, spread=3)
    model = SVC(kernel="linear", probability=True).fit(X, y)
    display = dm.plot(model, X, levels=[-1, 1, 500], shading=shading)
    for level, path in zip([-1, 1], display.levels_.get_paths(), strict=False):
        assert len(path.vertices) > 10
        np.testing.assert_allclose(model.decision_function(path.vertices), level, atol=1e-6)
    assert "the score of class 1 at −1, 1. No line found in view for the score of class 1 at 500." in caption(display)


@pytest.mark.parametrize("levels", [[-1, 1], [], [np.nan], "high"])
def test_impossible_levels_are_refused(levels):
    X, y = blobs(2)
    with pytest.raises(dm.InputError, match="level"):
        dm.plot(DecisionTreeClassifier().fit(X, y), X, levels=levels)


@pytest.mark.parametrize("kind", ["probability", "score"])
@pytest.mark.parametrize("wrapped", [False, True])
def test_shades_start_at_a_moved_threshold(wrapped, kind):
    X, y = skewed(2)
    model = LogisticRegression(C=1e-4).fit(X, y)
    if wrapped:
        display = dm.plot(FixedThresholdClassifier(model, threshold=0.6).fit(X, y), X, shading=kind)
    else:
        display = dm.plot(model, X, shading=kind, threshold=0.6)
        assert "Threshold: 1 from a probability of 0.6." in caption(display)
    start = float(re.search(r"from (\S+) \(faintest\)", caption(display))[1])
    assert start == pytest.approx(0.6 if kind == "probability" else np.log(1.5), abs=1e-3)
    palest = model.predict_proba(display.shading_.get_paths()[0].vertices)[:, 1]
    assert palest.min() < 0.6 < palest.max()
    if kind == "probability":
        assert (palest.min(), palest.max()) == pytest.approx((0.48, 0.68), abs=2e-3)


def test_a_comparison_names_its_threshold_and_never_rounds_to_nothing():
    a, b = dm.Hyperplane([1, 0], -1), dm.Hyperplane([1, 0], -1.2501)
    words = caption(dm.plot(dm.compare(a, b, bounds=((0, 4), (0, 1)), threshold=0.25)))
    assert "disagree on under 0.1%" in words and "first model's threshold: 1 from a score of 0.25." in words


def loans():
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        random.normal([6000, 40, 150, 3], [900, 9, 30, 1], (200, 4)), columns=["Assets", "Age", "Pay", "Debt"]
    )
    y = np.where(((X - X.mean()) / X.std()) @ [3, 2, 1, -1] > 0, "good", "bad")
    return X.set_axis([f"$c{n}$" for n in range(200)]), y


def test_the_axes_of_a_change_give_the_columns_that_they_name():
    X, y = loans()
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y)
    found = dm.nearest(model, X[5:9], data=X, norm=2)
    display = dm.plot_nearest(found, 1, X, y)
    shown = [display.ax_.get_xlabel(), display.ax_.get_ylabel()]
    assert len(found.changes(1)) == 4 and shown == ["Assets", "Age"]
    ends = np.vstack([markers.get_offsets().data for markers in display.ax_.collections[-2:]])
    np.testing.assert_allclose(ends, [X[shown].iloc[6], found.points[shown].iloc[1]])
    np.testing.assert_allclose(display.regions_.to_input(ends), [X.iloc[6], found.points.iloc[1]])
    assert display.regions_.label_at(ends).tolist() == [found.original[1], found.labels[1]]
    assert {*map(tuple, display.rows_["good"].get_offsets().data)} < {*map(tuple, X[shown].to_numpy())}
    assert f"{found.describe(1)}." in caption(display) and "in step with Assets: Pay, Debt." in caption(display)
    assert "row $c6$" in [text.get_text() for text in display.ax_.texts]


def test_an_oblique_axis_does_not_pass_for_a_feature():
    X, y = loans()
    plane = dm.Plane(X[:1], np.eye(4)[:2] * [900, 9, 1, 1], [900, 9, 1, 1])
    assert dm.plot(DecisionTreeClassifier().fit(X, y), X, plane=plane).ax_.get_xlabel() == "Assets (scaled)"


def test_rows_go_by_the_frames_own_index():
    X, y = loans()
    model = make_pipeline(StandardScaler(), LogisticRegression()).fit(X, y)
    found = dm.nearest(model, X[50:], data=X, scale="std", norm=1)
    fragile = dm.plot_fragile(found, 3).ax_
    order = np.argsort(found.distance)[:3]
    assert [tick.get_text() for tick in fragile.get_yticklabels()] == [f"row {name}" for name in X.index[50 + order]]
    assert [text.get_text() for text in fragile.texts[1:]] == [found.describe(row) for row in order]
    assert "$c53$" in [text.get_text() for text in dm.plot(model, X[50:], highlight=[3]).ax_.texts]
    gate = pd.DataFrame([[0, 0], [0, 1], [1, 0], [1, 1]], index=[10, 20, 30, 40])
    captions = dm.animate(dm.Perceptron(), gate, [0, 0, 0, 1], max_frames=3).captions
    assert all(re.search("Row [1-4]0 has", text) for text in captions[:-1])


def test_the_last_weights_of_an_animation_make_no_mistakes():
    X, y = np.array([[1.0], [1.0004]]), [0, 1]
    run = dm.animate(dm.Perceptron(standardize=False), X, y, coef_init=[1], intercept_init=-1.00021, max_frames=3)
    assert run.captions[-1] == "No mistakes after 0 updates\nw = 1, b = −1.0002"


def test_a_long_sentence_is_never_cut_within_a_number():
    X = pd.DataFrame([[0.0], [246913.0]], columns=["n" * 100])
    found = dm.nearest(DecisionTreeClassifier().fit(X, ["a", "b"]), X[:1])
    assert dm.plot_fragile(found).ax_.texts[-1].get_text() == "Changing 1 feature turns a into b"


def test_a_rounded_held_value_is_marked():
    plane = dm.Hyperplane([1, 1, 1, 1], 0)
    words = caption(dm.plot(plane, features=[0, 1], at={2: 0.5, 3: 0.50001}, bounds=((-1, 1), (-1, 1))))
    assert "x₃ = 0.5, x₄ ≈ 0.5." in words


@pytest.mark.parametrize("zone", [None, "Asia/Kolkata"])
@pytest.mark.parametrize("every", ["30D", "1D", "1h", "1s"])
def test_ticks_of_times_name_their_places(every, zone):
    X, _, model = dated(every, zone)
    display = dm.plot(model, X, features=["when", "wait"])
    assert_fits(display)
    ax, to_input = display.ax_, display.regions_.to_input
    for tick in ax.get_xticklabels():
        named = pd.Timestamp(tick.get_text().replace("\n", " "), tz=zone)
        assert abs(to_input([tick.get_position()[0], 0])["when"][0] - named) < pd.Timedelta("1ms")
    for tick in ax.get_yticklabels():
        named = pd.Timedelta(tick.get_text().replace("−", "-").replace(" d", " days"))
        assert abs(pd.Timedelta(days=tick.get_position()[1]) - named) < pd.Timedelta("1ms")
    assert 2 <= len(ax.get_xticks()) <= 8 and 2 <= len(ax.get_yticks()) <= 8


def test_dates_have_a_few_distinct_ticks_over_any_span():
    column = read_rows(dated()[0]).schema.columns[0]
    for span in np.geomspace(1e-6, 1e5, 300):
        labels = time_labels(column, time_ticks(column, 18_000.3, 18_000.3 + span))
        assert 2 <= len(set(labels)) == len(labels) <= 5, span


def test_held_times_and_cuts_read_as_times():
    X, _, model = dated("1D", None)
    display = dm.plot(model, X, features=["when"], at={"wait": "2 days", "size": 0.5})
    ((cut,),) = display.regions_.boundaries.values()
    named = pd.Timestamp(display.ax_.texts[-1].get_text())
    assert abs(named - pd.Timestamp(0) - pd.Timedelta(days=cut)) <= pd.Timedelta("12h") and "wait = 2 days" in caption(
        display
    )
    assert "when = 2021-03-04." in caption(dm.plot(model, X, features=["wait", "size"], at={"when": "2021-03-04"}))
