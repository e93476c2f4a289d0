"""Model files, in the library and on the command line."""

import json
import pickle
import re
from pathlib import Path

import joblib
import numpy as np
import onnx
import pytest
import skops.io
import torch
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from truth import MEASURES, PENGUINS, assert_exact, blobs, mixed_pipeline, penguins
from zoo import ESTIMATORS, LGB, MAKERS, XGB

import demarcate as dm
from demarcate._cli import main

X, Y = blobs(3, spread=4)


def save(model, path):
    if path.suffix == ".onnx":
        onnx.save(model, path)
    elif path.suffix == ".skops":
        skops.io.dump(model, path)
    else:
        model.save_model(path)
    return path


@pytest.mark.parametrize(
    ("name", "file"),
    [
        ("xgboost", "m.json"),
        ("xgboost booster", "m.ubj"),
        ("lightgbm booster", "m.txt"),
        ("onnx even forest", "m.onnx"),
        *((name, "m.skops") for name in ("mlp", "even forest", "histogram", "gradient boosting", "perceptron")),
    ],
)
def test_round_trip_and_truncation(name, file, tmp_path):
    own = MAKERS[name](X, Y)
    path = save(own.model, tmp_path / file)
    assert_exact(dm.regions(dm.load(path), X), own.predict)
    whole = path.read_bytes()
    for share in (0.001, 0.3, 0.7):
        path.write_bytes(whole[: int(share * len(whole))])
        with pytest.raises(dm.InputError):
            dm.load(path)


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


@pytest.mark.parametrize("file", ["m.pkl", "m.joblib", "m.pt", "m.pt2", "m.onnx", "m.json", "model"])
def test_files_that_run_code_are_refused_whatever_their_name(file, tmp_path):
    (tmp_path / file).write_bytes(pickle.dumps(Touch(tmp_path / "ran")))
    with pytest.raises(dm.InputError, match=r"can run any code.*trust"):
        dm.load(tmp_path / file)
    assert not (tmp_path / "ran").exists()


def test_trust(tmp_path):
    own, module = MAKERS["tree"](X, Y), MAKERS["torch"](X, Y)
    joblib.dump(own.model, tmp_path / "m.joblib", compress=3)
    torch.save(module.model, tmp_path / "m.pt")
    assert_exact(dm.regions(dm.load(tmp_path / "m.joblib", trust=True), X), own.predict)
    assert_exact(dm.regions(dm.load(tmp_path / "m.pt", trust=True), X), module.predict, 1e-5)
    custom = save(make_pipeline(FunctionTransformer(json.dumps), own.model), tmp_path / "m.skops")
    with pytest.raises(dm.InputError, match=r"json\.dumps"):
        dm.load(custom)
    onnx.save(
        MAKERS["onnx torch"](X, Y).model,
        tmp_path / "m.onnx",
        save_as_external_data=True,
        location="other",
        size_threshold=0,
    )
    with pytest.raises(dm.InputError, match="other files"):
        dm.load(tmp_path / "m.onnx")


@pytest.mark.parametrize(("child", "message"), [(0, "cycle"), (10**6, "out of range|does not have")])
def test_damaged_trees(child, message, tmp_path):
    document = json.loads(MAKERS["xgboost booster"](X, Y).model.save_raw("json"))
    document["learner"]["gradient_booster"]["model"]["trees"][0]["right_children"][0] = child
    (tmp_path / "m.json").write_text(json.dumps(document))
    text = MAKERS["lightgbm booster"](X, Y).model.model_to_string()
    (tmp_path / "m.txt").write_text(re.sub(r"left_child=\S+", f"left_child={child}", text, count=1))
    proto = MAKERS["onnx even forest"](X, Y).model
    next(a for node in proto.graph.node for a in node.attribute if a.name == "nodes_truenodeids").ints[0] = child
    save(proto, tmp_path / "m.onnx")
    forest = MAKERS["even forest"](X, Y).model
    forest.estimators_[3].tree_.children_left[0] = child
    save(forest, tmp_path / "m.skops")
    for path in tmp_path.iterdir():
        with pytest.raises(dm.InputError, match=message):
            dm.load(path)


@pytest.mark.parametrize("file", ["m.skops", "m.json", "m.txt", "m.onnx"])
def test_the_command_line_matches_the_library(file, tmp_path, capsys):
    rows, y = penguins()
    rows, options = rows.astype({"island": "category", "sex": "category"}), []
    codes = y.factorize(sort=True)[0]
    if file == "m.skops":
        model = mixed_pipeline(clone(ESTIMATORS["even forest"])).fit(rows, y)
    elif file == "m.onnx":
        rows, options = rows[MEASURES], ["--columns", *MEASURES]
        model = MAKERS["onnx gradient boosting"](rows.to_numpy(), codes).model
    else:
        model = XGB(enable_categorical=True).fit(rows, codes) if file == "m.json" else LGB().fit(rows, codes).booster_
    arguments = [str(PENGUINS), "-t", "species", "-m", str(save(model, tmp_path / file)), *options]
    assert main(["regions", *arguments, "-f", *MEASURES[:2]]) == 0
    names = {} if file == "m.skops" else {"classes": np.unique(y)}
    assert (
        json.loads(capsys.readouterr().out)["features"]
        == dm.regions(model, rows, features=MEASURES[:2], **names).to_geojson()["features"]
    )
    for view in (["--pairs", "2"], ["--plane", "fit"]):
        assert main(["plot", *arguments, *view, "-o", str(tmp_path / "a.png")]) == 0
