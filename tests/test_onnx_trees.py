"""ONNX's TreeEnsemble, and what may come in front of trees, against ONNX Runtime."""

import numpy as np
import pandas as pd
import pytest
from onnx import numpy_helper
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler
from test_onnx_graphs import DOUBLE, FLOAT, INT64, ML, ROWS, form_labels, model_of, node, runtime_labels, session_of
from truth import assert_agrees, assert_exact, beside_cuts, blobs

import demarcate as dm
from demarcate._importers import import_model

skl2onnx = pytest.importorskip("skl2onnx", exc_type=ImportError)  # its releases trail scikit-learn's


def ensemble(*after, dtype=np.float32, mode=0, targets=(0, 1, 0), gives=FLOAT, batch=None, **settings):
    """A stump at 0.1 on the first column, and a tree that is a lone leaf."""
    trees = node(
        "TreeEnsemble",
        "x",
        "z" if after else "y",
        domain=ML,
        n_targets=max(targets) + 1,
        tree_roots=[0, 1],
        nodes_featureids=[0, 1],
        nodes_modes=numpy_helper.from_array(np.array([mode, 0], np.uint8)),
        nodes_splits=numpy_helper.from_array(np.array([0.1, 0], dtype)),
        nodes_trueleafs=[1, 1],
        nodes_falseleafs=[1, 1],
        nodes_falsenodeids=[1, 2],
        leaf_targetids=targets,
        leaf_weights=numpy_helper.from_array(np.array([0.125, 0.75, 0.125], dtype)),
        **{"nodes_truenodeids": [0, 2], **settings},
    )
    takes = FLOAT if dtype is np.float32 else DOUBLE
    model = model_of(trees, *after, takes=takes, gives=gives, batch=batch, half=dtype(0.5))
    model.opset_import[1].version = 5
    return model


@pytest.mark.parametrize("mode", range(4))
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_every_comparison(mode, dtype):
    model = ensemble(node("ArgMax", "z", "y", axis=1), dtype=dtype, mode=mode, gives=INT64)
    assert np.array_equal(form_labels(model), runtime_labels(model)) and len(set(runtime_labels(model))) == 2


@pytest.mark.parametrize("settings", [{"post_transform": 1}, {"aggregate_function": 0}, {"batch": 4}])
def test_settings(settings):
    assert np.array_equal(form_labels(ensemble(**settings)), runtime_labels(ensemble(**settings)))


def test_one_target():
    window, lone = ((-0.9, 1.1), (0, 1)), (0, 0, 0)
    with pytest.raises(dm.InputError, match="probability"):
        dm.regions(ensemble(targets=lone), bounds=window)
    squashed = ensemble(node("Sub", "z half", "margin"), node("Sigmoid", "margin", "y"), targets=lone)
    for found in (
        dm.regions(ensemble(targets=lone), bounds=window, output="probability"),
        dm.regions(squashed, bounds=window),
    ):
        assert found.exact and found.polygons[1].bounds[0] == pytest.approx(0.1)


def test_what_has_no_form_is_named():
    assert "equality" in import_model(ensemble(mode=4)).form.reason
    assert "greatest" in import_model(ensemble(aggregate_function=3)).form.reason
    assert "not linear" in import_model(ensemble(node("Relu", "z", "y"))).form.reason


def test_a_damaged_file_is_refused(tmp_path):
    (tmp_path / "m.onnx").write_bytes(ensemble(nodes_truenodeids=[7, 2]).SerializeToString())
    with pytest.raises(dm.InputError, match="out of range"):
        dm.load(tmp_path / "m.onnx")


def exported(step, X, y):
    fitted = make_pipeline(step, RandomForestClassifier(4, max_depth=4, random_state=0)).fit(X, y)
    return skl2onnx.to_onnx(fitted, X[:1], options={"zipmap": False})


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("step", [StandardScaler(), MinMaxScaler(), RobustScaler(), PCA()])
def test_steps_before_a_forest(step, dtype):
    X, y = blobs(3, spread=4)
    model = exported(step, X.astype(dtype), y)
    session = session_of(model)

    def predict(rows):
        return session.run(None, {"X": np.asarray(rows, dtype)})[0]

    found = dm.regions(model, X)
    assert_exact(found, predict, 1e-5)
    if not isinstance(step, PCA):
        assert_agrees(found, predict, beside_cuts(found))
        assert set(dm.nearest(model, X[:3]).status) == {"optimal"}


@pytest.mark.filterwarnings("ignore")
def test_a_scaler_for_each_named_column():
    X = pd.DataFrame(ROWS, columns=["a", "b"], dtype=np.float32)
    model = exported(make_column_transformer((MinMaxScaler(), ["b"]), (StandardScaler(), ["a"])), X, X.a > X.b**2)
    found, session = dm.regions(model, X), session_of(model)

    def predict(rows):
        return session.run(None, {key: rows[[key]].to_numpy(np.float32) for key in rows})[0]

    assert_exact(found, predict)
    assert_agrees(found, predict, beside_cuts(found))
