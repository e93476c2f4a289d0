"""Makers of models that are no classifiers by scikit-learn's conventions. Each gives the fields of a `Fitted`."""

import warnings
from functools import partial

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper
from sklearn.base import clone
from sklearn.cluster import BisectingKMeans, KMeans, MiniBatchKMeans
from sklearn.ensemble import IsolationForest, RandomForestClassifier
from sklearn.neighbors import NearestCentroid

ESTIMATORS = {
    "k-means": KMeans(4, n_init=1, random_state=0),
    "mini-batch k-means": MiniBatchKMeans(2, n_init=1, random_state=0),
    "bisecting k-means": BisectingKMeans(5, random_state=0),
    "nearest centroid": NearestCentroid(),
    "shrunken centroid": NearestCentroid(shrink_threshold=0.5),
    "manhattan centroid": NearestCentroid(metric="manhattan"),
    "isolation forest": IsolationForest(n_estimators=9, max_samples=32, contamination=0.2, random_state=0),
    "isolation subspaces": IsolationForest(n_estimators=9, max_samples=32, max_features=0.7, random_state=0),
}


def from_estimator(name, X, y):
    model = clone(ESTIMATORS[name]).fit(X, y)
    return model, model.predict, "isolation" in name


def from_centroid_with_priors(X, y):
    priors = np.arange(1.0, len(set(y)) + 1)
    model = NearestCentroid(priors=(priors / priors.sum()).tolist()).fit(X, y)
    return model, model.predict, False


def from_statsmodels(name, X, y):
    import statsmodels.api as sm

    exog, cloglog = sm.add_constant(X), sm.families.Binomial(sm.families.links.CLogLog())
    with warnings.catch_warnings(action="ignore"):
        if name == "mnlogit":
            results = sm.MNLogit(y, exog).fit(maxiter=3, disp=0)
        elif name == "cloglog":
            results = sm.GLM(y > 0, exog, cloglog).fit(maxiter=2)
        else:
            results = {"logit": sm.Logit, "probit": sm.Probit}[name](y > 0, exog).fit(maxiter=3, disp=0)

    def predict(rows):
        shares = results.predict(np.c_[np.ones(len(rows)), rows])
        return shares.argmax(axis=1) if name == "mnlogit" else (shares > 0.5).astype(int)

    return results, predict, False


def keras_predict(model, cut=0.5):
    def predict(rows):
        with warnings.catch_warnings(action="ignore"):
            outputs = model.predict(np.asarray(rows, np.float32), verbose=0, batch_size=8192)
        return outputs.argmax(axis=1) if outputs.shape[1] > 1 else (outputs[:, 0] > cut).astype(int)

    return predict


def from_keras(X, y):
    import keras
    from keras import layers

    keras.utils.set_random_seed(0)
    two = len(set(y)) == 2
    model = keras.Sequential(
        [
            keras.Input(X.shape[1:]),
            layers.Normalization(mean=X.mean(axis=0), variance=X.var(axis=0)),
            layers.Dense(10, "relu"),
            layers.BatchNormalization(momentum=0.5),
            layers.Dropout(0.1),
            layers.Dense(1, "sigmoid") if two else layers.Dense(len(set(y)), "softmax"),
        ]
    )
    model.compile(keras.optimizers.Adam(0.05), "binary_crossentropy" if two else "sparse_categorical_crossentropy")
    with warnings.catch_warnings(action="ignore"):
        model.fit(X, y, batch_size=len(X), epochs=12, verbose=0)
    return model, keras_predict(model), False, False, 1e-5


def tree_ensemble_of(forest, source, dtype, **settings):
    """ONNX's TreeEnsemble for a forest. Its leaves each add to one target, so every class gets a copy of each tree."""
    fields, roots, weights, targets = {}, [], [], []
    for target, tree in ((k, each.tree_) for k in range(forest.n_classes_) for each in forest.estimators_):
        leaves = tree.children_left < 0
        roots.append(len(fields.get("featureids", [])))
        places = np.where(leaves, len(weights) + leaves.cumsum(), roots[-1] + (~leaves).cumsum()) - 1
        own = {"featureids": tree.feature, "splits": tree.threshold}
        for side, children in (("true", tree.children_left), ("false", tree.children_right)):
            own |= {f"{side}nodeids": places[children], f"{side}leafs": leaves[children].astype(int)}
        fields = {name: [*fields.get(name, []), *values[~leaves].tolist()] for name, values in own.items()}
        weights += tree.value[leaves, 0, target].tolist()
        targets += [target] * leaves.sum()
    fields["modes"] = numpy_helper.from_array(np.zeros(len(fields["splits"]), np.uint8))
    fields["splits"] = numpy_helper.from_array(np.array(fields["splits"], dtype))
    return helper.make_node(
        "TreeEnsemble",
        [source],
        ["sums"],
        domain="ai.onnx.ml",
        n_targets=int(forest.n_classes_),
        tree_roots=roots,
        leaf_targetids=targets,
        leaf_weights=numpy_helper.from_array(np.array(weights, dtype)),
        **{f"nodes_{name}": values for name, values in fields.items()},
        **settings,
    )


def scaled_tree_ensemble(X, y, trees=4, depth=3):
    """A float64 scaler, a TreeEnsemble and an ArgMax."""
    mean, spread = X.mean(axis=0), X.std(axis=0)
    forest = RandomForestClassifier(trees, max_depth=depth, random_state=0).fit((X - mean) / spread, y)
    graph = helper.make_graph(
        [
            helper.make_node("Sub", ["x", "mean"], ["centred"]),
            helper.make_node("Div", ["centred", "spread"], ["scaled"]),
            tree_ensemble_of(forest, "scaled", float, aggregate_function=0),
            helper.make_node("ArgMax", ["sums"], ["label"], axis=1, keepdims=0),
        ],
        "forest",
        [helper.make_tensor_value_info("x", TensorProto.DOUBLE, [None, X.shape[1]])],
        [helper.make_tensor_value_info("label", TensorProto.INT64, [None])],
        [numpy_helper.from_array(mean, "mean"), numpy_helper.from_array(spread, "spread")],
    )
    opsets = [helper.make_opsetid("", 20), helper.make_opsetid("ai.onnx.ml", 5)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)


def from_tree_ensemble(X, y):
    proto = scaled_tree_ensemble(X, y)
    session = onnxruntime.InferenceSession(proto.SerializeToString())
    return proto, lambda rows: session.run(None, {"x": np.asarray(rows, float)})[0], True


OTHER_MAKERS = {
    **{name: partial(from_estimator, name) for name in ESTIMATORS},
    "centroid with priors": from_centroid_with_priors,
    **{f"statsmodels {name}": partial(from_statsmodels, name) for name in ("logit", "probit", "cloglog", "mnlogit")},
    "keras": from_keras,
    "onnx tree ensemble": from_tree_ensemble,
}
