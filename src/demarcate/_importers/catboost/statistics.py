"""CatBoost's target statistics: tables of counts, keyed by a hash of some categories and of some splits' outcomes.

That key is linear. From zero, each element v turns it into M·(key + M·v), modulo 2⁶⁴. So once all elements
but one are guessed, the last can be solved for, and the guess was right if that gives a 32-bit hash.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from demarcate._errors import NotExact
from demarcate._types import Array

CATEGORY = "cat_feature_value"
_M, _MODULUS = 0x4906BA494954CB65, 2**64
_EMPTY_SLOT = _MODULUS - 1
_MOST_GUESSES = 4_000_000
_OUTCOMES = np.array([0, 1])


@dataclass(frozen=True, eq=False)
class Counts:
    """For each combination that training met, its `members`, one for each element, and its `counts`."""

    members: Array
    counts: Array
    denominator: int


def read_tables(saved: Mapping[str, Any]) -> tuple[dict[str, Counts], dict[int, Array]]:
    """The table of each statistic by its identifier, and the hashes of all categories of each feature in them."""
    elements = {each["identifier"]: each["elements"] for each in saved["features_info"].get("ctrs", [])}
    tables: dict[str, Counts] = {}
    hashes: dict[int, Array] = {}
    # CatBoost builds a combination by adding one feature to a simpler one, so each table has one unknown at most.
    for identifier in sorted(elements, key=lambda each: len(_features(elements[each]))):
        stored, features = saved["ctr_data"][identifier], _features(elements[identifier])
        cells = np.array(stored["hash_map"], dtype=object).reshape(-1, stored["hash_stride"])
        keys = np.array([*map(int, cells[:, 0])], dtype=np.uint64)
        used = keys != _EMPTY_SLOT
        choices = [hashes.get(features[p]) if p in features else _OUTCOMES for p in range(len(elements[identifier]))]
        unknown = max(features, key=lambda p: len(hashes[features[p]]) if features[p] in hashes else math.inf)
        members = _solved(keys[used], choices, unknown)
        tables[identifier] = Counts(members, cells[used, 1:].astype(np.float32), stored["counter_denominator"])
        hashes[features[unknown]] = np.union1d(hashes.get(features[unknown], _OUTCOMES[:0]), members[:, unknown])
    return tables, hashes


def values_of(statistic: Mapping[str, Any], table: Counts) -> Array:
    """The statistic for each combination in the table, and last for any other. CatBoost works it out in float32."""
    counts, kind = np.vstack([table.counts, 0 * table.counts[:1]]), statistic["ctr_type"]
    if kind in ("Counter", "FeatureFreq"):
        good, total = counts[:, 0], np.float32(table.denominator)
    elif kind in ("BinarizedTargetMeanValue", "FloatTargetMeanValue"):
        good, total = counts.T
    elif kind == "Buckets":
        good, total = counts[:, statistic["target_border_idx"]], counts.sum(axis=1)
    elif kind == "Borders":
        good, total = counts[:, statistic["target_border_idx"] + 1 :].sum(axis=1), counts.sum(axis=1)
    else:
        raise NotExact(f"CatBoost's statistic {kind} is not known")
    names = ("prior_numerator", "prior_denomerator", "shift", "scale")
    numerator, denominator, shift, scale = (np.float32(statistic[name]) for name in names)
    return ((good + numerator) / (total + denominator) + shift) * scale


def _features(elements: Sequence[Mapping[str, Any]]) -> dict[int, int]:
    """The categorical feature at each place that has one. The other elements are splits."""
    return {p: each["cat_feature_index"] for p, each in enumerate(elements) if each["combination_element"] == CATEGORY}


def _solved(keys: Array, choices: Sequence[Any], unknown: int) -> Array:
    """The members behind each key. All but the `unknown` element come from their `choices`."""
    others = [place for place in range(len(choices)) if place != unknown]
    if any(choices[place] is None for place in others):
        raise NotExact("CatBoost's tables do not show which categories they combine")
    if math.prod(len(choices[place]) for place in others) > _MOST_GUESSES:
        raise NotExact("CatBoost combines too many categories; lower max_ctr_complexity")
    guesses = np.stack(np.meshgrid(*(_OUTCOMES[:1] if p == unknown else own for p, own in enumerate(choices))), axis=-1)
    guesses = guesses.reshape(-1, len(choices)).astype(np.int64)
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
