"""A card's question, answered in the background."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from demarcate._explore import widgets
from demarcate._explore.latest import Latest

Answer = TypeVar("Answer")


class Inquiry(Generic[Answer]):
    """`answer` is that of the newest question, or None. Until it is there, `words` say `waiting`, or why it failed."""

    def __init__(self, document: Any, words: Any, waiting: str, on_answer: Callable[[Answer], None]) -> None:
        self.answer: Answer | None = None
        self._words, self._waiting, self._on_answer = words, widgets.paragraph(waiting, "quiet"), on_answer
        self._about: object = None
        self._work = Latest(document, lambda: None, lambda why: words.update(text=widgets.paragraph(why, "bad")))

    def ask(self, about: object, job: Callable[[], Answer]) -> None:
        """`about` is all that the answer depends on. The same question is not asked twice in a row."""
        if about != self._about:
            self._about, self.answer, self._words.text = about, None, self._waiting
            self._work.submit(job, self._answered)

    def drop(self, markup: str = "") -> None:
        self._about, self.answer, self._words.text = None, None, markup
        self._work.cancel()

    def _answered(self, answer: Answer) -> None:
        self.answer = answer
        self._on_answer(answer)
