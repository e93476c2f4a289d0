"""The card that leads through the lessons, a page at a time."""

from collections.abc import Callable, Mapping
from functools import partial

from bokeh.models import CustomJS

from demarcate._explore import widgets
from demarcate._explore.learn.course.lessons import LESSONS, Experiment, LessonPage, Practice, Reading, Recall, Summary
from demarcate._explore.learn.course.pictures import Picture
from demarcate._explore.learn.course.progress import Progress
from demarcate._explore.learn.course.prose import paragraph, prose
from demarcate._explore.learn.course.quiz import Quiz
from demarcate._explore.learn.state import State

_PREFIXES = {Experiment: "Try this: ", Practice: "Exercise: ", Recall: "Recall: "}
# The buttons that turn a page are at its end, so its start may be off the screen.
_SHOW_START = 'requestAnimationFrame(() => Bokeh.index.find_one(cb_obj).el.scrollIntoView({block: "nearest"}))'


class Classroom:
    """`change` sets fields of the playground's state."""

    def __init__(self, state: State, change: Callable[..., None], cookies: Mapping[str, str]) -> None:
        self._change, self._lesson, self._place = change, state.lesson, 0
        self._lessons = widgets.menu("Lesson", [], state.lesson, self._choose_lesson)
        self._pages = widgets.menu("Page", [], 0, self._choose_page)
        self._tally = widgets.text(name="progress")
        self._heading, self._text = widgets.text(name="heading", live=True), widgets.text(name="lesson")
        self._progress = Progress(cookies, self._tally)
        self._quiz = Quiz(self._progress, state.seed, self._show_progress)
        self._set_up = widgets.button("Set up the playground", self._set_up_playground, primary=True)
        self._steps = widgets.text(name="steps")
        self._forget = widgets.button("Forget this lesson's progress", self._forget_lesson)
        self._previous = widgets.button("Previous page", partial(self._turn, -1))
        self._next = widgets.button("Next page", partial(self._turn, 1))
        self._heading.js_on_change("tags", CustomJS(code=_SHOW_START))
        contents = widgets.card(None, self._lessons, self._pages, self._tally, self._forget)
        contents.css_classes = ["card", "course"]
        turning = widgets.side_by_side(self._previous, self._next)
        self._sheet = widgets.card(
            None, self._heading, self._text, self._set_up, self._steps, self._quiz.panel, turning
        )
        self.cards = [contents, self._sheet]
        self._open(state.lesson, self._progress[f"page.{state.lesson}"])

    @property
    def _page(self) -> LessonPage:
        return LESSONS[self._lesson].pages[self._place]

    def _choose_lesson(self, lesson: int) -> None:
        if lesson != self._lesson:
            self._go(lesson, self._progress[f"page.{lesson}"])

    def _choose_page(self, place: int) -> None:
        if place != self._place:
            self._go(self._lesson, place)

    def _turn(self, by: int) -> None:
        order = [(number, place) for number, lesson in enumerate(LESSONS) for place in range(len(lesson.pages))]
        self._go(*order[min(max(order.index((self._lesson, self._place)) + by, 0), len(order) - 1)])

    def _go(self, lesson: int, place: int) -> None:
        self._progress.keep({f"page.{lesson}": place})
        if lesson != self._lesson:
            self._change(lesson=lesson)
        self._open(lesson, place)
        self._heading.tags = [lesson, place]

    def _open(self, lesson: int, place: int) -> None:
        last = len(LESSONS[lesson].pages) - 1
        self._lesson, self._place = lesson, min(place, last)
        page = self._page
        self._sheet.css_classes = ["card", "experiment" if isinstance(page, Experiment) else "course"]
        self._text.update(text=_markup(page), visible=not isinstance(page, Practice | Recall))
        self._set_up.visible = self._steps.visible = isinstance(page, Experiment)
        if isinstance(page, Experiment):
            self._steps.text = f"<ol>{''.join(f'<li>{prose(step)}</li>' for step in page.steps)}</ol>"
        self._quiz.panel.visible = isinstance(page, Practice | Recall)
        if isinstance(page, Practice | Recall):
            self._quiz.ask(page)
        self._previous.disabled = lesson == self._place == 0
        self._next.disabled = lesson == len(LESSONS) - 1 and self._place == last
        self._show_progress()

    def _show_progress(self) -> None:
        lesson, solved = LESSONS[self._lesson], self._progress.solved
        counts = [(solved(each), len(each.questions)) for each in LESSONS]
        ticks = [" ✓" if done == count else f" ({done} of {count} solved)" if done else "" for done, count in counts]
        titles = [f"{n + 1}. {each.title}{ticks[n]}" for n, each in enumerate(LESSONS)]
        widgets.refill(self._lessons, titles, self._lesson)
        titles = [f"{n + 1} of {len(lesson.pages)}. {self._title(page)}" for n, page in enumerate(lesson.pages)]
        widgets.refill(self._pages, titles, self._place)
        (done, count), (all_done, all_count) = counts[self._lesson], map(sum, zip(*counts, strict=True))
        self._tally.text = (
            f'<progress aria-label="Questions solved" value="{all_done}" max="{all_count}"></progress>'
            + (
                widgets.paragraph(
                    f"Solved: {done} of {count} in this lesson, {all_done} of {all_count} in all.", "quiet"
                )
            )
        )
        self._heading.text = f"<h3>{widgets.escape(self._title(self._page))}</h3>"
        self._forget.visible = isinstance(self._page, Summary) and done > 0

    def _title(self, page: LessonPage) -> str:
        is_solved = isinstance(page, Practice | Recall) and self._progress[page.key]
        return _PREFIXES.get(type(page), "") + page.title + (" ✓" if is_solved else "")

    def _set_up_playground(self) -> None:
        if isinstance(self._page, Experiment):
            self._change(**start_of(self._page))

    def _forget_lesson(self) -> None:
        self._progress.keep({question.key: 0 for question in LESSONS[self._lesson].questions})
        self._show_progress()


def start_of(experiment: Experiment) -> dict[str, object]:
    """With the settings that the reader's own play may have changed, and that naming the data does not reset."""
    return {"seed": 0, "unit": 0, "evidence": 0, **experiment.setting}


def _markup(page: LessonPage) -> str:
    if isinstance(page, Reading):
        example = paragraph(page.example.strip(), "sum")
        return f"{prose(page.text)}<h2>Example</h2>{example}" + Picture(**page.picture).svg()
    return prose(page.text) if isinstance(page, Experiment | Summary) else ""
