"""The explorer as one file that needs no Python."""

from dataclasses import replace
from typing import Any

import numpy as np
from bokeh import models
from bokeh.embed import file_html

from demarcate._explore import widgets
from demarcate._explore.canvas import Canvas, Painting
from demarcate._explore.explorer.exploration import Exploration
from demarcate._explore.explorer.hover import row_tips
from demarcate._explore.explorer.settings import FEATURES, Settings
from demarcate._progress import progress
from demarcate._scene.captions import stated

Held = tuple[float, ...]

_STOPS = 13
_MOVING, _STILL = ("shapes", "hollow"), ("rows", "cues", "labels", "thumbnails")
"""The sources that follow a held value, and those that follow only the model."""
_SHOW = """
const stop = stops[menu.value][slider.value];
for (const [name, source] of Object.entries(sources)) source.data = stop[name].data;
legend.text = stop.legend;
caption.text = stop.caption;
slider.title = titles[slider.value];
"""


def offline_page(exploration: Exploration) -> str:
    canvas = Canvas()
    canvas.allow_zoom()
    showings, (stops, start) = _showings(exploration), _slider_stops(exploration)
    paintings = _paintings(exploration, [settings for _, settings in showings], [held for _, held in stops])
    canvas.show(paintings[0][start], "start")
    titles = [widgets.plain(title) for title, _ in stops]
    menu = models.Select(title="Model", sizing_mode="stretch_width", margin=0)
    widgets.refill(menu, [name for name, _ in showings], 0)
    slider = widgets.slider(titles[start], 0, max(len(titles) - 1, 1), start, None, step=1)
    slider.show_value = False
    controls = [control for control, choices in ((menu, showings), (slider, stops)) if len(choices) > 1]
    parts = {"menu": menu, "slider": slider, "titles": titles, "legend": canvas.legend, "caption": canvas.caption}
    parts |= {"stops": [*map(_as_sources, paintings)], "sources": {n: canvas.sources[n] for n in _MOVING + _STILL}}
    show = models.CustomJS(args=parts, code=_SHOW)
    for control in controls:
        control.js_on_change("value", show)
    root = widgets.page(
        exploration.subtitle,
        canvas.figure,
        notes=[canvas.legend, *controls, canvas.reading, canvas.caption],
    )
    return file_html(root, "inline", "demarcate", template=widgets.TEMPLATE)


def _showings(exploration: Exploration) -> list[tuple[str, Settings]]:
    """Each model alone, and then the first beside each of the others."""
    names, start = exploration.lineup.names, exploration.start
    alone = [(name, replace(start, model=model)) for model, name in enumerate(names)]
    return alone + [(f"{names[0]} compared with {names[n]}", replace(start, rival=n)) for n in range(1, len(names))]


def _paintings(exploration: Exploration, showings: list[Settings], stops: list[Held]) -> list[list[Painting]]:
    paintings: list[list[Painting]] = []
    with progress("Computing the page's pictures") as report:
        for settings in showings:
            paintings.append([])
            for held in stops:
                content = exploration.content(replace(settings, held=held))
                if not paintings[-1]:
                    tips = row_tips(content.regions.modelled, content.placement)
                paintings[-1].append(Painting.of(content.scene, tips))
                report(sum(map(len, paintings)) / (len(showings) * len(stops)))
    return paintings


def _as_sources(paintings: list[Painting]) -> list[dict[str, Any]]:
    still = {name: models.ColumnDataSource(paintings[0].sources[name]) for name in _STILL}
    return [
        {name: models.ColumnDataSource(painting.sources[name]) for name in _MOVING}
        | {"legend": painting.legend, "caption": painting.caption, **still}
        for painting in paintings
    ]


def _slider_stops(exploration: Exploration) -> tuple[list[tuple[str, Held]], int]:
    """Titles and held values for the held feature that changes most predictions, and the stop to start at."""
    start, modelled = exploration.start, exploration.lineup.models[0]
    held = [position for position in exploration.columns[:100] if position not in start.axes]
    if not held or start.view != FEATURES:
        return [("", start.held)], 0
    judged = np.flatnonzero(modelled.sample_codes >= 0)[:200]

    def effect(position: int) -> Any:
        rows = modelled.sample[judged]
        rows[:, position] = np.roll(rows[:, position], len(rows) // 2)
        return (modelled.predictor.codes(rows) != modelled.sample_codes[judged]).sum()

    position = max(held, key=effect)
    column, usual = exploration.schema.columns[position], start.held[position]
    step, (low, high) = exploration.slider_steps(position)[0], exploration.ranges[position]
    values = (
        np.arange(len(column.categories))
        if column.categories
        else np.round(np.linspace(low, high, _STOPS) / step) * step
    )
    stops = np.unique(np.r_[values, usual]).tolist()
    choices = [(stated(column.name, column.decode(value)), start.holding(position, value).held) for value in stops]
    return choices, int(np.searchsorted(stops, usual))
