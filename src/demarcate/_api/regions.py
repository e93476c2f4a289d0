"""The verb `regions`."""

from collections.abc import Sequence
from typing import Any

from demarcate._api.framing import Bounds, Features, Oblique, apply_for_view, choose_section
from demarcate._api.jobs import worker_count
from demarcate._api.modelled import ModelledTable
from demarcate._api.results import Regions, Surfaces
from demarcate._api.threshold import with_threshold
from demarcate._engines.partition import partition
from demarcate._engines.surfaces import GRID, traced_faces
from demarcate._engines.table import engine_for
from demarcate._errors import InputError, NotExact
from demarcate._forms.section import Section
from demarcate._importers.functions import Output
from demarcate._types import Label, Rows

TOLERANCE = 1e-3
FINEST_TOLERANCE = 2.0**-13


def regions(
    model: Any,
    X: Rows | None = None,
    *,
    features: Features = None,
    at: Any = None,
    bounds: Bounds = None,
    plane: Oblique = None,
    layer: str | None = None,
    output: Output | None = None,
    classes: Sequence[Label] | None = None,
    threshold: float | None = None,
    tolerance: float = TOLERANCE,
    exact: bool = True,
    n_jobs: int | None = None,
) -> Regions | Surfaces:
    """Divide a window among a model's classes.

    Parameters
    ----------
    model : a fitted classifier or pipeline, or a function from rows to labels or scores
    X : rows, which give the window, the held values and the fidelity
    features : one, two or three columns to show, by name or position; by default the most faithful
    at : a row, or a mapping for some columns, at which the others are held; by default medians and modes
    bounds : a (low, high) or None for each axis; by default the range of X, without far outliers, and 5% more
    plane : a Plane, a Map or "map", to show instead of features
    layer : the name of a torch submodule, whose output is then the space, and the rest of the network the model
    output : whether a function's single column is a "label", a "probability" or a "logit"
    classes : names for the classes of a model that only numbers them
    threshold : for two classes, the probability, or else the score, from which the second is given
    tolerance : the largest step, as a share of the window, when the model has to be traced
    exact : False traces the model even if it has an exact form
    n_jobs : workers, counted as in scikit-learn; here threads, up to 8, for networks and for trees on a plane

    Examples
    --------
    >>> import demarcate as dm
    >>> r = dm.regions(dm.Hyperplane([1, 1], -1), bounds=((0, 2), (0, 2)))
    >>> r.exact, r.polygons[-1].area, r.polygons[1].area
    (True, 0.5, 3.5)
    >>> dm.regions(lambda rows: (rows**2).sum(axis=1) < 1, bounds=((-2, 2), (-2, 2)))
    <Regions of False, True on x₁, x₂; traced to 1/1024: a function can only be sampled>
    >>> dm.regions(dm.Hyperplane([0, 0], 1)).boundaries
    {}
    """
    modelled = with_threshold(apply_for_view(model, X, bounds, plane, output, classes, layer), threshold)
    section = choose_section(modelled, features, at, bounds, plane).on_threads(worker_count(n_jobs))
    return divide(modelled, section, tolerance, exact)


def divide(
    modelled: ModelledTable, section: Section, tolerance: float = TOLERANCE, exact: bool = True
) -> Regions | Surfaces:
    if section.view.dim < 3:
        return divide_flat(modelled, section, tolerance, exact)
    try:
        if not exact:
            raise NotExact("tracing was asked for")
        faces = engine_for(modelled.classifier, "surfaces")(modelled.classifier.form, section)
        return Surfaces(modelled, section, faces, 0.0, None)
    except NotExact as reason:
        return Surfaces(modelled, section, traced_faces(section), 1 / GRID, str(reason))


def divide_flat(modelled: ModelledTable, section: Section, tolerance: float = TOLERANCE, exact: bool = True) -> Regions:
    if section.view.dim > 2:
        raise InputError("This needs one or two features, not three.")
    if not FINEST_TOLERANCE <= tolerance < 1:
        raise InputError(f"tolerance must be from 1/8192 up to 1, not {tolerance!r}. To see finer, narrow the bounds.")
    return Regions(modelled, section, partition(section, modelled.table.values, tolerance, exact))
