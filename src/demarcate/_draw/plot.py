"""The verb `plot`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from demarcate._api.compare import Comparison, same_section
from demarcate._api.framing import Bounds, Features, Oblique, along, apply_for_view, choose_section, held_row
from demarcate._api.jobs import worker_count
from demarcate._api.logarithms import log_axes, on_log_axes
from demarcate._api.modelled import ModelledTable, apply_model
from demarcate._api.naming import Lineup, named_alike
from demarcate._api.pairs import rank_pairs
from demarcate._api.regions import TOLERANCE, divide
from demarcate._api.results import Regions, Surfaces
from demarcate._api.threshold import with_threshold
from demarcate._draw.display import Display
from demarcate._draw.theme import Colors
from demarcate._errors import InputError
from demarcate._forms.classifier import ScoreKind
from demarcate._importers.functions import Output
from demarcate._scene.placement import classes_shown, place_compared_rows, place_rows
from demarcate._scene.regions import Layers, comparison_scene, regions_scene
from demarcate._scene.scene import Scene
from demarcate._scene.support import with_margins
from demarcate._scene.truth import read_truth
from demarcate._tables.reading import read_row
from demarcate._types import ClassNames, ColumnKey, Rows

_MOST_PAIRS = 12
_MOST_PARTNERS = 16


def plot(
    model: Any,
    X: Rows | None = None,
    y: Any = None,
    *,
    features: Features = None,
    at: Any = None,
    bounds: Bounds = None,
    plane: Oblique = None,
    layer: str | None = None,
    ax: Any = None,
    shading: ScoreKind | None = None,
    levels: Sequence[float] | float | None = None,
    normal: bool | None = None,
    cells: bool = False,
    margins: bool | None = None,
    errors: bool = True,
    colors: Colors = None,
    log: Sequence[ColumnKey] | ColumnKey = (),
    highlight: Any = None,
    title: str | None = None,
    legend: bool = True,
    caption: bool = True,
    output: Output | None = None,
    classes: ClassNames | None = None,
    threshold: float | None = None,
    tolerance: float = TOLERANCE,
    exact: bool = True,
    n_jobs: int | None = None,
) -> Display:
    """Draw a model's regions with the rows on them. Arguments that `regions` has mean the same here.

    Parameters
    ----------
    model : a model; a list or a dict of models, drawn side by side; or a result of `regions`,
        `compare` or `separability`
    y : the rows' true labels; without them, rows take the colour of their predicted class
    ax : axes to draw on, one for each model
    shading : "probability" or "score"
    levels : where to draw level curves: of the probability if all are between 0 and 1, or else of the score
    normal : whether to show a linear model's normal and equation; by default for a Hyperplane
    cells : whether to outline a network's linear pieces
    margins : whether to show an SVM's margins and support vectors; by default for one with up to 300
    errors : whether to ring the rows that the model gets wrong
    colors : a list, a mapping from classes, or "print" for black and white; by default those of Matplotlib's style
    log : the features, or the axes "x" and "y", to draw on a log scale
    highlight : positions of rows in X, or a mask

    Examples
    --------
    >>> import demarcate as dm
    >>> display = dm.plot(dm.Hyperplane([1, 1], -1.5), [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1])
    >>> display.caption_.get_text()
    'Boundary: x₁ + x₂ − 1.5 = 0. Exact regions.'
    """
    layers, results = Layers(shading, levels, normal, cells, errors=errors, margins=margins), list[Any]()
    threads = worker_count(n_jobs)
    if type(model).__module__ == "demarcate._learn.separability":  # by name, so that SciPy's solvers stay unloaded
        from demarcate._scene.evidence import evidence_scenes

        scenes = evidence_scenes(model, title)
        results, several = [None] * len(scenes), len(scenes) > 1
    elif isinstance(model, Regions | Surfaces | Comparison):
        if any(argument is not None for argument in (features, at, bounds, plane, layer, threshold)):
            raise InputError("A result has its view, so leave out features, at, bounds, plane, layer and threshold.")
        scene, result = _scene_of_result(model, X, y, highlight, layers)
        scenes, results, several = [replace(scene, title=title or "")], [result], False
    else:
        lineup = Lineup.of(model, lambda each: apply_for_view(each, X, bounds, plane, output, classes, layer), y)
        first, *others = (with_threshold(each, threshold) for each in lineup.models)
        if others and layer is not None:
            raise InputError("Each model's layer is a space of its own, so with layer= draw one model at a time.")
        if features is None and plane is None:
            features = _features_for(log, first)
        section = choose_section(first, features, at, bounds, plane, folded=not (normal or cells))
        section = on_log_axes(section, first, log, bounds).on_threads(threads)
        results = [divide(first, section, tolerance, exact)]
        results += [divide(each, same_section(section, each), tolerance, exact) for each in others]
        several = lineup.keys is not None
        layers = replace(layers, margins=False) if others and margins is None else layers
        titles = [f"{title}: {name}" if title else name for name in lineup.names] if several else [title or ""]
        scenes = scenes_alike(results, y, highlight, layers)
        scenes = [replace(scene, title=own) for scene, own in zip(scenes, titles, strict=True)]
    scenes = [_with_log_axes(scene, result, log) for scene, result in zip(scenes, results, strict=True)]
    scenes = [
        replace(each, legend=each.legend if legend else (), caption=each.caption if caption else ()) for each in scenes
    ]
    return Display(scenes, results, several=several, colors=colors).plot(ax)


def plot_pairs(
    model: Any,
    X: Rows,
    y: Any = None,
    *,
    count: int = 6,
    at: Any = None,
    ax: Any = None,
    output: Output | None = None,
    classes: ClassNames | None = None,
    n_jobs: int | None = None,
) -> Display:
    """Draw a grid of the `count` feature pairs with the best mean fidelity over classes, best first."""
    if not 1 <= count <= _MOST_PAIRS:
        raise InputError(f"count must be from 1 to {_MOST_PAIRS}, not {count!r}.")
    (modelled,) = named_alike([apply_model(model, X, output=output, classes=classes)], y=y)
    held = held_row(modelled, {} if at is None else read_row(at, modelled.schema, "at"), [])
    pairs = rank_pairs(modelled, held, list(range(len(held))), count)
    results = [divide(modelled, along(modelled, pair.axes, held).on_threads(worker_count(n_jobs))) for pair in pairs]
    results.sort(key=lambda result: -sum(result.fidelity_by_class.values()))
    return Display(scenes_alike(results, y, None, Layers()), results, several=True).plot(ax)


def scenes_alike(results: Sequence[Regions | Surfaces], y: Any, highlight: Any, layers: Layers) -> list[Scene]:
    """A scene for each result, with every class in one style throughout."""
    by_model = {modelled: read_truth(modelled, y) for modelled in {result.modelled for result in results}}
    truths = [by_model[result.modelled] for result in results]
    classes = classes_shown(results, truths)
    scenes = []
    for result, truth in zip(results, truths, strict=True):
        placement = place_rows(result, truth, classes, highlight)
        placement = placement if layers.errors else replace(placement, wrong=np.zeros_like(placement.wrong))
        scenes.append(with_margins(regions_scene(result, placement, layers), result, placement, layers.margins))
    return scenes


def _features_for(log: Any, modelled: ModelledTable) -> Features:
    """A view that is chosen freely might lack the columns that `log` names."""
    keys = modelled.schema.keys
    named = [key for key in ([log] if isinstance(log, str | int) else log) if key in keys]
    if not named or len(keys) <= 2:
        return None
    if len(named) > 1:
        return named
    held, position = held_row(modelled, {}, []), keys.index(named[0])
    pairs = [
        pair
        for other in range(min(len(keys), _MOST_PARTNERS))
        if other != position
        for pair in rank_pairs(modelled, held, [position, other])
    ]
    return [keys[axis] for axis in max(pairs, key=lambda ranked: (len(ranked[0]), ranked[1]))[0]] if pairs else named


def _with_log_axes(scene: Scene, result: Regions | Surfaces | None, log: Any) -> Scene:
    if result is None:
        if log not in ((), []):
            raise InputError('log is for regions. Call ax_.set_xscale("log") on this picture instead.')
        return scene
    chosen = log_axes(result.section, log)
    return replace(scene, axes=[replace(axis, log=n in chosen) for n, axis in enumerate(scene.axes)])


def _scene_of_result(
    result: Regions | Surfaces | Comparison, X: Rows | None, y: Any, highlight: Any, layers: Layers
) -> tuple[Scene, Regions | Surfaces]:
    if isinstance(result, Comparison):
        comparison = result if X is None else result.with_rows(X)
        placement = place_compared_rows(comparison, read_truth(comparison.modelled, y), highlight)
        return comparison_scene(comparison, placement, layers), comparison.a
    result = result if X is None else result.with_rows(X)
    return scenes_alike([result], y, highlight, layers)[0], result
