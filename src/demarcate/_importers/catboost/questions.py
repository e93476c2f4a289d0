"""Each of CatBoost's splits as a small tree of questions about one input each."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from demarcate._importers.catboost.statistics import CATEGORY, read_tables, values_of

FAIL, PASS, LEAF = range(3)
"""The first places in a list of questions: the two outcomes of a split, and a node that has none."""

_Combinations = frozenset[tuple[int, ...]]


class Question(NamedTuple):
    """Is the input at most `border`, or else among `codes`? `yes` and `no` are the places of what to ask next."""

    input: int
    border: float = np.nan
    gap_is_yes: bool = False
    codes: tuple[int, ...] = ()
    yes: int = FAIL
    no: int = PASS


class Questions:
    """`known` holds the hashes of each categorical input's categories, whose places are their codes."""

    def __init__(self, saved: Mapping[str, Any]) -> None:
        info = saved["features_info"]
        self._numbers, self._words = info.get("float_features", []), info.get("categorical_features", [])
        self._tables, counted = read_tables(saved)
        self.counted = {self._input(feature) for feature in counted}
        self.known = {
            self._input(feature): sorted({*own.get("values", []), *map(int, counted.get(feature, []))})
            for feature, own in enumerate(self._words)
        }
        # Splits are numbered through all borders of numbers, then one-hot values, then borders of statistics.
        plain = sum(len(own.get("borders") or own.get("values") or []) for own in [*self._numbers, *self._words])
        self._statistics = dict(enumerate((own for own in info.get("ctrs", []) for _ in own["borders"]), plain))
        self._places = {Question(-1, no=special): special for special in (FAIL, PASS, LEAF)}
        self._entries: dict[int, int] = {}

    @property
    def listed(self) -> list[Question]:
        return list(self._places)

    def entry(self, split: Mapping[str, Any]) -> int:
        """The place of a split's first question."""
        if (number := split["split_index"]) not in self._entries:
            is_statistic = split["split_type"] == "OnlineCtr"
            self._entries[number] = self._statistic(split) if is_statistic else self._simple(split, FAIL, PASS)
        return self._entries[number]

    def _input(self, feature: int) -> int:
        return self._words[feature]["flat_feature_index"]

    def _place(self, question: Question) -> int:
        return question.yes if question.yes == question.no else self._places.setdefault(question, len(self._places))

    def _simple(self, split: Mapping[str, Any], failed: int, passed: int) -> int:
        """A split on a number, or on one category."""
        if "float_feature_index" in split:
            own = self._numbers[split["float_feature_index"]]
            border, gap_fails = float(np.float32(split["border"])), own["nan_value_treatment"] != "AsTrue"
            return self._place(Question(own["flat_feature_index"], border, gap_fails, yes=failed, no=passed))
        position = self._input(split["cat_feature_index"])
        return self._place(
            Question(position, codes=(self.known[position].index(split["value"]),), yes=passed, no=failed)
        )

    def _statistic(self, split: Mapping[str, Any]) -> int:
        statistic = self._statistics[split["split_index"]]
        table, elements = self._tables[statistic["identifier"]], statistic["elements"]
        passes = values_of(statistic, table) > np.float32(split["border"])
        members = table.members[passes[:-1] != passes[-1]]
        choices = [2] * len(elements)
        for place, element in enumerate(elements):
            if element["combination_element"] == CATEGORY:
                known = self.known[self._input(element["cat_feature_index"])]
                members[:, place], choices[place] = np.searchsorted(known, members[:, place]), len(known)
        order = np.argsort(choices, kind="stable")  # only the last element's values all fit in one question
        exceptions = frozenset(map(tuple, members[:, order].tolist()))
        return self._lookup([elements[place] for place in order], exceptions, PASS if passes[-1] else FAIL)

    def _lookup(self, elements: Sequence[Mapping[str, Any]], exceptions: _Combinations, usual: int) -> int:
        """Questions that lead to the `usual` outcome, or for the `exceptions` to the other."""
        if not exceptions:
            return usual
        if not elements:
            return FAIL if usual == PASS else PASS
        rests: dict[int, set[tuple[int, ...]]] = defaultdict(set)
        for combination in exceptions:
            rests[combination[0]].add(combination[1:])
        first, later = elements[0], elements[1:]
        if first["combination_element"] != CATEGORY:
            return self._simple(first, *(self._lookup(later, frozenset(rests[outcome]), usual) for outcome in (0, 1)))
        alike: dict[_Combinations, list[int]] = defaultdict(list)
        for code in sorted(rests):
            alike[frozenset(rests[code])].append(code)
        position, otherwise = self._input(first["cat_feature_index"]), usual
        for rest, codes in alike.items():
            yes = self._lookup(later, rest, usual)
            otherwise = self._place(Question(position, codes=tuple(codes), yes=yes, no=otherwise))
        return otherwise
