"""An uploaded table, and the sample that three of its columns make."""

import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from demarcate._errors import InputError, LimitError, listing
from demarcate._explore.learn.samples import MOST_CLASSES, Sample, standardised
from demarcate._files.reading import TableFile
from demarcate._tables.labels import factorize
from demarcate._tables.wording import format_exactly

MOST_BYTES = 2_000_000
ENDINGS = (".csv", ".tsv", ".txt")
TOO_LARGE = "That file is over the limit of 2 MB."
_MOST_ROWS, _FEWEST_TO_TELL_A_COUNT = 5000, 8
_ID_NAME = re.compile(r"(?i:^(row[\W_]?(names?|number)?|index|unnamed.*)$|(^|[\W_])(id|no|nr)\.?$)|[a-z](Id|ID)$")
_CLASS_NAME = re.compile(r"class|label|target|outcome|y", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Upload:
    name: str
    frame: pd.DataFrame
    headed: bool

    @classmethod
    def read(cls, name: str, content: bytes, answers: Mapping[str, Any]) -> "Upload":
        """`answers` are the choices made so far. An OpenQuestion asks for one more."""
        if len(content) > MOST_BYTES:
            raise LimitError(TOO_LARGE)
        if Path(name).suffix.lower() not in ENDINGS:
            raise InputError(f"{name} is not a table. Upload a file that ends in {', '.join(ENDINGS)}.")
        if not content.strip():
            raise InputError(f"{name} is empty. Upload a table with a row for each point.")
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / re.sub(r"[^\w .-]", "_", name)[-60:]  # the reader's messages quote this name
            path.write_bytes(content)
            file = TableFile(path, **answers)
            return cls(name, file.read().replace([np.inf, -np.inf], np.nan), file.headed)

    @cached_property
    def axes(self) -> list[str]:
        """The columns that can be an axis."""
        return [name for name, cells in self.frame.select_dtypes("number").items() if cells.nunique() > 1]

    @cached_property
    def targets(self) -> list[str]:
        """The columns that can give the classes."""
        return [name for name, cells in self.frame.items() if 2 <= cells.nunique() <= MOST_CLASSES]

    def offers(self, columns: Sequence[str]) -> bool:
        return bool(columns) and set(columns[:2]) <= set(self.axes) and columns[2] in self.targets

    def likely_columns(self) -> tuple[str, ...]:
        """Two axes, and the classes: by their name, or else words, or else at either end of the table.

        As axes, row ids come last, after columns with few values or many gaps.
        """
        frame = self.frame
        targets = [name for name in self.targets if len(set(self.axes) - {name}) >= 2]
        if not targets:
            raise InputError(
                f"The table needs two number columns and one of 2 to {MOST_CLASSES} classes. It has {listing(frame)}."
            )
        ids = {name for name in self.axes if _is_id(name, frame[name])}
        others = [name for name in frame if name not in ids]
        named = [name for name in targets if _CLASS_NAME.fullmatch(name)]
        words = [name for name in targets if name not in self.axes]
        coded = sorted(targets, key=lambda name: (frame[name].nunique() > 2, -targets.index(name)))
        target = (named or sorted(words or coded, key=lambda name: name not in others[:1] + others[-1:]))[0]
        axes = sorted(
            (name for name in self.axes if name != target),
            key=lambda name: (name in ids, frame[name].isna().mean() > 0.5, name in targets),
        )
        return *axes[:2], target

    def sample(self, columns: Sequence[str]) -> Sample:
        """The rows that have all three values."""
        *axes, target = columns
        rows = self.frame.dropna(subset=list(columns))
        if len(rows) > _MOST_ROWS:
            raise LimitError(f"The playground takes up to {_MOST_ROWS:,} rows, and {self.name} has {len(rows):,}.")
        if len(rows) < 2:
            raise InputError(f"Fewer than two rows have values for all of {listing(columns)}. Choose other columns.")
        labels, codes = factorize(rows[target].to_numpy(object))
        spelled = tuple(format_exactly(label) if isinstance(label, float) else str(label) for label in labels)
        return standardised(Sample(rows[axes].to_numpy(float), codes, spelled, tuple(axes), (*map(str, rows.index),)))


def _is_id(name: str, cells: pd.Series) -> bool:
    """By its name, or as whole numbers that never repeat, and either only rise or leave no number out."""
    if _ID_NAME.search(name):
        return True
    if len(cells) < _FEWEST_TO_TELL_A_COUNT or not cells.is_unique or (cells % 1 != 0).any():
        return False
    return bool(cells.is_monotonic_increasing or cells.max() - cells.min() == len(cells) - 1)
