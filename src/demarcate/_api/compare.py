"""The verb `compare`."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np
import shapely

from demarcate._api.framing import Bounds, Features, Oblique, apply_for_view, choose_section
from demarcate._api.modelled import ModelledTable
from demarcate._api.naming import named_alike, pair_off
from demarcate._api.regions import TOLERANCE, divide_flat
from demarcate._api.results import Regions, ViewResult
from demarcate._api.threshold import with_threshold
from demarcate._errors import InputError, listing
from demarcate._forms.classifier import Classifier
from demarcate._forms.folded_view import FoldedView
from demarcate._forms.view import Section, View
from demarcate._importers.functions import Output
from demarcate._types import ClassNames, Label, Rows

_PAIRING_POINTS = 2000


class Comparison(ViewResult):
    """Where two models disagree. `demarcate.plot` draws it.

    Attributes
    ----------
    a, b : each model's Regions
    polygons : for each (class from a, class from b) that differ a MultiPolygon, or in 1-D a list of (low, high)
    disagreement : all of those together
    share : their share of the window
    exact : whether both models' regions are
    """

    def __init__(self, a: Regions, b: Regions) -> None:
        super().__init__(a.modelled, a.section)
        self.a, self.b, self.exact = a, b, a.exact and b.exact
        self.polygons = _differing_intervals(a, b) if len(self.bounds) == 1 else _differing_areas(a, b)
        size = np.ptp(self.section.window, axis=1).prod()
        if len(self.bounds) == 1:
            self.disagreement: Any = sorted(interval for own in self.polygons.values() for interval in own)
            self.share = float(sum(high - low for low, high in self.disagreement) / size)
        else:
            self.disagreement = _areas_only(shapely.union_all(list(self.polygons.values())))
            self.share = float(self.disagreement.area / size)

    def __repr__(self) -> str:
        return f"<Comparison: the models disagree on {self.share:.1%} of the window on {', '.join(self.features)}>"


def compare(
    model_a: Any,
    model_b: Any,
    X: Rows | None = None,
    *,
    features: Features = None,
    at: Any = None,
    bounds: Bounds = None,
    plane: Oblique = None,
    output: Output | None = None,
    classes: ClassNames | None = None,
    threshold: float | None = None,
    tolerance: float = TOLERANCE,
) -> Comparison:
    """Find where two models give different classes. The view and `threshold` are for the first, as in `regions`.

    >>> import demarcate as dm
    >>> dm.compare(dm.Hyperplane([1, 0], -1), dm.Hyperplane([1, 0], -2), bounds=((0, 4), (0, 1))).share
    0.25
    """
    a, b = (apply_for_view(model, X, bounds, plane, output) for model in (model_a, model_b))
    a, b = named_alike([a, b], classes)
    a = with_threshold(a, threshold)
    return compare_on(choose_section(a, features, at, bounds, plane), a, b, tolerance)


def compare_on(section: Section, a: ModelledTable, b: ModelledTable, tolerance: float = TOLERANCE) -> Comparison:
    if not b.classifier.supervised:
        b = _groups_named_after(b, a, section)
    elif not a.classifier.supervised:
        a = _groups_named_after(a, b, section)
    _require_a_shared_class(a.classifier, b.classifier)
    return Comparison(*(divide_flat(each, same_section(section, each), tolerance) for each in (a, b)))


def _groups_named_after(modelled: ModelledTable, other: ModelledTable, section: Section) -> ModelledTable:
    """Groups are paired with the other model's classes on the rows, or without rows on points of the window."""
    points = section.from_unit(np.random.default_rng(0).random((_PAIRING_POINTS, section.view.dim)))
    own, others = (
        each.sample_codes if len(each.table) else same_section(section, each).codes(points)
        for each in (modelled, other)
    )
    groups = modelled.classifier.labels
    pairs = pair_off(groups, own, other.classifier.labels, others)
    names = {group: pairs.get(group, f"unpaired {group}") for group in groups}
    return modelled.with_classifier(modelled.classifier.named(names))


def _require_a_shared_class(a: Classifier, b: Classifier) -> None:
    if not (a.open_classes or b.open_classes or set(a.labels) & set(b.labels)):
        raise InputError(
            f"{a.name} has the classes {listing(a.labels)} and {b.name} has {listing(b.labels)}, so they could never "
            "agree. Fit both on the same labels."
        )


def same_section(section: Section, modelled: ModelledTable) -> Section:
    """The same view and window for another model, which may order or encode its columns differently."""
    view, schema = section.view, modelled.predictor.schema
    order = view.schema.order_for(schema)
    sources = [view.schema.columns[position] for position in order]
    columns = [
        replace(source, key=own.key)
        if source.categories is not None or view.flat.directions[:, position].any()
        else own
        for own, source, position in zip(schema.columns, sources, order, strict=True)
    ]
    flat = view.flat.reordered(order)
    for place, (own, column, source) in enumerate(zip(schema.columns, columns, sources, strict=True)):
        if own.categories is not None and column.categories is None:
            raise InputError(f"{own.name} is a category to one model only. Hold it with at=, or put that model first.")
        if column is own:
            flat.origin[place] = own.encode(source.decode(flat.origin[place]))
    schema = replace(schema, columns=tuple(columns))
    if isinstance(view, FoldedView):
        view = view.reordered(schema, order)
    else:
        view = View(schema, flat, view.names, None if view.axes is None else tuple(map(order.index, view.axes)))
    same = Section.of(replace(modelled.predictor, schema=schema), view, section.window)
    return replace(same, by_default=section.by_default)


def _differing_areas(a: Regions, b: Regions) -> dict[tuple[Label, Label], Any]:
    overlaps = {
        (first, second): _areas_only(one.intersection(other))
        for first, one in a.polygons.items()
        for second, other in b.polygons.items()
        if first != second
    }
    return {pair: area for pair, area in overlaps.items() if not area.is_empty}


def _differing_intervals(a: Regions, b: Regions) -> dict[tuple[Label, Label], Any]:
    edges = np.unique([end for each in (a, b) for own in each.polygons.values() for span in own for end in span])
    middles = (edges[:-1] + edges[1:]) / 2
    found: dict[tuple[Label, Label], Any] = {}
    for span, first, second in zip(
        pairwise(edges.tolist()), a.label_at(middles).tolist(), b.label_at(middles).tolist(), strict=True
    ):
        if first != second:
            found.setdefault((first, second), []).append(span)
    return found


def _areas_only(geometry: Any) -> shapely.MultiPolygon:
    parts = shapely.get_parts(shapely.get_parts(geometry))
    return shapely.MultiPolygon(list(parts[shapely.area(parts) > 0]))
