"""The parts of CatBoost's own model file. Its export to JSON takes many times as long to write and to read.

Fields are numbered as in CatBoost's schemas: model.fbs, features.fbs and ctr_data.fbs.
"""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from struct import unpack_from
from typing import Any, NamedTuple

import numpy as np

from demarcate._errors import NotExact
from demarcate._importers.catboost.flatbuffers import FlatTable
from demarcate._types import Array

_SIGNATURE, _VERSION = b"CBM1", b"FlabuffersModel_v1"
_KINDS = ("Borders", "Buckets", "BinarizedTargetMeanValue", "FloatTargetMeanValue", "Counter", "FeatureFreq")
_GAP_PASSES = 2
_EMPTY_SLOT = 2**64 - 1
_SLOT = np.dtype([("key", "<u8"), ("row", "<u4")])
_ON_NUMBER = np.dtype([("feature", "<i4"), ("border", "<f4")])
_ON_CATEGORY = np.dtype([("feature", "<i4"), ("hash", "<i4")])


class Above(NamedTuple):
    """A split that a number passes if it is above `border`."""

    input: int
    border: float
    gap_passes: bool


class Equals(NamedTuple):
    """A split that one category passes."""

    input: int
    hash: int


class Combination(NamedTuple):
    """What a table is keyed by, in this order: some categorical inputs, and the outcomes of some splits."""

    categories: tuple[int, ...]
    splits: tuple[Above | Equals, ...]


class Counted(NamedTuple):
    """The name of a table of counts."""

    combination: Combination
    kind: str
    target: int


class Statistic(NamedTuple):
    """A number that is worked out from a row of a table, with a prior of a numerator and a denominator."""

    table: Counted
    target_border: int
    numerator: float
    denominator: float
    shift: float
    scale: float


class StatisticAbove(NamedTuple):
    statistic: Statistic
    border: float


class Table(NamedTuple):
    keys: Array
    counts: Array
    denominator: int


@dataclass(frozen=True, eq=False)
class Saved:
    """`tree_splits` holds positions in `splits`, tree after tree, and `sizes` how many each tree has.

    Symmetric trees have a split for each level. Others have one for each node, with the `steps` forward to its two
    children. A step of 0 ends in the node's own leaf, which begins at its place in `leaf_starts`.
    """

    categorical: list[int]
    splits: list[Above | Equals | StatisticAbove]
    tables: dict[Counted, Table]
    tree_splits: Array
    sizes: Array
    steps: Array
    leaf_starts: Array
    leaf_values: Array
    bias: Array


def written(model: Any, **options: Any) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        model.save_model(path := str(Path(folder) / "model"), **options)
        return Path(path).read_bytes()


def read_saved(file: bytes) -> Saved:
    """The file has the trees, and then any tables with their count. Each part begins with its size."""
    core, end = _part(file, len(_SIGNATURE))
    if not file.startswith(_SIGNATURE) or core.array(0, "u1").tobytes() != _VERSION:
        raise NotExact("this version of CatBoost saves its models in another format")
    trees = core.table(1)
    features = _Features(trees)
    bias = trees.array(16, "<f8")
    return Saved(
        categorical=list(features.categorical.values()),
        splits=list(features.splits()),
        tables=dict(_tables(file, end, features)) if end < len(file) else {},
        tree_splits=trees.array(1, "<i4"),
        sizes=trees.array(2, "<i4"),
        steps=trees.array(10, "(2,)<u2"),
        leaf_starts=trees.array(11, "<u4"),
        leaf_values=trees.array(8, "<f8") * trees.number(14, "d", 1),
        bias=np.zeros(trees.number(0, "i")) + (bias if len(bias) else trees.number(15, "d")),
    )


class _Features:
    """CatBoost numbers its numeric and its categorical features apart. Here they become positions among all inputs."""

    def __init__(self, trees: FlatTable) -> None:
        self._trees = trees
        self._numeric = {own.number(1, "i"): (own.number(2, "i"), own.number(5, "b")) for own in trees.tables(5)}
        self.categorical = {own.number(0, "i"): own.number(1, "i") for own in trees.tables(4)}

    def splits(self) -> Iterator[Above | Equals | StatisticAbove]:
        for own in self._trees.tables(5):
            feature = own.number(1, "i")
            yield from (self._above(feature, border) for border in own.array(3, "<f4").tolist())
        for own in self._trees.tables(6):
            yield from (Equals(self.categorical[own.number(0, "i")], value) for value in own.array(1, "<i4").tolist())
        for own in self._trees.tables(7):
            recipe = own.table(0)
            numbers = (recipe.number(field, "f", default) for field, default in enumerate((0, 1, 0, 1), start=2))
            statistic = Statistic(self.counted(recipe.table(0)), recipe.number(1, "i"), *numbers)
            yield from (StatisticAbove(statistic, border) for border in own.array(1, "<f4").tolist())

    def counted(self, base: FlatTable) -> Counted:
        parts = base.table(0)
        categories = tuple(self.categorical[feature] for feature in parts.array(0, "<i4").tolist())
        numbers = [self._above(*split) for split in parts.array(1, _ON_NUMBER).tolist()]
        one_hot = [Equals(self.categorical[feature], value) for feature, value in parts.array(2, _ON_CATEGORY).tolist()]
        if (kind := base.number(1, "B")) >= len(_KINDS):
            raise NotExact("one of CatBoost's statistics is of a kind that is not known")
        return Counted(Combination(categories, (*numbers, *one_hot)), _KINDS[kind], base.number(2, "i"))

    def _above(self, feature: int, border: float) -> Above:
        position, treatment = self._numeric[feature]
        return Above(position, border, treatment == _GAP_PASSES)


def _tables(file: bytes, start: int, features: _Features) -> Iterator[tuple[Counted, Table]]:
    count, end = unpack_from("<I", file, start)[0], start + 4
    for _ in range(count):
        stored, end = _part(file, end)
        name, slots, cells = features.counted(stored.table(0)), stored.array(1, "u1").view(_SLOT), stored.array(2, "u1")
        if name.kind.endswith("MeanValue"):
            counts = np.column_stack([cells.view("<f4")[::2], cells.view("<i4")[1::2]])
        else:
            counts = cells.view("<i4").reshape(-1, stored.number(4, "i") if name.kind in _KINDS[:2] else 1)
        slots = slots[slots["key"] != _EMPTY_SLOT]
        yield name, Table(slots["key"], counts[slots["row"]].astype(np.float32), stored.number(3, "i"))


def _part(file: bytes, start: int) -> tuple[FlatTable, int]:
    """The table after the size at `start`, and where it ends."""
    return FlatTable(file, start + 4), start + 4 + unpack_from("<I", file, start)[0]
