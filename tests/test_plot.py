import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_rgb
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from truth import blobs, distance_to_boundary, mixed_pipeline, penguins, random_points

import demarcate as dm


def caption(display):
    return display.caption_.get_text().replace("\n", " ")


def legend(display):
    return [text.get_text() for text in display.legend_.get_texts()]


def assert_painted(display, model):
    """The pixels of a picture without rows have the colour of the predicted class."""
    for text in display.ax_.texts:
        text.set_visible(False)
    display.figure_.canvas.draw()
    pixels = np.asarray(display.figure_.canvas.buffer_rgba())[::-1, :, :3] / 255
    result = display.regions_
    points = random_points(result, 1500)
    shares = (points - np.min(result.bounds, axis=1)) / np.ptp(result.bounds, axis=1)
    points = points[(distance_to_boundary(result, points) > 0.01) & (np.abs(shares - 0.5) < 0.49).all(axis=1)]
    x, y = display.ax_.transData.transform(points).astype(int).T
    expected = [to_rgb(display.fills_[label].get_facecolor()) for label in model.predict(result.to_input(points))]
    np.testing.assert_allclose(pixels[y, x], expected, atol=0.01)


def assert_fits(display):
    figure = display.figure_
    figure.canvas.draw()
    captions = np.ravel(display.caption_)
    for artist in [display.legend_, *captions, *(ax.yaxis.label for ax in np.ravel(display.ax_))]:
        box = artist.get_window_extent()
        assert box.x0 >= 0 and box.y0 >= 0 and box.x1 <= figure.bbox.x1 and box.y1 <= figure.bbox.y1, artist
    for other in [*np.ravel(display.ax_), *captions]:
        assert not display.legend_.get_window_extent().overlaps(other.get_window_extent())


@pytest.mark.parametrize(
    "labels",
    [[-1, 0, 1], [1, 2, 3], ["b", "a", "c"], [False, True], list(range(12)), [f"class {n}" for n in range(30)]],
)
def test_every_class_has_its_own_colour_and_name(labels):
    X, y = blobs(len(labels), rows=300, spread=0.3)
    model = LogisticRegression(C=1e3, max_iter=300).fit(X, np.array(labels)[y])
    display = dm.plot(model, bounds=((-11, 11), (-11, 11)))
    assert legend(display) == [str(label) for label in model.classes_]
    assert len({fill.get_facecolor() for fill in display.fills_.values()}) == len(labels)
    assert_fits(display)
    assert_painted(display, model)
    corner = dm.plot(model, bounds=((9, 11), (9, 11)))
    assert all(fill.get_facecolor() == display.fills_[label].get_facecolor() for label, fill in corner.fills_.items())


def test_holes_are_painted_right():
    X, y = blobs(2, spread=6)
    model = SVC(gamma=0.5, C=50).fit(X, y)
    display = dm.plot(model, bounds=((-15, 15), (-15, 15)))
    assert any(part.interiors for area in display.regions_.polygons.values() for part in area.geoms)
    assert "Traced to 1/1024" in caption(display)
    assert_painted(display, model)


def test_rows_cues_and_caption_on_a_slice():
    X, y = penguins()
    model = mixed_pipeline(LogisticRegression(C=0.02)).fit(X, y)
    shown = ["bill_length_mm", "bill_depth_mm"]
    display = dm.plot(model, X, y, features=shown, highlight=[0, 5])
    placed = X.dropna(subset=shown)
    right = model.predict(placed) == y[placed.index]
    on_own_colour = display.regions_.label_at(placed[shown]) == y[placed.index]
    np.testing.assert_array_equal(display.errors_.get_offsets(), placed[shown][~right])
    assert (
        sum(len(rows.get_offsets()) for rows in display.rows_.values()) == len(placed) - (right & ~on_own_colour).sum()
    )
    np.testing.assert_array_equal(display.highlights_.get_offsets(), X[shown].iloc[[0, 5]])
    assert (display.ax_.get_xlabel(), display.ax_.get_ylabel()) == tuple(shown)
    assert legend(display)[3:] == ["misclassified", "right, off the slice", "highlighted"]
    for words in ("Exact", "island = Biscoe", "Fidelity", "2 rows cannot be placed"):
        assert words in caption(display)
    assert_fits(display)


def test_a_class_that_misses_the_slice_is_named():
    X = np.array([[0, 0, 0], [1, 1, 0], [0, 0, 9], [1, 1, 9]])
    model = DecisionTreeClassifier().fit(X, ["a", "b", "far", "far"])
    assert "Not in view: far." in caption(dm.plot(model, X, features=[0, 1], at={2: 0}))


def test_vertical_missing_and_distant_boundaries():
    window = ((0, 2), (0, 2))
    vertical = dm.plot(dm.Hyperplane([1, 0], -1), bounds=window)
    assert sorted(vertical.boundary_.get_path().vertices.tolist()) == [[1, 0], [1, 2]]
    assert vertical.normal_.xyann[0] > 0 == vertical.normal_.xyann[1]
    for absent in (dm.Hyperplane([0, 0], 1), dm.Hyperplane([0, 0], 0), dm.Hyperplane([1, 1], 50)):
        assert "No boundary in view: everything is 1." in caption(dm.plot(absent, bounds=window))


def test_bands_are_labelled():
    X, y = penguins()
    display = dm.plot(mixed_pipeline(LogisticRegression()).fit(X, y), X, y, features=["bill_length_mm", "island"])
    assert [tick.get_text() for tick in display.ax_.get_yticklabels()] == ["Biscoe", "Dream", "Torgersen"]
    assert_fits(display)


def test_users_text_stays_text():
    X, y = blobs(2)
    frame, labels = pd.DataFrame(X, columns=[r"$\bad{$", "a$b$"]), np.array([r"_$\x$", "<b>&"])[y]
    display = dm.plot(LogisticRegression().fit(frame, labels), frame, labels, title=r"$\oops$", normal=True)
    display.figure_.savefig(io.BytesIO(), format="svg")  # mathtext would raise
    assert legend(display)[:2] == ["<b>&", r"_$\x$"]


def test_options_stay_vector():
    X, y = blobs(2)
    model = MLPClassifier((6,), max_iter=100, learning_rate_init=0.05, random_state=0).fit(X, y)
    display = dm.plot(model, X, y, shading="probability", levels=[0.75], cells=True)
    curve = display.levels_.get_paths()[0].vertices
    np.testing.assert_allclose(model.predict_proba(curve)[:, 1], 0.75, atol=0.02)
    for kind, raster in (("svg", b"<image"), ("pdf", b"/Subtype /Image")):
        display.figure_.savefig(file := io.BytesIO(), format=kind)
        assert raster not in file.getvalue()


def test_the_equation_is_in_the_users_units():
    X, y = penguins()
    model = mixed_pipeline(LogisticRegression()).fit(X, y == "Gentoo")
    display = dm.plot(model, X, features=["bill_depth_mm", "body_mass_g"], normal=True, shading="score")
    points = random_points(display.regions_, 5)
    np.testing.assert_allclose(
        display.regions_.hyperplane.score(points), model.decision_function(display.regions_.to_input(points))
    )
    assert "·bill_depth_mm" in caption(display)


def test_several_models_given_axes_results_and_redrawing():
    X, y = blobs(3, columns=4)
    linear, forest = LogisticRegression().fit(X, y), RandomForestClassifier(5).fit(X, y)
    both = dm.plot({"one": linear, "two": forest}, X, y)
    assert [ax.get_title() for ax in both.ax_] == ["one", "two"]
    assert both.regions_[0].bounds == both.regions_[1].bounds
    assert_fits(both)
    for size in ((6.4, 4.8), (11, 6), (4, 4)):
        ax = plt.subplots(figsize=size)[1]
        display = dm.plot(dm.regions(forest, X), y=y).plot(ax)
        assert display.ax_ is ax
        assert_fits(display)
    comparison = dm.compare(linear, forest, X)
    assert f"{comparison.share:.1%}" in caption(dm.plot(comparison, X, y))


def test_one_and_three_dimensions():
    assert "3" in [text.get_text() for text in dm.plot(dm.Hyperplane([2], -6)).ax_.texts]
    X, y = blobs(3, columns=3)
    for model, words in ((LogisticRegression(), "Exact planes"), (SVC(), "Traced")):
        display = dm.plot(model.fit(X, y), X, y, features=[0, 1, 2])
        assert display.ax_.name == "3d" and words in caption(display)
        assert_fits(display)


def test_a_large_table_is_sampled_but_keeps_its_rare_class():
    X = np.random.default_rng(0).normal(size=(60_000, 2))
    y = (X[:, 0] > 0).astype(int)
    y[[7, 40_000]] = 2
    display = dm.plot(DecisionTreeClassifier(max_depth=1).fit(X, y), X, y)
    assert len(display.rows_[2].get_offsets()) == 2 and "of the 60,000 rows" in caption(display)
    assert display.boundary_.get_zorder() > max(display.errors_.get_zorder(), display.rows_[0].get_zorder())


def test_numbered_classes_take_their_names_from_y():
    X, y = blobs(3)
    display = dm.plot(LogisticRegression().fit(X, y).predict_proba, X, np.array(["a", "b", "c"])[y])
    assert list(display.regions_.polygons) == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": [0, 1]}, "one label for each of the 150 rows"),
        ({"y": ["a"] * 150}, "Pass y as the model was fitted"),
        ({"shading": "probability"}, 'Try shading="score"'),
        ({"shading": "colour"}, "shading must be one of"),
        ({"normal": True}, "linear model"),
        ({"cells": True}, "linear pieces"),
        ({"highlight": [900]}, "highlight"),
    ],
)
def test_bad_input_leaves_no_figure_behind(arguments, message):
    X, y = blobs(2)
    with pytest.raises(dm.InputError, match=message):
        dm.plot(SVC().fit(X, y), X, **arguments)
    assert not plt.get_fignums()
