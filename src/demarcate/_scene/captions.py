"""The sentences under a picture of regions."""

from collections.abc import Sequence
from typing import Any

from demarcate._api.compare import Comparison
from demarcate._api.results import DividedView
from demarcate._api.threshold import threshold_kind
from demarcate._forms.folded_view import FoldedView
from demarcate._scene.placement import Placement
from demarcate._scene.truth import Truth
from demarcate._tables.wording import format_exactly, format_value
from demarcate._types import ColumnKey

_MOST_NAMED = 6
_LONGEST_NAME = 40


def of_regions(result: DividedView, placement: Placement) -> list[str]:
    return [
        method(result),
        *_threshold(result, placement.truth, "Threshold"),
        *_view(result, placement),
        *fidelity(result, placement.truth),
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
        method(max(both, key=lambda result: result.tolerance)),
        *_threshold(comparison.a, placement.truth, "The first model's threshold"),
        *_view(comparison.a, placement),
        *_rows(placement),
    ]


def of_landmarks(result: DividedView, *, thumbnails: bool) -> str:
    if thumbnails:
        return "Thumbnails are the nearest rows."
    whose = "the values at their place" if result.modelled.layer is None else "a nearby row's values"
    return f"Labels give {whose} (↑ above, ↓ below the median)."


def is_map(result: DividedView) -> bool:
    return isinstance(result.section.view, FoldedView)


def is_scaled(result: DividedView) -> bool:
    scale = result.section.view.flat.scale
    return scale is not None and bool((scale != 1).any())


def shortened(name: str, longest: int = _LONGEST_NAME) -> str:
    return name if len(name) <= longest else name[: longest - 1] + "…"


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


def method(result: DividedView) -> str:
    if result.exact:
        return "Exact regions." if len(result.bounds) < 3 else "Exact planes."
    return f"Traced to 1/{round(1 / result.tolerance)} of the window: {result.reason}."


def _view(result: DividedView, placement: Placement) -> list[str]:
    view, values, sentences = result.section.view, list(result.held.items()), []
    if layer := result.modelled.layer:
        sentences.append(f"Seen from the layer {layer.name!r}, which has {counted(len(view.schema), 'output')}.")
    if is_map(result):
        kept = "" if result.resemblance is None else f" Resemblance {_percent(result.resemblance)} (variance kept)."
        sentences.append(f"A map through {counted(len(view.flat.moving), 'feature')}.{kept}")
        sentences.append("The model's predictions and scores help to place the rows, which raises fidelity.")
    elif not placement.columns:
        sentences.append(f"A plane through {len(view.flat.moving)} {'scaled ' if is_scaled(result) else ''}features.")
    if is_map(result):  # its rows all share some values, such as an image's corners, which nobody chose
        values = [(key, value) for key, value in values if _is_unusual(placement, key, value)]
    if values:
        held = [
            stated(view.schema.columns[view.schema.position(key)].name, value) for key, value in values[:_MOST_NAMED]
        ]
        sentences.append(f"Held at {first_few(held, total=len(values))}.")
    return sentences


def _is_unusual(placement: Placement, key: ColumnKey, value: Any) -> bool:
    position, schema = placement.table.schema.position(key), placement.table.schema
    usual = placement.table.values[placement.rows, position] == schema.columns[position].encode(value)
    return bool(usual.sum() < 0.9 * len(usual))


def fidelity(result: DividedView, truth: Truth) -> list[str]:
    if result.section.view.is_whole or not (shares := result.fidelity_by_class):
        return []
    mean, worst = sum(shares.values()) / len(shares), min(shares, key=shares.__getitem__)
    if len(shares) == 1 or shares[worst] == 1:
        return [f"Fidelity {_percent(mean)} (rows that lie on their predicted colour)."]
    return [
        f"Fidelity {_percent(mean)} (rows that lie on their predicted colour, as a mean over classes); "
        f"worst for {shortened(str(truth.shown_as(worst)))}, {_percent(shares[worst])}."
    ]


def _percent(share: float) -> str:
    """Never rounded to none or all."""
    if 0 < share < 0.005:
        return "under 1%"
    return f"{min(round(100 * share), 99 if share < 1 - 1e-9 else 100)}%".replace("-", "−")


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
    notes, held = [placement.truth.note] if placement.truth.note else [], len(placement.table)
    used, among = held - placement.unsampled, ""
    if used < placement.total:
        notes.append(f"A sample of {used:,} of the {placement.total:,} rows is used.")
        if used == held or not placement.columns:
            among = " of the sample"
        elif held < placement.total:
            among = f" of {held:,} sampled"
    if placement.unplaced:
        notes.append(f"{counted(placement.unplaced, 'row')}{among} cannot be placed (missing or infinite values).")
    if placement.outside:
        notes.append(f"{counted(placement.outside, 'row')}{among} outside the window.")
    return notes
