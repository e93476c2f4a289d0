"""Each of CatBoost's splits as a small tree of questions about one input each."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from demarcate._errors import NotExact
from demarcate._importers.catboost.saved import Above, Equals, Saved, Statistic, StatisticAbove
from demarcate._importers.catboost.statistics import read_members, values_of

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

    def __init__(self, saved: Saved) -> None:
        self._tables = saved.tables
        if any(
            isinstance(split, StatisticAbove) and split.statistic.table not in saved.tables for split in saved.splits
        ):
            raise NotExact("this CatBoost model keeps no tables for its target statistics")
        self._members, counted = read_members(saved.tables)
        self.counted = set(counted)
        hashes = {position: {*map(int, counted.get(position, []))} for position in saved.categorical}
        for split in saved.splits:
            if isinstance(split, Equals):
                hashes[split.input].add(split.hash)
        self.known = {position: sorted(own) for position, own in hashes.items()}
        for name, members in self._members.items():
            for place, position in enumerate(name.combination.categories):
                members[:, place] = np.searchsorted(self.known[position], members[:, place])
        self._places = {Question(-1, no=special): special for special in (FAIL, PASS, LEAF)}

    @property
    def listed(self) -> list[Question]:
        return list(self._places)

    def entry(self, split: Above | Equals | StatisticAbove) -> int:
        """The place of a split's first question."""
        return self._statistic(*split) if isinstance(split, StatisticAbove) else self._simple(split, FAIL, PASS)

    def _place(self, question: Question) -> int:
        return question.yes if question.yes == question.no else self._places.setdefault(question, len(self._places))

    def _simple(self, split: Above | Equals, failed: int, passed: int) -> int:
        if isinstance(split, Above):
            return self._place(Question(split.input, split.border, not split.gap_passes, yes=failed, no=passed))
        code = self.known[split.input].index(split.hash)
        return self._place(Question(split.input, codes=(code,), yes=passed, no=failed))

    def _statistic(self, statistic: Statistic, border: float) -> int:
        (inputs, splits), passes = (
            statistic.table.combination,
            values_of(statistic, self._tables[statistic.table]) > border,
        )
        elements, choices = [*inputs, *splits], [len(self.known[position]) for position in inputs] + [2] * len(splits)
        order = sorted(range(len(choices)), key=choices.__getitem__)  # only the last element's values fit one question
        members = self._members[statistic.table][passes[:-1] != passes[-1]]
        exceptions = frozenset(map(tuple, members.take(order, axis=1).tolist()))
        return self._lookup([elements[place] for place in order], exceptions, PASS if passes[-1] else FAIL)

    def _lookup(self, elements: Sequence[int | Above | Equals], exceptions: _Combinations, usual: int) -> int:
        """Questions that lead to the `usual` outcome, or for the `exceptions` to the other.

        An element is the position of a categorical input, or a split.
        """
        if not exceptions:
            return usual
        if not elements:
            return FAIL if usual == PASS else PASS
        rests: dict[int, set[tuple[int, ...]]] = defaultdict(set)
        for combination in exceptions:
            rests[combination[0]].add(combination[1:])
        first, later = elements[0], elements[1:]
        if not isinstance(first, int):
            return self._simple(first, *(self._lookup(later, frozenset(rests[outcome]), usual) for outcome in (0, 1)))
        alike: dict[_Combinations, list[int]] = defaultdict(list)
        for code in sorted(rests):
            alike[frozenset(rests[code])].append(code)
        otherwise = usual
        for rest, codes in alike.items():
            yes = self._lookup(later, rest, usual)
            otherwise = self._place(Question(first, codes=tuple(codes), yes=yes, no=otherwise))
        return otherwise
