"""Whether the categories at hand are all that a model tells apart, and where to find the others.

However a column is changed on its way to an encoder, the model sees only which of the encoder's words comes
out. So a column is fully known once its categories reach every word.
"""

import warnings
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from demarcate._forms.features import FeatureMap, Vocabulary
from demarcate._forms.predictor import Predictor
from demarcate._forms.trees import Trees
from demarcate._tables.columns import is_gap
from demarcate._tables.schema import Schema
from demarcate._tables.table import Table
from demarcate._types import Array

_OTHER = object()
"""Any word that a vocabulary does not list."""


def unlisted(predictor: Predictor) -> dict[int, str]:
    """The categorical columns that may have further categories which matter to the model, each with the reason."""
    reasons = {
        position: _doubt(predictor, position) for position in np.flatnonzero(predictor.schema.categorical).tolist()
    }
    return {position: reason for position, reason in reasons.items() if reason is not None}


def known_codes(predictor: Predictor, position: int) -> Array:
    """The codes that a column may move to: those that the model knows, or all of them if it does not say."""
    categories = predictor.schema.columns[position].categories or ()
    if not any(own.direct and not own.open for own in _vocabularies(predictor, position)):
        return np.arange(len(categories))
    familiar = {*predictor.lineage.categories[position], *predictor.lineage.fillers}
    return np.flatnonzero([category in familiar for category in categories])


def further_categories(predictor: Predictor) -> dict[int, list[Any]]:
    """For each categorical column, new values that are seen to reach words that its own categories miss."""
    found: dict[int, list[Any]] = {}
    for position in np.flatnonzero(predictor.schema.categorical).tolist():
        listed, new = predictor.schema.columns[position].categories or (), found.setdefault(position, [])
        kinds = {isinstance(category, str) for category in listed} or {True, False}
        for own in _vocabularies(predictor, position):
            if not (missed := _missed(predictor.schema, position, own, [*listed, *new])):
                continue
            guesses = [guess for guess in own.guesses if isinstance(guess, str) in kinds]
            for guess, word in zip(guesses, _words_reached(predictor.schema, position, own, guesses), strict=True):
                if word in missed and (word is not _OTHER or own.direct):
                    missed.remove(word)
                    new.append(guess)
    return found


def with_stand_ins(predictor: Predictor, positions: Iterable[int]) -> tuple[Predictor, dict[int, int]]:
    """Give these columns one made-up category each, where that can stand for all the unlisted ones. Also its codes.

    It is no advice, but a bound that holds with it holds for any category.
    """
    codes = {}
    for position in positions:
        listed = predictor.schema.columns[position].categories or ()
        numbers = bool(listed) and all(isinstance(category, int) for category in listed)
        stand_in = max(*listed, 0) + 1 if numbers else "any other category"
        wider = replace(predictor, schema=predictor.schema.with_more_categories(position, [stand_in]))
        if _doubt(wider, position) is None:
            predictor, codes[position] = wider, len(listed)
    return predictor, codes


def _vocabularies(predictor: Predictor, position: int) -> list[Vocabulary]:
    return [own for own in predictor.lineage.vocabularies if position in own.columns]


def _doubt(predictor: Predictor, position: int) -> str | None:
    column, lineage = predictor.schema.columns[position], predictor.lineage
    categories, fed = column.categories or (), lineage.shapes[:, position] > 0
    if isinstance(form := predictor.classifier.form, Trees) and len(fed) > 1:
        fed &= np.isin(np.arange(len(fed)), form.feature)
    if (
        column.complete
        or not fed.any()
        or {category for category in categories if isinstance(category, bool)} == {False, True}
    ):
        return None
    vocabularies = _vocabularies(predictor, position)
    if not lineage.sealed[fed].all() and not any(own.direct and not own.open for own in vocabularies):
        step = lineage.blame.get(position, predictor.classifier.name)
        return f"{step} does not list the values that {column.name} can take"
    allowed = [categories[code] for code in known_codes(predictor, position)]
    for own in vocabularies:
        if len(own.columns) > 1 or _missed(predictor.schema, position, own, allowed):
            return f"{own.step} may know categories of {column.name} that these rows lack"
    return None


def _missed(schema: Schema, position: int, vocabulary: Vocabulary, values: list[Any]) -> set[Any]:
    others = [_OTHER] if vocabulary.open and not vocabulary.like_a_word else []
    return {*vocabulary.words, *others} - {*_words_reached(schema, position, vocabulary, values)}


def _words_reached(schema: Schema, position: int, vocabulary: Vocabulary, values: list[Any]) -> list[Any]:
    """The word that each value of the column becomes, or None for a gap or a value that is refused."""
    seen, words = values if vocabulary.direct else _routed(schema, position, vocabulary, values), set(vocabulary.words)
    return [None if is_gap(word) else word if word in words else _OTHER for word in seen]


def _routed(schema: Schema, position: int, vocabulary: Vocabulary, values: list[Any], halvings: int = 6) -> list[Any]:
    if not values:
        return []
    try:
        probes = Table(schema, blank_rows(schema, len(values))).with_more_categories({position: values})
        probes.values[:, position] = [*map(probes.schema.columns[position].encode, values)]
        with warnings.catch_warnings(action="ignore"):
            inputs = FeatureMap(vocabulary.route).transform(probes.schema.rows(probes.values))
        return np.asarray(inputs, dtype=object).reshape(len(values), -1)[:, vocabulary.input].tolist()
    except Exception:  # the user's own steps may refuse a guess in any way
        if len(values) == 1 or not halvings:
            return [None] * len(values)
    halves = values[: len(values) // 2], values[len(values) // 2 :]
    return [word for half in halves for word in _routed(schema, position, vocabulary, half, halvings - 1)]


def blank_rows(schema: Schema, count: int) -> Array:
    """Rows for questions that do not depend on their values: ones, and each column's first category."""
    row = [1.0 if column.categories is None else 0.0 if column.categories else np.nan for column in schema.columns]
    return np.tile(row, (count, 1))
