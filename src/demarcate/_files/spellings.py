"""Values that are spelled in several ways: those that are surely one, and those that only the user can tell."""

import re
import unicodedata
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from demarcate._files.questions import OpenQuestion

_MOST_COMPARED, _FEWEST_NAMES = 1000, 30
_WHOLE = re.compile(r"\+?(-?(?:0|[1-9]\d*))(?:[.,](?:00?|0{4,}))?")
"""Three zeros after a mark may be thousands."""


def composed(words: Any) -> Any:
    """With each accent and its letter as one character."""
    if pc.all(pc.string_is_ascii(words), min_count=0).as_py():
        return words
    return pa.array([word and unicodedata.normalize("NFC", word) for word in words.to_pylist()], words.type)


def label_key(label: object) -> str:
    """What the spellings of one label have in common.

    >>> [label_key(each) for each in ("1", "1.0", "+1", 1.0, "007", "1.000")]
    ['1', '1', '1', '1', '007', '1.000']
    """
    whole = _WHOLE.fullmatch(str(label))
    return whole[1] if whole else unicodedata.normalize("NFC", str(label))


class Labels:
    """Gives each label the spelling that came first, or the shortest of those that came together."""

    def __init__(self) -> None:
        self._first: dict[str, str] = {}

    def alike(self, distinct: Any) -> Any:
        if len(distinct) > _MOST_COMPARED:
            return distinct
        labels = distinct.to_pylist()
        for label in sorted(filter(None, labels), key=len):
            self._first.setdefault(label_key(label), label)
        return pa.array([label and self._first[label_key(label)] for label in labels], distinct.type)


def require_one_spelling(name: str, distinct: Any, rows: int) -> None:
    """A column in which nothing repeats names its rows, and has no categories to confuse."""
    if len(distinct) > _MOST_COMPARED or len(distinct) == rows >= _FEWEST_NAMES:
        return
    seen: dict[str, str] = {}
    for value in distinct.drop_null().to_pylist():
        if (first := seen.setdefault(re.sub(r"\s+", " ", value.casefold()), value)) != value:
            raise OpenQuestion(
                f"{name} holds both {first!r} and {value!r}.",
                f"Spell them alike, or keep them apart with --text {name!r}.",
                {"Keep them apart": {"text": [name]}},
            )
