"""The verb `compare`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
import shapely

from demarcate._api.framing import Bounds, Features, Oblique, apply_for_view, choose_section
from demarcate._api.jobs import worker_count
from demarcate._api.model_names import distinct_names
from demarcate._api.modelled import ModelledTable
from demarcate._api.naming import named_alike, pair_off
from demarcate._api.regions import TOLERANCE, divide_flat
from demarcate._api.results import Regions, ViewResult
from demarcate._api.threshold import with_threshold
from demarcate._errors import InputError, listing
from demarcate._forms.classifier import Classifier
from demarcate._forms.folded_view import FoldedView
from demarcate._forms.section import Section
from demarcate._forms.view import View
from demarcate._importers.functions import Output
from demarcate._types import Array, ClassNames, Label, Rows

_PAIRING_POINTS = 2000


class Comparison(ViewResult):
    """Where two models disagree. `demarcate.plot` draws it.

    Attributes
    ----------
    a, b : each model's Regions
    names : what the two are called; models of one kind go by the settings in which they differ
    polygons : for each (class from a, class from b) that differ a MultiPolygon, or in 1-D a list of (low, high)
    disagreement : all of those together
    share, shares : their share of the window, together and for each of those pairs
    rows : a mask of the rows of X to which the models give different classes, judged whole and not in the view
    row_share, row_counts : their share of the rows, or None without rows, and how many there are of each pair
    exact : whether both models' regions are
    """

    def __init__(self, a: Regions, b: Regions, names: Sequence[str] | None = None) -> None:
        super().__init__(a.modelled, a.section)
        self.a, self.b, self.exact = a, b, a.exact and b.exact
        self.names = tuple(names or distinct_names([None, None], [each.modelled.classifier.name for each in (a, b)]))
        if len(self.bounds) == 1:
            self.polygons = _differing_intervals(a, b)
            self.disagreement: Any = sorted(interval for own in self.polygons.values() for interval in own)
            sizes = {pair: np.ptp(own, axis=1).sum() for pair, own in self.polygons.items()}
        else:
            self.polygons = _differing_areas(a, b)
            self.disagreement = _areas_only(shapely.union_all(list(self.polygons.values())))
            sizes = {pair: own.area for pair, own in self.polygons.items()}
        window = np.ptp(self.section.window, axis=1).prod()
        self.shares = {pair: float(size / window) for pair, size in sizes.items()}
        self.share = float(sum(self.shares.values()))
        if a.modelled.classifier.live or b.modelled.classifier.live:  # they may answer otherwise later
            _ = self.rows

    @cached_property
    def rows(self) -> Array:
        return self.changed(np.arange(len(self.modelled.table)))

    @property
    def row_share(self) -> float | None:
        return float(self.rows.mean()) if len(self.rows) else None

    @property
    def row_counts(self) -> dict[tuple[Label, Label], int]:
        return self.count_among(np.flatnonzero(self.rows))

    def changed(self, positions: Array) -> Array:
        """Whether the rows of X at these positions change class. Those that a model refuses for a gap do not."""
        old, new = self._labels(positions)
        unjudged = np.array(None)
        return np.asarray((old != new) & (old != unjudged) & (new != unjudged), dtype=bool)

    def count_among(self, positions: Array) -> dict[tuple[Label, Label], int]:
        """How many of the rows at these positions make each change of class, the commonest first."""
        old, new = self._labels(positions[self.changed(positions)])
        return dict(Counter(zip(old.tolist(), new.tolist(), strict=True)).most_common())

    def with_rows(self, X: Rows) -> "Comparison":
        """The same comparison with other rows."""
        return Comparison(self.a.with_rows(X), self.b.with_rows(X), self.names)

    def _labels(self, positions: Array) -> Array:
        """Each model's label for these rows. A picture of a large table needs few, so the rest wait."""
        known, done = self._judged
        if len(due := positions[~done[positions]]):
            for labels, each in zip(known, (self.a.modelled, self.b.modelled), strict=True):
                labels[due] = each.classifier.labels_of(each.judge(each.table.values[due]))
            done[due] = True
        return known[:, positions]

    @cached_property
    def _judged(self) -> tuple[Array, Array]:
        count = len(self.modelled.table)
        return np.empty((2, count), dtype=object), np.zeros(count, dtype=bool)

    def __repr__(self) -> str:
        rows = f"{self.rows.sum():,} of {len(self.rows):,} rows, and " if len(self.rows) else ""
        window = f"{self.share:.1%} of the window on {', '.join(self.features)}"
        lines = [f"{' and '.join(self.names)} disagree on {rows}{window}"]
        counts = self.row_counts
        for old, new in dict.fromkeys([*counts, *self.shares]):
            rows = f"{counts.get((old, new), 0):,} of the rows, " if len(self.rows) else ""
            lines.append(f"  {old} → {new}: {rows}{self.shares.get((old, new), 0):.1%} of the window")
        return "\n".join(lines)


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
    names: Sequence[str] | None = None,
    n_jobs: int | None = None,
) -> Comparison:
    """Find where two models give different classes. The view and `threshold` are for the first, as in `regions`.

    `names` are for the two models, such as ("old", "new").

    >>> import demarcate as dm
    >>> dm.compare(dm.Hyperplane([1, 0], -1), dm.Hyperplane([1, 0], -2), bounds=((0, 4), (0, 1))).share
    0.25
    """
    a, b = (apply_for_view(model, X, bounds, plane, output) for model in (model_a, model_b))
    a, b = named_alike([a, b], classes)
    a = with_threshold(a, threshold)
    if names is not None and (isinstance(names, str) or len(names) != 2):
        raise InputError(f"names must be a pair, one for each model, not {names!r}.")
    names = names or distinct_names([model_a, model_b], [a.classifier.name, b.classifier.name])
    section = choose_section(a, features, at, bounds, plane).on_threads(worker_count(n_jobs))
    return compare_on(section, a, b, tolerance, [*map(str, names)])


def compare_on(
    section: Section,
    a: ModelledTable,
    b: ModelledTable,
    tolerance: float = TOLERANCE,
    names: Sequence[str] | None = None,
) -> Comparison:
    if not b.classifier.supervised:
        b = _groups_named_after(b, a, section)
    elif not a.classifier.supervised:
        a = _groups_named_after(a, b, section)
    _require_a_shared_class(a.classifier, b.classifier)
    first, second = (divide_flat(each, same_section(section, each), tolerance) for each in (a, b))
    return Comparison(first, second, names)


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
    return replace(same, threads=section.threads, by_default=section.by_default, log_axes=section.log_axes)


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
