"""Oblique views."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from demarcate._api.modelled import ModelledTable, apply_model
from demarcate._engines.fidelity import class_weights, is_faithful
from demarcate._engines.plane_fitting import candidate_planes, principal_directions
from demarcate._errors import InputError, NotExact
from demarcate._forms.section import inputs_along
from demarcate._forms.view import View
from demarcate._geometry.flat import Flat
from demarcate._geometry.hyperplane import weighted_sum
from demarcate._importers.functions import Output
from demarcate._tables.reading import as_rows, read_rows, stack_rows
from demarcate._tables.schema import Schema
from demarcate._tables.table import Table
from demarcate._types import Array, Rows

_MOST_FITTED, _MOST_FOR_SPREAD = 2000, 20_000
_FEWEST_TO_SET_ASIDE = 30
_HOPELESS, _ON_UNSEEN_ROWS = 0.8, 0.94
_MOST_PROBED = 3000
_LONGEST_NAME = 56


class Plane:
    """The rows `origin + x * directions[0] + y * directions[1]`, for the `plane` argument of any verb.

    Rows are projected on to it at right angles, after each column is divided by its `scale`.
    Categorical columns cannot move, so they keep the origin's value. `anchors` are the places of the rows
    that it was laid through, which its default window holds.

    >>> plane = Plane.through([0, 0, 0], [3, 0, 0], [1, 0, 2])
    >>> plane.directions
    array([[1., 0., 0.],
           [0., 0., 1.]])
    """

    def __init__(self, origin: Any, directions: ArrayLike, scale: ArrayLike | None = None) -> None:
        table = origin if isinstance(origin, Table) else read_rows(as_rows(origin, None), name="origin")
        self._schema, self.anchors = table.schema, np.empty((0, 2))
        self.origin, self.directions = table.values[0].copy(), np.array(directions, dtype=float)
        self.scale = _checked_scale(scale, len(self.origin))
        if self.directions.shape != (2, len(self.origin)) or not np.isfinite(self.directions).all():
            raise InputError(f"directions must be two rows of {len(self.origin)} finite numbers, like the origin.")
        lengths = np.linalg.norm(self.directions / self.scale, axis=1, keepdims=True)
        if not lengths.all() or np.linalg.matrix_rank(self.directions / self.scale / lengths, tol=1e-10) < 2:
            raise InputError("The two directions are parallel or zero, so they span no plane.")
        _require_movable(table.schema, self.origin, self.directions)

    @classmethod
    def through(cls, a: Any, b: Any, c: Any, *, scale: ArrayLike | None = None) -> "Plane":
        """The plane through three rows, with `a` at (0, 0) and `b` on the first axis. Coordinates are distances."""
        return through_rows(read_rows(stack_rows([a, b, c], "a, b and c"), name="a, b and c"), scale)

    @classmethod
    def pca(cls, X: Rows, *, standardize: bool = True) -> "Plane":
        """The plane of the first two principal components of the number columns."""
        return principal_plane(read_rows(X), standardize)

    @classmethod
    def fit(cls, model: Any, X: Rows, *, output: Output | None = None) -> "Plane":
        """The most faithful plane found: the one on which most rows keep the class that the model gives them."""
        modelled = apply_model(model, X, output=output)
        everything = list(range(len(modelled.schema)))
        return fitted_plane(modelled, modelled.table.typical(everything), everything)[0]

    @property
    def origin_row(self) -> Table:
        """The origin with the columns and the shape of the rows that the plane was made from."""
        return Table(self._schema, self.origin[None].copy())

    @property
    def names(self) -> tuple[str, ...]:
        """Each axis in terms of its main features."""
        names = [column.name for column in self._schema.columns]
        return tuple(_axis_name(direction / self.scale, names) for direction in self.directions)

    def __repr__(self) -> str:
        return f"<Plane along {self.names[0]} and {self.names[1]}>"

    def view_for(self, modelled: ModelledTable) -> View:
        """The plane in the order and the codes of the columns that a model takes."""
        schema = modelled.predictor.schema
        order = self._schema.order_for(schema)
        origin = self.origin_row.recoded(schema)[0]
        flat = Flat(origin, self.directions[:, order], self.scale[order])
        _require_movable(schema, origin, flat.directions)
        return View(schema, flat, Plane(Table(schema, origin[None]), flat.directions, flat.scale).names)


def through_rows(table: Table, scale: ArrayLike | None) -> Plane:
    origin, unit = table.values[0], _checked_scale(scale, len(table.schema))
    both_missing = np.isnan(table.values[1:]) & np.isnan(origin)
    offsets = np.where(both_missing, 0.0, table.values[1:] - origin) / unit
    _require_movable(table.schema, np.where(np.isfinite(offsets).all(axis=0), origin, np.nan), offsets)
    moving = offsets.any(axis=0)
    basis, places = np.linalg.qr(offsets[:, moving].T)
    if len(places) < 2 or not (np.abs(places.diagonal()) > 1e-12 * np.linalg.norm(offsets, axis=1)).all():
        raise InputError("The three rows lie on one line, so they span no plane.")
    signs, directions = np.sign(places.diagonal()), np.zeros_like(offsets)
    directions[:, moving] = (basis * signs).T
    plane = Plane(table, directions * unit + 0.0, unit)
    plane.anchors = np.vstack([[0.0, 0.0], places.T * signs])
    return plane


def principal_plane(table: Table, standardize: bool = True) -> Plane:
    everything = list(range(len(table.schema)))
    cloud = _Cloud(table.schema, table.values[table.sample(_MOST_FOR_SPREAD)], everything, standardize)
    return cloud.plane(table.typical(everything), np.zeros(len(cloud.columns)), principal_directions(cloud.rows, 2))


class FittedPlane(NamedTuple):
    """`fidelity` is the mean over classes."""

    plane: Plane
    fidelity: float
    faithful: bool


def fitted_plane(modelled: ModelledTable, held: Array, allowed: Sequence[int], on_trial: bool = False) -> FittedPlane:
    """The best of several candidates. Columns that are not `allowed` to move stay at `held`.

    `on_trial`, it must also be faithful to rows that it was not fitted on, and a hopeless one is not refined.
    """
    values, codes = modelled.in_turns(_MOST_FITTED)
    unseen = np.zeros(len(codes), dtype=bool)
    if on_trial and len(codes) >= _FEWEST_TO_SET_ASIDE:
        unseen[np.argsort(codes, kind="stable")[2::3]] = True
    cloud = _Cloud(modelled.schema, values, allowed, True)
    predictor, weights = modelled.predictor.widened(cloud.columns), class_weights(codes)
    best = None
    for group in candidate_planes(cloud.rows[~unseen], codes[~unseen], _linear_scores(modelled, cloud, held)):
        planes = [cloud.plane(held, *each) for each in group]
        flats = [Flat(plane.origin, plane.directions, plane.scale) for plane in planes]
        found = predictor.codes(np.vstack([flat.lift(flat.project(values)) for flat in flats]))
        for plane, hits in zip(planes, found.reshape(len(planes), -1) == codes, strict=True):
            if best is None or hits @ weights > best.fidelity + 1e-12:
                lasting = not unseen.any() or hits[unseen] @ class_weights(codes[unseen]) >= _ON_UNSEEN_ROWS
                best = FittedPlane(plane, float(hits @ weights), bool(lasting) and is_faithful(hits, codes))
        if best is not None and on_trial and best.fidelity < _HOPELESS:
            break
    assert best is not None
    return best


class _Cloud:
    """The number columns that vary, centred and scaled, with gaps at the centre."""

    def __init__(self, schema: Schema, values: Array, allowed: Sequence[int], standardize: bool) -> None:
        values = np.where(np.isfinite(values), values, np.nan)
        varies = (np.fmin.reduce(values) < np.fmax.reduce(values)) & ~schema.categorical
        self.schema, self.columns = schema, [position for position in allowed if varies[position]]
        if len(self.columns) < 2:
            raise InputError("A plane needs at least two number columns that vary. Use features= instead.")
        self.centre = np.nanmean(values[:, self.columns], axis=0)
        offsets = np.nan_to_num(values[:, self.columns] - self.centre)
        self.scale = np.sqrt((offsets**2).mean(axis=0)) if standardize else np.ones(len(self.columns))
        self.rows = offsets / self.scale

    def plane(self, held: Array, origin: Array, directions: Array) -> Plane:
        full_origin, full_directions, scale = held.copy(), np.zeros((2, len(held))), np.ones(len(held))
        full_origin[self.columns], scale[self.columns] = self.centre + origin * self.scale, self.scale
        full_directions[:, self.columns] = directions * self.scale
        return Plane(Table(self.schema, full_origin[None]), full_directions, scale)


def _linear_scores(modelled: ModelledTable, cloud: _Cloud, held: Array) -> Array | None:
    """A linear model's weights on the cloud's columns, with the bias last."""
    if (form := modelled.classifier.linear) is None:
        return None
    origin = held.copy()
    origin[cloud.columns] = cloud.centre
    if not modelled.classifier.features.steps:
        return np.column_stack([form.weights[:, cloud.columns] * cloud.scale, form.scores_of(origin)])
    if len(cloud.columns) > _MOST_PROBED:
        return None
    directions = np.zeros((len(cloud.columns), len(held)))
    directions[range(len(cloud.columns)), cloud.columns] = cloud.scale
    try:
        scores = form.weights @ inputs_along(modelled.predictor, origin, directions)
    except NotExact:
        return None
    scores[:, -1] += form.bias
    return scores


def _checked_scale(scale: ArrayLike | None, width: int) -> Array:
    unit = np.ones(width) if scale is None else np.array(scale, dtype=float)
    if unit.shape != (width,) or not ((unit > 0) & np.isfinite(unit)).all():
        raise InputError(f"scale must hold a positive number for each of the {width} columns.")
    return unit


def _require_movable(schema: Schema, origin: Array, directions: Array) -> None:
    for position in np.flatnonzero(directions.any(axis=0) & (schema.categorical | ~np.isfinite(origin))):
        raise InputError(
            f"The plane would move {schema.columns[position].name}, which is a category or has a gap. Give it one "
            "value throughout, or use Plane.fit(model, X)."
        )


def _axis_name(weights: Array, names: list[str]) -> str:
    order = np.argsort(-np.abs(weights))[: np.count_nonzero(weights)]
    for count in (3, 2, 1):
        main = order[:count]
        text = weighted_sum(weights[main].tolist(), [names[n] for n in main], 2) + " + …" * (len(order) > count)
        if len(text) <= _LONGEST_NAME:
            break
    return text
