"""`regions` against a fine grid, for clusterers, statsmodels, Keras and ONNX."""

import os
from collections.abc import Iterator

import numpy as np
import pandas as pd
from boundaries import against_grid
from harness import Line
from samples import data
from sklearn.cluster import KMeans
from sklearn.ensemble import IsolationForest, RandomForestClassifier
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

TARGET = 25


def other_libraries() -> Iterator[Line]:
    os.environ.setdefault("KERAS_BACKEND", "torch")
    import keras
    import onnxruntime
    import skl2onnx
    import statsmodels.api as sm
    import statsmodels.formula.api as smf

    X, y = data("moons")
    for model in (KMeans(8, random_state=0), NearestCentroid(), IsolationForest(random_state=0)):
        yield against_grid(f"`regions`, {type(model).__name__}, moons", model.fit(X, y), X, TARGET)
    logit = sm.Logit(y, sm.add_constant(X)).fit(disp=0)
    yield against_grid(
        "`regions`, statsmodels logit, moons",
        logit,
        X,
        TARGET,
        lambda rows: logit.predict(sm.add_constant(rows, has_constant="add")) > 0.5,
    )
    frame = pd.DataFrame(X, columns=["a", "b"]).assign(group=np.resize(["u", "v", "w"], len(X)), y=y)
    probit = smf.probit("y ~ a + b + group", frame).fit(disp=0)
    yield against_grid("`regions`, statsmodels formula, moons", probit, frame, TARGET, features=["a", "b"])
    keras.utils.set_random_seed(0)
    hidden = [keras.layers.Dense(64, "relu") for _ in range(3)]
    network = keras.Sequential([keras.Input((2,)), *hidden, keras.layers.Dense(1, "sigmoid")])
    network.compile("adam", "binary_crossentropy")
    network.fit(X, y, epochs=10, verbose=0)
    yield against_grid("`regions`, Keras 3×64 network, moons", network, X, TARGET, network.predict_on_batch)
    forest = make_pipeline(StandardScaler(), RandomForestClassifier(100, random_state=0)).fit(X, y)
    proto = skl2onnx.to_onnx(forest, X[:1], options={"zipmap": False})
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(proto.SerializeToString(), options)
    yield against_grid(
        "`regions`, ONNX scaler and forest in float64, moons",
        proto,
        X,
        TARGET,
        lambda rows: session.run(["label"], {"X": rows}),
    )
