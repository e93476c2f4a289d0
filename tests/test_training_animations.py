"""`animate` for sequences of models and for rounds, and its player."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
import torch
import xgboost
from PIL import Image
from sklearn import ensemble
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier
from truth import assert_exact, blobs
from zoo import CAT, LGB, XGB, torch_predict

import demarcate as dm
from demarcate._api.history import History

X, Y = blobs(3, spread=4)
FRAME = pd.DataFrame({"size": X[:, 0], "kind": pd.Categorical(np.where(X[:, 1] > 0, "b", "a"), ["b", "a"])})


@pytest.mark.parametrize(
    ("make", "rows"),
    [
        (lambda n: XGB(n_estimators=n, enable_categorical=True), FRAME),
        (lambda n: make_pipeline(StandardScaler(), XGB(n_estimators=n)), X),
        (lambda n: LGB(n_estimators=n), FRAME),
        (lambda n: CAT(iterations=n, learning_rate=0.3), X),
        (lambda n: ensemble.GradientBoostingClassifier(n_estimators=n, random_state=0), X),
        (lambda n: ensemble.HistGradientBoostingClassifier(max_iter=n), X),
        (lambda n: ensemble.AdaBoostClassifier(n_estimators=n, random_state=0), X),
        (lambda n: ensemble.RandomForestClassifier(n, random_state=0), X),
        (lambda n: ensemble.BaggingClassifier(n_estimators=n, random_state=0), X),
    ],
)
def test_a_round_is_the_model_that_stops_there(make, rows):
    model = make(3).fit(rows, Y)
    whole = model.predict_proba(rows)
    for rounds, stage in enumerate(History.of(model, 40).models, 1):
        assert stage.predict_proba(rows) == pytest.approx(make(rounds).fit(rows, Y).predict_proba(rows))
        assert dm.regions(stage, rows).exact
    assert rounds == 3 and (model.predict_proba(rows) == whole).all()


def test_raw_boosters():
    booster, light = XGB(booster="dart", rate_drop=0.5).fit(X, Y).get_booster(), LGB().fit(X, Y).booster_
    matrix = xgboost.DMatrix(X)
    assert History.of(booster, 9).models[2].predict(matrix) == pytest.approx(
        booster.predict(matrix, iteration_range=(0, 3))
    )
    assert History.of(light, 9).models[2].predict(X) == pytest.approx(light.predict(X, num_iteration=3))


def test_frames_share_the_last_models_view(tmp_path):
    wide, y = blobs(3, columns=4, spread=4)
    model = XGB(n_estimators=30).fit(wide, y)
    film = dm.animate(model, wide, np.array(["a", "b", "c"])[y], max_frames=4)
    last = dm.regions(model, wide)
    assert {(each.features, each.bounds) for each in film.regions} == {(last.features, last.bounds)}
    assert all(each.exact and each.classes == ["a", "b", "c"] for each in film.regions)
    assert film.captions[-1].startswith(
        f"Round 30 of 30\nRight on {(model.predict(wide) == y).sum()} of {len(y)} rows."
    )
    assert "4 of 30 rounds are shown" in film.captions[0] and len({frame.size for frame in film.frames}) == 1
    film.save(tmp_path / "a.gif")
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == 4


def test_on_a_map_and_in_the_users_colours():
    wide, y = blobs(3, columns=4, spread=4)
    model = XGB(n_estimators=2).fit(wide, y)
    film = dm.animate(model, wide, y, plane=dm.Map.fit(model, wide), colors=["#ff0000", "#00ff00", "#0000ff"])
    for result, stage in zip(film.regions, History.of(model, 3).models, strict=True):
        assert_exact(result, stage.predict, 1e-6)
    pixels = np.asarray(film.frames[0].convert("RGB"), dtype=int)
    assert (np.abs(pixels - [0, 255, 0]).sum(axis=2) < 40).any()


def test_y_keeps_the_models_labels_when_its_classes_are_renamed():
    model = LogisticRegression().fit(X, Y)
    film = dm.animate([model], X, Y, classes={0: "zero", 1: "one"})
    assert f"Right on {(model.predict(X) == Y).sum()} of" in film.captions[0]


def test_a_generator_that_changes_one_model():
    model, seen = SGDClassifier(random_state=0), []

    def training():
        for _ in range(200):
            yield model.partial_fit(X, Y, classes=[0, 1, 2])
            seen.append(model.coef_.copy())

    history = History.of(training(), 6)
    numbers = [int(heading.split()[1]) for heading in history.headings]
    assert numbers[:3] == [1, 2, 3] and numbers[-1] == 200 and len(numbers) == 6
    assert all((stage.coef_ == seen[number - 1]).all() for stage, number in zip(history.models, numbers, strict=True))
    functions = History.of((lambda rows: model.predict(rows) for _ in map(model.fit, [X, -X], [Y, Y])), 6).models
    assert (functions[0](X) != functions[1](X)).any()


def test_state_dicts_and_checkpoint_files(tmp_path):
    torch.manual_seed(0)
    modules = [torch.nn.Sequential(torch.nn.Linear(2, 4), torch.nn.ReLU(), torch.nn.Linear(4, 3)) for _ in range(3)]
    torch.save({"epoch": 2, "state_dict": modules[1].state_dict()}, tmp_path / "2.pt")
    XGB().fit(X, Y).save_model(tmp_path / "3.json")
    film = dm.animate([modules[0].state_dict(), tmp_path / "2.pt", tmp_path / "3.json"], X, module=modules[2])
    for result, module in zip(film.regions[:2], modules, strict=False):
        assert_exact(result, torch_predict(module), 1e-5)
    torch.save(modules[0], tmp_path / "whole.pt")
    (tmp_path / "a.pkl").write_bytes(pickle.dumps(LogisticRegression().fit(X, Y)))
    for path in ("whole.pt", "a.pkl"):
        with pytest.raises(dm.InputError, match="trust=True"):
            dm.animate([tmp_path / path], X, module=modules[2])
    with pytest.raises(dm.InputError, match="same object"):
        dm.animate([modules[0].state_dict(), modules[0].state_dict()], X, module=modules[2])
    with pytest.raises(dm.InputError, match="module="):
        dm.animate([copy.deepcopy(modules[0].state_dict())], X)


@pytest.mark.parametrize(
    ("models", "message"),
    [([], "no model"), (LogisticRegression().fit(X, Y), "no earlier stages"), (XGB(), "not fitted"), (7, "no earlier")],
)
def test_what_cannot_be_animated(models, message):
    with pytest.raises(dm.InputError, match=message):
        dm.animate(models, X, Y)


def test_a_perceptron_by_name():
    assert "No mistakes" in dm.animate(perceptron=dm.Perceptron(), X=[[1], [2]], y=[0, 1]).captions[-1]


def test_the_player_on_a_phone(browser):
    names = np.array(["<b>bold</b>", "</script>", "DATA"])
    trees = {f"<i>depth {n}</i>": DecisionTreeClassifier(max_depth=n).fit(X, names[Y]) for n in (1, 2)}
    page = browser.new_page(viewport={"width": 390, "height": 800})
    page.set_content(dm.animate(trees, X, names[Y]).to_html())
    page.click("#next")
    assert page.inner_text("h1") == "<i>depth 2</i>" and set(names) < set(page.locator("li").all_inner_texts())
    assert page.evaluate("document.documentElement.scrollWidth") <= 390 and not page.locator("b, i").count()
