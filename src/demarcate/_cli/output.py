"""Where a command may write, and what it has to say."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from demarcate._errors import InputError

PICTURES = (".png", ".svg", ".pdf")


def check_destination(path: Path | None, endings: Sequence[str], *inputs: Path) -> None:
    """Refuse a bad destination before any work is done."""
    if path is None:
        return
    if path.suffix.lower() not in endings:
        raise InputError(f"Cannot write {path.name!r}: its name must end in {', '.join(endings)}.")
    if not path.parent.is_dir() or path.is_dir():
        raise InputError(f"Cannot write {str(path)!r}: it must be a file in a folder that exists.")
    if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
        raise InputError(f"Writing {str(path)!r} would destroy an input. Choose another name.")


class Report:
    """What a command has to say: lines for people, or with `as_json` one object for programs."""

    def __init__(self, as_json: bool, stream: Any = None) -> None:
        self._as_json, self._stream = as_json, stream or sys.stdout
        self._facts: dict[str, Any] = {}

    def say(self, line: str, **facts: Any) -> None:
        self._facts.update(facts)
        if line and not self._as_json:
            print(one_line(line), file=self._stream)

    def wrote(self, path: Path) -> None:
        self.say(f"Wrote {path}", output=str(path))

    def close(self) -> None:
        if self._as_json:
            print(json.dumps(self._facts, default=_plain, indent=2), file=self._stream)


def one_line(text: str) -> str:
    """Without line breaks, or control codes from a table that a terminal would obey."""
    return "".join(character if character.isprintable() else " " for character in text)


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
