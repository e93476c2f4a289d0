"""What a command has to say."""

import json
import math
import sys
from pathlib import Path
from typing import Any

PICTURES = (".png", ".svg", ".pdf")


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
            print(json.dumps(_plain(self._facts), default=str, indent=2), file=self._stream)


def one_line(text: str) -> str:
    """Without line breaks, or control codes from a table that a terminal would obey."""
    return "".join(character if character.isprintable() else " " for character in text)


def _plain(value: Any) -> Any:
    """In Python's own types, and with null for the numbers that JSON lacks."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, dict):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [*map(_plain, value)]
    return None if isinstance(value, float) and not math.isfinite(value) else value
