"""The explorer page. Each tab has its own."""

from dataclasses import replace
from functools import partial
from typing import Any

from bokeh import events, models

from demarcate._explore import widgets
from demarcate._explore.canvas import Canvas, Painting
from demarcate._explore.exploration import FEATURES, VIEWS, Content, Exploration, Settings
from demarcate._explore.export_card import ExportCard
from demarcate._explore.held_card import HeldCard
from demarcate._explore.hover import row_tips
from demarcate._explore.inspector import Inspector
from demarcate._explore.latest import Latest
from demarcate._explore.probe import Probe
from demarcate._scene.change import change_cues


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
        self.held = HeldCard(exploration, self._hold)
        self.exports = ExportCard(exploration, document, lambda: self.settings)
        canvas.figure.add_tools(models.TapTool(renderers=[canvas.dots], visible=False))
        canvas.sources["rows"].selected.on_change("indices", self._tapped)
        canvas.figure.on_event(events.RangesUpdate, lambda e: self.change(bounds=((e.x0, e.x1), (e.y0, e.y1))))
        canvas.figure.on_event(events.Reset, lambda: self.change(bounds=None))
        root = widgets.page(
            f"{', '.join(exploration.lineup.names)} · {len(exploration.table):,} rows",
            widgets.lane("1 1 235px", self._view_card(), self._model_card(), self.held.card),
            widgets.lane(
                "100 1 480px", widgets.card(None, canvas.legend, canvas.figure, canvas.caption), self.probe.card
            ),
            widgets.lane("1 1 285px", self.inspector.card, self.exports.card),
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
        self.exports.follow(content)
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
        kinds = widgets.menu("Show", VIEWS, self.settings.view, lambda view: self.change(view=view, bounds=None))
        self._axes = [
            widgets.menu(title, names, exploration.columns.index(position), partial(self._choose_axis, axis))
            for axis, (title, position) in enumerate(zip(("Across", "Up"), self.settings.axes, strict=False))
        ]
        return widgets.card("View", *([kinds] if exploration.has_planes else []), *self._axes)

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
        choosers = [chooser, rival] if len(exploration.lineup.names) > 1 else []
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

    def _hold(self, position: int, value: float) -> None:
        self.change(held=self.settings.holding(position, value).held)

    def _sync(self) -> None:
        """Make the controls show the settings, without their callbacks changing those again."""
        settings, exploration, self._syncing = self.settings, self.exploration, True
        for control, position in zip(self._axes, settings.axes, strict=True):
            control.update(visible=settings.view == FEATURES, value=str(exploration.columns.index(position)))
        self.held.follow(settings)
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
