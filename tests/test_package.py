"""What importing costs, and whether the docs' examples run."""

import doctest
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

import demarcate as dm

ROOT = Path(__file__).parent.parent
PAGES = [
    page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))] if "```py" in page.read_text("utf-8")
]


def run(code, **environment):
    return subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True, env=os.environ | environment
    )


@pytest.mark.parametrize("bounds", [(-1, 1), [(-1, 1), (-1, 1)]])
def test_import_and_tracing_load_only_the_libraries_that_they_need(bounds):
    code = f"import sys, demarcate as dm; dm.regions(lambda r: r[:, 0] > 0, bounds={bounds}); print(*sys.modules)"
    assert not {"numba", "matplotlib", "sklearn", "pandas", "scipy"} & set(run(code).stdout.split())


def test_every_public_name_loads():
    assert all(getattr(dm, name).__doc__ for name in dm.__all__)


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
        for name, heading in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            assert target.exists() and (not heading or heading in anchors(target)), (page.name, name, heading)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readme_lists_every_page():
    listed = set(re.findall(r"\]\(docs/([\w-]+\.md)", (ROOT / "README.md").read_text("utf-8")))
    assert listed == {page.name for page in (ROOT / "docs").glob("*.md")}
