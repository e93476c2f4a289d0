"""The explorer as one file that needs no Python."""

from typing import Any

import numpy as np
from bokeh import models
from bokeh.embed import file_html

from demarcate._explore import widgets
from demarcate._explore.canvas import Canvas, Painting
from demarcate._explore.exploration import Exploration
from demarcate._explore.hover import row_tips
from demarcate._explore.settings import FEATURES, Settings
from demarcate._progress import progress
from demarcate._scene.captions import stated

_STOPS = 13
_MOVING = ("shapes", "hollow")
"""The sources that follow a held value."""
_SHOW = """
const stop = stops[slider.value];
for (const [name, source] of Object.entries(sources)) source.data = stop[name].data;
legend.text = stop.legend;
caption.text = stop.caption;
slider.title = stop.title;
"""


def offline_page(exploration: Exploration) -> str:
    canvas = Canvas()
    canvas.allow_zoom()
    choices, start = _slider_stops(exploration)
    first = exploration.content(exploration.start)
    tips, paintings = row_tips(first.regions.modelled, first.placement), []
    with progress("Computing the slider's stops") as report:
        for _, settings in choices:
            paintings.append(Painting.of(exploration.content(settings).scene, tips))
            report(len(paintings) / len(choices))
    canvas.show(paintings[start], "start")
    controls = [_slider(canvas, [title for title, _ in choices], paintings, start)] if len(choices) > 1 else []
    root = widgets.page(
        f"{exploration.lineup.names[0]} · {len(exploration.table):,} rows",
        canvas.figure,
        notes=[canvas.legend, *controls, canvas.reading, canvas.caption],
    )
    return file_html(root, "inline", "demarcate", template=widgets.TEMPLATE)


def _slider(canvas: Canvas, titles: list[str], paintings: list[Painting], start: int) -> Any:
    slider = widgets.slider(titles[start], 0, len(titles) - 1, start, None, step=1)
    stops = [
        {name: models.ColumnDataSource(painting.sources[name]) for name in _MOVING}
        | {"legend": painting.legend, "caption": painting.caption, "title": widgets.plain(title)}
        for title, painting in zip(titles, paintings, strict=True)
    ]
    parts = {"slider": slider, "legend": canvas.legend, "caption": canvas.caption}
    sources = {name: canvas.sources[name] for name in _MOVING}
    slider.show_value = False
    slider.js_on_change("value", models.CustomJS(args={"stops": stops, "sources": sources, **parts}, code=_SHOW))
    return slider


def _slider_stops(exploration: Exploration) -> tuple[list[tuple[str, Settings]], int]:
    """Titles and settings for the held feature that changes most predictions, and the stop to start at."""
    start, modelled = exploration.start, exploration.lineup.models[0]
    held = [position for position in exploration.columns[:100] if position not in start.axes]
    if not held or start.view != FEATURES:
        return [("", start)], 0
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
    choices = [(stated(column.name, column.decode(value)), start.holding(position, value)) for value in stops]
    return choices, int(np.searchsorted(stops, usual))
