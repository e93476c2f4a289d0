"""The explorer page. Each tab has its own."""

import base64
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from bokeh import events, models

from demarcate._draw.palette import INK
from demarcate._draw.scene import stated
from demarcate._explore import look
from demarcate._explore.canvas import Canvas, painted, stroke
from demarcate._explore.inspector import Inspector
from demarcate._explore.latest import Latest
from demarcate._explore.probe import Probe
from demarcate._explore.study import FEATURES, VIEWS, Settings, Sight, Study

_MOST_HELD_CONTROLS = 60
_DOWNLOAD = """
const link = document.createElement("a");
link.href = URL.createObjectURL(new Blob([Uint8Array.from(atob(file.data.bytes[0]), (c) => c.charCodeAt(0))]));
link.download = file.data.name[0];
link.click();
"""


class Explorer:
    def __init__(self, study: Study, document: Any) -> None:
        self.study, self.settings = study, study.start
        self.sight: Sight | None = None
        self._tips: tuple[object, list[str]] = (None, [])
        self._syncing = False
        self.canvas = canvas = Canvas(sizing_mode="stretch_width", height=540, toolbar_location="above")
        self._regions = Latest(document, canvas.waiting, canvas.fail)
        self.inspector = Inspector(study, document, self._slice_through, self._annotate)
        self.probe = Probe(study, document, canvas.figure, canvas.allow_zoom(), self._annotate)
        canvas.figure.add_tools(models.TapTool(renderers=[canvas.dots], visible=False))
        canvas.rows.selected.on_change("indices", self._tapped)
        canvas.figure.on_event(events.RangesUpdate, lambda e: self.change(bounds=((e.x0, e.x1), (e.y0, e.y1))))
        canvas.figure.on_event(events.Reset, lambda: self.change(bounds=None))
        root = look.frame(
            f"{', '.join(study.names)} · {len(study.table):,} rows",
            look.lane("1 1 235px", self._view_card(), self._model_card(), self._held_card()),
            look.lane("100 1 480px", look.card(None, canvas.legend, canvas.figure, canvas.caption), self.probe.card),
            look.lane("1 1 285px", self.inspector.card, self._export_card(document)),
        )
        look.mount(document, "demarcate explore", root)
        self.change()

    def change(self, **changes: Any) -> None:
        if not self._syncing:
            self._apply(replace(self.settings, **changes))

    def _apply(self, settings: Settings) -> None:
        self.settings = settings
        self._sync()
        self.inspector.follow(settings)
        self._regions.submit(partial(self._compute, settings), self._show)

    def _compute(self, settings: Settings) -> tuple[Sight, dict[str, Any], tuple[object, list[str]]]:
        sight, tips = self.study.sight(settings), self._tips
        outlines = [] if sight.cells is None else [stroke(*sight.cells.outlines(), "#8c959f", 0.5)]
        about = (settings.model, settings.threshold, settings.view, settings.axes, sight.scene.marks.rows.tobytes())
        return (
            sight,
            painted(sight.scene, under=outlines),
            tips if tips[0] == about else (about, self.study.tips(sight)),
        )

    def _show(self, computed: tuple[Sight, dict[str, Any], tuple[object, list[str]]]) -> None:
        sight, paint, self._tips = computed
        self.sight, settings = sight, sight.settings
        self.canvas.frame(sight.scene, (settings.view, settings.axes, settings.view != FEATURES and settings.model))
        self.canvas.show(sight.scene, paint, self._tips[1])
        if self._code.visible:
            self._code.value = self.study.python(sight)
        self.probe.follow(sight)
        self._annotate()

    def _annotate(self) -> None:
        ends = None if self.sight is None else self.inspector.ends(self.sight)
        handles = self.probe.handles() + ([] if ends is None else [(ends[0], INK, 11), (ends[1], "white", 11)])
        if handles or self.canvas.handles.data["x"]:
            self.canvas.point(handles, None if ends is None or (ends[0] == ends[1]).all() else ends)

    def _tapped(self, attribute: str, old: list[int], new: list[int]) -> None:
        if new and new[0] < len(self.canvas.rows.data["row"]):
            self.inspector.choose(int(self.canvas.rows.data["row"][new[0]]))

    def _slice_through(self, row: int | None) -> None:
        self.change(held=self.study.start.held if row is None else tuple(self.study.table.values[row].tolist()))

    def _view_card(self) -> Any:
        study = self.study
        names = [study.schema.columns[position].name for position in study.columns]
        kinds = look.menu("Show", VIEWS, FEATURES, lambda view: self.change(view=view, bounds=None))
        self._axes = [
            look.menu(title, names, study.columns.index(position), partial(self._choose_axis, axis))
            for axis, (title, position) in enumerate(zip(("Across", "Up"), self.settings.axes, strict=False))
        ]
        return look.card("View", *[kinds] * study.has_planes, *self._axes)

    def _choose_axis(self, axis: int, choice: int) -> None:
        axes, position = list(self.settings.axes), self.study.columns[choice]
        axes = [axes[axis] if other == position else other for other in axes]  # choosing the other axis swaps them
        axes[axis] = position
        self.change(axes=tuple(axes), bounds=None)

    def _model_card(self) -> Any:
        study = self.study
        self._ranges = [study.threshold_range(model) for model in range(len(study.names))]
        chooser = look.menu("Model", study.names, 0, self._choose_model)
        rival = look.menu(
            "Compare with", ["nothing", *study.names], 0, lambda n: self.change(rival=n - 1 if n else None)
        )
        self._threshold = look.slider("Threshold", 0, 1, 0.5, self._choose_threshold, step=0.01)
        self._restore = look.button("Use the model's own threshold", lambda: self.change(threshold=None))
        self._cells = models.Checkbox(label="Show network cells", margin=0)
        self._cells.on_change("active", lambda attribute, old, new: self.change(cells=new))
        choosers = [chooser, rival] * (len(study.names) > 1)
        card = look.card("Model", *choosers, self._threshold, self._restore, self._cells)
        card.visible = len(study.names) > 1 or self._ranges[0] is not None or study.is_network(0)
        return card

    def _choose_model(self, model: int) -> None:
        bounds = self.settings.bounds if self.settings.view == FEATURES else None
        self.change(
            model=model, threshold=None, cells=self.settings.cells and self.study.is_network(model), bounds=bounds
        )

    def _choose_threshold(self, value: float) -> None:
        self.change(threshold=round(value, 6))

    def _held_card(self) -> Any:
        study, self._held = self.study, {}
        for position in study.columns[:_MOST_HELD_CONTROLS]:
            column, value, (low, high) = (
                study.schema.columns[position],
                self.settings.held[position],
                study.ranges[position],
            )
            if column.categories is not None:
                self._held[position] = look.menu(
                    column.name, [*column.categories, "missing"], int(value), partial(self._hold, position)
                )
            elif low < high:
                step, digits = study.slider_steps(position)
                self._held[position] = look.slider(
                    column.name, low, high, value, partial(self._hold, position), step, digits
                )
        more = f"The first {_MOST_HELD_CONTROLS} columns have controls." * (len(study.columns) > _MOST_HELD_CONTROLS)
        controls = look.stack(
            *self._held.values(), styles={"max-height": "420px", "overflow-y": "auto", "padding-bottom": "6px"}
        )
        self._held_panel = look.card("Held at", controls, *[look.text(look.paragraph(more, "quiet"))] * bool(more))
        return self._held_panel

    def _hold(self, position: int, value: float) -> None:
        column = self.study.schema.columns[position]
        if column.categories is not None and value == len(column.categories):
            value = np.nan
        elif column.step:  # the slider's own rounding would leave stray microseconds
            step = self.study.slider_steps(position)[0]
            value = round(value / step) * step
        self.change(held=self.study.holding(self.settings, position, value).held)

    def _sync(self) -> None:
        """Make the controls show the settings, without their callbacks changing those again."""
        settings, study, self._syncing = self.settings, self.study, True
        for control, position in zip(self._axes, settings.axes, strict=True):
            control.update(visible=settings.view == FEATURES, value=str(study.columns.index(position)))
        for position, control in self._held.items():
            column, value = study.schema.columns[position], settings.held[position]
            control.visible = (
                position not in settings.axes if settings.view == FEATURES else column.categories is not None
            )
            if column.categories is not None:
                control.value = str(len(column.categories) if np.isnan(value) else int(value))
            else:
                in_words = bool(np.isnan(value)) or column.kind != "number"
                title = stated(column.name, column.decode(value)) if in_words else column.name
                control.update(show_value=not in_words, title=look.plain(title))
                control.value = control.value if np.isnan(value) else value
        self._held_panel.visible = any(control.visible for control in self._held.values())
        self._cells.update(visible=study.is_network(settings.model), active=settings.cells)
        self._threshold.visible = (scale := self._ranges[settings.model]) is not None
        self._restore.visible = moved = settings.threshold is not None
        if scale is not None:
            # A model may cut elsewhere than the slider rests, so no value is shown until one is chosen.
            title = f"Threshold on the {scale[0]} of {study.modelled_tables[settings.model].classifier.labels[1]}"
            self._threshold.update(
                title=look.plain(title if moved else f"{title} (the model's own)"),
                show_value=moved,
                start=scale[2],
                end=scale[3],
                value=scale[1] if settings.threshold is None else settings.threshold,
            )
        self._syncing = False

    def _export_card(self, document: Any) -> Any:
        note, file = look.text(name="export-note"), models.ColumnDataSource({"name": [], "bytes": [], "count": []})
        file.js_on_change("data", models.CustomJS(args={"file": file}, code=_DOWNLOAD))
        exports = Latest(
            document,
            lambda: note.update(text=look.paragraph("Drawing…", "quiet")),
            lambda why: note.update(text=look.paragraph(why, "bad")),
        )

        def deliver(ending: str, content: bytes) -> None:
            count = sum(file.data["count"]) + 1  # so that the same file can be fetched twice
            file.data, note.text = (
                {"name": [f"regions.{ending}"], "bytes": [base64.b64encode(content).decode()], "count": [count]},
                "",
            )

        def export(ending: str) -> None:
            settings = self.settings
            exports.submit(lambda: self.study.export(self.study.sight(settings), ending), partial(deliver, ending))

        def reveal() -> None:
            if self.sight is not None:
                self._code.update(visible=True, value=self.study.python(self.sight))
                copied.tags = [*copied.tags, len(copied.tags)]

        self._code = models.TextAreaInput(
            title="Python for this view", rows=11, max_length=None, visible=False, sizing_mode="stretch_width", margin=0
        )
        copied = look.button("Copy Python", reveal)
        copied.js_on_change(
            "tags",
            models.CustomJS(
                args={"code": self._code, "file": file},
                code="navigator.clipboard?.writeText(code.value).catch(() => {})",
            ),
        )
        buttons = [look.button(name, partial(export, name.lower())) for name in ("PNG", "SVG", "GeoJSON")]
        return look.card("Export", look.side_by_side(*buttons), copied, self._code, note)
