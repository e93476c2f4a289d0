"""What is learnt from a first pass over a table that may not fit in memory."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from demarcate._errors import InputError
from demarcate._files.model_columns import ModelColumns
from demarcate._files.reading import TableFile, match_column, require_within
from demarcate._progress import progress

SAMPLE_ROWS = 100_000
_MOST_CATEGORIES = 10_000
_ALWAYS_KEPT = -1.0


@dataclass(frozen=True, eq=False)
class Survey:
    """A `sample` of a file's `columns` that has every category, and the `count` of its rows.

    `names` are the columns that a model takes, and `known` says how if it was fitted elsewhere. `ids` are
    others, which go to the output as they are.
    """

    file: TableFile
    columns: Sequence[str] | None
    sample: pd.DataFrame
    count: int
    names: list[str]
    known: ModelColumns | None = None
    ids: Sequence[str] = ()

    @classmethod
    def of(cls, file: TableFile, columns: Sequence[str] | None) -> "Survey":
        """Read the whole table, which also finds any error in it."""
        while True:
            revisions = file.revisions
            sample, count = _sampled(file.batches(columns))
            if not count:
                raise InputError(f"{file.path.name} has a header but no rows.")
            if file.revisions == revisions:
                return cls(file, columns, sample, count, list(sample))

    def for_model(self, names: list[str], known: ModelColumns | None = None, ids: Sequence[str] = ()) -> "Survey":
        require_within(self.sample[names])
        return replace(self, names=names, known=known, ids=ids)

    @property
    def long_integers(self) -> list[str]:
        """The model's columns that floats would round."""
        return [name for name in self.names if name in self.file.long_integers]

    def batches(self) -> Iterator[pd.DataFrame]:
        return self.file.batches(self.columns)

    def rows(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Rows of the table as the model takes them."""
        # As integers these would be categories, of which the sample holds only some.
        measured = [name for name in self.long_integers if self.known is None or name not in self.known.categories]
        frame = frame.astype(dict.fromkeys(measured, float)) if measured else frame
        return frame[self.names] if self.known is None else self.known.rows(frame)

    def keys(self, columns: Any) -> list[Any]:
        """What the model calls one column or several, without the ids, which never change."""
        listed = [columns] if isinstance(columns, str | int) else columns
        named = [match_column(each, [*self.names, *self.ids]) if isinstance(each, str) else each for each in listed]
        return [self.key(column) for column in named if column not in self.ids]

    def key(self, column: Any) -> Any:
        """What the model calls a column that the user names. A position stays as it is."""
        if not isinstance(column, str):
            return column
        return self.rows(self.sample.iloc[:1]).columns[self.names.index(match_column(column, self.names))]


def _sampled(batches: Iterable[pd.DataFrame]) -> tuple[pd.DataFrame, int]:
    generator, count = np.random.default_rng(0), 0
    sample, keys = pd.DataFrame(), np.empty(0)
    seen: dict[str, set[Any]] = {}
    with progress("Reading the table") as report:
        for batch in batches:
            own = generator.random(len(batch))
            own[np.flatnonzero(np.isinf(batch.select_dtypes("floating")).any(axis=1))[:1]] = _ALWAYS_KEPT
            for name in batch.select_dtypes(exclude=["number", "datetime", "datetimetz"]):
                if len(known := seen.setdefault(name, set())) < _MOST_CATEGORIES:
                    new = (~batch[name].duplicated() & batch[name].notna() & ~batch[name].isin(known)).to_numpy()
                    own[new] = _ALWAYS_KEPT
                    known.update(batch[name][new])
            sample, keys, count = pd.concat([sample, batch]) if count else batch, np.r_[keys, own], count + len(batch)
            kept = np.sort(np.argsort(keys)[:SAMPLE_ROWS])
            sample, keys = sample.iloc[kept], keys[kept]
            report(None)
    return sample, count
