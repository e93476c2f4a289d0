"""The explorer as one file that needs no Python."""

from typing import Any

import numpy as np
from bokeh import models
from bokeh.embed import file_html

from demarcate._draw.scene import stated
from demarcate._explore import look
from demarcate._explore.canvas import Canvas, painted
from demarcate._explore.study import Settings, Study
from demarcate._progress import progress

_STOPS = 13
_SHOW = """
const stop = stops[slider.value];
for (const name of ["shapes", "hollow"]) sources[name].data = stop[name].data;
caption.text = stop.caption;
slider.title = stop.title;
"""


def offline_page(study: Study) -> str:
    canvas = Canvas(sizing_mode="stretch_width", height=560, toolbar_location="above")
    canvas.allow_zoom()
    choices, start = _slider_stops(study)
    stops = []
    with progress("Computing the slider's stops") as report:
        for place, (title, settings) in enumerate(choices):
            sight = study.sight(settings)
            paint = painted(sight.scene)
            stops.append(
                {name: models.ColumnDataSource(paint[name]) for name in ("shapes", "hollow")}
                | {"caption": paint["caption"], "title": look.plain(title)}
            )
            if place == start:
                canvas.frame(sight.scene, "start")
                canvas.show(sight.scene, paint, study.tips(sight))
            report(place / len(choices))
    controls = []
    if len(stops) > 1:
        controls = [slider := look.slider(choices[start][0], 0, len(stops) - 1, start, None, step=1)]
        sources = {"shapes": canvas.shapes, "hollow": canvas.hollow}
        slider.show_value = False
        slider.js_on_change(
            "value",
            models.CustomJS(
                args={"stops": stops, "slider": slider, "sources": sources, "caption": canvas.caption}, code=_SHOW
            ),
        )
    card = look.card(None, canvas.legend, canvas.figure, *controls, canvas.caption)
    root = look.frame(f"{study.names[0]} · {len(study.table):,} rows", look.lane("0 1 960px", card))
    return file_html(root, "inline", "demarcate", template=look.TEMPLATE)


def _slider_stops(study: Study) -> tuple[list[tuple[str, Settings]], int]:
    """Titles and settings for the held feature that changes most predictions, and the stop to start at."""
    start, modelled = study.start, study.modelled_tables[0]
    held = [position for position in study.columns[:100] if position not in start.axes]
    if not held:
        return [("", start)], 0
    judged = np.flatnonzero(modelled.sample_codes >= 0)[:200]

    def effect(position: int) -> Any:
        rows = modelled.sample[judged]
        rows[:, position] = np.roll(rows[:, position], len(rows) // 2)
        return (modelled.predictor.codes(rows) != modelled.sample_codes[judged]).sum()

    position = max(held, key=effect)
    column, usual = study.schema.columns[position], start.held[position]
    step, (low, high) = study.slider_steps(position)[0], study.ranges[position]
    values = (
        np.arange(len(column.categories))
        if column.categories
        else np.round(np.linspace(low, high, _STOPS) / step) * step
    )
    stops = np.unique(np.r_[values, usual]).tolist()
    titles = [stated(column.name, column.decode(value)) for value in stops]
    return list(zip(titles, (study.holding(start, position, v) for v in stops), strict=True)), int(
        np.searchsorted(stops, usual)
    )
