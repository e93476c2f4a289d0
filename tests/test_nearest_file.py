"""Streaming and resuming from Python."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from truth import PENGUINS, mixed_pipeline, penguins

import demarcate as dm
from demarcate._files.parts import Parts

RULES = {"norm": 1, "scale": "std", "fixed": "island", "limits": {"body_mass_g": (None, 5000)}}


def test_a_file_gets_the_answers_of_nearest(tmp_path):
    X, y = penguins()
    model = mixed_pipeline(RandomForestClassifier(5, random_state=0)).fit(X, y)
    written = dm.nearest_file(model, str(PENGUINS), tmp_path / "a.parquet", **RULES)
    expected, frame = dm.nearest(model, X, data=X, **RULES), pd.read_parquet(written.path)
    assert frame["row"].tolist() == list(range(1, 345)) and written.rows == 344
    np.testing.assert_allclose(frame["distance"], expected.distance)
    assert written.statuses == Counter(expected.status)
    found = frame.dropna(subset="label")
    assert (model.predict(found[list(X)]) == found["label"]).all()


@pytest.mark.parametrize("kind", ["function", "estimator"])
def test_only_the_same_model_and_rules_resume(kind, tmp_path, monkeypatch):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 2)), columns=["a", "b"])
    X.to_csv(tmp_path / "t.csv", index=False)

    def run(change=0.0, **options):
        model = LogisticRegression(C=1 + change).fit(X, X["a"] > 0)
        if kind == "function":
            model = lambda rows: rows["a"] > 20 * change  # noqa: E731
        return dm.nearest_file(model, tmp_path / "t.csv", tmp_path / "a.csv", **options)

    def add_one_part(parts, rows, add=Parts.add):
        add(parts, rows)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Parts, "add", add_one_part)
        run()
    for other in {"change": 0.01}, {"norm": 1}, {"data": X[:30]}:
        with pytest.raises(dm.InputError, match="another table, model or options"):
            run(**other)
    written = run(n_jobs=2)
    assert written.resumed == 2 and pd.read_csv(written.path)["row"].tolist() == list(range(1, 41))


def test_mistakes_write_nothing(tmp_path):
    plane = dm.Hyperplane([1, 1], -60)
    columns = ["bill_length_mm", "bill_depth_mm"]
    with pytest.raises(TypeError, match="fixd"):
        dm.nearest_file(plane, PENGUINS, tmp_path / "a.csv", columns=columns, fixd=["a"])
    with pytest.raises(dm.InputError, match="columns="):
        dm.nearest_file(plane, PENGUINS, tmp_path / "a.csv")
    with pytest.raises(dm.InputError, match="destroy an input"):
        dm.nearest_file(plane, PENGUINS, PENGUINS, columns=columns)
    assert not list(tmp_path.iterdir())
