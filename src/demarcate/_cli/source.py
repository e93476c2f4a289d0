"""A command's table, and how to read it."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from demarcate._cli.output import Report

if TYPE_CHECKING:
    from demarcate._files.reading import TableFile


@dataclass(frozen=True)
class Source:
    path: Path
    target: str | None
    text: list[str] | None
    decimal: str | None
    header: bool | None
    only_numbers: bool = False

    def open(self, report: Report) -> "TableFile":
        from demarcate._files.reading import TableFile

        file = TableFile(self.path, self.target, self.text or (), self.decimal, self.header, self.only_numbers)
        for note in file.notes:
            report.say(note, notes=file.notes)
        return file
