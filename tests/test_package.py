"""What importing costs, how kernels are compiled, and whether the docs' examples run."""

import doctest
import os
import re
import runpy
import subprocess
import sys
import time
from pathlib import Path

import numba
import pytest

import demarcate as dm
from demarcate._engines.nearest.clock import Clock

ROOT = Path(__file__).parent.parent
PAGES = [
    page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))] if "```py" in page.read_text("utf-8")
]
STUMP = """
import demarcate as dm
from sklearn.tree import DecisionTreeClassifier
print(dm.regions(DecisionTreeClassifier().fit([[0], [1]], [0, 1]), [[0], [1]]).exact)
"""


def run(code, **environment):
    return subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True, env=os.environ | environment
    )


@pytest.mark.parametrize(("bounds", "needed"), [((-1, 1), set()), ([(-1, 1), (-1, 1)], {"scipy"})])
def test_import_and_tracing_load_only_the_libraries_that_they_need(bounds, needed):
    code = f"import sys, demarcate as dm; dm.regions(lambda r: r[:, 0] > 0, bounds={bounds}); print(*sys.modules)"
    assert {"numba", "matplotlib", "sklearn", "pandas", "scipy"} & set(run(code).stdout.split()) == needed


def test_every_public_name_loads():
    assert all(getattr(dm, name).__doc__ for name in dm.__all__)


def test_kernels_compile_once_with_one_notice(tmp_path):
    first, second = (run(STUMP, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(2))
    assert first.stderr.count("\n") == 1 and "compiling" in first.stderr
    assert (second.stdout, second.stderr) == ("True\n", "")


def test_compiling_does_not_use_up_a_time_limit():
    clock = Clock(0.25)
    with numba.core.compiler_lock.global_compiler_lock:
        before = clock.left()
        time.sleep(0.01)
        assert clock.left() == before
    assert clock.left() < before


def test_kernels_work_with_nowhere_to_cache_them():
    refuse = (
        "from numba.core.caching import _CacheLocator\n_CacheLocator.ensure_cache_path = lambda self: open('/', 'w')"
    )
    assert run(refuse + STUMP).stdout == "True\n"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_in_the_docs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for kind, code in re.findall(r"```(python|pycon)\n(.*?)```", page.read_text("utf-8"), re.DOTALL):
        if kind == "python":
            exec(code, names)
        else:
            example = doctest.DocTestParser().get_doctest(code, names, page.name, None, 0)
            runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
            assert not runner.run(example, clear_globs=False).failed
            names = example.globs


def test_the_reference_is_current_and_every_link_leads_somewhere():
    made = runpy.run_path(str(ROOT / "docs" / "make_reference.py"))
    assert made["reference"]() == made["PAGE"].read_text("utf-8")
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
        for target in re.findall(r"\]\(([^)#]+)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page.name, target)
