"""What is learnt from a first pass over a table that may not fit in memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import pandas as pd

from demarcate._domain.domain import Domain, domain_of
from demarcate._errors import InputError, LimitError
from demarcate._files.model_columns import ModelColumns
from demarcate._files.reading import TableFile, match_column, require_within
from demarcate._files.sampling import Sampler, extremes
from demarcate._progress import progress
from demarcate._tables.reading import read_rows

SAMPLE_ROWS = 100_000
_SAMPLE_CELLS, _FEWEST_SAMPLED = 20_000_000, 5000
_MOST_CELLS_HELD = 50_000_000
_SMALL_BYTES = 2**24

_Read = TypeVar("_Read")


@dataclass(frozen=True, eq=False)
class Survey:
    """A `sample` of the `count` rows in a file's `columns`, and the rows that hold their `extremes`.

    `unlabelled` further rows were passed over. `names` are the columns that a model takes, and `known` says how if
    it was fitted elsewhere. `ids` are others, which go to the output as they are.
    """

    file: TableFile
    columns: Sequence[str] | None
    sample: pd.DataFrame
    extremes: pd.DataFrame
    count: int
    unlabelled: int = 0
    names: Sequence[str] = ()
    known: ModelColumns | None = None
    ids: Sequence[str] = ()

    @classmethod
    def for_streaming(cls, file: TableFile, columns: Sequence[str] | None, first_format: bool = False) -> "Survey":
        """Read the table just as `batches` will, which also finds any error in it.

        A stored job in the `first_format` must get the sample that its model was fitted on.
        """
        return _settled(file, lambda: cls._of(file, columns, file.batches(columns), first_format=first_format))

    @classmethod
    def sampled(cls, file: TableFile, columns: Sequence[str] | None, labelled_only: bool) -> "Survey":
        return _settled(file, lambda: cls._of(file, columns, _frames(file, columns), labelled_only))

    @classmethod
    def whole(cls, file: TableFile, columns: Sequence[str] | None) -> "Survey":
        """With every row in its sample."""
        table = _settled(file, lambda: _joined(file, columns))
        return cls(file, columns, table, table.iloc[:0], len(table))

    @classmethod
    def _of(
        cls,
        file: TableFile,
        columns: Sequence[str] | None,
        batches: Iterable[pd.DataFrame],
        labelled_only: bool = False,
        first_format: bool = False,
    ) -> "Survey":
        fitting = min(SAMPLE_ROWS, max(_SAMPLE_CELLS // len(columns or file.names), _FEWEST_SAMPLED))
        sampler = Sampler(SAMPLE_ROWS, None, keep_crowds=True) if first_format else Sampler(fitting, file.target)
        found: list[pd.DataFrame] = []
        count = total = 0
        for batch in _watched(file, batches):
            rows = batch.dropna(subset=[file.target]) if labelled_only and batch[file.target].hasnans else batch
            sampler.add(rows)
            found.append(extremes(rows))
            if sum(map(len, found)) > fitting:
                found = [extremes(pd.concat(found))]
            count, total = count + len(rows), total + len(batch)
        return cls(file, columns, sampler.sample(), extremes(pd.concat(found)), count, total - count)

    @property
    def is_partial(self) -> bool:
        return len(self.sample) < self.count

    @property
    def spanning(self) -> pd.DataFrame:
        """The sample, with the few further rows that give it the ranges of the whole table."""
        further = self.extremes[~self.extremes.index.isin(self.sample.index)]
        return pd.concat([self.sample, further]).sort_index() if len(further) else self.sample

    def domain(self, rows: pd.DataFrame) -> Domain:
        """The whole table's, from some columns of `spanning`."""
        return domain_of(read_rows(rows), self.count)

    def for_model(self, names: list[str], known: ModelColumns | None = None, ids: Sequence[str] = ()) -> "Survey":
        require_within(self.spanning[names])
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
        return frame[list(self.names)] if self.known is None else self.known.rows(frame)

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


def _settled(file: TableFile, read: Callable[[], _Read]) -> _Read:
    """Read again if late rows showed a column to be of another type."""
    while True:
        revisions, result = file.revisions, read()
        if file.revisions == revisions:
            return result


def _frames(file: TableFile, columns: Sequence[str] | None) -> Iterable[pd.DataFrame]:
    """A small file comes at once, so that all of a column decides its type."""
    return [file.read(columns)] if file.path.stat().st_size <= _SMALL_BYTES else file.batches(columns)


def _watched(file: TableFile, batches: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """Those that have rows, with a progress bar."""
    empty = True
    with progress("Reading the table") as report:
        for batch in filter(len, batches):
            empty = False
            yield batch
            report(None)
    if empty:
        raise InputError(f"{file.path.name} has a header but no rows.")


def _joined(file: TableFile, columns: Sequence[str] | None) -> pd.DataFrame:
    batches, cells = [], 0
    for batch in _watched(file, _frames(file, columns)):
        batches.append(batch)
        if (cells := cells + batch.size) > _MOST_CELLS_HELD:
            width = batch.shape[1]
            raise LimitError(
                f"This command speaks of every row, so it must hold them all: at most {_MOST_CELLS_HELD:,} cells. "
                f"{file.path.name} has over {_MOST_CELLS_HELD // width:,} rows in the {width} columns that are used. "
                "Use fewer columns, or a file with fewer rows."
            )
    return pd.concat(batches)
