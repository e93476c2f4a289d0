"""From the options that say how a picture looks to the arguments of `plot`."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import matplotlib.style
import pandas as pd

from demarcate._cli.dataset import Dataset
from demarcate._cli.options import by_name
from demarcate._errors import InputError, listing, require_choice
from demarcate._files.reading import match_column


def renamed(data: Dataset, model: Any, settings: list[str] | None) -> tuple[Any, pd.Series]:
    """The `classes` argument, and the labels under their new names."""
    if not (given := by_name(settings, "--classes", "LABEL")):
        return None, data.y
    labels = {str(label): label for label in data.y.unique().tolist()}
    for label in given:
        require_choice("A label in --classes", label, labels)
    names = {label: given.get(spelled, spelled) for spelled, label in labels.items()}
    in_order = data.class_names(model)  # for a model that only numbers its classes
    return names if in_order is None else [names[label] for label in in_order], data.y.map(names)


def class_colours(settings: list[str] | None, data: Dataset, shown: pd.Series) -> Any:
    """A class may be given by its label in the table, or by the name under which it is `shown`."""
    if settings == ["print"]:
        return "print"
    if not any("=" in setting for setting in settings or ()):
        return settings
    classes = {str(label): name for own in (data.y, shown) for label, name in zip(own, shown, strict=True)}
    given = by_name(settings, "--colors", "CLASS") or {}
    return {classes.get(label, label): colour for label, colour in given.items()}


def log_axes(names: list[str] | None, data: Dataset) -> list[str]:
    return [name if name in ("x", "y") else match_column(name, list(data.X)) for name in names or ()]


@contextmanager
def styled(style: str | None) -> Iterator[None]:
    with ExitStack() as stack:
        try:
            stack.enter_context(matplotlib.style.context([] if style is None else style))
        except OSError:
            known = listing(name for name in matplotlib.style.available if not name.startswith(("_", "seaborn")))
            raise InputError(f"--style must be a file or a style such as {known}, not {style!r}.") from None
        yield
