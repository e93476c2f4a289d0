"""Everything that a picture says, decided once for any renderer."""

from dataclasses import dataclass
from typing import Any

from demarcate._api.compare import Comparison
from demarcate._api.results import Decided
from demarcate._draw.marks import Marks, Truth, place_rows
from demarcate._draw.palette import Style, styles_for
from demarcate._tables.wording import format_value
from demarcate._types import Label

_MOST_HELD = 6
_MOST_NAMED = 6


@dataclass(frozen=True, eq=False)
class Scene:
    result: Any
    styles: dict[Label, Style]
    marks: Marks
    caption: list[str]
    comparison: Comparison | None = None

    @property
    def band_names(self) -> dict[int, list[str]]:
        bands = self.result._slice.view.bands
        return {axis: [str(category) for category in column.categories] for axis, column in bands.items()}


def compose(result: Decided, truth: Truth | None, classes: list[Label], highlight: Any = None) -> Scene:
    marks = place_rows(result, truth, classes, highlight)
    caption = [
        _method(result),
        *_plane(result),
        *_held(result),
        *_fidelity(result),
        *_absent(result),
        *_rows(result, marks),
    ]
    return Scene(result, styles_for(classes), marks, caption)


def compose_comparison(comparison: Comparison, truth: Truth | None, classes: list[Label], highlight: Any) -> Scene:
    marks = place_rows(comparison.a, truth, classes, highlight)
    marks.wrong[:] = marks.off_slice[:] = False  # those cues would speak for one of the models only
    rougher = max(comparison.a, comparison.b, key=lambda result: result.tolerance)
    share = f"The models disagree on {comparison.share:.1%} of the window."
    caption = [share, _method(rougher), *_plane(rougher), *_held(rougher), *_rows(rougher, marks)]
    return Scene(comparison.a, styles_for(classes), marks, caption, comparison)


def _method(result: Decided) -> str:
    if result.exact:
        return "Exact regions." if len(result.bounds) < 3 else "Exact planes."
    return f"Traced to 1/{round(1 / result.tolerance)} of the window: {result.reason}."


def _plane(result: Decided) -> list[str]:
    view = result._slice.view
    units = "" if view.flat.scale is None or (view.flat.scale == 1).all() else "scaled "
    return [f"A plane through {len(view.flat.moving)} {units}features."] * (view.axes is None)


def _held(result: Decided) -> list[str]:
    schema = result._slice.view.schema
    held = [
        f"{schema.columns[schema.position(key)].name} = {format_value(v)}"
        for key, v in list(result.held.items())[:_MOST_HELD]
    ]
    rest = len(result.held) - len(held)
    return [f"Held at {', '.join(held)}{f' and {rest} more' if rest else ''}."] if held else []


def _fidelity(result: Decided) -> list[str]:
    if result.fidelity is None or result._slice.view.is_whole:
        return []
    percent = min(round(100 * result.fidelity), 99) if result.fidelity < 1 else 100
    return [f"Fidelity {percent}% (rows that lie on their predicted colour)."]


def _absent(result: Decided) -> list[str]:
    present = result.classes_in_view
    absent = [str(label) for label in result.classes if label not in present]
    notes = [f"No boundary in view: everything is {present[0]}."] if len(present) == 1 else []
    if result._problem.classifier.one_class:
        return [f"No boundary anywhere: with these weights and this bias, everything is {present[0]}."]
    if absent:
        rest = f" and {len(absent) - _MOST_NAMED} more" if len(absent) > _MOST_NAMED else ""
        notes.append(f"Not in view: {', '.join(absent[:_MOST_NAMED])}{rest}.")
    return notes


def _rows(result: Decided, marks: Marks) -> list[str]:
    notes = []
    if marks.sampled:
        drawn = len(marks.rows) + marks.unplaced + marks.outside
        notes.append(f"A sample of {drawn:,} of the {len(result._problem.table):,} rows is used.")
    for count, why in ((marks.unplaced, "cannot be placed (missing values)"), (marks.outside, "outside the window")):
        if count:
            notes.append(f"{count:,} row{'s' * (count > 1)} {why}.")
    return notes
