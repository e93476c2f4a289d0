"""The explorer's card for choosing, comparing and adjusting models."""

from demarcate._explore import widgets
from demarcate._explore.explorer.cards.card import Card, Host
from demarcate._explore.explorer.settings import Settings


class ModelCard(Card):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        names = self.exploration.lineup.names
        self._scales = [self.exploration.threshold_range(model) for model in range(len(names))]
        self._model = widgets.menu("Model", names, 0, self._choose_model)
        self._rival = widgets.menu(
            "Compare with", ["nothing", *names], 0, lambda choice: host.change(rival=choice - 1 if choice else None)
        )
        self._threshold = widgets.slider(
            "Threshold", 0, 1, 0.5, lambda value: host.change(threshold=round(value, 6)), step=0.01
        )
        self._restore = widgets.button("Use the model's own threshold", lambda: host.change(threshold=None))
        self._cells = widgets.checkbox("Show network cells", lambda on: host.change(cells=on))
        choosers = [self._model, self._rival] if len(names) > 1 else []
        self.layout = widgets.card("Model", *choosers, self._threshold, self._restore, self._cells)
        self.layout.visible = bool(choosers) or self._scales[0] is not None or self.exploration.is_network(0)

    def follow(self, settings: Settings) -> None:
        self._model.value = str(settings.model)
        self._rival.visible = not settings.is_solid
        self._rival.value = str(0 if settings.rival is None else settings.rival + 1)
        self._cells.update(
            visible=self.exploration.is_network(settings.model) and not settings.is_solid, active=settings.cells
        )
        self._threshold.visible = (scale := self._scales[settings.model]) is not None
        self._restore.visible = moved = settings.threshold is not None
        if scale is not None:
            kind, usual, low, high = scale
            # A model may cut elsewhere than the slider rests, so no value is shown until one is chosen.
            title = f"Threshold on the {kind} of {self.exploration.lineup.models[settings.model].classifier.labels[1]}"
            self._threshold.update(
                title=widgets.plain(title if moved else f"{title} (the model's own)"),
                show_value=moved,
                start=low,
                end=high,
                value=settings.threshold if moved else usual,
            )

    def _choose_model(self, model: int) -> None:
        cells = self.host.settings.cells and self.exploration.is_network(model)
        self.host.change(model=model, threshold=None, cells=cells)
