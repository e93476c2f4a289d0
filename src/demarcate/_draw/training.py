"""A frame for each stage of a model's training, all on one view."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from matplotlib.figure import Figure

from demarcate._api.compare import same_section
from demarcate._api.history import History
from demarcate._api.modelled import MOST_JUDGED, ModelledTable
from demarcate._api.regions import divide_flat
from demarcate._api.results import Regions
from demarcate._draw.frames import DPI, Frame, bare_figure, photograph
from demarcate._draw.player import Animation
from demarcate._draw.plot import scenes_alike
from demarcate._draw.render import render
from demarcate._draw.theme import Colors, Theme
from demarcate._forms.section import Section
from demarcate._progress import progress
from demarcate._scene.captions import counted
from demarcate._scene.regions import Layers
from demarcate._scene.scene import Scene, shared_legend
from demarcate._scene.truth import read_truth

_WIDTH, _HEIGHTS = 4.5, {"flat": 3.8, "strip": 1.8}
"""In inches, and so narrow that the axes' text can still be read on a phone."""
_MILLISECONDS = 450


def animate_history(
    history: History, stages: Sequence[ModelledTable], section: Section, y: Any, layers: Layers, colors: Colors
) -> Animation:
    """`stages` are the history's models with the rows."""
    results: list[Regions] = []
    with progress("Dividing the view") as report:
        for stage in stages:
            results.append(divide_flat(stage, same_section(section, stage)))
            report(len(results) / len(stages))
    # The last model comes first here, so that the classes keep the colours that `plot` gives them for it.
    scenes = scenes_alike(results[::-1], y, None, layers)[::-1]
    theme = Theme.of(None, scenes[-1].styles, colors)
    thinned = [f"{len(results)} of {counted(history.total, history.noun)} are shown."] * (len(results) < history.total)
    frames = []
    with progress("Drawing frames") as report:
        pictures = _pictures(scenes, theme)
        for picture, scene, heading, result in zip(pictures, scenes, history.headings, results, strict=True):
            frames.append(Frame([picture], heading, [" ".join([*_accuracy(result, y), *scene.caption, *thinned])]))
            report(len(frames) / len(scenes))
    title = f"{stages[-1].classifier.name}, {history.noun} by {history.noun}"
    return Animation(title, frames, shared_legend(scenes[::-1]), theme, _MILLISECONDS, results)


def _pictures(scenes: Sequence[Scene], theme: Theme) -> Iterator[Any]:
    """The axes are placed once, and a map has the labels of the last scene, so that both stand still."""
    last, size = scenes[-1], (_WIDTH, _HEIGHTS[scenes[-1].shape])
    trial = Figure(figsize=size, dpi=DPI, layout="constrained")
    render(ax := trial.add_subplot(), replace(last, title=""), theme)
    trial.draw_without_rendering()
    landmarks = [note for note in last.notes if note.role == "landmark"]
    for scene in scenes:
        figure, notes = bare_figure(*size), [*(note for note in scene.notes if note.role != "landmark"), *landmarks]
        render(
            figure.add_axes(ax.get_position()), replace(scene, title="", notes=notes, thumbnails=last.thumbnails), theme
        )
        yield photograph(figure)


def _accuracy(result: Regions, y: Any) -> list[str]:
    modelled, truth = result.modelled, read_truth(result.modelled, y)
    if truth.codes is None:
        return []
    predicted, true = modelled.sample_codes, truth.codes[modelled.table.sample(MOST_JUDGED)]
    shown = [truth.shown_as(label) for label in modelled.classifier.labels]
    pairs = [(shown[own], truth.labels[code]) for own, code in zip(predicted, true, strict=True) if min(own, code) >= 0]
    return [f"Right on {sum(own == label for own, label in pairs):,} of {counted(len(pairs), 'row')}."] if pairs else []
