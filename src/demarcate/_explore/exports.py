"""What the explorer shows as a file, or as the Python that draws it."""

import io
import json
import threading
from typing import Any

from demarcate._draw.display import Display
from demarcate._explore.exploration import Content, Exploration
from demarcate._explore.settings import FEATURES, FITTED, MAP, Settings
from demarcate._tables.times import is_time

_MATPLOTLIB = threading.Lock()


def as_file(exploration: Exploration, settings: Settings, ending: str) -> bytes:
    content = exploration.content(settings, notes=True)
    if ending == "geojson":
        return json.dumps(content.regions.to_geojson()).encode()
    with _MATPLOTLIB:
        display = Display([content.scene], [content.regions], detached=True).plot()
        display.figure_.savefig(file := io.BytesIO(), format=ending, dpi=200)
    return file.getvalue()


def as_python(exploration: Exploration, content: Content) -> str:
    """Code that draws the same view, given the same `model` or `models`, `X`, `y` and any `plane`."""
    settings, regions, keys = content.settings, content.regions, exploration.lineup.keys
    chosen = [settings.model] if settings.rival is None else [settings.model, settings.rival]
    models = ["model" if keys is None else f"models[{keys[position]!r}]" for position in chosen]
    output = [] if exploration.output is None else [f"output={exploration.output!r}"]
    if settings.view == FEATURES:
        options = [f"features={[exploration.schema.keys[axis] for axis in settings.axes]!r}"]
    elif exploration.given is not None and settings.view == exploration.start.view:
        options = ["plane=plane"]
    elif settings.view == MAP:
        options = ['plane="map"']
    elif settings.view == FITTED:
        options = [f"plane=dm.Plane.fit({', '.join([models[0], 'X', *output])})"]
    else:
        options = ["plane=dm.Plane.pca(X)"]
    if regions.held:
        options.append(f"at={ {key: _literal(value) for key, value in regions.held.items()}!r}")
    options += [f"bounds={regions.bounds!r}", *output]
    if settings.threshold is not None:
        options.append(f"threshold={settings.threshold!r}")
    if (names := exploration.lineup.models[settings.model].classifier.names) is not None:
        options.append(f"classes={list(names)!r}")
    arguments = "".join(f"    {line},\n" for line in [", ".join([*models, "X"]), *options])
    drawing = ["result", "X" if exploration.y is None else "X, y", *(["cells=True"] if content.has_cells else [])]
    verb = "regions" if settings.rival is None else "compare"
    return f"import demarcate as dm\n\nresult = dm.{verb}(\n{arguments})\ndm.plot({', '.join(drawing)})"


def _literal(value: Any) -> Any:
    """A value whose code needs no import. A column of dates or durations reads them from text."""
    return None if value != value else str(value) if is_time(value) else value
