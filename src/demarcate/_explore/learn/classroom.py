"""The playground's cards for a lesson and its exercises."""

from collections.abc import Callable

import numpy as np
from bokeh import models

from demarcate._errors import InputError
from demarcate._explore import widgets
from demarcate._explore.learn.lessons import LESSONS
from demarcate._explore.learn.state import State


class Classroom:
    def __init__(self, state: State, change: Callable[..., None]) -> None:
        self._change, self._seed = change, state.seed
        chooser = widgets.menu(
            "Lesson", [f"{n + 1}. {each.title}" for n, each in enumerate(LESSONS)], state.lesson, self._choose
        )
        self._text, self._recall = widgets.text(name="lesson"), widgets.text(name="recall")
        self._question, self._feedback = widgets.text(name="question"), widgets.text(name="feedback")
        self._answer = models.TextInput(title="Your answer", sizing_mode="stretch_width", margin=0)
        self._answer.on_event("value_submit", self._check)
        check = widgets.button("Check", self._check, primary=True)
        check.align = "end"
        helps = widgets.side_by_side(
            widgets.button("Hint", lambda: self._say(self._exercise.hint)),
            widgets.button("Solution", lambda: self._say(self._exercise.solution, "sum")),
            widgets.button("Another", self._next),
        )
        self.cards = [
            widgets.card(
                None, chooser, self._text, widgets.button("Set up the playground for this lesson", self._set_up)
            ),
            widgets.card("Exercise", self._question, widgets.side_by_side(self._answer, check), helps, self._feedback),
            widgets.card("Recall", self._recall),
        ]
        self._open(state.lesson)

    def _choose(self, lesson: int) -> None:
        self._open(lesson)
        self._change(lesson=lesson)

    def _set_up(self) -> None:
        self._change(**self._lesson.setting)

    def _open(self, lesson: int) -> None:
        self._lesson, self._count = LESSONS[lesson], 0
        self._text.text = "".join(map(widgets.paragraph, self._lesson.paragraphs))
        pairs = self._lesson.recall.items()
        self._recall.text = "".join(
            f"<details><summary>{widgets.escape(q)}</summary>{widgets.paragraph(a)}</details>" for q, a in pairs
        )
        self._next()

    def _next(self) -> None:
        makers = self._lesson.exercises
        self._exercise = makers[self._count % len(makers)](np.random.default_rng([self._seed, self._count]))
        self._question.text, self._feedback.text, self._count = (
            widgets.paragraph(self._exercise.question),
            "",
            self._count + 1,
        )
        self._answer.update(value="", value_input="")

    def _check(self) -> None:
        try:
            right = self._exercise.accepts(self._answer.value_input or self._answer.value)
        except InputError as error:
            self._say(str(error), "bad")
        else:
            self._say("Right." if right else "Not yet. Try again, or ask for a hint.", "good" if right else "bad")

    def _say(self, words: str, kind: str = "") -> None:
        self._feedback.text = widgets.paragraph(words, kind)
