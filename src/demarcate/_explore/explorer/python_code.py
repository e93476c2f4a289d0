"""The Python that draws what the explorer shows. Users' text gets into it only through `repr`."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from demarcate._explore.explorer.cards.card import Marks
from demarcate._explore.explorer.exploration import Content, Exploration
from demarcate._explore.explorer.recipe import Recipe
from demarcate._explore.explorer.settings import FEATURES, FITTED, MAP
from demarcate._scene.palette import ACCENT
from demarcate._tables.columns import Column
from demarcate._tables.times import is_time
from demarcate._types import Array

_IMPORTS = "import matplotlib.pyplot as plt\n\nimport demarcate as dm"
_LITERALS = (str, bytes, bool, int, float, tuple, type(None))


def as_python(exploration: Exploration, recipe: Recipe, content: Content, marks: Sequence[Marks] = ()) -> str:
    settings = content.settings
    models = [recipe.models[model] for model in (settings.model, settings.rival) if model is not None]
    verb = "regions" if content.comparison is None else "compare"
    options = [
        ", ".join([*models, "X"]),
        *_view(exploration, content, models[0]),
        *_model_options(exploration, content),
    ]
    rows = "X" if exploration.y is None else "X, y"
    drawing = [
        f"result = dm.{verb}(",
        *(f"    {option}," for option in options),
        ")",
        f"display = dm.plot(result, {rows}, normal=False, margins=False{', cells=True' * content.has_cells})",
    ]
    if settings.angles is not None:
        drawing.append(f"display.ax_.view_init(azim={settings.angles[0]}, elev={settings.angles[1]})")
    return "\n\n".join([_IMPORTS, recipe.code, "\n".join(drawing), *map(_marking, marks), "plt.show()"])


def _view(exploration: Exploration, content: Content, model: str) -> list[str]:
    settings, schema = content.settings, exploration.schema
    if settings.view == FEATURES:
        view = f"features=[{', '.join(_key(schema.columns[axis], axis) for axis in settings.axes)}]"
    elif exploration.given is not None and settings.view == exploration.start.view:
        view = "plane=plane"
    elif settings.view in (MAP, FITTED):
        fitted_on = ", ".join([model, "X", *_output(exploration)])
        view = f"plane=dm.{'Map' if settings.view == MAP else 'Plane'}.fit({fitted_on})"
    else:
        view = "plane=dm.Plane.pca(X)"
    columns, held = content.regions.section.view.schema.columns, content.regions.held
    at = [
        f"{(key := _key(column, position))}: {_value(column, key, held[column.key])}"
        for position, column in enumerate(columns)
        if column.key in held and settings.view != MAP
    ]
    return [view, *([f"at={{{', '.join(at)}}}"] if at else []), f"bounds={content.regions.bounds!r}"]


def _model_options(exploration: Exploration, content: Content) -> list[str]:
    settings = content.settings
    classifier = exploration.lineup.models[settings.model].classifier
    classes: Any = classifier.names
    if classes is not None and not classifier.numbered_classes:
        classes = {own: name for own, name in zip(classifier.classes, classes, strict=True) if own != name}
    names = content.comparison and content.comparison.names
    given = {"threshold": settings.threshold, "classes": classes, "names": names}
    return [*_output(exploration), *(f"{name}={value!r}" for name, value in given.items() if value is not None)]


def _output(exploration: Exploration) -> list[str]:
    return [] if exploration.output is None else [f"output={exploration.output!r}"]


def _key(column: Column, position: int) -> str:
    return repr(column.key) if type(column.key) in _LITERALS else f"X.columns[{position}]"


def _value(column: Column, key: str, value: Any) -> str:
    """Code that needs no import. A column of dates or durations reads them from text."""
    value = value.item() if isinstance(value, np.number | np.bool_ | np.str_) else value
    if isinstance(value, float) and not math.isfinite(value):
        return "None" if math.isnan(value) else f"float('{value}')"
    if type(value) in _LITERALS:
        return repr(value)
    if is_time(value) and column.categories is None:
        return repr(str(value))
    return f"next(cell for cell in X[{key}] if str(cell) == {str(value)!r})"


def _marking(marks: Marks) -> str:
    ink = f"color={ACCENT!r}"
    lines = [f"# {repr(marks.sentence)[1:-1]}"]
    lines += [f"display.ax_.plot({_numbers(path.T)}, ':', {ink}, zorder=5)" for path in marks.paths]
    pen = f"arrowprops=dict(arrowstyle='-|>', {ink}, clip_box=display.ax_.bbox), annotation_clip=False"
    lines += [f"display.ax_.annotate('', {_numbers(arrow[::-1])}, {pen}, zorder=7)" for arrow in marks.arrows]
    for handle in marks.handles:
        marker = handle.marker
        look = f"{marker.shape!r}, ms={marker.size}, mfc={marker.fill or 'none'!r}, mec={marker.edge or 'none'!r}"
        lines.append(f"display.ax_.plot({_numbers(handle.places.T)}, {look}, zorder=7)")
    return "\n".join(lines)


def _numbers(rows: Array) -> str:
    return ", ".join(map(repr, rows.tolist()))
