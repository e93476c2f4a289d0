"""The playground's cards for a lesson and its exercises."""

from collections.abc import Callable

import numpy as np
from bokeh import models

from demarcate._errors import InputError
from demarcate._explore import look
from demarcate._explore.learn.lessons import LESSONS
from demarcate._explore.learn.state import State


class Classroom:
    def __init__(self, state: State, change: Callable[..., None]) -> None:
        self._change, self._seed = change, state.seed
        chooser = look.menu(
            "Lesson", [f"{n + 1}. {each.title}" for n, each in enumerate(LESSONS)], state.lesson, self._choose
        )
        self._text, self._recall = look.text(name="lesson"), look.text(name="recall")
        self._question, self._feedback = look.text(name="question"), look.text(name="feedback")
        self._answer = models.TextInput(title="Your answer", sizing_mode="stretch_width", margin=0)
        self._answer.on_event("value_submit", self._check)
        check = look.button("Check", self._check, primary=True)
        check.align = "end"
        helps = look.side_by_side(
            look.button("Hint", lambda: self._say(self._exercise.hint)),
            look.button("Solution", lambda: self._say(self._exercise.solution, "sum")),
            look.button("Another", self._next),
        )
        self.cards = [
            look.card(None, chooser, self._text, look.button("Set up the playground for this lesson", self._set_up)),
            look.card("Exercise", self._question, look.side_by_side(self._answer, check), helps, self._feedback),
            look.card("Recall", self._recall),
        ]
        self._open(state.lesson)

    def _choose(self, lesson: int) -> None:
        self._open(lesson)
        self._change(lesson=lesson)

    def _set_up(self) -> None:
        self._change(**self._lesson.setting)

    def _open(self, lesson: int) -> None:
        self._lesson, self._count = LESSONS[lesson], 0
        self._text.text = "".join(map(look.paragraph, self._lesson.paragraphs))
        pairs = self._lesson.recall.items()
        self._recall.text = "".join(
            f"<details><summary>{look.escape(q)}</summary>{look.paragraph(a)}</details>" for q, a in pairs
        )
        self._next()

    def _next(self) -> None:
        makers = self._lesson.exercises
        self._exercise = makers[self._count % len(makers)](np.random.default_rng([self._seed, self._count]))
        self._question.text, self._feedback.text, self._count = (
            look.paragraph(self._exercise.question),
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
        self._feedback.text = look.paragraph(words, kind)
