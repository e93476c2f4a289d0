"""The verb `explore`, which works without Bokeh as far as saying how to install it."""

import os
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from demarcate._errors import InputError, require_library
from demarcate._explore.explorer.recipe import Recipe
from demarcate._importers.functions import Output
from demarcate._types import ClassNames, Rows

if TYPE_CHECKING:
    from demarcate._api.framing import Oblique
    from demarcate._domain.domain import Domain
    from demarcate._explore.explorer.exploration import Exploration
    from demarcate._explore.server import Page


def explore(
    model: Any,
    X: Rows,
    y: Any = None,
    *,
    features: Any = None,
    plane: "Oblique" = None,
    domain: 'Domain | Literal["free"] | None' = None,
    rules: Sequence[str] | str = (),
    save: str | os.PathLike[str] | None = None,
    block: bool | None = None,
    browser: bool = True,
    port: int = 0,
    output: Output | None = None,
    classes: ClassNames | None = None,
) -> "Page | None":
    """Explore a model, or a list or dict of models, in the browser or inline in a notebook.

    Returns the page, which has a `url` and can `stop()`, or None with `save`.

    Parameters
    ----------
    features : the one or two columns to start with
    plane : a Plane, a Map or "map", to start with instead
    domain : what each column can be, for routes and findings; by default read from X
    rules : linear comparisons that routes must meet, as in `nearest`; the page can edit them
    save : write this HTML file instead; it works offline, and contains the rows
    block : whether to serve until Ctrl-C; by default yes, except in a notebook
    browser : whether to open the page when blocking
    port : by default a free one
    """
    require_library("bokeh", "explore")
    from demarcate._explore.explorer.exploration import Exploration

    exploration = Exploration(
        model, X, y, features, output=output, classes=classes, plane=plane, domain=domain, rules=rules
    )
    if save is not None:
        save_page(exploration, Path(save))
        return None
    page = serve(exploration, Recipe.of_arguments(exploration.lineup.keys), port)
    if "ipykernel" not in sys.modules if block is None else block:
        page.wait(browser)
    return page


def save_page(exploration: "Exploration", path: Path) -> None:
    from demarcate._explore.explorer.offline import offline_page

    if exploration.is_constrained:
        raise InputError("A saved page has no routes or findings, so it takes no domain or rules.")
    path.write_text(offline_page(exploration), encoding="utf-8")


def serve(exploration: "Exploration", recipe: Recipe, port: int) -> "Page":
    from demarcate._explore.explorer.routes import require_usable
    from demarcate._explore.explorer.tab import Explorer
    from demarcate._explore.server import Page

    require_usable(exploration)
    exploration.content(exploration.start)  # so that bad input fails here, and kernels compile before the page opens
    return Page(partial(Explorer, exploration, recipe), port)


def learn_page(port: int | None = 0) -> "Page":
    """Serve the playground. Without a port it takes its usual one if that is free, so that saved addresses work."""
    require_library("bokeh", "explore")
    from demarcate._explore.learn import serving

    return serving.serve(port)
