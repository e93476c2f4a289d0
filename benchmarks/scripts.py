"""Whole programs, from the start of Python to its exit, against the same program written with scikit-learn alone."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from importlib.resources import files

from harness import Line, timed_in_turn

_MODELS = {
    "forest": "from sklearn.ensemble import RandomForestClassifier\nmodel = RandomForestClassifier(random_state=0)",
    "network": "from sklearn.neural_network import MLPClassifier\nmodel = MLPClassifier(random_state=0)",
    "XGBoost": "from xgboost import XGBClassifier\nmodel = XGBClassifier(n_jobs=1)",
    "RBF SVC": "from sklearn.svm import SVC\nmodel = SVC()",
}
_FIT = """
from sklearn.datasets import make_moons
X, y = make_moons(1000, noise=0.25, random_state=0)
model.fit(X, y)
"""
_PLOT = "import io, demarcate as dm\ndm.plot(model, X, y).figure_.savefig(io.BytesIO())"
_DISPLAY = """
import io, numpy
from sklearn.inspection import DecisionBoundaryDisplay
display = DecisionBoundaryDisplay.from_estimator(model, X)
display.ax_.scatter(*numpy.asarray(X).T, c=y)
display.figure_.savefig(io.BytesIO())
"""
_PENGUINS = str(files("demarcate") / "_data" / "penguins.csv")
_SHOWN = ["bill_length_mm", "bill_depth_mm"]
_FIT_TABLE = f"""
import pandas as pd
from sklearn.model_selection import train_test_split
table = pd.read_csv({_PENGUINS!r}).dropna(subset={_SHOWN})
X, y = table[{_SHOWN}], table["species"].factorize()[0]
train, test, y_train, y_test = train_test_split(X, y, random_state=0)
print(model.fit(train, y_train).score(test, y_test))
"""
_PEER = "scikit-learn's display, same model"


def program(*arguments: str, first_ever: bool = False) -> Callable[[], None]:
    """A job that runs Python. The first run ever finds no compiled kernels."""

    def run() -> None:
        with tempfile.TemporaryDirectory() as folder:
            cache = {"NUMBA_CACHE_DIR": folder} if first_ever else {}
            command = [sys.executable, *arguments]
            subprocess.run(command, check=True, capture_output=True, cwd=folder, env=os.environ | cache)

    return run


def against_display(work: str, ours: list[str], peer: str) -> Iterator[Line]:
    usual, first, theirs = timed_in_turn(program(*ours), program(*ours, first_ever=True), program("-c", peer))
    yield Line(work, usual, theirs, slower=1.2, note=_PEER)
    yield Line(f"{work}, the first run ever", first, theirs, slower=2, note=_PEER)


def scripts() -> Iterator[Line]:
    for name, model in _MODELS.items():
        yield from against_display(f"a whole script, {name}", ["-c", model + _FIT + _PLOT], model + _FIT + _DISPLAY)
    command = ["-m", "demarcate", "plot", _PENGUINS, "-t", "species", "--columns", *_SHOWN, "-m", "forest"]
    peer = _MODELS["forest"] + _FIT_TABLE + _DISPLAY
    yield from against_display("`demarcate plot`, forest", [*command, "-o", "picture.png"], peer)


def first_calls() -> Iterator[Line]:
    """What the first call adds to a script that only fits the model and predicts."""
    start = _MODELS["forest"] + _FIT + "model.predict(X)\n"
    for verb, arguments in {"regions": "model, X", "nearest": "model, X[:3], data=X"}.items():
        script = partial(program, "-c", f"{start}import demarcate as dm\ndm.{verb}({arguments})")
        usual, first, bare = timed_in_turn(script(), script(first_ever=True), program("-c", start), rounds=3)
        work, note = f"a script that ends with `{verb}`, forest", "the script without it"
        yield Line(work, usual, bare, note=note)
        yield Line(f"{work}, the first run ever", first, bare, note=note)
