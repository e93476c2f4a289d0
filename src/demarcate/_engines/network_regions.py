"""Exact regions and linear pieces of a piecewise-linear network."""

import numpy as np

from demarcate._engines import network_kernels as kernels
from demarcate._engines.refuter.windows import WindowRefuter
from demarcate._engines.subdivide import Notes, subdivide
from demarcate._errors import NotExact
from demarcate._forms.linear import Duels, Linear
from demarcate._forms.network import Network, require_few_units
from demarcate._forms.view import PROBE_OFFSET, Section
from demarcate._geometry.tiling import Tiling
from demarcate._types import Array

_FEW_CLASSES = 12
_WORD = np.dtype({"names": ["bits"], "formats": [f"V{kernels.BITS_PER_WORD // 8}"], "itemsize": 8})


def as_network(form: Linear | Duels | Network, section: Section) -> Network:
    """A network that decides as the form does all over the window."""
    first, *others = section.corner_inputs
    return form.as_network(np.array([first, *others, first + (np.array(others) - first).sum(axis=0)]))


def tile_by_classes(form: Linear | Duels | Network, section: Section) -> Tiling:
    cut = kernels.cut_by_units.for_job(small=isinstance(form, Linear) and len(form.bias) <= _FEW_CLASSES)
    return subdivide(cut, *_job(as_network(form, section), section, words=0), section)[0]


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
    tiling, kept = subdivide(kernels.cut_by_units, *_job(network, section, words), section, notes)
    maps = np.concatenate([own for _, own in kept])
    WindowRefuter(section).attack_scores(*_probes(tiling, maps, section))
    return tiling, [patterns for patterns, _ in kept], maps


def _probes(tiling: Tiling, maps: Array, section: Section) -> tuple[Array, Array, Array]:
    """Points in a sample of the pieces, their scores, and how far rounding could move those."""
    points, owners = tiling.probes(128, PROBE_OFFSET)
    scores = np.einsum("nkd,nd->nk", maps[owners, :, :2], points) + maps[owners, :, 2]
    margin = PROBE_OFFSET * np.abs(maps[owners, :, :2] * np.ptp(section.window, axis=1)).sum(axis=(1, 2))
    return points, scores, margin + 1e-9


def _job(network: Network, section: Section, words: int) -> tuple[tuple[Array, int], Array]:
    """The kernel's arguments, and the payload of the whole window."""
    require_few_units(network.units)
    inputs = section.affine_inputs()
    if not np.isfinite(inputs).all():
        raise NotExact("some inputs are missing or infinite")
    on_inputs, on_units, bias = network.matrices()
    classes = len(network.scores)
    rows = np.zeros((len(bias), kernels.WEIGHTS))
    rows[:, [*range(kernels.A, kernels.A + section.view.dim), kernels.C]] = on_inputs @ inputs
    rows[:, kernels.C] += bias
    rows[:, kernels.NUMBER] = np.r_[: network.units, :classes]
    starts = np.cumsum([0, *network.sizes])
    reach = [starts[max(layer.z.terms)] for layer in network.layers]
    rows[:, kernels.LENGTH] = np.repeat([*reach, network.units], [*network.sizes, classes])
    filled = np.arange(-kernels.WEIGHTS, network.units) < rows[:, [kernels.LENGTH]]
    payload = np.r_[network.units, classes, np.zeros(words), np.hstack([rows, on_units])[filled]]
    steps = np.array([layer.steps for layer in network.layers], dtype=bool).repeat(network.sizes)
    return (steps, words), payload
