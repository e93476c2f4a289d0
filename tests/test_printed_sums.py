"""Each sum that the player or the playground prints is redone here, in fractions, from its text alone."""

import re
from fractions import Fraction
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import demarcate as dm
from demarcate._scene.arithmetic import explain_update, state_weights

PENGUINS = pd.read_csv(files("demarcate") / "_data" / "penguins.csv").dropna()
MEASURES = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]
NUMBER = r"−?\d+(?:\.\d+)?(?:e[−+]?\d+)?"
TERM = rf"\(.*?\)|{NUMBER}"


def read(text):
    return np.array([Fraction(each.replace("−", "-")) for each in re.findall(NUMBER, text)])


def redo_score(text):
    w, x, sign, b, relation, result = re.search(
        rf"({TERM})·({TERM}) ([+−]) ({NUMBER}) ([=≈]) ({NUMBER})", text
    ).groups()
    score, (shown,) = read(w) @ read(x) + read(sign + b)[0], read(result)
    assert score == shown if relation == "=" else 0 < abs(score - shown) <= abs(score) / 200, text
    return score


def redo_update(line):
    old, sign, rate, term, new = re.fullmatch(rf"[wb] ← ({TERM}) ([+−]) (?:({NUMBER})·)?({TERM}) = (.*)", line).groups()
    assert (read(old) + read(sign + (rate or "1")) * read(term) == read(new)).all(), line
    return read(new).astype(float)


def redo(lines):
    """The weights that the lines end with."""
    assert read(re.search("y = (.1)", lines[0])[1])[0] * redo_score(lines[0]) <= 0, lines
    return np.r_[redo_update(lines[1]), redo_update(lines[2])]


@given(
    st.lists(st.sampled_from(MEASURES), min_size=1, max_size=2, unique=True),
    st.sampled_from(["Adelie", "Chinstrap", "Gentoo"]),
    st.booleans(),
    st.sampled_from([1, 0.1, 0.25, 3, 1e-4]),
    st.integers(0, 99),
)
def test_the_sums_of_penguin_runs(columns, species, standardize, rate, seed):
    X, y = PENGUINS[columns].to_numpy(float), PENGUINS.species == species
    centre, scale = (X.mean(axis=0), X.std(axis=0)) if standardize else (0, 1)
    perceptron = dm.Perceptron(standardize=standardize, learning_rate=rate, random_state=seed)
    for _, step in zip(range(25), perceptron.steps(X, y), strict=False):
        pairs = (step.w_before, step.b_before), (step.w_after, step.b_after)
        before, after = (np.r_[w * scale, b + (w * centre).sum()] for w, b in pairs)
        lines = explain_update(step.row, (X[step.row] - centre) / scale, step.y, before, after)
        assert redo(lines) == pytest.approx(after, abs=0.0101 * rate), lines
        assert not re.search(r"e−1\d|\d{14}", " ".join(lines)), lines


@given(st.lists(st.floats(-9, 9), min_size=5, max_size=5), st.integers(-20, 8), st.integers(-20, 20))
def test_updates_of_any_size(values, weight_power, row_power):
    before, x = np.array(values[:3]) * 10.0**weight_power, np.array(values[3:]) * 10.0**row_power
    y = -1 if before @ np.r_[x, 1] > 0 else 1
    lines = explain_update(0, x, y, before, before + y * np.r_[x, 1])
    redo_score(lines[0])
    assert redo_update(lines[1]) == pytest.approx(before[:2] + y * x, abs=0.0101, rel=1e-3)


def test_noise_is_not_printed_as_a_weight():
    assert state_weights(np.array([1.5, -2, 3.55e-15]), np.array([[1, 1], [2, 0]])) == "w = (1.5, −2), b = 0"
    assert state_weights(np.array([1e-12, 1]), np.array([[-2e12], [0]])) == "w = 1e−12, b = 1"


def test_a_film_accounts_for_every_update():
    film = dm.animate(
        dm.Perceptron(max_epochs=3), PENGUINS[MEASURES[:2]], PENGUINS.species == "Chinstrap", max_frames=9
    )
    told = []
    for heading, *lines in (caption.split("\n") for caption in film.captions[:-1]):
        redo(lines)
        if skipped := [int(each) for each in re.findall(r"\d+", "".join(lines[3:]))]:
            told += range(skipped[0], skipped[-1] + 1)
        own, total, _ = map(int, re.findall(r"\d+", heading))
        told.append(own)
    assert told == list(range(1, total + 1)) and total > len(film)
    assert film.captions[-1].endswith("No line separates these rows, so more epochs would not help.")
