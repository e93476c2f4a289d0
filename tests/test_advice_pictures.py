"""Pictures of nearest points: images, one-hot groups and the domain."""

import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import gaussian_filter
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from test_plot import assert_fits, caption
from truth import random_points

import demarcate as dm
from demarcate._explore.explorer.exploration import Exploration
from demarcate._explore.explorer.routes import find_routes
from demarcate._scene.images import image_layout
from demarcate._tables.reading import read_rows


def pictures(channels):
    noise = np.random.default_rng(0).normal(size=(4, 10, 10, channels))
    smooth = gaussian_filter(noise, (0, 2, 2, 0))
    return (smooth - smooth.min()) / np.ptp(smooth)


ARRANGEMENTS = {
    "grey": (1, lambda images: images[..., 0]),
    "grey first": (1, lambda images: images.transpose(0, 3, 1, 2)),
    "colour first": (3, lambda images: images.transpose(0, 3, 1, 2)),
    "colour last": (3, lambda images: images),
}


@pytest.mark.parametrize("flattened", [False, True])
@pytest.mark.parametrize("name", ARRANGEMENTS)
def test_an_image_is_shown_as_original_changed_and_difference(name, flattened):
    channels, arrange = ARRANGEMENTS[name]
    images, weights = pictures(channels), np.zeros((1, 10, 10, channels))
    weights[0, 2, 7, -1] = 1
    rows, w = arrange(images).reshape(4, -1), arrange(weights).ravel()
    cut = images[1, 2, 7, -1] + 0.05
    given = rows if flattened else arrange(images)
    found = dm.nearest(lambda some: some.reshape(len(some), -1) @ w > cut, given, time_limit=0.05)
    original, changed, difference = (ax.images[0].get_array() for ax in dm.plot_nearest(found, 1).ax_)
    both = np.r_[rows[1], found.values[1]]
    np.testing.assert_allclose(original, np.broadcast_to((images[1] - both.min()) / np.ptp(both), (10, 10, 3)))
    assert difference[2, 7] == pytest.approx(0.05, abs=1e-3)
    assert (changed - original)[2, 7, -1] == pytest.approx(difference[2, 7] / np.ptp(both))


def test_the_most_fragile_digits():
    X, y = load_digits(return_X_y=True)
    found = dm.nearest(LogisticRegression(max_iter=50).fit(X[:200], y[:200] > 4), X[:12], limits=(0, 16))
    picture = dm.plot_fragile(found, 12)
    assert picture.ax_.shape == (3, 12)
    for row, ax in zip(np.argsort(found.distance), picture.ax_[2], strict=True):
        np.testing.assert_allclose(ax.images[0].get_array(), (found.points[row] - X[row]).reshape(8, 8))
    picture.figure_.canvas.draw()
    assert picture.figure_.bbox.contains(*picture.caption_.get_window_extent().min)
    assert dm.plot_nearest(found, image=(4, 16)).ax_[0].images[0].get_array().shape == (4, 16, 3)
    assert dm.plot_nearest(found, image=False).regions_.exact
    with pytest.raises(dm.InputError, match="does not fit rows of 64"):
        dm.plot_nearest(found, image=(5, 5))


def test_a_square_table_or_series_is_no_image():
    noise = np.random.default_rng(0).normal(size=(50, 100))
    for rows in (noise, noise * np.arange(100), noise > 1, noise.cumsum(axis=1)):
        assert image_layout(read_rows(rows.astype(float))) is None


def jobs(core):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"id": random.permutation(300), "years": random.integers(0, 30, 300), "pay": random.random(300)})
    X[["job_none", "job_part", "job_full"]] = np.eye(3, dtype=int)[random.integers(0, 3, 300)]
    y = np.where(X.years / 15 + 3 * X.job_full + X.job_part > 3.4, "good", "bad")
    return X, y, core.fit(X, y)


CORES = [RandomForestClassifier(5, random_state=0), make_pipeline(StandardScaler(), LogisticRegression(C=100))]


@pytest.mark.parametrize("core", CORES)
def test_a_one_hot_switch_is_one_axis_of_bands(core):
    X, y, model = jobs(core)
    row = X[(X.job_part == 1) & (X.years > 20)][:1]
    found = dm.nearest(model, row, data=X)
    display = dm.plot_nearest(found, 0, X, y)
    regions, axis = display.regions_, display.regions_.features.index("job")
    assert [tick.get_text() for tick in (display.ax_.get_xticklabels, display.ax_.get_yticklabels)[axis]()] == [*X][3:]
    assert regions.exact and not any(key.startswith("job") for key in regions.held)
    points = random_points(regions, 300)
    stand_for = regions.to_input(points)
    assert (stand_for.iloc[:, 3:].sum(axis=1) == 1).all()
    np.testing.assert_array_equal(regions.label_at(points), model.predict(stand_for))
    assert regions.project(row)[0, axis] == 1 and regions.project(found.points)[0, axis] == 2
    assert "proved nearest within the domain of 300 rows" in caption(display)
    assert_fits(display)


def test_the_window_keeps_to_the_domain():
    X, _, model = jobs(CORES[1])
    found = dm.nearest(model, X[(X.job_full == 1) & (X.years == 0)][:1], data=X)
    regions = dm.plot_nearest(found).regions_
    assert regions.features == ("years", "pay") and -1 < regions.bounds[0][0] < 0
    assert "within the domain of 300 rows" in caption(dm.plot_distances(found))


@pytest.mark.parametrize("own", ["bad", "good"])
def test_a_threshold_is_the_dashed_line_that_the_point_reaches(own):
    X, _, model = jobs(make_pipeline(StandardScaler(), LogisticRegression()))
    row = X[(X.job_full == 1) & (model.predict(X) == own)][:1]
    found = dm.nearest(model, row, data=X, threshold=0.6, movable=["years"], limits={"years": (-30, 60)})
    display = dm.plot_nearest(found)
    on_line = display.regions_.to_input(display.levels_.get_paths()[0].vertices)
    np.testing.assert_allclose(model.predict_proba(on_line)[:, int(own == "bad")], 0.6, atol=1e-3)
    assert "must reach a probability of 0.6" in caption(dm.plot_distances(found))


def test_each_route_has_a_panel_and_a_bar():
    X, y, model = jobs(CORES[1])
    rows = X[(X.job_part == 1) & (X.years > 20)][:2]
    routes = dm.nearest(model, rows, data=X, count=2, limits={"years": (0, 99)}).alternatives(1)
    names = [f"row {rows.index[1]}, route {n}" for n in (1, 2)]
    display = dm.plot_nearest(routes, X=X, y=y)
    assert [ax.get_title() for ax in display.ax_] == names
    for route, text in enumerate(display.caption_):
        assert routes.describe(route, 4) in text.get_text().replace("\n", " ")
    assert [tick.get_text() for tick in dm.plot_fragile(routes).ax_.get_yticklabels()] == names
    assert_fits(display)


def test_the_explorer_has_the_defaults_of_the_library():
    X, y, model = jobs(CORES[1])
    for rows, fitted in ((X, model), (X.to_numpy(), LogisticRegression(max_iter=20).fit(X.to_numpy(), y))):
        exploration = Exploration(fitted, rows, y, [1, 2])
        shown, expected = find_routes(exploration, exploration.start, 3).found, dm.nearest(fitted, rows[3:4], data=rows)
        assert (shown.measure, shown.describe()) == (expected.measure, expected.describe())


def test_the_key_for_errors_stays_a_ring_beside_the_advised_row():
    X = np.random.default_rng(0).normal(size=(200, 2))
    y = (X[:, 0] > 0) ^ (np.arange(200) % 3 == 0)
    display = dm.plot_nearest(dm.nearest(LogisticRegression().fit(X, y), [[2.0, 0.0]]), 0, X, y)
    display.figure_.canvas.draw()
    names = [text.get_text() for text in display.legend_.get_texts()]
    assert display.legend_.legend_handles[names.index("misclassified")].get_markerfacecolor() == "none"
