"""Figures follow the user's style, fit their space, and keep to the options for their look."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from sklearn.datasets import make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from test_picture_claims import assert_true_colours
from test_plot import assert_fits, caption, legend
from truth import blobs

import demarcate as dm
from demarcate._draw.text import Ruler

X, Y = blobs(3, spread=2.5)
Y = np.array(["a", "b", "c"])[Y]
MODEL = LogisticRegression().fit(X, Y)


def pixels(display):
    display.figure_.canvas.draw()
    return np.asarray(display.figure_.canvas.buffer_rgba())[..., :3].astype(int)


def words(display):
    ax = display.ax_
    return [ax.xaxis.label, ax.title, ax.get_xticklabels()[0], display.caption_, *display.legend_.get_texts()]


def test_everything_is_legible_on_a_dark_background():
    with plt.style.context("dark_background"):
        display = dm.plot(MODEL, X, Y, title="Dark")
    assert min(np.mean(to_rgb(text.get_color())) for text in words(display)) > 0.6
    assert np.mean(display.boundary_.get_edgecolor()[:3]) > 0.9
    assert max(np.mean(fill.get_facecolor()[:3]) for fill in display.fills_.values()) < 0.35


def test_font_sizes_and_the_figure_size_follow_the_style():
    usual = [text.get_fontsize() for text in words(dm.plot(MODEL, X, Y, title="Usual"))]
    with plt.rc_context({"font.size": 16, "figure.figsize": (9, 7)}):
        display = dm.plot(MODEL, X, Y, title="Large")
        assert_fits(display)
    assert [text.get_fontsize() for text in words(display)] == pytest.approx(1.6 * np.array(usual))
    assert display.figure_.get_size_inches().tolist() == [9, 7]


@pytest.mark.parametrize("colors", [["red", "#00ff00", (0, 0, 1)], {"c": "blue", "a": "red", "b": "lime"}])
def test_classes_take_the_users_colours(colors):
    display = dm.plot(MODEL, X, Y, colors=colors, errors=False)
    np.testing.assert_array_equal([display.rows_[label].get_facecolor()[0, :3] for label in "abc"], np.eye(3))
    assert [np.argmax(display.fills_[label].get_facecolor()[:3]) for label in "abc"] == [0, 1, 2]
    assert display.errors_ is None and legend(display) == ["a", "b", "c"]


@pytest.mark.parametrize(("style", "colors"), [("default", "print"), ("grayscale", None)])
def test_print_has_no_colour_and_a_pattern_for_each_class(style, colors):
    with plt.style.context(style):
        display = dm.plot(MODEL, X, Y, colors=colors, highlight=[3])
    assert np.ptp(pixels(display), axis=2).max() == 0
    assert len({fill.get_hatch() for fill in display.fills_.values()}) == 3


def test_the_legend_follows_restyling_and_sets_cues_apart():
    display = dm.plot(MODEL, X, Y)
    display.fills_["b"].set_facecolor("#123456")
    display.rows_["b"].set_color("#ff00ff")
    image, (x0, y0, x1, y1) = pixels(display)[::-1], display.legend_.get_window_extent().extents.astype(int)
    assert {(0x12, 0x34, 0x56), (255, 0, 255)} <= {*map(tuple, image[y0:y1, x0:x1].reshape(-1, 3).tolist())}
    assert [text.get_style() for text in display.legend_.get_texts()] == ["normal"] * 3 + ["italic"]
    assert [text.get_text() for text in display.ax_.legend().get_texts()] == ["a", "b", "c"]


@pytest.mark.parametrize("grid", [(1, 1, 3.3, 3.0), (2, 2, 8, 7), (1, 3, 12, 4)])
@pytest.mark.parametrize(
    "name", ["size", "the amount that was paid in the first twelve months of the contract, in euros"]
)
def test_panels_keep_to_their_own_space(grid, name):
    frame, labels = pd.DataFrame(X, columns=[name, name + "_2"]), np.char.add(Y, " " + name)
    model = LogisticRegression().fit(frame, labels)
    figure, axes = plt.subplots(*grid[:2], figsize=grid[2:], squeeze=False)
    displays = [dm.plot(model, frame, labels, ax=ax, title=name) for ax in axes.flat]
    figure.canvas.draw()
    boxes = [display.ax_.get_tightbbox() for display in displays]
    for n, (display, box) in enumerate(zip(displays, boxes, strict=True)):
        assert_fits(display)
        assert (
            box.padded(-2).count_overlaps(boxes[:n]) == 0
            and (box.min >= -1).all()
            and (box.max <= figure.bbox.max + 1).all()
        )
        assert display.ax_.bbox.height > 0.7 * figure.dpi


def test_words_without_spaces_are_wrapped_by_their_width():
    lines = Ruler(10).wrap("顧客" * 20, 1.5)
    assert "".join(lines) == "顧客" * 20 and max(map(len, lines)) == 10


@pytest.mark.parametrize("log", ["x", 0, ("x", "y")])
def test_a_log_axis_is_traced_and_padded_in_its_own_steps(log):
    class Curved:
        def predict(self, rows):
            return np.sin(2 * np.log(rows[:, 0])) > rows[:, 1] - 2

    rows = np.column_stack([np.geomspace(1e-2, 1e4, 50), np.linspace(0.5, 3.5, 50)])
    display = dm.plot(Curved().predict, rows, log=log)
    assert display.ax_.get_xscale() == "log" and display.ax_.get_xlim() == pytest.approx(10 ** np.array([-2.3, 4.3]))
    for markers in display.ax_.collections:
        markers.set_visible(False)
    assert assert_true_colours(display, Curved()) == {False, True}


def test_a_view_is_chosen_to_hold_the_log_feature():
    frame = pd.DataFrame({"a": X[:, 0], "pay": np.exp(X[:, 1] / 3), "b": X[:, 1], "c": X[::-1, 0]})
    display = dm.plot(LogisticRegression(max_iter=30).fit(frame, Y), frame, log="pay")
    axis = display.regions_.features.index("pay")
    assert [display.ax_.get_xscale(), display.ax_.get_yscale()][axis] == "log"


def test_an_svm_shows_its_support_vectors_and_margins():
    rows, labels = blobs(2, spread=2)
    model = make_pipeline(StandardScaler(), SVC(kernel="linear")).fit(rows, labels)
    display = dm.plot(model, rows[::-1], labels[::-1])
    assert {*map(tuple, display.support_.get_offsets().data)} == {*map(tuple, rows[model[-1].support_])}
    for level, path in zip([-1, 1], display.levels_.get_paths(), strict=True):
        np.testing.assert_allclose(model.decision_function(path.vertices), level, atol=1e-6)
    assert "support vector" in legend(display) and "Margins" in caption(display)
    assert dm.plot(model, rows, margins=False).levels_ is None and dm.plot(model, rows + 0.01).support_ is None


@pytest.mark.parametrize("gamma", ["scale", 2, 30])
def test_curved_margins_lie_where_the_score_is_one(gamma):
    rows, labels = make_moons(120, noise=0.25, random_state=0)
    model = SVC(gamma=gamma, C=5).fit(rows, labels)
    for level, path in zip([-1, 1], dm.plot(model, rows, tolerance=0.02).levels_.get_paths(), strict=True):
        assert len(path.vertices) > 50
        np.testing.assert_allclose(model.decision_function(path.vertices), level, atol=0.02)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"colors": ["red"]}, "there are 3 classes"),
        ({"colors": {"z": "red"}}, "colors names 'z'"),
        ({"colors": ["red", "blue", "sky"]}, "'sky'"),
        ({"colors": "viridis"}, '"print"'),
        ({"log": "x", "bounds": ((-1, 1), (0, 1))}, "must be positive"),
        ({"log": "x", "features": [0, 1], "bounds": ((-2, -1), (0, 1))}, "never positive"),
        ({"log": 1, "features": [0]}, "the axes are"),
        ({"margins": True}, "needs support vectors"),
    ],
)
def test_bad_options_leave_no_figure_behind(arguments, message):
    with pytest.raises(dm.InputError, match=message):
        dm.plot(MODEL, X, Y, **arguments)
    assert not plt.get_fignums()
