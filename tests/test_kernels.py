"""When kernels are compiled, how they are cached, and that plain Python gives the same answers."""

import gc
import inspect
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from numba.core import event
from numpy.testing import assert_allclose
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier
from test_package import run
from xgboost import XGBClassifier

import demarcate as dm
from demarcate._engines.nearest.clock import Clock
from demarcate._jit import Kernel
from demarcate._jit.stopwatch import stopwatch
from demarcate._loading import loading

CALL = "from trial.outer import answer; print(answer(1))"


@pytest.fixture
def call(tmp_path):
    """Runs, in a new process, a kernel whose helper's helper lives in another file."""
    (tmp_path / "trial").mkdir()
    for name, text in {
        "inner": "@helper\ndef inner(x):\n    return x + 1",
        "middle": "from trial.inner import inner\n@helper\ndef middle(x):\n    return inner(x)",
        "outer": "from trial.middle import middle\n@kernel\ndef answer(x):\n    return middle(x)",
    }.items():
        (tmp_path / "trial" / f"{name}.py").write_text("from demarcate._jit import helper, kernel\n" + text)
    start = f"import sys; sys.path.append({str(tmp_path)!r}); sys.dont_write_bytecode = True\n"
    return lambda before="": run(start + before + CALL, NUMBA_CACHE_DIR=str(tmp_path / "cache"))


def test_kernels_compile_once_with_one_notice(tmp_path):
    code = "import demarcate._learn.perceptron_rows as r, numpy as n; r.sum_columns(n.eye(2), n.ones(2), n.ones(2))"
    first, second = (run(code, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2))
    assert first.stderr.count("\n") == 1 and "compiling" in first.stderr and not second.stderr


def test_an_edited_helper_is_compiled_afresh(call, tmp_path):
    assert call().stdout == "2\n" and list((tmp_path / "cache").rglob("*.nbi"))
    inner = tmp_path / "trial" / "inner.py"
    inner.write_text(inner.read_text().replace("+ 1", "+ 2"))
    assert call().stdout == "3\n"


@pytest.mark.parametrize(
    "fault",
    [
        "import tempfile; tempfile.TemporaryFile = lambda **where: open('/', 'w')\n",
        "import os; os.replace = lambda *paths: open('/', 'w')\n",
    ],
    ids=["no folder is writable", "saving fails"],
)
def test_a_failing_cache_does_not_cost_the_answer(call, tmp_path, fault):
    assert call(fault).stdout == "2\n" and not list(tmp_path.rglob("*.nbi"))


def test_compiling_does_not_use_up_a_time_limit(monkeypatch):
    """Here a second passes at each of the compiler's passes, and at no other time."""
    with event.install_recorder("numba:run_pass") as passes:
        fake = SimpleNamespace(monotonic=lambda: len(passes.buffer))
        monkeypatch.setattr(inspect.getmodule(stopwatch), "time", fake)
        monkeypatch.setattr(stopwatch, "_offset", 0.0)
        monkeypatch.setattr("demarcate._engines.nearest.clock.stopwatch", stopwatch)
        clock = Clock(10.0)
        assert Kernel(lambda x: x + 1)(1) == 2
        assert len(passes.buffer) > 10 and clock.left() == 10


def test_straight_lines_need_no_compiler():
    code = """
import sys, numpy as np, demarcate as dm
from sklearn.linear_model import LogisticRegression
from demarcate import _jit
_jit._INTERPRETED_SECONDS = np.inf  # however slow this machine is
X = np.random.default_rng(0).normal(size=(60, 2))
for y in (X[:, 0] > 0, np.arange(60) % 3):
    model = LogisticRegression().fit(X, y)
    assert dm.plot(model, X, y).regions_.exact and dm.crossings(model, X[0], X[1]).exact
    for rules in ({}, {"whole": [0]}, {"target": 1}):
        assert set(dm.nearest(model, X[:3], **rules).status) == {"optimal"}
print("numba" in sys.modules)
"""
    assert run(code).stdout == "False\n"


def test_a_first_picture_of_a_small_forest_or_network_needs_no_compiler():
    code = """
import sys, demarcate as dm
from sklearn import datasets, ensemble, neural_network
from demarcate import _jit
_jit._INTERPRETED_SECONDS = float("inf")
X, y = datasets.make_moons(1000, noise=0.25, random_state=0)
for kind in (ensemble.RandomForestClassifier, neural_network.MLPClassifier):
    assert dm.plot(kind(random_state=0).fit(X, y), X, y).regions_.exact
print("numba" in sys.modules)
"""
    assert run(code).stdout == "False\n"


@pytest.mark.parametrize(
    ("took", "in_parts", "compiled"), [(0.1, False, True), (0.1, True, False), (0.001, False, False)]
)
def test_a_job_that_was_slow_to_interpret_is_compiled_when_it_is_repeated(monkeypatch, took, in_parts, compiled):
    monkeypatch.delitem(sys.modules, "demarcate._jit.compiler", raising=False)
    monkeypatch.setattr("demarcate._jit._INTERPRETED_SECONDS", 0.5)
    monkeypatch.setattr("demarcate._jit.time", SimpleNamespace(monotonic=iter([0.0, took]).__next__))
    kernel = Kernel(abs)
    assert kernel.for_job(True, in_parts)(-2) == 2
    assert (kernel.for_job(True, in_parts) is kernel) == compiled


def both_ways(monkeypatch, job):
    """What the job gives with its kernels interpreted, and compiled."""
    for choose in (lambda kernel, small, **_: kernel._interpret, lambda kernel, small, **_: kernel):
        monkeypatch.setattr(Kernel, "for_job", choose)
        yield job()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize(
    ("model", "tolerance"),
    [
        (RandomForestClassifier(10), 0),  # whole votes, with ties
        (RandomForestClassifier(10, max_depth=4), 0),
        (XGBClassifier(n_estimators=10), 0),
        (MLPClassifier((12, 12), max_iter=50), 1e-9),
    ],
)
def test_interpreted_and_compiled_regions_agree(monkeypatch, model, tolerance, classes):
    X, y = np.random.default_rng(classes).normal(size=(200, 2)), np.arange(200) % classes
    model.fit(X, y)
    interpreted, compiled = both_ways(monkeypatch, lambda: dm.regions(model, X))
    assert interpreted.exact and compiled.exact and interpreted.polygons.keys() == compiled.polygons.keys()
    for label, area in compiled.polygons.items():
        assert area.symmetric_difference(interpreted.polygons[label]).area <= tolerance


@pytest.mark.parametrize("collecting", [True, False])
def test_loading_leaves_the_garbage_collector_as_it_was(collecting):
    (gc.enable if collecting else gc.disable)()
    try:
        with pytest.raises(ImportError), loading():
            assert not gc.isenabled()
            raise ImportError
        assert gc.isenabled() == collecting
    finally:
        gc.enable()


@pytest.mark.parametrize("classes", [2, 5])
def test_interpreted_and_compiled_kernels_agree(monkeypatch, classes):
    rng = np.random.default_rng(classes)
    X = rng.normal(size=(40, 2)) * 5
    model = LogisticRegression().fit(X, (X @ rng.normal(size=(2, classes)) + rng.normal(size=(40, classes))).argmax(1))
    rules = [{}, {"limits": {0: (-20, 20)}, "norm": 1}, {"whole": [0], "target": 1}, {"whole": [0, 1], "norm": "inf"}]
    interpreted, compiled = both_ways(
        monkeypatch, lambda: (dm.regions(model, X).polygons, [dm.nearest(model, X[:5], **own).points for own in rules])
    )
    assert interpreted[0] == compiled[0]
    assert_allclose(interpreted[1], compiled[1], rtol=1e-12)
