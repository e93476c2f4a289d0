"""How the user's columns become a model's inputs.

Values always come from the model's real transform. A `Lineage` only says what shape that map has, so
that an engine knows which conclusions it may draw from a few of those values.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from demarcate._types import Array, Rows

UNUSED, UNCHANGED, AFFINE, MONOTONE, OPAQUE = range(5)
"""How an input depends on a column, from best to worst behaved."""


@dataclass(frozen=True, eq=False)
class Lineage:
    """`shapes[input, column]` says how each input depends on each column.

    A single row stands for any number of inputs alike. `categories` holds the values that encoders
    know for a column, and `blame` the step that made a column worse than affine. `mixes_gaps` says
    that a gap in one column is filled from the others, and `fillers` are words that stand in for gaps.
    """

    shapes: Array
    categories: Mapping[int, Sequence[Any]] = field(default_factory=dict)
    blame: Mapping[int, str] = field(default_factory=dict)
    mixes_gaps: bool = False
    fillers: frozenset[str] = frozenset()

    @classmethod
    def identity(cls, width: int) -> "Lineage":
        """A sliding view of one short vector, since an image's identity matrix would fill the memory."""
        spike = np.zeros(2 * width - 1, dtype=np.int8)
        spike[width - 1] = UNCHANGED
        return cls(np.lib.stride_tricks.sliding_window_view(spike, width)[::-1])

    @classmethod
    def side_by_side(cls, parts: Sequence["Lineage"]) -> "Lineage":
        return cls(
            np.vstack([part.shapes for part in parts]),
            {column: known for part in parts for column, known in part.categories.items()},
            {column: step for part in parts for column, step in part.blame.items()},
            any(part.mixes_gaps for part in parts),
            frozenset().union(*(part.fillers for part in parts)),
        )

    def sized(self, inputs: int) -> "Lineage":
        return replace(self, shapes=np.broadcast_to(self.shapes, (inputs, self.shapes.shape[1])))

    def select(self, inputs: Any) -> "Lineage":
        return replace(self, shapes=self.shapes[inputs])

    def bent(self, shape: int, step: str) -> "Lineage":
        """After a step that changes each input on its own, by a function of this shape."""
        used = self.shapes > UNUSED
        blamed = dict.fromkeys(np.flatnonzero(used.any(axis=0)).tolist() if shape > AFFINE else [], step)
        shapes = np.where(used, np.maximum(self.shapes, np.int8(shape)), self.shapes)
        return replace(self, shapes=shapes, blame={**self.blame, **blamed})

    def mixed(self, shape: int, step: str) -> "Lineage":
        """After a step that combines all inputs. A sum of monotone functions need not be monotone."""
        worst = self.shapes.max(axis=0, keepdims=True, initial=UNUSED)
        return replace(self, shapes=np.where(worst == MONOTONE, np.int8(OPAQUE), worst)).bent(shape, step)

    def with_categories(self, categories: Iterable[Sequence[Any] | None]) -> "Lineage":
        """Note the categories of each input that is still one of the user's columns."""
        found = {
            int(shapes.argmax()): [value for value in known if value not in self.fillers]
            for shapes, known in zip(self.shapes, categories, strict=True)
            if known is not None and shapes.sum() == UNCHANGED
        }
        return replace(self, categories={**self.categories, **found})

    def encoded(self, categories: Sequence[Sequence[Any] | None], step: str) -> "Lineage":
        """After a step that codes the inputs that have categories, and leaves the others alone."""
        coded = np.array([known is not None for known in categories])
        if not coded.any():
            return self
        changed, shapes = self.with_categories(categories).select(coded).bent(OPAQUE, step), self.shapes.copy()
        shapes[coded] = changed.shapes
        return replace(changed, shapes=shapes)


class Step(Protocol):
    def transform(self, rows: Rows) -> Rows: ...

    def trace(self, lineage: Lineage) -> Lineage: ...


@dataclass(frozen=True, eq=False)
class FeatureMap:
    steps: tuple[Step, ...] = ()

    def transform(self, rows: Rows) -> Rows:
        for step in self.steps:
            rows = step.transform(rows)
        return rows

    def inputs(self, rows: Rows, wanted: Array | None = None) -> Array:
        """The model's inputs for these rows as a float64 matrix: all of them, or those `wanted`."""
        result = self.transform(rows)
        if hasattr(result, "tocsr"):
            return (result if wanted is None else result.tocsr()[:, wanted]).toarray().astype(float)
        matrix = np.asarray(result, dtype=float).reshape(len(result), -1)
        return matrix if wanted is None else matrix[:, wanted]

    def lineage(self, width: int) -> Lineage:
        lineage = Lineage.identity(width)
        for step in self.steps:
            lineage = step.trace(lineage)
        return lineage
