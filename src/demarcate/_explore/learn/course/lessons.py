"""The lessons, each a run of short pages. Their text is in _data/lessons, a TOML file for each."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Any


@dataclass(frozen=True)
class Reading:
    """`picture` has the fields of a Picture."""

    title: str
    text: str
    example: str
    picture: Mapping[str, Any]


@dataclass(frozen=True)
class Experiment:
    """`setting` has the fields of the playground's state that the first step starts from."""

    title: str
    text: str
    setting: Mapping[str, Any]
    steps: Sequence[str]


@dataclass(frozen=True)
class Practice:
    """`key` is the kind of exercise."""

    title: str
    key: str


@dataclass(frozen=True)
class Recall:
    """`choices` gives the reply to each choice. That to the right one starts with "Right."."""

    title: str
    key: str
    question: str
    choices: Mapping[str, str]

    def mark(self, choice: int) -> tuple[bool, str]:
        reply = [*self.choices.values()][choice]
        return (True, reply) if reply.startswith("Right.") else (False, f"Not yet. {reply}")


@dataclass(frozen=True)
class Summary:
    title: str
    text: str


LessonPage = Reading | Experiment | Practice | Recall | Summary
_KINDS = {"reading": Reading, "experiment": Experiment, "practice": Practice, "recall": Recall, "summary": Summary}


@dataclass(frozen=True)
class Lesson:
    title: str
    pages: Sequence[LessonPage]

    @property
    def questions(self) -> list[Practice | Recall]:
        return [page for page in self.pages if isinstance(page, Practice | Recall)]


def _frozen(value: Any) -> Any:
    """The playground's state holds tuples where TOML has lists."""
    if isinstance(value, dict):
        return {key: _frozen(each) for key, each in value.items()}
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


def _read(text: str) -> Lesson:
    lesson = _frozen(tomllib.loads(text))
    return Lesson(lesson["title"], [_KINDS[page.pop("kind")](**page) for page in lesson["page"]])


_FILES = sorted((files("demarcate") / "_data" / "lessons").iterdir(), key=lambda file: file.name)
LESSONS = [_read(file.read_text(encoding="utf-8")) for file in _FILES if file.name.endswith(".toml")]
