"""Digests that tell whether stored rows answer the same question."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np

from demarcate._api.modelled import ModelledTable
from demarcate._domain.domain import Domain

_SCORED_ROWS = 256
_OFF_TIES = np.pi
"""Scores may differ in their last bits between runs, and round ones such as 0.125 must not lie on a rounding tie."""


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def value_digest(value: Any) -> str:
    """Of settings, which may hold arrays and frames."""
    return hashlib.sha256(json.dumps(_plain(value), default=str).encode()).hexdigest()


def model_digest(modelled: ModelledTable) -> str:
    """Of what a model in memory answers. Its pickle can differ between runs, and omits the code of functions."""
    classifier, rows = modelled.classifier, modelled.sample
    shuffled = np.random.default_rng(0).permuted(rows, axis=0)
    judged = rows[modelled.sample_codes >= 0][:_SCORED_ROWS]
    scores = [classifier.ask(scorer, modelled.predictor.schema.rows(judged)) for scorer in classifier.scorers.values()]
    labels = classifier.labels_of(np.r_[modelled.sample_codes, modelled.judge(shuffled)])
    return value_digest([labels, [np.round(np.asarray(each, dtype=float) * _OFF_TIES, 6) for each in scores]])


def _plain(value: Any) -> Any:
    if isinstance(value, Domain):
        return [_plain({key: vars(own) for key, own in value.items()}), value.one_hot, value.one_hot_or_none]
    if isinstance(value, dict):
        return sorted(([str(key), _plain(each)] for key, each in value.items()), key=lambda pair: pair[0])
    if isinstance(value, set | frozenset):
        return sorted(map(str, value))
    if isinstance(value, list | tuple):
        return [*map(_plain, value)]
    return np.asarray(value).tolist() if hasattr(value, "__array__") else value
