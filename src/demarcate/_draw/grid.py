"""The verb `plot_grid`."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np

from demarcate._api.contest import named_models, splits_of
from demarcate._api.framing import Features, apply_for_view, choose_section
from demarcate._api.regions import divide_flat
from demarcate._draw.display import Display
from demarcate._draw.theme import Colors
from demarcate._errors import InputError, LimitError
from demarcate._progress import progress
from demarcate._scene.grid import panel_scene
from demarcate._scene.placement import classes_shown
from demarcate._scene.truth import read_truth
from demarcate._types import Array

_MOST_PANELS = 144
_PANEL_INCHES = 1.6
_TOLERANCE = 1 / 256
"""About one pixel of a panel."""


class Grid(Display):
    """What `plot_grid` returns. The attributes of a `Display` list its panels, one data set after another.

    Attributes
    ----------
    models_ : the fitted copies, as a list for each data set
    accuracy_ : their accuracy on the held-out rows, with a row for each data set and a column for each model
    held_out_ : for each data set, a mask of those rows
    """

    models_: list[list[Any]]
    accuracy_: Array
    held_out_: list[Array]


def plot_grid(
    models: Mapping[str, Any] | Sequence[Any],
    datasets: Mapping[str, Any] | Sequence[Any],
    *,
    held_out: float = 0.4,
    features: Features = None,
    colors: Colors = None,
    ax: Any = None,
) -> Grid:
    """Fit a copy of each model on each data set, and draw them all with their held-out accuracy.

    Parameters
    ----------
    models : a list, or a dict by name, of models with `fit`; they are left as they are
    datasets : a list, or a dict by name, of pairs (X, y)
    held_out : the share of each class that is kept from the fit
    features : the columns to show of wider tables; by default each panel has its most faithful view
    colors : as for `plot`
    ax : axes to draw on, with a row for each data set and a column for each model
    """
    named, splits = named_models(models), splits_of(datasets, held_out)
    if not (named and splits):
        raise InputError("plot_grid needs at least one model and one data set.")
    if len(named) * len(splits) > _MOST_PANELS:
        raise LimitError(f"A grid has at most {_MOST_PANELS} panels, not {len(named) * len(splits):,}.")
    panels, fitted, results = list(product(splits, named)), [], []
    with progress("Fitting and dividing") as report:
        for split, (name, model) in panels:
            fitted.append(split.fitted(model, name))
            modelled = apply_for_view(fitted[-1], split.X, None, None, None)
            results.append(divide_flat(modelled, choose_section(modelled, features, None, None, None), _TOLERANCE))
            report(len(results) / len(panels))
    truths = [read_truth(result.modelled, split.y) for result, (split, _) in zip(results, panels, strict=True)]
    classes, scenes, accuracy = classes_shown(results, truths), [], []
    for result, truth, (split, (name, _)) in zip(results, truths, panels, strict=True):
        accuracy.append(split.accuracy(result.modelled, truth.shown_as))
        heading = name if split is splits[0] else ""
        scenes.append(panel_scene(result, truth, classes, split, heading, accuracy[-1]))
    grid = Grid(scenes, results, several=True, columns=len(named), size=(_PANEL_INCHES, _PANEL_INCHES), colors=colors)
    grid.models_ = [fitted[first : first + len(named)] for first in range(0, len(fitted), len(named))]
    grid.accuracy_, grid.held_out_ = np.reshape(accuracy, (len(splits), -1)), [split.held_out for split in splits]
    grid.plot(ax)
    return grid
