"""Choose the view and its window from the user's arguments."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any, Literal, TypeAlias

import numpy as np

from demarcate._api.maps import Map
from demarcate._api.modelled import ModelledTable, apply_from_layer, apply_model
from demarcate._api.outliers import usual_range
from demarcate._api.pairs import MOST_BANDS, rank_pairs
from demarcate._api.plane import FittedPlane, Plane, fitted_plane
from demarcate._engines.fidelity import FAITHFUL
from demarcate._engines.stand_in import stand_in
from demarcate._errors import InputError, LimitError, listing
from demarcate._forms.features import AFFINE
from demarcate._forms.section import Section
from demarcate._forms.view import View
from demarcate._importers.functions import Output
from demarcate._tables.reading import read_row
from demarcate._tables.times import in_days
from demarcate._types import Array, ClassNames, ColumnKey, Rows

Features: TypeAlias = Sequence[ColumnKey] | ColumnKey | None
Oblique: TypeAlias = Plane | Map | Literal["map"] | None
Bounds: TypeAlias = Sequence[Any] | Array | None

PADDING = 0.05
_FEWEST_FLOATS = 64


def apply_for_view(
    model: Any,
    X: Rows | None,
    bounds: Bounds,
    plane: Oblique,
    output: Output | None = None,
    classes: ClassNames | None = None,
    layer: str | None = None,
) -> ModelledTable:
    """Without `X`, the plane or the bounds tell which rows the model takes."""
    if layer is not None:
        return apply_from_layer(model, X, layer, output, classes)
    example = plane.origin_row if isinstance(plane, Plane) else plane.anchors if isinstance(plane, Map) else None
    name = "The plane" if X is None else "X"
    extent = None if isinstance(plane, Map | str) else read_bounds(bounds)
    modelled = apply_model(model, X, output=output, classes=classes, extent=extent, example=example, name=name)
    return plane.with_its_categories(modelled) if isinstance(plane, Map) else modelled


def choose_section(
    modelled: ModelledTable,
    features: Features,
    at: Any,
    bounds: Bounds,
    plane: Oblique = None,
    bands: bool = True,
    folded: bool = True,
) -> Section:
    """In a view that is chosen here, `bands` allows a categorical axis, and `folded` a map."""
    given = read_bounds(bounds)
    fixed = {} if at is None else read_row(at, modelled.schema, "at")
    if plane is not None:
        require_oblique(plane, features)
        if isinstance(plane, Plane):
            return _on_plane(modelled, plane, fixed, given)
        return on_map(modelled, plane if isinstance(plane, Map) else Map(modelled), fixed, given)
    everything = list(range(len(modelled.schema)))
    free = [p for p in everything if not (isinstance(at, Mapping) and p in fixed)] or everything
    if features is not None:
        axes = _named_axes(modelled, features)
    elif len(free) <= 2 or (given is not None and len(given) == len(free) == 3):
        axes = _named_axes(modelled, [modelled.schema.keys[position] for position in free])
    elif given is not None or not len(modelled.table):
        raise InputError(f"The model has {len(modelled.schema)} features. Name those to show with features=.")
    else:
        return replace(_default(modelled, fixed, free, bands, folded and not fixed), by_default=True)
    return replace(along(modelled, axes, held_row(modelled, fixed, axes), given), by_default=features is None)


def along(modelled: ModelledTable, axes: Sequence[int], held: Array, given: Array | None = None) -> Section:
    view = View.along(modelled.predictor.schema, axes, held)
    return Section.of(modelled.predictor, view, window_for(modelled, view, given))


def require_oblique(plane: object, features: Features) -> None:
    if features is not None or not (isinstance(plane, Plane | Map) or (isinstance(plane, str) and plane == "map")):
        raise InputError('plane must be a demarcate.Plane, a Map or "map", and takes the place of features.')


def on_map(modelled: ModelledTable, folded: Map, fixed: Mapping[int, float], given: Array | None = None) -> Section:
    """The whole of a map, or the part of it within the `given` bounds."""
    square = np.tile([0.0, 1.0], (2, 1))
    if given is not None and (len(given) != 2 or (given < 0).any() or (given > 1).any()):
        raise InputError("A map runs from 0 to 1 along both axes, so bounds must be two pairs within that.")
    window = square if given is None else np.where(np.isnan(given), square, given)
    return Section.of(modelled.predictor, folded.view_for(modelled, fixed), window)


def _on_plane(modelled: ModelledTable, plane: Plane, fixed: Mapping[int, float], given: Array | None) -> Section:
    view = plane.view_for(modelled)
    if moved := set(fixed) & set(view.flat.moving):
        raise InputError(f"at cannot hold {listing(modelled.schema.keys[p] for p in moved)}, which the plane moves.")
    view.flat.origin[list(fixed)] = list(fixed.values())
    return Section.of(modelled.predictor, view, window_for(modelled, view, given, plane.anchors))


def _default(
    modelled: ModelledTable, fixed: Mapping[int, float], free: list[int], bands: bool, folded: bool
) -> Section:
    """A pair of features if one is faithful, else a plane, else a map. Without a map, the best flat view."""
    held = held_row(modelled, fixed, [])
    allowed = [p for p in free if bands or not modelled.schema.categorical[p]]
    through_a_row = len(fixed) == len(held)
    predictor = stand_in(modelled.predictor, modelled.sample)
    quick = modelled if predictor is modelled.predictor else replace(modelled, predictor=predictor)
    pairs = rank_pairs(quick, held, allowed, least=0.0 if through_a_row else FAITHFUL)
    if not (through_a_row or (pairs and pairs[0].faithful)):
        oblique, fitted = _fitted(modelled, quick, held, free, on_trial=folded) or (None, None)
        if folded and not (fitted and fitted.faithful):
            with suppress(InputError):  # the model may refuse blends of rows
                return on_map(modelled, Map(modelled, quick), fixed)
        if oblique and fitted and fitted.faithful:
            return oblique
        pairs = rank_pairs(quick, held, allowed, least=fitted.fidelity if fitted else 0.0)
        if oblique and not pairs:
            return oblique
    return along(modelled, pairs[0].axes, held_row(modelled, fixed, pairs[0].axes))


def _fitted(
    modelled: ModelledTable, quick: ModelledTable, held: Array, free: list[int], on_trial: bool
) -> tuple[Section, FittedPlane] | None:
    """The fitted plane, unless there is none or it reaches rows that the model refuses, such as negative counts."""
    try:
        with warnings.catch_warnings(action="ignore"):
            fitted = fitted_plane(quick, held, free, on_trial)
            section = _on_plane(modelled, fitted.plane, {}, None)
            if modelled.classifier.features.steps or modelled.classifier.black_box:
                section.codes(section.from_unit(np.array([[0, 0], [0, 1], [1, 0], [1, 1]])))
    except InputError:
        return None
    return section, fitted


def held_row(modelled: ModelledTable, fixed: Mapping[int, float], moving: Sequence[int]) -> Array:
    """The values that were given, and medians or modes for the other columns that do not move."""
    held = np.zeros(len(modelled.schema))
    held[list(fixed)] = list(fixed.values())
    rest = sorted(set(range(len(held))) - set(fixed) - set(moving))
    if rest and not len(modelled.table):
        names = listing(modelled.schema.keys[position] for position in rest)
        raise InputError(f"Nothing says where to hold {names}. Pass X, or give values with at=.")
    held[rest] = modelled.table.typical(rest)
    return held


def read_bounds(bounds: Bounds) -> Array | None:
    """A row of (low, high) for each axis, or of NaN for an axis that was given as None."""
    if bounds is None:
        return None
    try:
        pairs = [bounds] if bounds[0] is not None and not np.ndim(bounds[0]) else list(bounds)
        window = np.array(
            [(np.nan, np.nan) if pair is None else [*map(_coordinate, pair)] for pair in pairs], dtype=float
        )
        low, high = window.T
    except (TypeError, ValueError, IndexError, KeyError):
        raise InputError(f"bounds must be ((x0, x1), (y0, y1)), a pair for each axis, not {bounds!r}.") from None
    stated = np.array([pair is not None for pair in pairs])
    with np.errstate(over="ignore", invalid="ignore"):
        if not np.isfinite(high - low)[stated].all():
            raise InputError(f"bounds must be finite, not {bounds!r}.")
    if (low >= high).any():
        raise InputError(f"Each pair in bounds must run from low to high, unlike {bounds!r}.")
    return window


def _coordinate(end: Any) -> float:
    """A number, a date or a duration. A date may be text in ISO form."""
    try:
        return in_days(end)
    except ValueError:
        return in_days(np.datetime64(end))


def window_for(modelled: ModelledTable, view: View, given: Array | None, anchors: Array | None = None) -> Array:
    """`anchors` are places on an oblique view that the window should hold besides the rows."""
    window = np.full((view.dim, 2), np.nan) if given is None else given.copy()
    if len(window) != view.dim:
        raise InputError(f"bounds has {len(window)} pairs, but the view has the axes {listing(view.names)}.")
    places = None
    if view.axes is None:
        values = modelled.table.values
        parts = [view.project(values[batch]) for batch in modelled.predictor.batches(len(values))]
        places = np.vstack([*parts, np.empty((0, view.dim)) if anchors is None else anchors])
    for axis in np.flatnonzero(np.isnan(window[:, 0])).tolist():
        window[axis] = _natural_range(modelled, view, axis, places)
    for name, (low, high) in zip(view.names, window, strict=True):
        if high - low < _FEWEST_FLOATS * np.spacing(max(abs(low), abs(high))):
            raise InputError(f"The range of {name} is too narrow for floating point. Widen it with bounds=.")
    return window


def _natural_range(modelled: ModelledTable, view: View, axis: int, projected: Array | None) -> tuple[float, float]:
    name = view.names[axis]
    if axis in view.bands:
        return -0.5, len(view.bands[axis].categories or ()) - 0.5
    places = modelled.table.values[:, (view.axes or ())[axis]] if projected is None else projected[:, axis]
    if not len(places):
        usual = modelled.classifier.usual_window
        if usual is None or view.axes is None:
            raise InputError(f"Nothing says what range of {name} to show. Pass X or bounds.")
        return tuple(usual[view.axes[axis]])
    if not np.isfinite(places).any():
        raise InputError(f"{name} has no finite values. Choose another feature, or pass bounds.")
    low, high = usual_range(modelled, places)
    if low == high:
        raise InputError(f"{name} is constant at {low:g}. Choose another feature, or pass bounds.")
    padding = PADDING * (high - low)
    return _padded(modelled, view, axis, low, -padding), _padded(modelled, view, axis, high, padding)


def _padded(modelled: ModelledTable, view: View, axis: int, end: float, padding: float) -> float:
    """The end of the rows' range, moved out as far as the model is defined: a logarithm stops at zero."""
    classifier, position = modelled.classifier, None if view.axes is None else view.axes[axis]
    may_refuse = classifier.live and classifier.black_box and not classifier.features.steps
    if position is None or not (may_refuse or (modelled.predictor.lineage.shapes[:, position] > AFFINE).any()):
        return end + padding
    row = modelled.sample[np.isfinite(modelled.sample).sum(axis=1).argmax()].copy()
    predictor = modelled.predictor.widened([position])
    for tried in (end + padding, end + np.sign(padding) * min(abs(padding), abs(end)) / 2):
        row[position] = tried
        with (
            suppress(InputError),
            np.errstate(invalid="raise", divide="raise"),
            warnings.catch_warnings(action="ignore"),
        ):
            predictor.codes(row[None])
            return tried
    return end


def _named_axes(modelled: ModelledTable, features: Features) -> list[int]:
    axes = modelled.schema.positions(features)
    if not 1 <= len(axes) <= 3 or len(set(axes)) < len(axes):
        raise InputError(f"features must name one, two or three different columns, not {features!r}.")
    for column in (modelled.schema.columns[axis] for axis in axes):
        column.require_ordinary("be an axis")
        if column.categories is not None and not 0 < len(column.categories) <= MOST_BANDS:
            raise LimitError(
                f"{column.name} has {len(column.categories)} categories, and an axis shows 1 to {MOST_BANDS}. "
                "Choose another feature."
            )
    return axes
