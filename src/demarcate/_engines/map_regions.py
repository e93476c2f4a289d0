"""Exact regions on a map. Each of its patches is a piece of an ordinary plane, and all are cut in one run."""

from collections.abc import Iterator

import numpy as np

from demarcate._engines import oblique_tree_kernels as tree_kernels
from demarcate._engines.exact_regions import shapes_of
from demarcate._engines.network_regions import cut_into_classes
from demarcate._engines.oblique_trees import first_payloads
from demarcate._engines.patch_inputs import patches_and_inputs
from demarcate._engines.patch_kernels import PatchInputs, Splits, specialise
from demarcate._engines.refuter.windows import WindowRefuter
from demarcate._engines.subdivide import Job, stack_of, subdivide
from demarcate._engines.unit_tasks import UnitTasks
from demarcate._errors import NotExact
from demarcate._forms.linear import Duels, Linear
from demarcate._forms.network import Network
from demarcate._forms.section import Section
from demarcate._forms.trees import Trees
from demarcate._geometry.intervals import Intervals
from demarcate._geometry.patches import Patches
from demarcate._geometry.stitch import Mosaic
from demarcate._types import Array

_SECONDS_PER_TREE_WORK = 4e-8
_NUMBERS_PER_JOB = 1_000_000
"""Patches are prepared in groups, of about this size, so that memory stays small."""


def divide_by_units(form: Linear | Duels | Network, section: Section, refuter: WindowRefuter) -> Mosaic | Intervals:
    patches, inputs = patches_and_inputs(section)
    tasks = UnitTasks(form.as_network(inputs.reshape(-1, inputs.shape[2])), words=0)
    return shapes_of(cut_into_classes(form, tasks.on_patches(patches, inputs), section, patches.cuts), section, refuter)


def divide_by_trees(trees: Trees, section: Section, refuter: WindowRefuter) -> Mosaic | Intervals:
    used = np.unique(trees.feature[trees.feature >= 0])
    patches, inputs = patches_and_inputs(section, used)
    jobs = _tree_jobs(trees, used, patches, inputs)
    tiling, _ = subdivide(
        tree_kernels.cut_by_trees, jobs, section, patches.cuts, seconds_per_work=_SECONDS_PER_TREE_WORK
    )
    return shapes_of(tiling, section, refuter)


def _tree_jobs(trees: Trees, used: Array, patches: Patches, inputs: Array) -> Iterator[Job]:
    low, high = patches.ranges(inputs)
    held = trees.with_gaps(np.where(low == high, low, np.inf))
    low, high = (np.where(np.isnan(held), np.nan, end) for end in (low, high))
    column = np.where(trees.feature >= 0, np.searchsorted(used, trees.feature), -1)
    on_codes = np.flatnonzero((trees.feature >= 0) & np.isnan(trees.threshold))
    if (low < high)[:, column[on_codes]].any():
        raise NotExact("the map blends numbers that the model reads as categories")
    code_split = np.full(len(column), -1)
    code_split[on_codes] = np.arange(len(on_codes))
    values = np.ascontiguousarray(trees.values, dtype=float)
    splits = Splits(
        column, trees.threshold, trees.children, trees.gap_goes_left, code_split, values, trees.roots, trees.first_class
    )
    seen = PatchInputs(low, high, patches.planes(inputs), trees.goes_left(on_codes, low.take(column[on_codes], axis=1)))

    fields, classes = tree_kernels.LOWS + 2 * values.shape[1], len(trees.base)
    room, rounding = len(column) + _NUMBERS_PER_JOB // fields, float(trees.precision * trees.score_size())
    first = 0
    while first < len(patches):
        links, numbers = np.empty((room, tree_kernels.SETTLED + 1), np.int64), np.empty((room, fields))
        starts = np.empty(len(patches) - first + 1, np.int64)
        count = specialise(splits, seen, first, links, numbers, starts)
        links, numbers = links[: starts[count]], numbers[: starts[count]]
        tree_kernels.bound_subtrees(links, numbers)
        stack = stack_of(first_payloads(trees, numbers, starts[:count]), patches.cells[first : first + count])
        yield Job((links, numbers, classes, rounding), stack)
        first += count
