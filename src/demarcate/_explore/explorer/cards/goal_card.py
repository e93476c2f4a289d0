"""The explorer's card for what a route must reach, and what it may change."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from bokeh import models

from demarcate._explore import widgets
from demarcate._explore.explorer.cards.card import Card, Host
from demarcate._explore.explorer.routes import gives_probabilities
from demarcate._explore.explorer.settings import MOST_CHANGES, PROBABILITIES, ROUTE_COUNTS, Settings

_MOST_LOCKS = 200


class GoalCard(Card):
    def __init__(self, host: Host) -> None:
        super().__init__(host)
        classes, columns = self.exploration.classes, self.exploration.schema.columns
        self._menus: dict[str, tuple[Any, Sequence[object]]] = {}
        self._probability = self._menu("probability", "Least probability", PROBABILITIES)
        self._rules = models.TextInput(title="Rules, separated by ;", sizing_mode="stretch_width", margin=0)
        numbers = [column.name for column in columns if column.kind == "number"]
        self._rules.placeholder = f"such as {numbers[0]} <= 2 * {numbers[-1]}" if len(numbers) > 1 else ""
        self._rules.on_change("value", lambda attribute, old, new: self._set(rules=_separate(new)))
        names = [widgets.plain(column.name) for column in columns[:_MOST_LOCKS]]
        self._locks = models.CheckboxGroup(labels=names, margin=0, css_classes=["locks"])
        self._locks.on_change("active", lambda attribute, old, new: host.change(locked=tuple(new)))
        self.layout = widgets.card(
            "What a route must meet",
            widgets.side_by_side(
                self._menu("target", "Class to reach", [None, *range(len(classes))], ["any other", *classes]),
                self._probability,
            ),
            widgets.side_by_side(
                self._menu("routes", "Routes to find", ROUTE_COUNTS),
                self._menu("most_changes", "Most changes", MOST_CHANGES),
            ),
            self._rules,
            widgets.text("<h2>Lock</h2>"),
            self._locks,
        )

    def follow(self, settings: Settings) -> None:
        self.layout.visible = settings.row is not None
        self._probability.visible = gives_probabilities(self.exploration, settings.model)
        for name, (menu, values) in self._menus.items():
            menu.value = str(values.index(getattr(settings.goal, name)))
        self._rules.value, self._locks.active = "; ".join(settings.goal.rules), list(settings.locked)

    def _menu(self, name: str, title: str, values: Sequence[object], labels: Sequence[object] = ()) -> Any:
        """For the part of the goal with this name."""
        labels = labels or ["any" if value is None else value for value in values]
        menu = widgets.menu(title, labels, 0, partial(self._choose, name))
        self._menus[name] = menu, values
        return menu

    def _choose(self, name: str, choice: int) -> None:
        self._set(**{name: self._menus[name][1][choice]})

    def _set(self, **parts: Any) -> None:
        self.host.change(goal=self.host.settings.goal._replace(**parts))


def _separate(text: str) -> tuple[str, ...]:
    """A name in backticks may hold a semicolon."""
    return tuple(filter(None, map(str.strip, re.findall(r"(?:`[^`]*`|[^;])+", text))))
