"""CatBoost stores no category, only its hash."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from demarcate._forms.features import Lineage, Vocabulary
from demarcate._importers.boosting import columns_of
from demarcate._importers.catboost.saved import written
from demarcate._importers.conversion import SavedFields
from demarcate._types import Rows

_GUESSES = (*range(256), -1)
"""The hashes of small codes are easy to match."""


@dataclass(frozen=True, eq=False)
class HashCodes:
    """Codes each category by the place of its hash among its input's `known` ones, and any other as one more.

    The `open` inputs may have had further categories in training.
    """

    width: int
    known: Mapping[int, Sequence[int]]
    open: frozenset[int]
    _hashes: dict[str, int] = field(default_factory=dict)

    def transform(self, rows: Rows) -> Rows:
        if not self.known:
            return rows
        columns = columns_of(rows)
        cells = {position: columns[position].tolist() for position in self.known}
        words = {position: {value: _as_word(value) for value in set(own)} for position, own in cells.items()}
        met = {word for position, own in words.items() if self.known[position] for word in own.values()}
        if new := met.difference(self._hashes):
            self._hashes.update(_hashes_of(new))
        for position, known in self.known.items():
            places = {each: place for place, each in enumerate(known)}
            codes = {
                value: places.get(self._hashes.get(word, 0), len(known)) for value, word in words[position].items()
            }
            columns[position] = np.array([codes[value] for value in cells[position]])
        return np.column_stack(columns).astype(float)

    def trace(self, lineage: Lineage) -> Lineage:
        vocabularies = {
            position: Vocabulary("CatBoost", range(len(own)), position in self.open, guesses=_GUESSES, route=(self,))
            for position, own in self.known.items()
        }
        return lineage.sized(self.width).encoded(vocabularies)


def _as_word(value: Any) -> str:
    return str(value if isinstance(value, str | bool) else int(value))


def _hashes_of(words: Iterable[str]) -> dict[str, int]:
    """CatBoost has no function for this, but it lists a pool's hashes when it exports a model."""
    from catboost import Pool

    pool = Pool([[word] for word in words], cat_features=[0], thread_count=1)
    exported = json.loads(written(_smallest_model(), format="json", pool=pool), object_hook=SavedFields)
    listed = exported["features_info"]["cat_features_hash"]
    return {each["value"]: (each["hash"] + 2**31) % 2**32 - 2**31 for each in listed}  # models store them signed


@cache
def _smallest_model() -> Any:
    from catboost import CatBoostClassifier

    model = CatBoostClassifier(1, depth=1, cat_features=[0], verbose=0, thread_count=1, allow_writing_files=False)
    return model.fit([["a"], ["b"]], [0, 1])
