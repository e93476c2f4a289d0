"""Everything that a picture says, decided once for any renderer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from demarcate._api.compare import Comparison
from demarcate._api.nearest_result import Nearest
from demarcate._api.results import DividedView
from demarcate._api.threshold import threshold_kind
from demarcate._draw.marks import Marks, classes_shown, place_rows
from demarcate._draw.palette import Style, styles_for
from demarcate._draw.truth import Truth
from demarcate._tables.columns import Column
from demarcate._tables.wording import format_exactly, format_value
from demarcate._types import Label

_MOST_HELD = 6
_MOST_NAMED = 6


@dataclass(frozen=True, eq=False)
class Scene:
    """`columns` holds the column whose values each axis gives, and is empty for an oblique plane."""

    result: Any
    truth: Truth
    styles: dict[Label, Style]
    marks: Marks
    columns: list[Column]
    caption: list[str]
    comparison: Comparison | None = None

    def style(self, label: Label) -> Style:
        """The look of one of the model's classes."""
        return self.styles[self.truth.shown_as(label)]

    @property
    def axis_names(self) -> list[str]:
        """An oblique axis may be named after a single feature, but does not give that feature's values."""
        suffix = "" if self.columns else " (scaled)" if _scaled(self.result) else " (offset)"
        names = [name + suffix for name in self.result.features]
        for axis, column in self.times.items():
            names[axis] += f" ({column.timing.zone})" if column.timing and column.timing.zone else ""
        return names

    @property
    def band_names(self) -> dict[int, list[str]]:
        bands = self.result.section.view.bands
        return {axis: [str(category) for category in column.categories] for axis, column in bands.items()}

    @property
    def times(self) -> dict[int, Column]:
        """The axes that give dates or durations."""
        return {axis: column for axis, column in enumerate(self.columns) if column.kind in ("date", "duration")}

    @property
    def hollow_meaning(self) -> str:
        return "off the slice" if self.truth.codes is None else "right, off the slice"


def compose(
    result: DividedView,
    truth: Truth,
    classes: list[Label] | None = None,
    highlight: Any = None,
    axes: Sequence[int] | None = None,
) -> Scene:
    """`axes` are the columns whose values an oblique view's coordinates are, if it was built so."""
    view, classes = result.section.view, classes or classes_shown([result], [truth])
    axes = axes or view.axes
    marks = place_rows(result, truth, classes, highlight, axes)
    caption = [
        _method(result),
        *_threshold(result, truth, "Threshold"),
        *([] if axes else _plane(result)),
        *_held(result),
        *_fidelity(result),
        *_absent(result, truth),
        *_rows(result, marks, truth),
    ]
    return Scene(result, truth, styles_for(classes), marks, [view.schema.columns[p] for p in axes or ()], caption)


def compose_comparison(comparison: Comparison, truth: Truth, highlight: Any = None) -> Scene:
    first, view = comparison.a, comparison.a.section.view
    taught = [result.modelled.classifier.supervised for result in (first, comparison.b)]
    classes = classes_shown([first, comparison.b], [truth, truth])
    marks = place_rows(first, truth, classes, highlight, view.axes)
    marks.wrong[:] = marks.off_slice[:] = False  # those cues would speak for one of the models only
    caption = [
        f"The models disagree on {_share(comparison.share)} of the window.",
        *["Groups are paired off where they overlap most."] * (not all(taught)),
        _method(max(first, comparison.b, key=lambda result: result.tolerance)),
        *_threshold(first, truth, "The first model's threshold"),
        *([] if view.axes else _plane(first)),
        *_held(first),
        *_rows(first, marks, truth),
    ]
    columns = [view.schema.columns[position] for position in view.axes or ()]
    return Scene(first, truth, styles_for(classes), marks, columns, caption, comparison)


def distance_note(found: Nearest, row: int) -> str:
    """The distance of the nearest point, and that of the rounded change if it reads differently."""
    least, shown = (format_value(float(each[row])) for each in (found.distance, found.rounded_distance))
    proof = "proved nearest" if found.status[row] == "optimal" else "the nearest found"
    return f"{found.measure}: {least}, {proof}{f'; {shown} with the values rounded' * (shown != least)}."


def stated(name: str, value: Any) -> str:
    """A column's value, with ≈ where the text is rounded.

    >>> stated("mass", 2.5), stated("mass", 2.50001)
    ('mass = 2.5', 'mass ≈ 2.5')
    """
    if not isinstance(value, float):
        return f"{name} = {format_exactly(value)}"
    text = format_value(value)
    rounded = value == value and float(text.replace("−", "-")) != float(f"{value:.14g}")
    return f"{name} {'≈' if rounded else '='} {text}"


def _share(share: float) -> str:
    """Never rounded to none or all."""
    return "under 0.1%" if 1e-12 < share < 0.001 else "over 99.9%" if 0.999 < share < 1 - 1e-12 else f"{share:.1%}"


def _threshold(result: DividedView, truth: Truth, title: str) -> list[str]:
    if result.threshold is None:
        return []
    classifier, cut = result.modelled.classifier, f"{result.threshold:.12g}".replace("-", "−")
    return [f"{title}: {truth.shown_as(classifier.labels[1])} from a {threshold_kind(classifier)} of {cut}."]


def _method(result: DividedView) -> str:
    if result.exact:
        return "Exact regions." if len(result.bounds) < 3 else "Exact planes."
    return f"Traced to 1/{round(1 / result.tolerance)} of the window: {result.reason}."


def _scaled(result: DividedView) -> str:
    scale = result.section.view.flat.scale
    return "" if scale is None or (scale == 1).all() else "scaled "


def _plane(result: DividedView) -> list[str]:
    return [f"A plane through {len(result.section.view.flat.moving)} {_scaled(result)}features."]


def _held(result: DividedView) -> list[str]:
    schema, values = result.section.view.schema, list(result.held.items())
    held = [stated(schema.columns[schema.position(key)].name, value) for key, value in values[:_MOST_HELD]]
    rest = len(values) - len(held)
    return [f"Held at {', '.join(held)}{f' and {rest} more' if rest else ''}."] if held else []


def _fidelity(result: DividedView) -> list[str]:
    if result.fidelity is None or result.section.view.is_whole:
        return []
    percent = min(round(100 * result.fidelity), 99) if result.fidelity < 1 else 100
    return [f"Fidelity {percent}% (rows that lie on their predicted colour)."]


def _absent(result: DividedView, truth: Truth) -> list[str]:
    present = [*map(truth.shown_as, result.classes_in_view)]
    absent = [str(label) for label in map(truth.shown_as, result.classes) if label not in present]
    seen = "in view" if result.exact else "found in view"  # tracing can miss a patch between its samples
    notes = [f"No boundary {seen}: everything is {present[0]}."] if len(present) == 1 else []
    if result.modelled.classifier.one_class:
        return [f"No boundary anywhere: with these weights and this bias, everything is {present[0]}."]
    if absent:
        rest = f" and {len(absent) - _MOST_NAMED} more" if len(absent) > _MOST_NAMED else ""
        notes.append(f"Not {seen}: {', '.join(absent[:_MOST_NAMED])}{rest}.")
    return notes


def _rows(result: DividedView, marks: Marks, truth: Truth) -> list[str]:
    notes = [truth.note] * bool(truth.note)
    if marks.sampled:
        drawn = len(marks.rows) + marks.unplaced + marks.outside
        notes.append(f"A sample of {drawn:,} of the {len(result.modelled.table):,} rows is used.")
    for count, why in (
        (marks.unplaced, "cannot be placed (missing or infinite values)"),
        (marks.outside, "outside the window"),
    ):
        if count:
            notes.append(f"{count:,} row{'s' * (count > 1)} {why}.")
    return notes
