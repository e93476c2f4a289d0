"""The command `nearest` proposes only possible values, and takes every request of the library."""

import json

import numpy as np
import pandas as pd
import pytest

import demarcate as dm
from demarcate._cli import main

JOBS = ["job_full", "job_none", "job_part"]
NUMBERS = ["years", "income", "debt"]


@pytest.fixture(autouse=True)
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, count = np.random.default_rng(0), 48
    frame = pd.DataFrame({"GuestId": 500 + 7 * rng.permutation(count), "years": rng.integers(30, size=count)})
    frame["income"], frame["debt"] = rng.integers(40, 90, count), rng.integers(20, size=count)
    frame["voucher"] = [f"A/{n}" if n % 3 else str(1000 + n) for n in range(count)]
    frame = pd.get_dummies(frame.assign(job=rng.choice(["full", "none", "part"], count)), columns=["job"])
    score = frame["income"] + frame["years"] - 2 * frame["debt"] + 40 * frame["job_full"]
    frame.assign(risk=np.where(score > 75, "good", "bad")).to_csv("t.csv", index=False)
    return frame


def advice(*options, model="tree"):
    assert main(["nearest", "t.csv", "-t", "risk", "-m", model, "-o", "a.csv", *options]) == 0
    return pd.read_csv("a.csv")


def changes(written, table):
    """For each answer with a point, how far each number and each one-hot column moves."""
    found, columns = written.dropna(subset="label"), [*NUMBERS, *JOBS]
    assert len(found)
    return found[columns].astype(float) - table.loc[found["row"] - 1, columns].to_numpy(float)


@pytest.mark.parametrize("model", ["tree", "logistic"])
def test_default_answers_are_possible(model, table, capsys):
    written = advice("--json", "--fixed", "guestid", model=model)
    report, numbers = json.loads(capsys.readouterr().out), written[NUMBERS]
    assert report["ids"] == ["GuestId", "voucher"] and report["one_hot"] == [JOBS]
    assert report["measure"] == "L1 distance in standard deviations" and report["statuses"] == {"optimal": 48}
    assert written[report["ids"]].equals(table[report["ids"]]) and (written[JOBS].sum(axis=1) == 1).all()
    assert ((numbers % 1 == 0) & (numbers >= table[NUMBERS].min()) & (numbers <= table[NUMBERS].max())).all(axis=None)
    assert (written["probability"] >= 0.5).all()


def test_pure_geometry():
    written = advice("--domain", "free", "--norm", "2", "--scale", "1", "--fixed", *JOBS, model="logistic")
    assert (written[NUMBERS] % 1 != 0).any(axis=None)


def test_requests(table):
    moved = changes(advice("--movable", "income", "debt", "--step", "income=5", "--max-changes", "1"), table)
    assert (moved["income"] % 5 == 0).all() and not moved[["years", *JOBS]].any(axis=None)
    assert ((moved != 0).sum(axis=1) == 1).all()
    ruled = advice("--rule", "debt <= income / 8", "--rule", "years >= 3").dropna(subset="label")
    assert len(ruled) and (ruled["debt"] <= ruled["income"] / 8).all() and (ruled["years"] >= 3).all()
    assert advice("--limits", "0:60", "--one-hot", ",".join(JOBS))[NUMBERS].max(axis=None) == 60
    assert (advice("--one-hot", "none", model="logistic")[JOBS].sum(axis=1) != 1).any()
    assert (advice("--threshold", "0.9", model="logistic")["probability"] >= 0.9).all()


def test_a_dummy_that_the_model_met_only_at_zero(table):
    frame = pd.read_csv("t.csv").assign(job_rare=False)
    frame.loc[5, [*JOBS, "job_rare", "risk"]] = False, False, False, True, None
    frame.to_csv("t.csv", index=False)
    written = advice(model="logistic")
    assert (written[[*JOBS, "job_rare"]].sum(axis=1) == 1).all() and not written["job_rare"].drop(5).any()


def test_routes_differ(table):
    written = advice("--count", "3", model="logistic")
    for _, routes in written.groupby("row"):
        assert routes["route"].tolist() == list(range(1, len(routes) + 1))
        assert routes["distance"].is_monotonic_increasing and not (changes(routes, table) != 0).duplicated().any()
    assert written["route"].max() == 3 and written["row"].nunique() == 48


def test_the_domain_is_that_of_the_whole_file(monkeypatch):
    monkeypatch.setattr("demarcate._files.survey.SAMPLE_ROWS", 40)
    monkeypatch.setattr("demarcate._files.delimited.BLOCK_BYTES", 2000)
    n = np.arange(400)
    frame = pd.DataFrame({"serial": n, "x": n % 7 * 1.0, "rare": 0, "a_1": n % 2, "a_2": 1 - n % 2})
    frame["b_1"], frame["b_2"] = 1 * (n % 3 == 0), 1 * (n % 3 > 0)
    frame.loc[123, "x"], frame.loc[301, "x"], frame.loc[222, "rare"], frame.loc[333, ["a_1", "a_2"]] = 99, 2.5, 4, 1
    frame.to_csv("t.csv", index=False)
    written = dm.nearest_file(dm.Hyperplane([0, 1, 0, 0, 0, 0, 0], -50), "t.csv", "a.csv")
    assert written.domain.one_hot == [["b_1", "b_2"]] and written.statuses == {"optimal": 400}
    assert [str(written.domain[key]) for key in ("serial", "x", "rare")] == [
        "row id, never moved",
        "number from 0 to 99",
        "whole number from 0 to 4",
    ]
