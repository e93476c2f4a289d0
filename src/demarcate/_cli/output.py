"""What a command has to say."""

import json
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
            print(json.dumps(self._facts, default=_plain, indent=2), file=self._stream)


def one_line(text: str) -> str:
    """Without line breaks, or control codes from a table that a terminal would obey."""
    return "".join(character if character.isprintable() else " " for character in text)


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
