"""ONNX graphs built node by node, against ONNX Runtime."""

import itertools
import pickle

import numpy as np
import onnxruntime
import pytest
from onnx import TensorProto, helper, numpy_helper
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from zoo import sklearn_to_onnx

import demarcate as dm
from demarcate._forms.classifier import BlackBox
from demarcate._importers import import_model

FLOAT, DOUBLE, INT64 = TensorProto.FLOAT, TensorProto.DOUBLE, TensorProto.INT64
ROWS = np.r_[np.random.default_rng(0).normal(scale=3, size=(296, 2)), [[0.1, 0], [np.nextafter(0.1, 1), 0]] * 2]
WEIGHTS = np.array([[1, -1, 0.5], [0.5, 2, -3]], np.float32)
ML = "ai.onnx.ml"


def node(operator, inputs, outputs, **settings):
    return helper.make_node(operator, inputs.split(), outputs.split(), **settings)


def model_of(*nodes, takes=FLOAT, gives=FLOAT, batch=None, opset=17, **constants):
    graph = helper.make_graph(
        nodes,
        "graph",
        [helper.make_tensor_value_info("x", takes, [batch, 2])],
        [helper.make_tensor_value_info("y", gives, None)],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in {"w": WEIGHTS, **constants}.items()],
    )
    opsets = [helper.make_opsetid("", opset), helper.make_opsetid(ML, 3)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=9)


def session_of(model):
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def runtime_labels(model, rows=ROWS):
    given = model.graph.input[0].type.tensor_type
    typed, session = rows.astype(helper.tensor_dtype_to_np_dtype(given.elem_type)), session_of(model)
    batches = np.split(typed, len(rows) // (given.shape.dim[0].dim_value or len(rows)))
    found = np.concatenate([session.run(None, {"x": batch})[0] for batch in batches])
    return found.argmax(1) if found.dtype.kind == "f" else found.ravel()


def form_labels(model):
    """None if the model has no exact form."""
    classifier, inputs = import_model(model), ROWS
    if isinstance(classifier.form, BlackBox):
        return None
    for step in classifier.features.steps:
        inputs = step.transform(inputs)
    return np.array(classifier.classes)[classifier.form.scores_of(inputs).argmax(1)]


def stump(weights, scored=(0,), labels=(5, 7), base=(), source="x", dtype=None):
    numbers = {"nodes_values": [0.1, 0, 0], "class_weights": weights, **({"base_values": base} if len(base) else {})}
    if dtype:
        numbers = {f"{name}_as_tensor": numpy_helper.from_array(np.array(own, dtype)) for name, own in numbers.items()}
    return node(
        "TreeEnsembleClassifier",
        source,
        "y scores",
        domain=ML,
        nodes_treeids=[0, 0, 0],
        nodes_nodeids=[0, 1, 2],
        nodes_featureids=[0, 0, 0],
        nodes_modes=["BRANCH_LEQ", "LEAF", "LEAF"],
        nodes_truenodeids=[1, 0, 0],
        nodes_falsenodeids=[2, 0, 0],
        class_treeids=[0] * len(weights),
        class_nodeids=np.repeat([1, 2], len(scored)).tolist(),
        class_ids=[*scored, *scored],
        classlabels_int64s=labels,
        **numbers,
    )


SCORES = node("MatMul", "x w", "z")
STEP = [-1.0, 1.0]
EXACT = {
    "float32 as tensors": model_of(stump(STEP, dtype=np.float32, base=[0.5]), gives=INT64),
    "float64 as tensors": model_of(stump(STEP, dtype=np.float64), takes=DOUBLE, gives=INT64),
    "float64 rows": model_of(stump(STEP), takes=DOUBLE, gives=INT64),
    "float64 rows, rounded": model_of(
        node("Cast", "x", "c", to=FLOAT), stump(STEP, source="c"), takes=DOUBLE, gives=INT64
    ),
    "integer rows": model_of(node("Cast", "x", "c", to=FLOAT), stump(STEP, source="c"), takes=INT64, gives=INT64),
    "scaler": model_of(
        node("Scaler", "x", "s", domain=ML, offset=[1.0], scale=[3.0]),
        stump(STEP, source="s"),
        takes=DOUBLE,
        gives=INT64,
    ),
    "fixed batch": model_of(
        node("Reshape", "x shape", "r"),
        node("MatMul", "r w", "z"),
        node("Relu", "z", "on"),
        node("Add", "on z", "sum"),
        node("Softmax", "sum", "y"),
        batch=4,
        shape=[4, 2],
    ),
    "old softmax": model_of(SCORES, node("Softmax", "z", "y"), opset=11),
    "maximum": model_of(
        SCORES, node("Neg", "z", "n"), node("Max", "z n", "m"), node("ArgMax", "m", "y", axis=1), gives=INT64
    ),
}


@pytest.mark.parametrize("name", EXACT)
def test_exact_forms(name, tmp_path):
    (tmp_path / "m.onnx").write_bytes(EXACT[name].SerializeToString())
    truth = runtime_labels(EXACT[name])
    assert len(set(truth)) > 1 and np.array_equal(form_labels(dm.load(tmp_path / "m.onnx")), truth)


def test_integer_rows_are_cut_where_the_runtime_cuts_them():
    found = dm.regions(EXACT["integer rows"], bounds=((-2, 2), (0, 1)))
    assert found.exact and found.polygons[7].area == pytest.approx(1)


IMPUTER = node("Imputer", "x", "filled", domain=ML, imputed_value_floats=[1.0], replaced_value_float=np.nan)
TRACED = {
    "several sigmoids": model_of(SCORES, node("Sigmoid", "z", "y")),
    "one row's classes": model_of(SCORES, node("Softmax", "z", "y", axis=0)),
    "ArgMax": model_of(SCORES, node("ArgMax", "z", "y"), gives=INT64),
    "only some": model_of(IMPUTER, node("Add", "x filled", "sum"), node("MatMul", "sum w", "y")),
    "Dropout": model_of(SCORES, node("Dropout", "z ratio on", "y"), ratio=np.float32(0.5), on=True),
    "float16": model_of(node("Cast", "x", "c", to=FLOAT), node("MatMul", "c w", "y"), takes=TensorProto.FLOAT16),
    "rounds to integers": model_of(
        node("Div", "x two", "d"), node("Cast", "d", "c", to=FLOAT), node("MatMul", "c w", "y"), takes=INT64, two=2
    ),
}


@pytest.mark.parametrize("words", TRACED)
def test_what_cannot_be_modelled_is_named(words):
    assert words in import_model(TRACED[words]).form.reason


def test_a_sparse_bias_is_not_taken_for_no_bias():
    model = model_of(node("Gemm", "x w b", "y"))
    values, places = numpy_helper.from_array(np.float32([9]), "b"), numpy_helper.from_array(np.array([1]))
    model.graph.sparse_initializer.append(helper.make_sparse_tensor(values, places, [3]))
    assert "sparse" in import_model(model).form.reason


def test_the_runtimes_rules_for_a_trees_class():
    random, exact = np.random.default_rng(0), 0
    layouts = [((0,), (5, 7)), ((1,), (5, 7)), ((0, 1), (0, 1)), ((0, 1), (5, 7, 9)), ((0, 1, 2), (5, 7, 9))]
    for (scored, labels), bases, low, _ in itertools.product(layouts, range(4), (-1, 0), range(4)):
        if bases in ((0, 1, 2) if len(labels) == 2 else (0, 3)):
            weights, base = random.uniform(low, 1, 2 * len(scored)), random.uniform(-0.6, 0.6, bases)
            model = model_of(stump(weights.tolist(), scored, labels, base.tolist()), gives=INT64)
            if (own := form_labels(model)) is not None:
                exact += 1
                assert np.array_equal(own, runtime_labels(model)), (scored, labels, weights, base)
    assert exact > 50


def test_a_members_classes_are_not_the_models():
    names = np.array(["a", "b", "c"])[(ROWS @ WEIGHTS).argmax(1)]
    model = OneVsRestClassifier(LogisticRegression()).fit(ROWS, names)
    found = dm.regions(sklearn_to_onnx(model, ROWS), ROWS, tolerance=0.05)
    assert np.array_equal(found.label_at(ROWS), model.predict(ROWS))


@pytest.mark.parametrize("kind", ["model", "session", "session of a file"])
def test_results_pickle(kind, tmp_path):
    model = EXACT["old softmax"]
    (path := tmp_path / "m.onnx").write_bytes(model.SerializeToString())
    given = {"model": model, "session": session_of(model), "session of a file": onnxruntime.InferenceSession(path)}[
        kind
    ]
    saved = pickle.dumps((dm.regions(given, ROWS), dm.nearest(given, ROWS[:2])))
    path.unlink()
    regions, nearest = pickle.loads(saved)
    assert np.array_equal(regions.label_at(ROWS), runtime_labels(model))
    assert (runtime_labels(model, nearest.points) != runtime_labels(model, ROWS[:2])).all()


def test_a_model_that_cannot_run_prints_nothing(capfd):
    for model in (model_of(stump(STEP, dtype=np.float64), gives=INT64), model_of(node("Unheard", "x", "y"))):
        with pytest.raises(dm.InputError, match="cannot run"):
            dm.regions(model, ROWS)
    assert capfd.readouterr() == ("", "")
