"""One class or category, however it is written."""

import unicodedata
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import demarcate as dm
from demarcate._files.reading import TableFile

CAFE, APART = "café", unicodedata.normalize("NFD", "café")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def saved(kind="csv", **columns):
    getattr(pd.DataFrame(columns), f"to_{kind}")(f"t.{kind}", index=False)
    return Path(f"t.{kind}")


@pytest.mark.parametrize("kind", ["csv", "parquet"])
@pytest.mark.parametrize(
    ("typed", "read"),
    [
        (["1.0", "1", "+1", "0", "0.00"], ["1", "1", "1", "0", "0"]),
        ([APART, CAFE, "tea"], [CAFE, CAFE, "tea"]),
        (["1.0", "2.0"], ["1.0", "2.0"]),
        (["7", "007", "1.1", "1.10", "1", "1,000"], ["7", "007", "1.1", "1.10", "1", "1,000"]),
    ],
)
def test_labels(typed, read, kind):
    path = saved(kind, x=range(len(typed)), y=typed)
    assert TableFile(path, "y").read()["y"].tolist() == read
    assert TableFile(path, "y", text=["y"]).read()["y"].tolist() == typed


def test_labels_stay_alike_from_batch_to_batch(monkeypatch):
    monkeypatch.setattr("demarcate._files.delimited.BLOCK_BYTES", 100)
    file = TableFile(saved(x=range(80), y=["1.0"] * 40 + ["1"] * 40), "y")
    assert pd.concat(file.batches())["y"].nunique() == 1


def test_accents_in_categories_and_names():
    file = TableFile(saved(**{APART: [CAFE, APART]}))
    assert file.read()[file.column(CAFE)].tolist() == [CAFE, CAFE]


@pytest.mark.parametrize("own", [CAFE, APART])
def test_a_model_gets_its_own_spelling(own):
    X, y = pd.DataFrame({"shop": [own, "bar"]}), [1.0, 0.0]
    joblib.dump(
        make_pipeline(make_column_transformer((OneHotEncoder(), ["shop"])), DecisionTreeClassifier()).fit(X, y), "m.pkl"
    )
    model, rows, labels = dm.from_table(
        saved(shop=[CAFE, APART, "bar"], y=["1", "1.00", "0"]), "y", "m.pkl", trust=True
    )
    assert rows["shop"].tolist() == [own, own, "bar"] and (model.predict(rows) == labels).all()


@pytest.mark.parametrize(
    ("columns", "classes"),
    [(None, [0, 1]), (None, [1, 2]), (None, ["ash", "elm"]), (["elm", "ash"], ["elm", "ash"]), (["y0", "y1"], [0, 1])],
)
def test_one_hot_y(columns, classes):
    X, y = np.arange(12.0).reshape(6, 2), np.array([0, 0, 0, 1, 1, 1])
    marks = np.eye(2)[y] if columns is None else pd.DataFrame(np.eye(2, dtype=bool)[y], columns=columns)
    labels = np.array(classes)[y]
    model = DecisionTreeClassifier().fit(X, labels)
    pictures = [dm.plot(model, X, given).ax_.figure.canvas for given in (labels, marks)]
    assert pictures[0].print_to_buffer() == pictures[1].print_to_buffer()


def test_one_hot_y_without_a_model():
    assert list(dm.separability(np.eye(3), pd.get_dummies(["elm", "ash", "elm"])).classes) == ["ash", "elm"]


def test_y_with_several_marks_in_a_row():
    with pytest.raises(dm.InputError, match=r"position 0 is 1.0, 1.0"):
        dm.separability(np.eye(3), np.ones((3, 2)))
