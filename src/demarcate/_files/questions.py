"""What a file leaves open, as data, so that each interface can ask in its own way."""

from collections.abc import Mapping
from typing import Any

from demarcate._errors import InputError


class OpenQuestion(InputError):
    """The `finding` says what is unclear, and `advice` how to settle it on the command line.

    Each of `choices`, by its wording, holds the reader's options that settle it.
    """

    def __init__(self, finding: str, advice: str, choices: Mapping[str, Mapping[str, Any]]) -> None:
        super().__init__(f"{finding} {advice}")
        self.finding, self.choices = finding, choices
