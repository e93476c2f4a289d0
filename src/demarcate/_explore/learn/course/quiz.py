"""The controls with which a question is answered."""

from collections.abc import Callable

from bokeh import models

from demarcate._errors import InputError
from demarcate._explore import widgets
from demarcate._explore.learn.course import exercises
from demarcate._explore.learn.course.lessons import Practice, Recall
from demarcate._explore.learn.course.pictures import Picture
from demarcate._explore.learn.course.progress import Progress
from demarcate._explore.learn.course.prose import paragraph

_AFTER_SOLUTION = " You have seen the solution, so press Another and solve one yourself."


class Quiz:
    """`solved` is called when a question has been answered rightly without its solution."""

    def __init__(self, progress: Progress, seed: int, solved: Callable[[], None]) -> None:
        self._progress, self._seed, self._solved = progress, seed, solved
        self._question = widgets.text(name="question")
        self._feedback, self._help = widgets.text(name="feedback", live=True), widgets.text(name="help", live=True)
        self._answer = models.TextInput(title="Your answer", sizing_mode="stretch_width", margin=0)
        self._answer.on_event("value_submit", self._check)
        self._choices = models.RadioGroup(sizing_mode="stretch_width", margin=0, css_classes=["choices"])
        for control, edit in ((self._answer, "value_input"), (self._choices, "active")):
            control.on_change(edit, lambda attribute, old, new: self._feedback.update(text=""))
        self._helps = widgets.side_by_side(
            widgets.button("Hint", self._show_hint),
            widgets.button("Solution", self._show_solution),
            widgets.button("Another", self._another),
        )
        check = widgets.button("Check", self._check, primary=True)
        self.panel = widgets.stack(
            self._question, self._answer, self._choices, check, self._feedback, self._helps, self._help
        )

    def ask(self, page: Practice | Recall) -> None:
        self._page, self._given_away = page, False
        self._answer.visible = self._helps.visible = isinstance(page, Practice)
        self._choices.update(visible=isinstance(page, Recall), active=None)
        self._answer.update(value="", value_input="")
        self._feedback.text = self._help.text = ""
        if isinstance(page, Recall):
            self._question.text, self._choices.labels = paragraph(page.question), [*page.choices]
            return
        self._version = self._progress[f"{page.key}.version"]
        self._exercise = exercise = exercises.version(page.key, self._seed, self._version)
        picture = Picture(**exercise.picture).svg() if exercise.picture else ""
        self._question.text = paragraph(exercise.question) + picture

    def _check(self) -> None:
        try:
            right, words = self._mark()
        except InputError as error:
            self._feedback.text = paragraph(str(error), "unread")
            return
        if right and self._given_away:
            words += _AFTER_SOLUTION
        elif right:
            self._progress.keep({self._page.key: 1, **self._used_up()})
            self._solved()
        self._feedback.text = paragraph(words, "good" if right else "bad")

    def _mark(self) -> tuple[bool, str]:
        if isinstance(self._page, Practice):
            return self._exercise.mark(self._answer.value_input)
        if self._choices.active is None:
            raise InputError("Choose an answer first.")
        return self._page.mark(self._choices.active)

    def _used_up(self) -> dict[str, int]:
        """The change to the progress after which these numbers are not asked again."""
        return {f"{self._page.key}.version": self._version + 1} if isinstance(self._page, Practice) else {}

    def _show_hint(self) -> None:
        self._help.text = paragraph(self._exercise.hint)

    def _show_solution(self) -> None:
        self._given_away = self._given_away or not self._progress[self._page.key]
        self._progress.keep(self._used_up())
        self._help.text = paragraph(self._exercise.solution, "sum")

    def _another(self) -> None:
        self._progress.keep(self._used_up())
        self.ask(self._page)
