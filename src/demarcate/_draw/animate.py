"""The verb `animate`."""

from typing import Any

from demarcate._api.framing import Bounds, Features, Oblique, apply_for_view, choose_section
from demarcate._api.history import History
from demarcate._api.naming import named_alike
from demarcate._draw.player import Animation
from demarcate._draw.theme import Colors
from demarcate._draw.training import animate_history
from demarcate._errors import InputError
from demarcate._importers.conversion import Output
from demarcate._scene.regions import Layers
from demarcate._types import ClassNames, Rows

MOST_FRAMES = 500


def animate(
    models: Any = None,
    X: Rows | None = None,
    y: Any = None,
    *,
    max_frames: int = 40,
    classes: ClassNames | None = None,
    features: Features = None,
    at: Any = None,
    bounds: Bounds = None,
    plane: Oblique = None,
    output: Output | None = None,
    colors: Colors = None,
    errors: bool = True,
    module: Any = None,
    perceptron: Any = None,
    coef_init: Any = None,
    intercept_init: Any = None,
) -> Animation:
    """Watch a model learn, on the one view that suits its last stage. Arguments that `plot` has mean the same here.

    Parameters
    ----------
    models : a list, a dict or a generator of fitted models, checkpoint files or state dicts; a fitted booster or
        forest, shown round by round; or a `Perceptron`, shown update by update as `fit(X, y)` would make them
    max_frames : a longer run shows its first stages, then ever fewer, and its last
    module : the torch module that state dicts belong to
    perceptron, coef_init, intercept_init : a `Perceptron`, in place of `models`, and the weights that it starts from
    """
    from demarcate._learn.perceptron import Perceptron

    if X is None or (models is None) == (perceptron is None):
        raise InputError("animate needs X, and either models or a perceptron.")
    models = perceptron if models is None else models
    if not 3 <= max_frames <= MOST_FRAMES:
        raise InputError(f"max_frames must be from 3 to {MOST_FRAMES}, not {max_frames!r}.")
    if isinstance(models, Perceptron):
        from demarcate._draw.updates import animate_updates

        if y is None or any(each is not None for each in (features, at, bounds, plane, output, module)):
            raise InputError("A Perceptron is shown on all of X, so it needs y, and takes no view, output or module.")
        return animate_updates(models, X, y, coef_init, intercept_init, max_frames, classes, colors)
    if coef_init is not None or intercept_init is not None:
        raise InputError("coef_init and intercept_init are for a demarcate.Perceptron.")
    history = History.of(models, max_frames, module)
    stages = named_alike([apply_for_view(each, X, bounds, plane, output, classes) for each in history.models], y=y)
    section = choose_section(stages[-1], features, at, bounds, plane)
    return animate_history(history, stages, section, y, Layers(errors=errors, margins=False), colors)
