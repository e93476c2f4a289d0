"""A reader's progress. It lives in a cookie, since that, unlike localStorage, is the same on every port."""

import re
from collections.abc import Mapping

from bokeh.models import CustomJS, UIElement

from demarcate._explore.learn.course.lessons import Lesson

COOKIE = "demarcate-lessons"
# Only this tab's changes are written over the cookie, so another tab's progress stays.
_SAVE = """
const stored = document.cookie.split("; ").find((each) => each.startsWith(`${name}=`)) ?? "";
const entries = new URLSearchParams(stored.slice(name.length + 1));
for (const [key, value] of cb_obj.tags) entries.set(key, value);
document.cookie = `${name}=${entries}; max-age=${400 * 24 * 3600}; path=/; samesite=strict`;
"""


class Progress:
    """Small counts by name: whether each question is solved, its version, and each lesson's open page.

    `carrier` is any element of the page. Its tags take the changes to the browser.
    """

    def __init__(self, cookies: Mapping[str, str], carrier: UIElement) -> None:
        entries = re.findall(r"(?:^|&)([\w.-]+)=([0-9]{1,6})(?=&|$)", cookies.get(COOKIE, ""))
        self._counts = {key: int(count) for key, count in entries}
        self._carrier = carrier
        carrier.js_on_change("tags", CustomJS(args={"name": COOKIE}, code=_SAVE))

    def __getitem__(self, key: str) -> int:
        return self._counts.get(key, 0)

    def keep(self, counts: Mapping[str, int]) -> None:
        self._counts.update(counts)
        self._carrier.tags = [*(dict(self._carrier.tags) | dict(counts)).items()]

    def solved(self, lesson: Lesson) -> int:
        return sum(bool(self[question.key]) for question in lesson.questions)
