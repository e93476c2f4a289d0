"""The verb `plot`."""

from collections.abc import Mapping, Sequence
from typing import Any

from demarcate._api.compare import Comparison, same_section
from demarcate._api.framing import Bounds, Features, along, apply_for_view, choose_section, held_row
from demarcate._api.modelled import apply_model
from demarcate._api.pairs import rank_pairs
from demarcate._api.plane import Plane
from demarcate._api.regions import TOLERANCE, divide
from demarcate._api.results import DividedView
from demarcate._api.threshold import with_threshold
from demarcate._draw.display import Display, Options, Panel
from demarcate._draw.marks import classes_shown
from demarcate._draw.scene import compose, compose_comparison
from demarcate._draw.truth import named_for, read_truth
from demarcate._errors import InputError
from demarcate._forms.classifier import ScoreKind
from demarcate._importers.functions import Output
from demarcate._tables.reading import read_row
from demarcate._types import Label, Rows

_MOST_PAIRS = 12


def plot(
    model: Any,
    X: Rows | None = None,
    y: Any = None,
    *,
    features: Features = None,
    at: Any = None,
    bounds: Bounds = None,
    plane: Plane | None = None,
    ax: Any = None,
    shading: ScoreKind | None = None,
    levels: Sequence[float] | float | None = None,
    normal: bool | None = None,
    cells: bool = False,
    highlight: Any = None,
    title: str | None = None,
    legend: bool = True,
    caption: bool = True,
    output: Output | None = None,
    classes: Sequence[Label] | None = None,
    threshold: float | None = None,
    tolerance: float = TOLERANCE,
    exact: bool = True,
) -> Any:
    """Draw a model's regions with the rows on them. Arguments that `regions` has mean the same here.

    Returns a Display, or for evidence of separability a Picture.

    Parameters
    ----------
    model : a model; a list or a dict of models, drawn side by side; or a result of `regions`,
        `compare` or `separability`
    y : the rows' true labels; without them, rows take the colour of their predicted class
    ax : axes to draw on, one for each model
    shading : "probability" or "score"
    levels : where to draw level curves: of the probability if all are between 0 and 1, or else of the score
    normal : whether to show a linear model's normal and equation; by default for a Hyperplane
    cells : whether to outline a network's linear pieces
    highlight : positions of rows in X, or a mask

    Examples
    --------
    >>> import demarcate as dm
    >>> display = dm.plot(dm.Hyperplane([1, 1], -1.5), [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 0, 1])
    >>> display.caption_.get_text()
    'Boundary: x₁ + x₂ − 1.5 = 0. Exact regions.'
    """
    if type(model).__module__ == "demarcate._learn.separability":  # by name, so that SciPy's solvers stay unloaded
        from demarcate._draw.evidence import draw_evidence

        return draw_evidence(model, ax, title)
    options = Options(shading, levels, normal, cells, legend, caption)
    if isinstance(model, DividedView | Comparison):
        if any(argument is not None for argument in (features, at, bounds, plane, threshold)):
            raise InputError("A result already has its view, so leave out features, at, bounds, plane and threshold.")
        return Display([_panel_of_result(model, X, y, highlight, title or "", options)], several=False).plot(ax)

    several = isinstance(model, Mapping | list | tuple)
    models = list(model.values() if isinstance(model, Mapping) else model) if several else [model]
    if not models:
        raise InputError("There is no model to draw.")
    modelled_tables = [apply_for_view(each, X, bounds, plane, output, classes) for each in models]
    modelled_tables = [with_threshold(modelled, threshold) for modelled in named_for(modelled_tables, y)]
    truths = [read_truth(modelled, y) for modelled in modelled_tables]
    section = choose_section(modelled_tables[0], features, at, bounds, plane)
    slices = [section, *(same_section(section, modelled) for modelled in modelled_tables[1:])]
    results: list[DividedView] = [divide(*pair, tolerance, exact) for pair in zip(modelled_tables, slices, strict=True)]
    titles = (
        [*map(str, model)] if isinstance(model, Mapping) else [p.classifier.name * several for p in modelled_tables]
    )
    shown = classes_shown(results, truths)
    panels = [
        Panel(compose(result, truth, shown, highlight), ": ".join(filter(None, [title, own])), options)
        for result, truth, own in zip(results, truths, titles, strict=True)
    ]
    return Display(panels, several).plot(ax)


def plot_pairs(
    model: Any,
    X: Rows,
    y: Any = None,
    *,
    count: int = 6,
    at: Any = None,
    ax: Any = None,
    output: Output | None = None,
    classes: Sequence[Label] | None = None,
) -> Display:
    """Draw a grid of the `count` feature pairs with the best fidelity, best first."""
    if not 1 <= count <= _MOST_PAIRS:
        raise InputError(f"count must be from 1 to {_MOST_PAIRS}, not {count!r}.")
    (modelled,) = named_for([apply_model(model, X, output=output, classes=classes)], y)
    truth = read_truth(modelled, y)
    held = held_row(modelled, {} if at is None else read_row(at, modelled.schema, "at"), [])
    pairs = rank_pairs(modelled, held, list(range(len(held))), count)
    results = sorted(
        (divide(modelled, along(modelled, pair, held)) for pair, _ in pairs), key=lambda r: -(r.fidelity or 0)
    )
    shown = classes_shown(results, [truth] * len(results))
    return Display([Panel(compose(result, truth, shown), "", Options()) for result in results], several=True).plot(ax)


def _panel_of_result(
    result: DividedView | Comparison, X: Rows | None, y: Any, highlight: Any, title: str, options: Options
) -> Panel:
    if isinstance(result, Comparison):
        result = result if X is None else Comparison(result.a.with_rows(X), result.b)
        scene = compose_comparison(result, read_truth(result.a.modelled, y), highlight)
    else:
        result = result if X is None else result.with_rows(X)
        scene = compose(result, read_truth(result.modelled, y), highlight=highlight)
    return Panel(scene, title, options)
