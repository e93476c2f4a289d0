"""The sentences under a picture of regions."""

from collections.abc import Sequence
from typing import Any

from demarcate._api.compare import Comparison
from demarcate._api.results import DividedView
from demarcate._api.threshold import threshold_kind
from demarcate._scene.placement import Placement
from demarcate._scene.truth import Truth
from demarcate._tables.wording import format_exactly, format_value

_MOST_NAMED = 6
_LONGEST_NAME = 40


def of_regions(result: DividedView, placement: Placement) -> list[str]:
    return [
        _method(result),
        *_threshold(result, placement.truth, "Threshold"),
        *_view(result, placement),
        *_fidelity(result),
        *_absent(result, placement.truth),
        *_rows(placement),
    ]


def of_comparison(comparison: Comparison, placement: Placement) -> list[str]:
    both = comparison.a, comparison.b
    caption = [f"The models disagree on {_share(comparison.share)} of the window."]
    if not all(result.modelled.classifier.supervised for result in both):
        caption.append("Groups are paired off where they overlap most.")
    return [
        *caption,
        _method(max(both, key=lambda result: result.tolerance)),
        *_threshold(comparison.a, placement.truth, "The first model's threshold"),
        *_view(comparison.a, placement),
        *_rows(placement),
    ]


def is_scaled(result: DividedView) -> bool:
    scale = result.section.view.flat.scale
    return scale is not None and bool((scale != 1).any())


def shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else name[: _LONGEST_NAME - 1] + "…"


def first_few(names: Sequence[str], most: int = _MOST_NAMED, total: int | None = None) -> str:
    """`total` is how many there are, if `names` holds only the first."""
    rest = (total or len(names)) - most
    return ", ".join(names[:most]) + (f" and {rest:,} more" if rest > 0 else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def exact_text(value: float) -> str:
    """A number that the user chose, without the noise of floats."""
    return f"{value + 0.0:.12g}".replace("-", "−")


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
    classifier, cut = result.modelled.classifier, exact_text(result.threshold)
    return [f"{title}: {truth.shown_as(classifier.labels[1])} from a {threshold_kind(classifier)} of {cut}."]


def _method(result: DividedView) -> str:
    if result.exact:
        return "Exact regions." if len(result.bounds) < 3 else "Exact planes."
    return f"Traced to 1/{round(1 / result.tolerance)} of the window: {result.reason}."


def _view(result: DividedView, placement: Placement) -> list[str]:
    view, values, sentences = result.section.view, list(result.held.items()), []
    if layer := result.modelled.layer:
        sentences.append(f"Seen from the layer {layer.name!r}, which has {counted(len(view.schema), 'output')}.")
    if not placement.columns:
        sentences.append(f"A plane through {len(view.flat.moving)} {'scaled ' if is_scaled(result) else ''}features.")
    if values:
        held = [
            stated(view.schema.columns[view.schema.position(key)].name, value) for key, value in values[:_MOST_NAMED]
        ]
        sentences.append(f"Held at {first_few(held, total=len(values))}.")
    return sentences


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
        notes.append(f"Not {seen}: {first_few(absent)}.")
    return notes


def _rows(placement: Placement) -> list[str]:
    notes, total = [placement.truth.note] if placement.truth.note else [], len(placement.table)
    if placement.unsampled:
        notes.append(f"A sample of {total - placement.unsampled:,} of the {total:,} rows is used.")
    if placement.unplaced:
        notes.append(f"{counted(placement.unplaced, 'row')} cannot be placed (missing or infinite values).")
    if placement.outside:
        notes.append(f"{counted(placement.outside, 'row')} outside the window.")
    return notes
