"""A page has no flags or arguments, so no message in one names any."""

import ast
import re
from pathlib import Path

import pytest

import demarcate as dm
from demarcate._errors import InputError, in_page

FOR_PROGRAMS = re.compile(r"--[a-z]|\w=|\(X\b")
REACH_PAGES = ["_engines/**/*.py", "_explore/**/*.py", "_files/*.py", "_api/framing.py", "_api/plane.py"]


def messages(path):
    """The text of each error that a file raises, with a word in place of each value."""
    for raised in (node for node in ast.walk(ast.parse(path.read_text("utf-8"))) if isinstance(node, ast.Raise)):
        yield " ".join(map(text_of, getattr(raised.exc, "args", [])))


def text_of(part):
    if isinstance(part, ast.JoinedStr):
        return "".join(map(text_of, part.values))
    if isinstance(part, ast.Constant):
        return str(part.value)
    return "A whole message." if ast.unparse(part) == "{error}" else "Value"


def test_the_librarys_messages():
    paths = [path for pattern in REACH_PAGES for path in Path(dm.__file__).parent.glob(pattern)]
    technical = [message for path in paths for message in messages(path) if FOR_PROGRAMS.search(message)]
    assert len(technical) > 10
    assert [shown for shown in map(in_page, technical) if FOR_PROGRAMS.search(shown)] == []


@pytest.mark.parametrize(
    ("error", "shown"),
    [
        (InputError("'a. B --c' holds 1.5. Say which with --decimal . or --decimal ,"), "'a. B --c' holds 1.5."),
        (
            InputError("The model's column is odd. Pass X. Mend the file's cell."),
            "The model's column is odd. Mend the file's cell.",
        ),
        (InputError("size=big is constant."), "size=big is constant."),
        (KeyError("k"), "KeyError: 'k'"),
    ],
)
def test_the_cause_and_the_users_words_stay(error, shown):
    assert in_page(error) == shown


def test_a_refusal_in_the_explorer(visit, monkeypatch):
    def refuse(*arguments, **options):
        raise dm.LimitError("The exact answer needs too many cells. Try exact=False to trace it.")

    with dm.explore(
        dm.Hyperplane([1, 1, 1], -1), [[0, 0, 0], [1, 2, 1], [2, 0, 3]], features=[0, 1], block=False
    ) as page:
        tab = visit(page.url)
        monkeypatch.setattr("demarcate._explore.explorer.exploration.Exploration.content", refuse)
        tab.slide("x", "End")
        tab.sees("caption", "The exact answer needs")
        assert tab.text("caption").endswith("cells.")
