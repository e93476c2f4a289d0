"""The explorer page. Each tab has its own."""

import base64
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from bokeh import events, models

from demarcate._explore import widgets
from demarcate._explore.canvas import Canvas, Painting
from demarcate._explore.exploration import FEATURES, VIEWS, Content, Exploration, Settings
from demarcate._explore.exports import as_file, as_python
from demarcate._explore.hover import row_tips
from demarcate._explore.inspector import Inspector
from demarcate._explore.latest import Latest
from demarcate._explore.probe import Probe
from demarcate._scene.captions import stated
from demarcate._scene.change import change_cues

_MOST_HELD_CONTROLS = 60
_DOWNLOAD = """
const link = document.createElement("a");
link.href = URL.createObjectURL(new Blob([Uint8Array.from(atob(file.data.bytes[0]), (c) => c.charCodeAt(0))]));
link.download = file.data.name[0];
link.click();
"""


class Explorer:
    def __init__(self, exploration: Exploration, document: Any) -> None:
        self.exploration, self.settings = exploration, exploration.start
        self.content: Content | None = None
        self._tips: tuple[object, dict[int, str]] = (None, {})
        self._syncing = False
        self.canvas = canvas = Canvas(sizing_mode="stretch_width", height=540, toolbar_location="above")
        self._regions = Latest(document, canvas.waiting, canvas.fail)
        self.inspector = Inspector(exploration, document, self._slice_through, self._annotate)
        self.probe = Probe(document, canvas.figure, canvas.allow_zoom(), self._annotate)
        canvas.figure.add_tools(models.TapTool(renderers=[canvas.dots], visible=False))
        canvas.sources["rows"].selected.on_change("indices", self._tapped)
        canvas.figure.on_event(events.RangesUpdate, lambda e: self.change(bounds=((e.x0, e.x1), (e.y0, e.y1))))
        canvas.figure.on_event(events.Reset, lambda: self.change(bounds=None))
        root = widgets.page(
            f"{', '.join(exploration.lineup.names)} · {len(exploration.table):,} rows",
            widgets.lane("1 1 235px", self._view_card(), self._model_card(), self._held_card()),
            widgets.lane(
                "100 1 480px", widgets.card(None, canvas.legend, canvas.figure, canvas.caption), self.probe.card
            ),
            widgets.lane("1 1 285px", self.inspector.card, self._export_card(document)),
        )
        widgets.mount(document, "demarcate explore", root)
        self.change()

    def change(self, **changes: Any) -> None:
        if not self._syncing:
            self._apply(replace(self.settings, **changes))

    def _apply(self, settings: Settings) -> None:
        self.settings = settings
        self._sync()
        self.inspector.follow(settings)
        self._regions.submit(partial(self._compute, settings), self._show)

    def _compute(self, settings: Settings) -> tuple[Content, Painting]:
        content = self.exploration.content(settings)
        rows = content.placement.rows.tobytes()
        about = (settings.model, settings.rival, settings.threshold, settings.view, settings.axes, rows)
        if self._tips[0] != about:  # a row's words do not depend on the held values
            self._tips = about, row_tips(content.regions.modelled, content.placement)
        return content, Painting.of(content.scene, self._tips[1])

    def _show(self, computed: tuple[Content, Painting]) -> None:
        content, painting = computed
        self.content, settings = content, content.settings
        self.canvas.show(painting, (settings.view, settings.axes, settings.view != FEATURES and settings.model))
        if self._code.visible:
            self._code.value = as_python(self.exploration, content)
        self.probe.follow(content)
        self._annotate()

    def _annotate(self) -> None:
        handles, arrows = self.probe.handles(), []
        if self.content is not None and (ends := self.inspector.ends(self.content)) is not None:
            handles += change_cues(ends)
            arrows = [] if (ends[0] == ends[1]).all() else [ends]
        self.canvas.point(handles, arrows)

    def _tapped(self, attribute: str, old: list[int], new: list[int]) -> None:
        rows = self.canvas.sources["rows"].data["row"]
        if new and new[0] < len(rows):
            self.inspector.choose(int(rows[new[0]]))

    def _slice_through(self, row: int | None) -> None:
        self.change(
            held=self.exploration.start.held if row is None else tuple(self.exploration.table.values[row].tolist())
        )

    def _view_card(self) -> Any:
        exploration = self.exploration
        names = [exploration.schema.columns[position].name for position in exploration.columns]
        kinds = widgets.menu("Show", VIEWS, FEATURES, lambda view: self.change(view=view, bounds=None))
        self._axes = [
            widgets.menu(title, names, exploration.columns.index(position), partial(self._choose_axis, axis))
            for axis, (title, position) in enumerate(zip(("Across", "Up"), self.settings.axes, strict=False))
        ]
        return widgets.card("View", *[kinds] * exploration.has_planes, *self._axes)

    def _choose_axis(self, axis: int, choice: int) -> None:
        axes, position = list(self.settings.axes), self.exploration.columns[choice]
        axes = [axes[axis] if other == position else other for other in axes]  # choosing the other axis swaps them
        axes[axis] = position
        self.change(axes=tuple(axes), bounds=None)

    def _model_card(self) -> Any:
        exploration = self.exploration
        self._ranges = [exploration.threshold_range(model) for model in range(len(exploration.lineup.names))]
        chooser = widgets.menu("Model", exploration.lineup.names, 0, self._choose_model)
        rival = widgets.menu(
            "Compare with", ["nothing", *exploration.lineup.names], 0, lambda n: self.change(rival=n - 1 if n else None)
        )
        self._threshold = widgets.slider("Threshold", 0, 1, 0.5, self._choose_threshold, step=0.01)
        self._restore = widgets.button("Use the model's own threshold", lambda: self.change(threshold=None))
        self._cells = models.Checkbox(label="Show network cells", margin=0)
        self._cells.on_change("active", lambda attribute, old, new: self.change(cells=new))
        choosers = [chooser, rival] * (len(exploration.lineup.names) > 1)
        card = widgets.card("Model", *choosers, self._threshold, self._restore, self._cells)
        card.visible = len(exploration.lineup.names) > 1 or self._ranges[0] is not None or exploration.is_network(0)
        return card

    def _choose_model(self, model: int) -> None:
        bounds = self.settings.bounds if self.settings.view == FEATURES else None
        self.change(
            model=model, threshold=None, cells=self.settings.cells and self.exploration.is_network(model), bounds=bounds
        )

    def _choose_threshold(self, value: float) -> None:
        self.change(threshold=round(value, 6))

    def _held_card(self) -> Any:
        exploration, self._held = self.exploration, {}
        for position in exploration.columns[:_MOST_HELD_CONTROLS]:
            column, value, (low, high) = (
                exploration.schema.columns[position],
                self.settings.held[position],
                exploration.ranges[position],
            )
            if column.categories is not None:
                self._held[position] = widgets.menu(
                    column.name, [*column.categories, "missing"], int(value), partial(self._hold, position)
                )
            elif low < high:
                step, digits = exploration.slider_steps(position)
                self._held[position] = widgets.slider(
                    column.name, low, high, value, partial(self._hold, position), step, digits
                )
        more = f"The first {_MOST_HELD_CONTROLS} columns have controls." * (
            len(exploration.columns) > _MOST_HELD_CONTROLS
        )
        controls = widgets.stack(
            *self._held.values(), styles={"max-height": "420px", "overflow-y": "auto", "padding-bottom": "6px"}
        )
        self._held_panel = widgets.card(
            "Held at", controls, *[widgets.text(widgets.paragraph(more, "quiet"))] * bool(more)
        )
        return self._held_panel

    def _hold(self, position: int, value: float) -> None:
        column = self.exploration.schema.columns[position]
        if column.categories is not None and value == len(column.categories):
            value = np.nan
        elif column.step:  # the slider's own rounding would leave stray microseconds
            step = self.exploration.slider_steps(position)[0]
            value = round(value / step) * step
        self.change(held=self.settings.holding(position, value).held)

    def _sync(self) -> None:
        """Make the controls show the settings, without their callbacks changing those again."""
        settings, exploration, self._syncing = self.settings, self.exploration, True
        for control, position in zip(self._axes, settings.axes, strict=True):
            control.update(visible=settings.view == FEATURES, value=str(exploration.columns.index(position)))
        for position, control in self._held.items():
            column, value = exploration.schema.columns[position], settings.held[position]
            control.visible = (
                position not in settings.axes if settings.view == FEATURES else column.categories is not None
            )
            if column.categories is not None:
                control.value = str(len(column.categories) if np.isnan(value) else int(value))
            else:
                in_words = bool(np.isnan(value)) or column.kind != "number"
                title = stated(column.name, column.decode(value)) if in_words else column.name
                control.update(show_value=not in_words, title=widgets.plain(title))
                control.value = control.value if np.isnan(value) else value
        self._held_panel.visible = any(control.visible for control in self._held.values())
        self._cells.update(visible=exploration.is_network(settings.model), active=settings.cells)
        self._threshold.visible = (scale := self._ranges[settings.model]) is not None
        self._restore.visible = moved = settings.threshold is not None
        if scale is not None:
            # A model may cut elsewhere than the slider rests, so no value is shown until one is chosen.
            title = f"Threshold on the {scale[0]} of {exploration.lineup.models[settings.model].classifier.labels[1]}"
            self._threshold.update(
                title=widgets.plain(title if moved else f"{title} (the model's own)"),
                show_value=moved,
                start=scale[2],
                end=scale[3],
                value=scale[1] if settings.threshold is None else settings.threshold,
            )
        self._syncing = False

    def _export_card(self, document: Any) -> Any:
        note, file = widgets.text(name="export-note"), models.ColumnDataSource({"name": [], "bytes": [], "count": []})
        file.js_on_change("data", models.CustomJS(args={"file": file}, code=_DOWNLOAD))
        exports = Latest(
            document,
            lambda: note.update(text=widgets.paragraph("Drawing…", "quiet")),
            lambda why: note.update(text=widgets.paragraph(why, "bad")),
        )

        def deliver(ending: str, content: bytes) -> None:
            count = sum(file.data["count"]) + 1  # so that the same file can be fetched twice
            file.data, note.text = (
                {"name": [f"regions.{ending}"], "bytes": [base64.b64encode(content).decode()], "count": [count]},
                "",
            )

        def export(ending: str) -> None:
            settings = self.settings
            exports.submit(partial(as_file, self.exploration, settings, ending), partial(deliver, ending))

        def reveal() -> None:
            if self.content is not None:
                self._code.update(visible=True, value=as_python(self.exploration, self.content))
                copied.tags = [*copied.tags, len(copied.tags)]

        self._code = models.TextAreaInput(
            title="Python for this view", rows=11, max_length=None, visible=False, sizing_mode="stretch_width", margin=0
        )
        copied = widgets.button("Copy Python", reveal)
        copied.js_on_change(
            "tags",
            models.CustomJS(
                args={"code": self._code, "file": file},
                code="navigator.clipboard?.writeText(code.value).catch(() => {})",
            ),
        )
        buttons = [widgets.button(name, partial(export, name.lower())) for name in ("PNG", "SVG", "GeoJSON")]
        return widgets.card("Export", widgets.side_by_side(*buttons), copied, self._code, note)
