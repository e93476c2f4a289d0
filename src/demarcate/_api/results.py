"""What `regions` returns."""

import copy
import json
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import shapely
from numpy.typing import ArrayLike

from demarcate._api.modelled import UNJUDGED, ModelledTable
from demarcate._engines.fidelity import by_class
from demarcate._engines.partition import Partition
from demarcate._errors import InputError, NotExact, listing
from demarcate._forms.folded_view import FoldedView
from demarcate._forms.section import Section
from demarcate._forms.spread import Spread
from demarcate._geometry.hyperplane import Hyperplane
from demarcate._geometry.intervals import Intervals
from demarcate._tables.blocks import per_row
from demarcate._tables.columns import Column
from demarcate._tables.labels import ordered
from demarcate._tables.table import Table
from demarcate._tables.times import in_days
from demarcate._types import Array, Label, Rows

if TYPE_CHECKING:
    from demarcate._api.wording.equations import Equations
    from demarcate._api.wording.rules import Rules


class ViewResult:
    """A result that lies in a view of the feature space.

    Attributes
    ----------
    bounds : a (low, high) for each axis
    features : the name of each axis
    held : the value of every column that does not move in the view
    columns : the column whose values each axis gives, with its `name`, `kind` and `categories`; none on a plane
    modelled : the model and the rows, as they were: its `classifier` and its `table`
    section : the `view` and the `window`, with the model as seen through them
    """

    def __init__(self, modelled: ModelledTable, section: Section) -> None:
        self.modelled, self.section = modelled, section
        self.bounds = tuple((float(low), float(high)) for low, high in section.window)
        self.features = section.view.names

    @property
    def columns(self) -> list[Column]:
        view = self.section.view
        return [view.schema.columns[position] for position in view.axes or ()]

    @property
    def held(self) -> dict[Any, Any]:
        flat, schema = self.section.view.flat, self.section.view.schema
        moving = np.zeros((1, len(schema)))
        moving[0, flat.moving] = np.nan  # a gap spreads to every member of a one-hot group that is an axis
        still = np.flatnonzero(~np.isnan(schema.unfold(moving)[0]))
        return {schema.keys[p]: schema.columns[p].decode(flat.origin[p]) for p in still}

    @cached_property
    def resemblance(self) -> float | None:
        """The share of the rows' variance that the rows at their places keep. None without rows."""
        view = self.section.view
        if not len(self.modelled.table):
            return None
        values = Table(self.modelled.schema, self.modelled.sample).recoded(view.schema)
        places = view.project(values)
        if not (placed := np.isfinite(places).all(axis=1)).any():
            return None
        return Spread.of(Table(view.schema, values)).share_kept(values[placed], view.lift(places[placed]))

    def to_input(self, xy: ArrayLike) -> Rows:
        """The rows that points of the view stand for, in a form that the model accepts."""
        rows, as_input = self.section.rows(self._points(xy)), self.modelled.classifier.as_input
        return rows if as_input is None else as_input(rows)

    def project(self, X: Rows) -> Array:
        """The view coordinates of rows, with NaN where a row has a gap on an axis."""
        if isinstance(self.section.view, FoldedView):  # the model helps to place them
            self.modelled.require_unchanged()
        return per_row(self.section.view.project, self.modelled.read(X).recoded(self.section.view.schema))

    def _points(self, xy: ArrayLike) -> Array:
        dim = self.section.view.dim
        names = [str(key) for key in getattr(xy, "columns", ())]
        try:
            cells = np.asarray(xy)
            points = (np.vectorize(in_days, [float])(cells) if cells.dtype == object else cells).astype(float)
        except (TypeError, ValueError):
            raise InputError("Points must be numbers. A category's coordinate is its position: 0, 1, …") from None
        if (points.ndim > 1 and points.shape[-1] != dim) or (points.ndim <= 1 and dim > 1 and points.size != dim):
            raise InputError(f"Points need {dim} coordinates, {listing(self.features)}, not shape {points.shape}.")
        if not np.isfinite(points).all():
            raise InputError("Points must be finite. Leave out rows that have a gap on an axis.")
        points = points.reshape(-1, dim)
        named = sorted(names) == sorted(self.features)
        return points[:, [names.index(name) for name in self.features]] if named else points


class DividedView(ViewResult):
    """A view divided among a model's classes.

    Attributes
    ----------
    classes : all of the model's classes, in view or not
    exact : whether the geometry comes from the model's parameters, not from sampling
    reason : why it is not exact, or None
    tolerance : 0 if exact, else the sampling step as a share of each side of the window
    threshold : the probability or score that the boundary was moved to, or None
    fidelity : the share of rows in X whose place in the view has the class of the whole row, or None
    fidelity_by_class : that share among the rows of each class that the model predicts
    """

    _present: set[Label]

    def __init__(self, modelled: ModelledTable, section: Section, tolerance: float, reason: str | None) -> None:
        super().__init__(modelled, section)
        self.exact, self.tolerance, self.reason = reason is None, tolerance, reason
        classifier = modelled.classifier
        if classifier.live:  # it may answer otherwise later
            _ = self.fidelity, isinstance(section.view, FoldedView) and self.resemblance
        self.threshold = classifier.threshold
        self.classes = list(ordered(classifier.labels) if classifier.open_classes else classifier.labels)

    @cached_property
    def fidelity(self) -> float | None:
        if not len(self.modelled.table):
            return None
        if self.section.view.is_whole and self.exact:
            return 1.0
        placed, hits = self._hits
        hits = hits[: np.count_nonzero(placed[: np.count_nonzero(self.modelled.sample_codes != UNJUDGED)])]
        return float(hits.mean()) if len(hits) else None

    @cached_property
    def fidelity_by_class(self) -> dict[Label, float]:
        if not len(self.modelled.table):
            return {}
        placed, hits = self._hits
        shares = {
            self._label(code): share for code, share in by_class(hits, self.modelled.of_every_class[1][placed]).items()
        }
        return {label: shares[label] for label in dict.fromkeys([*self.classes, *shares]) if label in shares}

    @cached_property
    def _hits(self) -> tuple[Array, Array]:
        """Which of the rows of every class have a place, and for those whether it has their class."""
        (values, codes), view = self.modelled.of_every_class, self.section.view
        places = view.project(Table(self.modelled.schema, values).recoded(view.schema))
        placed: Array = np.asarray(np.isfinite(places).all(axis=1))
        if not placed.any() or (view.is_whole and self.exact):
            return placed, placed[placed]
        return placed, self.codes_at(places[placed]) == codes[placed]

    def label_at(self, xy: ArrayLike) -> Array:
        """The class at points of the view. The model itself is asked on a boundary and outside the window."""
        return self.modelled.classifier.labels_of(self.codes_at(self._points(xy)))

    def rules(self, most: int | None = 12) -> "Rules":
        """Intervals or rectangles that are true as printed: the `most` that hold most rows, or all for None."""
        from demarcate._api.wording.rules import rules_of

        return rules_of(self, most)

    def equations(self, latex: bool = False) -> "Equations":
        """For a linear model, an equation in the user's columns for each pair of touching classes."""
        from demarcate._api.wording.equations import equations_of

        return equations_of(self, latex)

    def with_rows(self, X: Rows) -> Self:
        """The same geometry, with other rows to draw and to measure fidelity on."""
        self.modelled.require_unchanged()
        other = copy.copy(self)
        other.modelled = self.modelled.with_rows(X)
        for measure in ("resemblance", "fidelity", "fidelity_by_class", "_hits"):
            vars(other).pop(measure, None)
        _ = other.fidelity
        return other

    def codes_at(self, points: Array) -> Array:
        """As `label_at`, for a float array with a row for each point, and with classes as the model's positions."""
        self.modelled.require_unchanged()
        return self.section.codes(points)

    def _label(self, code: int) -> Label:
        return self.modelled.classifier.labels[code]

    def _pair(self, codes: tuple[int, int]) -> tuple[Label, ...]:
        return tuple(sorted(map(self._label, codes), key=self.classes.index))

    @cached_property
    def hyperplane(self) -> Hyperplane | None:
        """For a two-class linear model, its boundary in the view's coordinates."""
        form, section = self.modelled.classifier.linear, self.section
        if not (self.exact and form is not None and len(form.bias) == 2) or section.view.bands:
            return None
        try:
            *slopes, corner = np.diff(form.weights, axis=0)[0] @ section.affine_inputs()
        except NotExact:
            return None
        w = slopes / np.ptp(section.window, axis=1)
        b, shift = corner + np.diff(form.bias)[0], w @ section.window[:, 0]
        return Hyperplane(w, 0.0 if abs(b - shift) < 1e-14 * abs(shift) else b - shift)

    @property
    def classes_in_view(self) -> list[Label]:
        """The classes that have a part of the window."""
        return [label for label in self.classes if label in self._present]

    def __repr__(self) -> str:
        how = "exact" if self.exact else f"traced to 1/{round(1 / self.tolerance)}: {self.reason}"
        return f"<{type(self).__name__} of {listing(self.classes_in_view)} on {', '.join(self.features)}; {how}>"


class Regions(DividedView):
    """A model's classes as geometry, in one or two dimensions.

    Attributes
    ----------
    polygons : for each class in view a Shapely MultiPolygon, or in 1-D a list of (low, high)
    boundaries : for each pair of touching classes a MultiLineString, or in 1-D a list of positions
    """

    def __init__(self, modelled: ModelledTable, section: Section, partition: Partition) -> None:
        self._shapes = shapes = partition.shapes
        super().__init__(modelled, section, partition.tolerance, partition.reason)
        areas = {self._label(code): area for code, area in shapes.areas.items()}
        self._present = set(areas)
        self.polygons: dict[Label, Any] = {label: areas[label] for label in self.classes if label in areas}

    @cached_property
    def boundaries(self) -> dict[tuple[Label, ...], Any]:
        return {self._pair(codes): border for codes, border in self._shapes.borders.items()}

    def to_geojson(self, *, boundaries: bool = False) -> dict[str, Any]:
        """A FeatureCollection with a feature for each class, and on request for each boundary."""
        shapes = [({"label": label}, area) for label, area in self.polygons.items()]
        if boundaries:
            shapes += [({"between": pair}, line) for pair, line in self.boundaries.items()]
        about = {
            key: getattr(self, key) for key in ("features", "exact", "tolerance", "reason", "fidelity", "threshold")
        }
        about["held"] = {str(key): value if value == value else None for key, value in self.held.items()}
        about["kinds"] = [column.kind for column in self.columns]
        about["categories"] = {self.features[axis]: c.categories for axis, c in self.section.view.bands.items()}
        return {
            "type": "FeatureCollection",
            "bbox": np.vstack([self.section.window, [0.0, 0.0]])[:2].T.ravel().tolist(),
            "demarcate": _as_json(about),
            "features": [
                {"type": "Feature", "properties": _as_json(properties), "geometry": self._geometry(shape)}
                for properties, shape in shapes
            ],
        }

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        return self.to_geojson()

    def _geometry(self, shape: Any) -> dict[str, Any]:
        if isinstance(self._shapes, Intervals):
            on_axis = np.stack(np.broadcast_arrays(shape, 0.0), axis=-1)
            shape = shapely.multipoints(on_axis) if on_axis.ndim == 2 else shapely.multilinestrings(on_axis)
        return json.loads(shapely.to_geojson(shape))

    def codes_at(self, points: Array) -> Array:
        codes = self._shapes.strictly_inside(points)
        if (unsure := codes < 0).any():
            codes[unsure] = super().codes_at(points[unsure])
        return codes


class Surfaces(DividedView):
    """A model's boundaries in three dimensions.

    Attributes
    ----------
    boundaries : for each pair of touching classes a list of faces, each an array of (x, y, z)
    """

    def __init__(
        self,
        modelled: ModelledTable,
        section: Section,
        faces: dict[tuple[int, int], list[Array]],
        tolerance: float,
        reason: str | None,
    ) -> None:
        super().__init__(modelled, section, tolerance, reason)
        self.boundaries = {self._pair(codes): list(section.from_unit(np.array(own))) for codes, own in faces.items()}
        touching = {label for pair in self.boundaries for label in pair}
        self._present = touching or set(self.label_at(section.window.mean(axis=1)).tolist())


def _as_json(value: Any) -> Any:
    return json.loads(json.dumps(value, default=str), parse_constant=str)  # JSON has no infinity
