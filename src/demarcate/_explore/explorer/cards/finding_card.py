"""The explorer's card for questions about all rows, and about the whole domain."""

from functools import partial

import numpy as np

from demarcate._explore import widgets
from demarcate._explore.explorer.cards.card import Card, Host, Marks
from demarcate._explore.explorer.cards.inquiry import Inquiry
from demarcate._explore.explorer.exploration import Content
from demarcate._explore.explorer.findings import Worded, find
from demarcate._explore.explorer.settings import DIFF, FALL, FLIPS, QUESTIONS, RISE, Question, Settings
from demarcate._scene.palette import ACCENT, Marker, marker_size
from demarcate._scene.scene import Cues


class FindingCard(Card):
    """A search cannot be stopped and may take seconds, so menus only prepare a question, and a button asks it."""

    def __init__(self, host: Host) -> None:
        super().__init__(host)
        exploration, names = self.exploration, self.exploration.lineup.names
        asked = host.settings.question or Question(FLIPS, exploration.start.axes[0], 0, len(names) - 1)
        columns = [column.name for column in exploration.schema.columns]
        self._menus = [
            widgets.menu("Question", QUESTIONS if len(names) > 1 else QUESTIONS[:DIFF], asked.kind, self._edited),
            widgets.menu("Column", columns, asked.column, self._edited),
            widgets.menu("Class to keep", exploration.classes, asked.target, self._edited),
            widgets.menu("New model", names, asked.new, self._edited),
        ]
        self._words = widgets.text(name="finding", live=True)
        self._search = Inquiry(host.document, self._words, "Checking the rows and the domain…", self._found)
        self._witness = widgets.button("Show the witness", self._show_witness)
        self._clear = widgets.button("Forget the answer", lambda: host.change(question=None))
        ask = widgets.button("Ask", lambda: host.change(question=self._prepared()), primary=True)
        self.layout = widgets.card("Review", *self._menus, ask, self._words, self._witness, self._clear)

    def follow(self, settings: Settings) -> None:
        kind, (_, column, target, new) = self._prepared().kind, self._menus
        column.visible, target.visible, new.visible = kind != DIFF, kind in (RISE, FALL), kind == DIFF
        self._clear.visible = settings.question is not None
        if settings.question is None:
            self._search.drop()
        else:
            about = settings.model, settings.threshold, settings.question
            self._search.ask(about, partial(find, self.exploration, settings))
        self._witness.visible = self._witness_row() is not None

    def marks(self, content: Content) -> list[Marks]:
        if (worded := self._search.answer) is None or not (shown := worded.finding.rows).any():
            return []
        nowhere = np.empty((0, len(content.scene.axes)))
        places = np.vstack([nowhere, *(group.places[shown[group.rows]] for group in content.scene.rows)])
        ring = Marker("D", 2.2 * marker_size(len(content.placement.rows)), None, ACCENT, 1.1)
        note = f"{worded.finding.question} Diamonds mark {len(places):,} of the {shown.sum():,} rows that show it."
        return [Marks("finding", note, [Cues("highlight", places, ring)])]

    def _prepared(self) -> Question:
        return Question(*(int(menu.value) for menu in self._menus))

    def _edited(self, choice: int) -> None:
        self.host.change(question=None)

    def _found(self, worded: Worded) -> None:
        marked = "Pink diamonds mark the rows that show it." if worded.finding.rows.any() else ""
        self._words.text = worded.markup + widgets.paragraph(marked, "quiet")
        self._witness.visible = self._witness_row() is not None
        self.host.redraw_marks()

    def _witness_row(self) -> int | None:
        return None if self._search.answer is None else self._search.answer.finding.witness_row

    def _show_witness(self) -> None:
        asked = self._prepared()
        self.host.look_at(self._witness_row(), [] if asked.kind == DIFF else [asked.column])
