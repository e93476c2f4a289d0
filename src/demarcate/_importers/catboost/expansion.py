"""Put the questions that make up each split in its place, without those that earlier answers have settled."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from demarcate._errors import NotExact
from demarcate._importers.catboost.questions import LEAF, PASS, Question
from demarcate._types import Array

MOST_NODES = 6_000_000
_MOST_WORDS_AT_ONCE = 50_000_000


class Expanded(NamedTuple):
    """Trees laid end to end. Each node asks a `question`, or is a LEAF, and is part of the original node `origin`."""

    roots: Array
    children: Array
    question: Array
    origin: Array


def expand(
    roots: Array, children: Array, entries: Array, questions: Sequence[Question], counts: Mapping[int, int]
) -> Expanded:
    """`entries` has the first question of each original node, and `counts` the number of codes of each category.

    All trees grow together, a level at a time. Each open node carries the codes that can still reach it, as bits.
    """
    following = np.array([(question.yes, question.no) for question in questions])
    sides, everything = _sides(questions, counts)
    allowed = ~sides[:, ::-1]  # one answer rules out the codes that give the other
    on_codes: Any = sides[:, 0].any(axis=1)
    tree, origin, asked = np.arange(len(roots)), roots.copy(), entries[roots]
    possible = np.tile(everything, (len(roots), 1))
    levels, size = [], 0
    while len(origin):
        moving = np.arange(len(origin))
        while len(moving):
            ended = moving[asked[moving] <= PASS]
            origin[ended] = children[origin[ended], asked[ended]]
            asked[ended] = entries[origin[ended]]
            still_ended = ended[asked[ended] <= PASS]
            tested = moving[on_codes[asked[moving]]]
            can_go = (possible.take(tested, axis=0)[:, None] & sides.take(asked[tested], axis=0)).any(axis=2)
            forced = ~can_go.all(axis=1)
            asked[tested[forced]] = following[asked[tested[forced]], can_go[forced].argmax(axis=1)]
            moving = np.concatenate([tested[forced], still_ended])
        splits, size = np.flatnonzero(asked != LEAF), size + len(origin)
        if size > MOST_NODES or len(splits) * len(everything) > _MOST_WORDS_AT_ONCE:
            raise NotExact(
                f"CatBoost's target statistics unfold into over {MOST_NODES:,} nodes; lower max_ctr_complexity"
            )
        below = np.zeros((len(origin), 2), dtype=np.int64)
        below[splits] = size + np.arange(2 * len(splits)).reshape(-1, 2)
        levels.append((tree, below, asked, origin))
        possible = (possible.take(splits, axis=0)[:, None] & allowed.take(asked[splits], axis=0)).reshape(
            -1, len(everything)
        )
        tree, origin = tree[splits].repeat(2), origin[splits].repeat(2)
        asked = following.take(asked[splits], axis=0).ravel()

    tree, below, asked, origin = map(np.concatenate, zip(*levels, strict=True))
    order, place = np.argsort(tree, kind="stable"), np.empty(size, dtype=np.int64)
    place[order] = np.arange(size)
    return Expanded(place[: len(roots)], place[below.take(order, axis=0)], asked[order], origin[order])


def _sides(questions: Sequence[Question], counts: Mapping[int, int]) -> tuple[Array, Array]:
    """The codes that answer each question with yes and with no, and all codes, as bits in 64-bit words."""
    starts = dict(zip(counts, np.cumsum([0, *counts.values()]).tolist(), strict=False))
    words = sum(counts.values()) // 64 + 1
    marks = bytearray()
    for question in questions:
        yes = sum(1 << (starts[question.input] + code) for code in question.codes)
        column = ((1 << counts[question.input]) - 1) << starts[question.input] if question.codes else 0
        marks += yes.to_bytes(8 * words, "little") + (column & ~yes).to_bytes(8 * words, "little")
    return np.frombuffer(marks, np.uint64).reshape(-1, 2, words), ~np.zeros(words, np.uint64)
