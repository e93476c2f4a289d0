"""A file that is loaded without trust runs no code and reads no other file. Every file here is harmless."""

import json
import zipfile
from functools import partial

import numpy as np
import onnx
import pandas as pd
import pytest
import skops.io
from onnx import TensorProto, helper, numpy_helper
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import (
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import SelectKBest, f_classif
from sklearn.gaussian_process import GaussianProcessClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV, StratifiedKFold, TunedThresholdClassifierCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from test_onnx_graphs import ROWS, WEIGHTS, model_of, node, runtime_labels

import demarcate as dm

FRAME, Y = pd.DataFrame(ROWS, columns=["a", "b"]), (ROWS[:, 0] > ROWS[:, 1] ** 2 / 4).astype(int)
MEMBERS = [("linear", LogisticRegression()), ("tree", DecisionTreeClassifier(max_depth=2))]
ORDINARY = {
    "search": GridSearchCV(LogisticRegression(), {"C": [1, 2]}),
    "scored search": GridSearchCV(
        LogisticRegression(), {"C": [1]}, scoring=["f1", "roc_auc"], refit="f1", cv=StratifiedKFold(2)
    ),
    "tuned threshold": TunedThresholdClassifierCV(LogisticRegression()),
    "selection": make_pipeline(SelectKBest(k=1), LogisticRegression()),
    "selector": make_pipeline(
        make_column_transformer((StandardScaler(), make_column_selector(dtype_include=np.number))), LogisticRegression()
    ),
    "calibration": CalibratedClassifierCV(LogisticRegression()),
    "isotonic": CalibratedClassifierCV(LogisticRegression(), method="isotonic"),
    "voting": VotingClassifier(MEMBERS),
    "stacking": StackingClassifier(MEMBERS),
    "neighbours": KNeighborsClassifier(),
    "ball tree": KNeighborsClassifier(algorithm="ball_tree", p=3),
    "gaussian process": GaussianProcessClassifier(optimizer=None),
    "categories": HistGradientBoostingClassifier(max_iter=3, categorical_features=["c"]),
}


@pytest.fixture
def dump(tmp_path):
    def write(model, edit=None):
        skops.io.dump(model, path := tmp_path / "m.skops")
        if edit:
            with zipfile.ZipFile(path) as archive:
                parts = {name: archive.read(name) for name in archive.namelist()}
            edit(schema := json.loads(parts["schema.json"]))
            with zipfile.ZipFile(path, "w") as archive:
                for name, data in {**parts, "schema.json": json.dumps(schema)}.items():
                    archive.writestr(name, data)
        return path

    return write


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary_skops_files_load(name, dump):
    rows = FRAME.assign(c=Y * (ROWS[:, 1] > 0))
    model = ORDINARY[name].fit(rows, Y)
    assert np.array_equal(dm.load(dump(model)).predict(rows), model.predict(rows))


@pytest.mark.parametrize(
    "changes",
    [
        {"__module__": "sklearn._loss.link", "__class__": "dataclass"},
        {"__module__": "sklearn._loss.loss", "__class__": "check_scalar"},
        {"__module__": "sklearn.utils.validation", "__class__": "check_memory"},
        {"__module__": "numpy", "__class__": "dtype", "__loader__": "TypeNode"},
        {"__module__": "sklearn.neighbors._kd_tree", "__class__": "KDTree", "__loader__": "TypeNode"},
    ],
)
def test_only_exact_names_in_their_own_roles_are_allowed(changes, dump):
    path = dump(FunctionTransformer(f_classif), lambda schema: schema["content"]["content"]["func"].update(changes))
    with pytest.raises(dm.InputError, match=f"{changes['__class__']}.*trust"):
        dm.load(path)


def test_a_partial_may_not_fix_the_arguments_of_any_call(dump):
    with pytest.raises(dm.InputError, match=r"functools\.partial.*trust"):
        dm.load(dump(FunctionTransformer(partial(f_classif, y=[0, 1]))))


def test_an_object_may_not_pose_as_another(dump):
    def pose(schema):
        settings = schema["content"]["content"]
        settings["inverse_func"]["__id__"] = settings["func"]["__id__"]

    with pytest.raises(dm.InputError, match="share one id"):
        dm.load(dump(FunctionTransformer(f_classif, np.exp), pose))


@pytest.mark.parametrize(
    "wrap",
    [
        lambda step: make_pipeline(make_column_transformer((step, "a")), LogisticRegression()),
        lambda step: FunctionTransformer(kw_args={"hidden": np.array([{step}], object)}),
    ],
)
def test_vectorisers_may_not_open_files(wrap, dump):
    dm.load(dump(wrap(CountVectorizer())))
    path = dump(wrap(CountVectorizer(input="filename")))
    with pytest.raises(dm.InputError, match=r"opens the files.*trust"):
        dm.load(path)
    dm.load(path, trust=True)


def test_settings_may_not_name_any_method(dump):
    stack = StackingClassifier(MEMBERS).fit(ROWS, Y)
    stack.stack_method_[1] = "get_params"
    for model in (stack, FixedThresholdClassifier(LogisticRegression(), response_method="get_params")):
        with pytest.raises(dm.InputError, match=r"get_params.*trust"):
            dm.load(dump(model))


def test_a_pipelines_cache_folder_is_forgotten(dump, tmp_path):
    loaded = dm.load(dump(make_pipeline(StandardScaler(), LogisticRegression(), memory=str(tmp_path / "cache"))))
    loaded.fit(ROWS, Y)
    assert not (tmp_path / "cache").exists()


def test_indices_are_checked_or_built_again(dump):
    neighbours = KNeighborsClassifier().fit(ROWS, Y)
    truth = neighbours.predict(ROWS)
    neighbours._tree.get_arrays()[1][:] = 0
    assert np.array_equal(dm.load(dump(neighbours)).predict(ROWS), truth)
    neighbours._y[0] = 9
    boosting = GradientBoostingClassifier(n_estimators=1).fit(ROWS, Y)
    boosting.n_features_in_ = 1
    for model in (neighbours, boosting):
        with pytest.raises(dm.InputError, match="damaged"):
            dm.load(dump(model))


def outside(location, name="w", shape=WEIGHTS.shape):
    tensor = TensorProto(name=name, dims=shape, data_type=TensorProto.FLOAT, data_location=TensorProto.EXTERNAL)
    tensor.external_data.add(key="location", value=location)
    return tensor


def hidden_in(place, location):
    """The product of x and weights that lie in the file `location`."""
    model, tensor = model_of(node("MatMul", "x w", "y")), outside(location)
    del model.graph.initializer[:]
    sparse = helper.make_sparse_tensor(outside(location, shape=[6]), numpy_helper.from_array(np.arange(6)), [2, 3])
    constant = node("Constant", "", "w", **({"sparse_value": sparse} if "sparse" in place else {"value": tensor}))
    if place == "initializer":
        model.graph.initializer.append(tensor)
    elif place == "sparse initializer":
        model.graph.sparse_initializer.append(sparse)
    elif "constant" in place:
        model.graph.node.insert(0, constant)
    elif "subgraph" in place:
        constant.output[0] = "inner"
        branch = helper.make_graph([constant], "branch", [], [helper.make_tensor_value_info("inner", 1, None)])
        model.graph.initializer.append(numpy_helper.from_array(np.array(True), "yes"))
        model.graph.node.insert(0, node("If", "yes", "w", then_branch=branch, else_branch=branch))
    else:
        model.functions.append(helper.make_function("own", "Weights", [], ["w"], [constant], model.opset_import))
        model.opset_import.append(helper.make_opsetid("own", 1))
        model.graph.node.insert(0, node("Weights", "", "w", domain="own"))
    return model


@pytest.mark.parametrize(
    "place",
    ["initializer", "sparse initializer", "constant", "sparse constant", "subgraph", "sparse subgraph", "function"],
)
def test_onnx_reads_only_its_own_data_file(place, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / "m.onnx").write_bytes(hidden_in(place, "other").SerializeToString())
    WEIGHTS.tofile("other")
    with pytest.raises(dm.InputError, match=r"other files 'other'.*trust"):
        dm.load(path)
    with pytest.raises(dm.InputError, match="still in 'other'"):
        dm.regions(onnx.load(path, load_external_data=False), ROWS)
    trusted = dm.load(path, trust=True)
    path.write_bytes(hidden_in(place, "m.onnx.data").SerializeToString())
    (tmp_path / "other").rename("m.onnx.data")
    models = trusted, dm.load(path)
    (tmp_path / "m.onnx.data").unlink()
    for model in models:
        assert np.array_equal(runtime_labels(model), (ROWS @ WEIGHTS).argmax(1))


def test_an_onnx_data_file_may_not_be_a_link(tmp_path):
    WEIGHTS.tofile(tmp_path / "other")
    (tmp_path / "m.onnx.data").symlink_to(tmp_path / "other")
    (tmp_path / "m.onnx").write_bytes(hidden_in("initializer", "m.onnx.data").SerializeToString())
    with pytest.raises(dm.InputError, match="other files"):
        dm.load(tmp_path / "m.onnx")
