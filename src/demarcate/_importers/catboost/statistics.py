"""CatBoost's target statistics: tables of counts, keyed by a hash of some categories and of some splits' outcomes.

That key is linear. From zero, each element v turns it into M·(key + M·v), modulo 2⁶⁴. So once all elements
but one are guessed, the last can be solved for, and the guess was right if that gives a 32-bit hash.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from demarcate._errors import NotExact
from demarcate._importers.catboost.saved import Counted, Statistic, Table
from demarcate._types import Array

_M, _MODULUS = 0x4906BA494954CB65, 2**64
_MOST_GUESSES = 4_000_000
_OUTCOMES = np.array([0, 1])


def read_members(tables: Mapping[Counted, Table]) -> tuple[dict[Counted, Array], dict[int, Array]]:
    """The elements behind each key of each table, and the hashes of all categories of each input in them."""
    members: dict[Counted, Array] = {}
    hashes: dict[int, Array] = {}
    # CatBoost builds a combination by adding one feature to a simpler one, so each table has one unknown at most.
    for name in sorted(tables, key=lambda each: len(each.combination.categories)):
        inputs, splits = name.combination
        choices = [*map(hashes.get, inputs), *[_OUTCOMES] * len(splits)]
        unknown = max(range(len(inputs)), key=lambda p: len(hashes[inputs[p]]) if inputs[p] in hashes else math.inf)
        members[name] = _solved(tables[name].keys, choices, unknown)
        hashes[inputs[unknown]] = np.union1d(hashes.get(inputs[unknown], _OUTCOMES[:0]), members[name][:, unknown])
    return members, hashes


def values_of(statistic: Statistic, table: Table) -> Array:
    """The statistic for each key in the table, and last for any other. CatBoost works it out in float32."""
    counts, kind = np.concatenate([table.counts, 0 * table.counts[:1]]), statistic.table.kind
    if kind in ("Counter", "FeatureFreq"):
        good, total = counts[:, 0], np.float32(table.denominator)
    elif kind == "Buckets":
        good, total = counts[:, statistic.target_border], counts.sum(axis=1)
    elif kind == "Borders":
        good, total = counts[:, statistic.target_border + 1 :].sum(axis=1), counts.sum(axis=1)
    else:
        good, total = counts.T
    return ((good + statistic.numerator) / (total + statistic.denominator) + statistic.shift) * statistic.scale


def _solved(keys: Array, choices: Sequence[Any], unknown: int) -> Array:
    """The members behind each key. All but the `unknown` element come from their `choices`."""
    others = [place for place in range(len(choices)) if place != unknown]
    if any(choices[place] is None for place in others):
        raise NotExact("CatBoost's tables do not show which categories they combine")
    if math.prod(len(choices[place]) for place in others) > _MOST_GUESSES:
        raise NotExact("CatBoost combines too many categories; lower max_ctr_complexity")
    choices = [_OUTCOMES[:1] if place == unknown else own for place, own in enumerate(choices)]
    picks = np.indices([*map(len, choices)]).reshape(len(choices), -1)
    guesses = np.column_stack([own[picked] for own, picked in zip(choices, picks, strict=True)])
    # After division by the unknown's weight, a key is that hash plus the part of the others.
    weights = np.array([pow(_M, unknown - place, _MODULUS) for place in range(len(choices))], dtype=np.uint64)
    divided = keys * np.uint64(pow(_M, unknown - len(choices) - 1, _MODULUS))
    parts = (guesses.view(np.uint64) * weights).sum(axis=1, dtype=np.uint64)
    order = np.argsort(parts)
    first = np.searchsorted(parts[order], divided - np.uint64(2**31 - 1)) % len(order)
    fitting = order[first]
    hashes = (divided - parts[fitting]).view(np.int64)
    following = (divided - parts[order[(first + 1) % len(order)]]).view(np.int64)
    if not _is_hash(hashes).all() or (len(order) > 1 and _is_hash(following).any()):
        raise NotExact("CatBoost's tables do not show which categories they combine")
    members = guesses[fitting]
    members[:, unknown] = hashes
    return members


def _is_hash(numbers: Array) -> Array:
    return (numbers >= -(2**31)) & (numbers < 2**31)
