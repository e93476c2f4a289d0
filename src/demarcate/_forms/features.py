"""How the user's columns become a model's inputs.

Values always come from the model's real transform. A `Lineage` only says what shape that map has, so
that an engine knows which conclusions it may draw from a few of those values.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from demarcate._tables.containers import STORED_ZERO, as_numpy, is_sparse, marked
from demarcate._types import Array, Rows

UNUSED, UNCHANGED, AFFINE, MONOTONE, OPAQUE = range(5)
"""How an input depends on a column, from best to worst behaved."""


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The `words` that `step` tells apart in one of its inputs, which `route` makes from the user's `columns`.

    If `direct`, those words are the column's own values. If `open`, training may have held further words, which
    the step treats all alike, and with `like_a_word` just as one that is listed. `guesses` are values of the
    column that may reach its words. A step that cannot name its words gives their codes, with itself as the route.
    """

    step: str
    words: Sequence[Any]
    open: bool = False
    like_a_word: bool = False
    guesses: Sequence[Any] = ()
    route: tuple["Transform", ...] = ()
    input: int = 0
    columns: tuple[int, ...] = ()
    direct: bool = False


@dataclass(frozen=True, eq=False)
class Lineage:
    """`shapes[input, column]` says how each input depends on each column.

    A single row stands for any number of inputs alike. `sealed` marks the inputs that depend on the columns
    only through `vocabularies`, and `route` holds the steps that make the inputs. `categories` holds the values
    that encoders know for a column, `blame` the step that made a column worse than affine, and `mixers` the one
    that combined it with others.

    `mixes_gaps` says that a gap in one column is filled from the others, `makes_gaps` that a step may turn a value
    into a gap, and `fillers` are words that stand in for gaps. The shapes hold only if the routes in `dense_only`
    give no sparse matrix.
    """

    shapes: Array
    sealed: Array
    route: tuple["Transform", ...] = ()
    vocabularies: tuple[Vocabulary, ...] = ()
    categories: Mapping[int, Sequence[Any]] = field(default_factory=dict)
    blame: Mapping[int, str] = field(default_factory=dict)
    mixers: Mapping[int, str] = field(default_factory=dict)
    mixes_gaps: bool = False
    makes_gaps: bool = False
    fillers: frozenset[str] = frozenset()
    dense_only: tuple[tuple["Transform", ...], ...] = ()

    @classmethod
    def identity(cls, width: int) -> "Lineage":
        """A sliding view of one short vector, since an image's identity matrix would fill the memory."""
        spike = np.zeros(2 * width - 1, dtype=np.int8)
        spike[width - 1] = UNCHANGED
        return cls(np.lib.stride_tricks.sliding_window_view(spike, width)[::-1], np.zeros(width, dtype=bool))

    @classmethod
    def side_by_side(cls, parts: Sequence["Lineage"]) -> "Lineage":
        return cls(
            np.vstack([part.shapes for part in parts]),
            np.concatenate([part.sealed for part in parts]),
            vocabularies=tuple(dict.fromkeys(each for part in parts for each in part.vocabularies)),
            categories=_merged(part.categories for part in parts),
            blame={column: step for part in parts for column, step in part.blame.items()},
            mixers={column: step for part in parts for column, step in part.mixers.items()},
            mixes_gaps=any(part.mixes_gaps for part in parts),
            makes_gaps=any(part.makes_gaps for part in parts),
            dense_only=tuple(dict.fromkeys(route for part in parts for route in part.dense_only)),
            fillers=frozenset().union(*(part.fillers for part in parts)),
        )

    def through(self, step: "Transform") -> "Lineage":
        return replace(step.trace(self), route=(*self.route, step))

    def sized(self, inputs: int) -> "Lineage":
        shapes = np.broadcast_to(self.shapes, (inputs, self.shapes.shape[1]))
        return replace(self, shapes=shapes, sealed=np.broadcast_to(self.sealed, inputs))

    def select(self, inputs: Any) -> "Lineage":
        return replace(self, shapes=self.shapes[inputs], sealed=self.sealed[inputs])

    def bent(self, shape: int, step: str) -> "Lineage":
        """After a step that changes each input on its own, by a function of this shape."""
        used = self.shapes > UNUSED
        blamed = dict.fromkeys(np.flatnonzero(used.any(axis=0)).tolist() if shape > AFFINE else [], step)
        shapes = np.where(used, np.maximum(self.shapes, np.int8(shape)), self.shapes)
        return replace(self, shapes=shapes, blame={**self.blame, **blamed})

    def mixed(self, shape: int, step: str) -> "Lineage":
        """After a step that combines all inputs. A sum of monotone functions need not be monotone."""
        worst = self.shapes.max(axis=0, keepdims=True, initial=UNUSED)
        shapes = np.where(worst == MONOTONE, np.int8(OPAQUE), worst)
        used = np.flatnonzero(worst).tolist()
        mixers = {**dict.fromkeys(used if len(used) > 1 else [], step), **self.mixers}
        return replace(self, shapes=shapes, sealed=np.array([self.sealed.all()]), mixers=mixers).bent(shape, step)

    def encoded(self, vocabularies: Mapping[int, Vocabulary]) -> "Lineage":
        """After a step that codes the inputs that have a vocabulary, and leaves the others alone."""
        if not vocabularies:
            return self
        noted, found = [], []
        for position, own in vocabularies.items():
            if self.sealed[position]:
                continue
            columns = tuple(np.flatnonzero(self.shapes[position]).tolist())
            unchanged = bool(self.shapes[position].sum() == UNCHANGED)
            words = [word for word in own.words if word not in self.fillers]
            direct, route = unchanged and not own.route, (*self.route, *own.route)
            guesses = own.guesses if own.route else [*words, *own.guesses]
            noted.append(
                replace(own, words=words, guesses=guesses, route=route, input=position, columns=columns, direct=direct)
            )
            if unchanged:
                found.append({columns[0]: words if direct else []})
        coded = np.isin(np.arange(len(self.shapes)), list(vocabularies))
        changed, shapes = self.select(coded).bent(OPAQUE, next(iter(vocabularies.values())).step), self.shapes.copy()
        shapes[coded] = changed.shapes
        return replace(
            changed,
            shapes=shapes,
            sealed=self.sealed | coded,
            vocabularies=(*self.vocabularies, *noted),
            categories=_merged([self.categories, *found]),
        )


def _merged(parts: Iterable[Mapping[int, Sequence[Any]]]) -> dict[int, Sequence[Any]]:
    merged: dict[int, Sequence[Any]] = {}
    for part in parts:
        for column, known in part.items():
            merged[column] = list(dict.fromkeys([*merged.get(column, ()), *known]))
    return merged


class Transform(Protocol):
    def transform(self, rows: Rows) -> Rows: ...

    def trace(self, lineage: Lineage) -> Lineage: ...


@dataclass(frozen=True, eq=False)
class FeatureMap:
    steps: tuple[Transform, ...] = ()

    def transform(self, rows: Rows) -> Rows:
        for step in self.steps:
            rows = step.transform(rows)
        return rows

    def inputs(self, rows: Rows, wanted: Array | None = None) -> Array:
        """The model's inputs for these rows as a float64 matrix: all of them, or those `wanted`."""
        result = self.transform(rows)
        if is_sparse(result):
            cells = (result if wanted is None else result.tocsr()[:, wanted]).tocsr().astype(float)
            cells.data[(cells.data == 0) & np.signbit(cells.data)] = -STORED_ZERO  # underflow must keep the order
            return np.asarray(as_numpy(marked(cells)))
        matrix = np.asarray(result, dtype=float).reshape(len(result), -1)
        return matrix if wanted is None else matrix[:, wanted]

    def lineage(self, width: int) -> Lineage:
        lineage = Lineage.identity(width)
        for step in self.steps:
            lineage = lineage.through(step)
        return lineage
