"""Tell a table's rows from its titles, header and totals, and row numbers from measurements."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import islice, pairwise, zip_longest

import numpy as np
import pandas as pd

from demarcate._errors import InputError
from demarcate._files.cells import NUMBER_GAPS

Record = Sequence[str]
SAMPLE_RECORDS = 300
_FEWEST_SUMMED = 5

_FIGURE = re.compile(r"[-+−(]?[$€£]?\s*[.,]?\d[\d.,'’\s:/-]*([eE][-+]?\d+|T[\d:.]+Z?)?[%$€£)]?|[-+]?inf", re.I)


def spelling(name: object) -> str:
    """What remains of a column's name without letter case, spaces and punctuation."""
    folded = unicodedata.normalize("NFC", str(name)).casefold()
    return "".join(character for character in folded if character.isalnum()) or str(name).strip()


def find_start(records: Sequence[Record], known: str | None, headed: bool | None) -> tuple[int, bool]:
    """The first record of the table, and whether it names the columns, unless `headed` already says so.

    A header is the first record that is as wide as the data, or one with a `known` name. Failing that, it is one
    above them that names most columns.
    """
    filled = [sum(bool(cell.strip()) for cell in record) for record in records]
    if not any(filled):
        raise InputError("The table is empty.")
    usual = Counter(count for count in filled if count).most_common(1)[0][0]
    wide = [n for n, count in enumerate(filled) if count >= max(usual - 1, min(usual, 2))]
    full = next(n for n in wide if filled[n] >= usual or not records[n][0].strip())
    naming = (n for n in wide if known is not None and spelling(known) in map(spelling, records[n]))
    patchy = [n for n in range(full) if 2 * filled[n] > usual and len(records[n]) >= usual]
    for n in [*islice(naming, 1), full, *patchy[-1:]] if headed is not False else []:
        # Below the first full record, a cell that spells the known name may be just a value.
        if (headed and n <= full) or _names_columns(records[n], records[n + 1 :], known if n <= full else None):
            return n, True
    sparse_rows = [n for n in range(full) if len(records[n]) == len(records[full]) and _has_figures(records[n])]
    return min([full, *sparse_rows]), False


def numbers_rows(cells: Sequence[str]) -> bool:
    """Whether a nameless first column is an index, as pandas and R write them, even a filtered or shuffled one."""
    if not all(cell.isascii() and cell.isdigit() for cell in cells):
        return len(set(cells)) == len(cells) and not any(map(_FIGURE.fullmatch, cells))
    numbers = [*map(int, cells)]
    if 2 * sum(second == first + 1 for first, second in pairwise(numbers)) >= len(numbers) - 1:
        return True
    # Part of an index is close-packed, or spread evenly from zero. Measurements repeat, or start higher.
    low, high, count = min(numbers), max(numbers), len(numbers)
    return len(set(numbers)) == count and (high - low < 4 * count or low * count <= 5 * (high - low))


def lacks_a_name_for_row_labels(records: Sequence[Record]) -> bool:
    """Whether the first record names all but the first column, as R and pandas write a table with spaces."""
    rows = [record for record in records[1:] if record]
    return {*map(len, rows)} == {len(records[0]) + 1} and bool(records[0]) and numbers_rows([row[0] for row in rows])


def ends_in_totals(frame: pd.DataFrame, target: str | None) -> bool:
    """Whether the last row would be a class of its own, and sums most columns of numbers."""
    if (frame[target] == frame[target].iloc[-1]).sum() != 1:
        return False
    numbers = frame.drop(columns=target).select_dtypes("floating").replace([np.inf, -np.inf], np.nan)
    above, last = numbers.iloc[:-1], numbers.iloc[-1]
    summed = np.isclose(above.sum(), last) & ((above.abs() > 0).sum() >= _FEWEST_SUMMED)
    return bool(2 * summed.sum() > last.count())


def _names_columns(record: Record, below: Sequence[Record], known: str | None) -> bool:
    """Whether a record is unlike the rows below it."""
    names = [cell.strip() for cell in record]
    if (given := [name for name in names if name]) == [*map(str, range(len(given)))]:
        return True  # as pandas names the columns of an array
    figures, recurring = 0, []
    for name, column in zip(names, zip_longest(*below, fillvalue=""), strict=False):
        values = [cell.strip() for cell in column if cell.strip().lower() not in NUMBER_GAPS]
        if not values or name.lower() in NUMBER_GAPS:
            continue
        if known is not None and spelling(name) == spelling(known) and name not in values:
            return True
        if 2 * sum(bool(_FIGURE.fullmatch(value)) for value in values) > len(values):
            if not _FIGURE.fullmatch(name) and name not in values:
                return True
            figures += bool(_FIGURE.fullmatch(name))
        elif 2 * len(set(values)) <= len(values):
            recurring.append(name in values)
    if figures:
        return bool(recurring) and not any(recurring)
    return 2 * sum(recurring) <= len(recurring) or len(recurring) < 2


def _has_figures(record: Record) -> bool:
    cells = [cell.strip() for cell in record if cell.strip()]
    return len(cells) > 1 and any(map(_FIGURE.fullmatch, cells))
