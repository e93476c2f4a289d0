"""Recognise the form in which a column's dates are written, and read them."""

from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

ISO, ZONED = "ISO 8601", "ISO 8601 with an offset"
_DAY, _TIME, _ZONE = r"\d{4}-\d\d-\d\d", r"[ T]\d\d:\d\d(:\d\d(\.\d{1,6})?)?", r"(Z|[+-]\d\d(:?\d\d)?)"
_ISO_FORMS = {ISO: rf"^{_DAY}({_TIME})?$", ZONED: rf"^{_DAY}{_TIME}{_ZONE}$"}
_LOCAL_DAYS = "%Y/%m/%d|%d.%m.%Y|%d/%m/%Y|%m/%d/%Y|%d-%m-%Y|%m-%d-%Y|%d %b %Y|%d %B %Y|%d-%b-%Y|%b %d, %Y|%B %d, %Y"
_LOCAL_FORMS = [day + time for day in _LOCAL_DAYS.split("|") for time in ("", " %H:%M", " %H:%M:%S")]


def date_form(cells: Any) -> str | None:
    """The form that most cells have, or None. Where 01/02/2024 could be either day, the column is not read as dates."""
    present = cells.drop_null()
    first = present.slice(0, 1000)
    for form, pattern in _ISO_FORMS.items():
        if 2 * pc.sum(pc.match_substring_regex(first, pattern)).as_py() > len(first):
            return form
    if 2 * pc.sum(pc.match_substring_regex(first, r"^\d{4}/|[ ./-]\d{4}( |$)")).as_py() <= len(first):
        return None
    likely = [form for form in _LOCAL_FORMS if _local(first[:20], form).null_count < len(first[:20])]
    readings = sorted(((_local(present, form), form) for form in likely), key=lambda each: each[0].null_count)
    if not readings or 2 * (best := readings[0][0]).null_count >= len(present):
        return None
    rivals = [other for other, _ in readings[1:] if other.null_count == best.null_count and other != best]
    return None if rivals else readings[0][1]


def as_dates(cells: Any, form: str) -> tuple[Any, int]:
    """The dates, and the first row that holds something else, or -1."""
    if form not in _ISO_FORMS:
        dates = _local(cells, form)
        return dates, pc.index(pc.and_(dates.is_null(), cells.is_valid()), True).as_py()
    kind = pa.timestamp("us", "UTC" if form == ZONED else None)
    try:
        return pc.cast(cells, kind), -1
    except pa.ArrowInvalid:
        return None, _first_to_fail(cells, kind)


def _local(cells: Any, form: str) -> Any:
    return pa.array(pd.to_datetime(cells.to_pandas(), format=form, errors="coerce")).cast(pa.timestamp("us"))


def _first_to_fail(cells: Any, kind: Any) -> int:
    low, high = 0, len(cells)
    while high - low > 1:
        middle = (low + high) // 2
        try:
            pc.cast(cells[low:middle], kind)
            low = middle
        except pa.ArrowInvalid:
            high = middle
    return low
