"""CatBoost, with splits on numbers, on one-hot categories and on target statistics."""

from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from demarcate._errors import NotExact
from demarcate._forms.trees import Trees, last_left_after_float32
from demarcate._importers.boosting import Link, boosted_scores
from demarcate._importers.catboost.expansion import expand
from demarcate._importers.catboost.hashes import HashCodes
from demarcate._importers.catboost.questions import LEAF, Question, Questions
from demarcate._importers.catboost.saved import Saved, read_saved, written
from demarcate._importers.catboost.trees import laid_out
from demarcate._importers.conversion import Columns, Conversion, Request, attempt
from demarcate._importers.sklearn.fitness import regressor_error, unfitted_error
from demarcate._types import Array


def convert(model: Any, request: Request) -> Conversion:
    name = type(model).__name__
    if "Regressor" in name or (model.is_fitted() and not len(model.classes_)):
        raise regressor_error(name)
    if not model.is_fitted():
        raise unfitted_error(name)
    conversion = attempt(model, "catboost", lambda kind: _convert(model))
    words = model.get_cat_feature_indices()
    unread = HashCodes(len(model.feature_names_), dict.fromkeys(words, ()), frozenset(words))
    # The base class predicts scores unless told otherwise.
    predict = partial(model.predict, prediction_type="Class") if name == "CatBoost" else None
    return replace(conversion, steps=conversion.steps or (unread,), columns=_columns(model), predict=predict)


def _columns(model: Any) -> Columns:
    names = model.feature_names_
    keys = None if names == [*map(str, range(len(names)))] else names
    worded = model.get_cat_feature_indices() or model.get_text_feature_indices()
    return Columns(len(names), keys, "frame" if keys or worded else "array")


def _saved(model: Any) -> Saved:
    from catboost import CatBoostError

    if model.get_text_feature_indices() or model.get_embedding_feature_indices():
        raise NotExact("CatBoost's text and embedding features have no exact form")
    try:
        return read_saved(written(model))
    except CatBoostError as error:
        raise NotExact(f"CatBoost cannot write this model out ({error})") from None


def _convert(model: Any) -> Conversion:
    saved = _saved(model)
    questions = Questions(saved)
    form, steps = _form(saved, questions), (_hash_codes(model, questions),)
    if form.values.shape[1] > 1:
        return Conversion(form, steps)
    link = Link("sigmoid", cut=float(model.get_metadata().get("binclass_probability_threshold", 0.5)))
    return Conversion(link.applied(form), steps, link.lead_at)


def _form(saved: Saved, questions: Questions) -> Trees:
    roots, (splits, children, values) = laid_out(saved)
    entries = np.full(len(saved.splits) + 1, LEAF)  # the last is for a node without a split
    used = np.flatnonzero(np.bincount(splits + 1)[1:]).tolist()
    entries[used] = [questions.entry(saved.splits[split]) for split in used]
    listed = questions.listed
    counts = {position: len(known) + 1 for position, known in questions.known.items()}
    nodes = expand(roots, children, entries[splits], listed, counts)
    return Trees(
        feature=np.array([question.input for question in listed])[nodes.question],
        threshold=last_left_after_float32(np.array([question.border for question in listed]))[nodes.question],
        children=nodes.children,
        gap_goes_left=np.array([question.gap_is_yes for question in listed])[nodes.question],
        values=values.take(nodes.origin, axis=0),
        roots=nodes.roots,
        left_codes=_left_codes(listed, nodes.question),
        **boosted_scores(saved.bias, np.zeros(len(roots))),
    )


def _left_codes(questions: list[Question], asked: Array) -> Array:
    """Each node, paired with each code of the question that it asks."""
    codes = np.fromiter(chain.from_iterable(question.codes for question in questions), np.int64)
    lengths = np.array([len(question.codes) for question in questions])
    nodes = np.arange(len(asked)).repeat(lengths[asked])
    from_end = lengths[asked].cumsum()[nodes] - np.arange(len(nodes))
    return np.column_stack([nodes, codes[lengths.cumsum()[asked[nodes]] - from_end]])


def _hash_codes(model: Any, questions: Questions) -> HashCodes:
    """Tables of statistics hold every category unless they were cut short. One-hot splits name only some."""
    trained = "params" in model.get_metadata()  # a sum of models has no settings, and may have lost categories
    settings = model.get_all_params() if questions.known and trained else {}
    tables_are_whole = trained and settings.get("ctr_leaf_count_limit", np.inf) > np.iinfo(np.int64).max
    listed = questions.counted if tables_are_whole else set()
    most = settings.get("one_hot_max_size", np.inf)
    listed |= {p for p, known in questions.known.items() if p not in questions.counted and len(known) >= most}
    return HashCodes(len(model.feature_names_), questions.known, frozenset(questions.known) - listed)
