"""The categories that a LightGBM model knows, and the columns that they belong to."""

from typing import Any

import numpy as np

from demarcate._errors import InputError
from demarcate._forms.features import Vocabulary
from demarcate._importers.boosting import (
    BOOSTER,
    Categories,
    holds_codes,
)
from demarcate._importers.conversion import Request
from demarcate._importers.lightgbm.trees import header_of, left_codes_of, trees_in
from demarcate._tables.columns import Column
from demarcate._tables.reading import read_rows
from demarcate._types import Array, Rows


def categories_of(booster: Any, text: str, request: Request) -> Categories:
    infos, lists = header_of(text)["feature_infos"].split(), booster.pandas_categorical or []
    rows = request.example() if lists else None
    named = {} if holds_codes(rows) else dict(zip(_owners(booster, infos, lists, rows), lists, strict=True))
    binned = {n: codes for n, info in enumerate(infos) if (codes := _binned_codes(info)) and n not in named}
    sent_left: dict[int, set[int]] = {position: set() for position in binned}
    for tree in trees_in(text) if binned else []:
        for feature, threshold in zip(tree["split_feature"].split(), tree["threshold"].split(), strict=True):
            if int(feature) in binned:
                sent_left[int(feature)].update(left_codes_of(tree, int(threshold)).tolist())
    # Rare categories get no bin and are not stored. They go right at every split, as some of the others may.
    coded = {
        position: Vocabulary(BOOSTER, codes, open=True, like_a_word=not sent_left[position].issuperset(codes))
        for position, codes in binned.items()
    }
    return Categories(len(infos), named, coded, as_codes=bool(lists) and not named)


def given_names(booster: Any) -> list[str] | None:
    """None for the names that LightGBM makes up for an array."""
    names = booster.feature_name()
    return None if all(name == f"Column_{n}" for n, name in enumerate(names)) else list(names)


def _binned_codes(info: str) -> list[int]:
    """A column's info is a list of codes, a range in brackets, or "none" if the column is unused."""
    return [] if info[0] in "[n" else [code for code in map(int, info.split(":")) if code >= 0]


def _owners(booster: Any, infos: list[str], lists: list[list[Any]], rows: Rows | None) -> list[int]:
    """The column of each list in `pandas_categorical`, which has one for every column of category type, in order."""
    if not lists:
        return []
    columns = [Column(position) for position in range(len(infos))]
    if rows is not None and len(read := read_rows(rows[:100], given_names(booster)).schema.columns) == len(infos):
        columns = list(read)
    typed = [n for n, column in enumerate(columns) if str(column.dtype) == "category"]
    if len(typed) == len(lists):
        return typed
    fits = np.array([[_may_own(*each, names) for each in zip(infos, columns, strict=True)] for names in lists])
    textual = [any(isinstance(v, str) for v in column.categories or ()) for column in columns]
    stated = booster.params.get("categorical_column", booster.params.get("categorical_feature", []))
    binned = [bool(_binned_codes(info)) or n in list(stated) for n, info in enumerate(infos)]
    # Try the likeliest columns first. A choice is certain if it is the same from either end.
    for likely in (fits & textual, fits & (np.array(textual) | binned), fits):
        earliest, latest = _in_order(likely), _in_order(likely[::-1, ::-1])
        if len(earliest) == len(lists) and earliest == [len(infos) - 1 - position for position in latest[::-1]]:
            return earliest
    raise InputError(
        "LightGBM does not store which columns had the category type. Pass a pandas frame with the types that it "
        "was trained on."
    )


def _may_own(info: str, column: Column, names: list[Any]) -> bool:
    """An ordered category is split as a number, so its info is a range of codes."""
    held = column.categories or ()
    if held and isinstance(held[0], str) != any(isinstance(name, str) for name in names):
        return False
    codes = [] if info == "none" else [float(code) for code in info.strip("[]").split(":")]
    return all(code % 1 == 0 and -1 <= code < len(names) for code in codes)


def _in_order(fits: Array) -> list[int]:
    """For each row in turn, the first later column that fits."""
    chosen: list[int] = []
    for row in fits:
        later = np.flatnonzero(row & (np.arange(len(row)) > max(chosen, default=-1)))
        chosen += later[:1].tolist()
    return chosen
