"""Exact regions and linear pieces of a piecewise-linear network."""

from collections.abc import Iterable

import numpy as np

from demarcate._engines import network_kernels as kernels
from demarcate._engines.patch_inputs import patches_and_inputs
from demarcate._engines.refuter.windows import WindowRefuter
from demarcate._engines.subdivide import WHOLE_WINDOW, Job, Notes, stack_of, subdivide
from demarcate._engines.unit_tasks import UnitTasks
from demarcate._forms.linear import Duels, Linear
from demarcate._forms.network import Network
from demarcate._forms.section import PROBE_OFFSET, Section
from demarcate._geometry.tiling import Tiling
from demarcate._types import Array

_FEW_CLASSES = 12
_FEW_UNITS_BY_CLASSES = 600
_WORD = np.dtype({"names": ["bits"], "formats": [f"V{kernels.BITS_PER_WORD // 8}"], "itemsize": 8})


def as_network(form: Linear | Duels | Network, section: Section) -> Network:
    """A network that decides as the form does all over the window."""
    if section.folds is not None:  # only forms that need no corners have cells
        return form.as_network(np.empty(0))
    first, *others = section.corner_inputs
    return form.as_network(np.array([first, *others, first + (np.array(others) - first).sum(axis=0)]))


def tile_by_classes(form: Linear | Duels | Network, section: Section) -> Tiling:
    return cut_into_classes(form, [_whole_window(UnitTasks(as_network(form, section), words=0), section)], section)


def cut_into_classes(
    form: Linear | Duels | Network, jobs: Iterable[Job], section: Section, first_cut: int = 0
) -> Tiling:
    return subdivide(kernels.cut_by_units.for_job(_is_small(form) and not first_cut), jobs, section, first_cut)[0]


def _is_small(form: Linear | Duels | Network) -> bool:
    if isinstance(form, Network):
        return form.units * len(form.scores) <= _FEW_UNITS_BY_CLASSES
    return isinstance(form, Linear) and len(form.bias) <= _FEW_CLASSES


def tile_by_pieces(network: Network, section: Section) -> tuple[Tiling, list[Array], Array]:
    """The pieces, their activation patterns in runs packed by `np.packbits`, and their scores' affine maps."""
    words, classes = network.units // kernels.BITS_PER_WORD + 1, len(network.scores)
    (x0, y0), (width, height) = section.window[:, 0], np.ptp(section.window, axis=1)

    def keep(numbers: Array) -> tuple[Array, Array]:
        patterns = numbers[:, :words].astype("<u8", order="C").view(_WORD)["bits"].copy().view(np.uint8)
        a, b, c = (numbers[:, words + field :: kernels.WEIGHTS] for field in (kernels.A, kernels.B, kernels.C))
        a, b = a / width, b / height
        return patterns, np.stack([a, b, c - (a * x0 + b * y0)], axis=-1)

    notes = Notes(words + kernels.WEIGHTS * classes, keep)
    tasks = UnitTasks(network, words)
    if section.folds is None:
        tiling, kept = subdivide(kernels.cut_by_units, [_whole_window(tasks, section)], section, notes=notes)
    else:
        patches, inputs = patches_and_inputs(section)
        tiling, kept = subdivide(kernels.cut_by_units, tasks.on_patches(patches, inputs), section, patches.cuts, notes)
    maps = np.concatenate([own for _, own in kept])
    WindowRefuter(section).attack_scores(*_probes(tiling, maps, section))
    return tiling, [patterns for patterns, _ in kept], maps


def _probes(tiling: Tiling, maps: Array, section: Section) -> tuple[Array, Array, Array]:
    """Points in a sample of the pieces, their scores, and how far rounding could move those."""
    points, owners = tiling.probes(128, PROBE_OFFSET)
    scores = np.einsum("nkd,nd->nk", maps[owners, :, :2], points) + maps[owners, :, 2]
    margin = PROBE_OFFSET * np.abs(maps[owners, :, :2] * np.ptp(section.window, axis=1)).sum(axis=(1, 2))
    return points, scores, margin + 1e-9


def _whole_window(tasks: UnitTasks, section: Section) -> Job:
    affine = section.affine_inputs()
    planes = affine if section.view.dim == 2 else np.insert(affine, 1, 0.0, axis=1)
    return Job(tasks.arguments, stack_of(tasks.payloads(planes[None]), [WHOLE_WINDOW]))
