"""`plot_grid`, and what `compare` says about rows and directions."""

import pickle
from collections import Counter

import matplotlib.pyplot as plt
import numpy as np
import pytest
from sklearn.datasets import make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier
from truth import PENGUINS, blobs, mixed_pipeline, penguins

import demarcate as dm
from demarcate._cli import main

MOONS = make_moons(60, noise=0.3, random_state=0)


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


def legend(display):
    return [text.get_text() for text in display.legend_.get_texts()]


def test_a_grid_scores_copies_on_rows_that_they_never_saw():
    models = [DecisionTreeClassifier(max_depth=1), DecisionTreeClassifier(), GaussianNB()]
    sets = {"moons": MOONS, "blobs": blobs(3, rows=60, spread=4)}
    grid = dm.plot_grid(models, sets)
    assert not any(hasattr(model, "classes_") for model in models) and grid.accuracy_.shape == (2, 3)
    for row, ((X, y), held) in enumerate(zip(sets.values(), grid.held_out_, strict=True)):
        assert held.mean() == pytest.approx(0.4, abs=0.03) and grid.models_[row][0].tree_.n_node_samples[0] == sum(
            ~held
        )
        for column, model in enumerate(grid.models_[row]):
            panel, accuracy = 3 * row + column, model.score(X[held], y[held])
            assert grid.accuracy_[row, column] == accuracy and f"{accuracy:.0%}" in grid.ax_[panel].get_title()
            rings = 0 if grid.errors_[panel] is None else len(grid.errors_[panel].get_offsets())
            assert rings == round((1 - accuracy) * held.sum())
    assert "max_depth=1" in grid.ax_[0].get_title() and legend(grid)[:3] == ["0", "1", "2"]
    assert sum(ax.get_legend() is not None for ax in grid.ax_) + len(grid.figure_.legends) == 1


def test_a_grid_of_a_mixed_table_states_fidelity():
    axes = plt.subplots(1, 2)[1]
    models = {"tree": mixed_pipeline(DecisionTreeClassifier()), "linear": mixed_pipeline(LogisticRegression())}
    grid = dm.plot_grid(models, penguins(), features=["bill_length_mm", "bill_depth_mm"], ax=axes)
    assert (grid.accuracy_ > 0.9).all() and "fidelity" in axes[1].get_title()


@pytest.mark.parametrize(
    ("models", "sets", "message"),
    [
        ([], [MOONS], "at least one"),
        ([len], [MOONS], "no fit method"),
        ([GaussianNB()], [MOONS[0]], "pair"),
        ([GaussianNB()], [([[0, 0], [1, 1]], [0, 1])], "too few"),
        ([GaussianNB()], {"birds": penguins()}, "GaussianNB could not be fitted on birds"),
    ],
)
def test_mistakes_are_named(models, sets, message):
    with pytest.raises(dm.InputError, match=message):
        dm.plot_grid(models, sets)


def test_compare_counts_whole_rows_in_each_direction():
    X, y = penguins()
    a, b = (mixed_pipeline(DecisionTreeClassifier(max_depth=depth, random_state=0)).fit(X, y) for depth in (1, 4))
    found = pickle.loads(pickle.dumps(dm.compare(a, b, X, features=["bill_length_mm", "flipper_length_mm"])))
    old, new = a.predict(X), b.predict(X)
    assert (found.rows == (old != new)).all() and found.row_share == np.mean(old != new)
    assert found.row_counts == Counter(zip(old[old != new], new[old != new], strict=True))
    display = dm.plot(found, y=y)
    assert {"a: max_depth=1", "b: max_depth=4", *(" → ".join(pair) for pair in found.shares)} <= set(legend(display))
    assert f"{sum(old != new)} of 344 rows" in " ".join(display.caption_.get_text().split())
    assert (found.with_rows(X[100:200]).rows == (old != new)[100:200]).all()


def test_compare_gives_the_area_of_each_direction():
    found = dm.compare(
        dm.Hyperplane([1, 0], -1), dm.Hyperplane([0, 1], -2), bounds=((0, 4), (0, 4)), classes=["a", "b"]
    )
    assert found.shares == pytest.approx({("a", "b"): 1 / 8, ("b", "a"): 3 / 8})
    assert found.row_share is None and found.names == ("Hyperplane(1)", "Hyperplane(2)")


def test_the_command_takes_the_looks_of_plot(tmp_path, monkeypatch, capsys):
    shown = []
    monkeypatch.setattr("demarcate.Picture.save", lambda display, path: (shown.append(display), path.touch()))
    command = ["plot", str(PENGUINS), "-t", "species", "-f", "body_mass_g", "bill_depth_mm", "-o", f"{tmp_path}/a.png"]
    looks = "--classes Gentoo=papua --colors Gentoo=red --no-errors --log body-mass-g --style dark_background"
    assert main([*command, *looks.split()]) == 0
    (display,) = shown
    assert legend(display)[:3] == ["Adelie", "Chinstrap", "papua"] and display.errors_ is None
    assert display.ax_.get_xscale() == "log" and display.figure_.get_facecolor() == (0, 0, 0, 1)
    assert tuple(display.rows_["papua"].get_facecolor()[0][:3]) == (1, 0, 0)
    for wrong, cause in ("--style no", "dark_background"), ("--classes Emu=a", "Emu"), ("--colors Gentoo=rde", "rde"):
        assert main([*command, *wrong.split()]) == 1 and cause in capsys.readouterr().err


def test_the_command_divides_a_map(tmp_path, capsys):
    assert (
        main(["regions", str(PENGUINS), "-t", "species", "-m", "tree", "--plane", "map", "-o", f"{tmp_path}/a.json"])
        == 0
    )
    assert "Exact regions on a map" in capsys.readouterr().out
