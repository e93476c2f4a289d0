"""Names that tell several models apart."""

from collections.abc import Sequence
from typing import Any

_MOST_SETTINGS = 2


def distinct_names(models: Sequence[Any], kinds: Sequence[str]) -> list[str]:
    """Each model's kind. Those that share one add the settings in which they differ, or else a number.

    >>> from sklearn.svm import SVC
    >>> distinct_names([SVC(), SVC(kernel="linear"), len, len], ["SVC", "SVC", "len", "len"])
    ['SVC(kernel=rbf)', 'SVC(kernel=linear)', 'len(1)', 'len(2)']
    """
    names = list(kinds)
    for kind in set(kinds):
        alike = [place for place, own in enumerate(kinds) if own == kind]
        if len(alike) > 1:
            for place, detail in zip(alike, _differences([models[place] for place in alike]), strict=True):
                names[place] = f"{kind}({detail})"
    return names


def _differences(models: Sequence[Any]) -> list[str]:
    settings = [*map(_settings, models)]
    shared = [name for name in settings[0] if all(name in own for own in settings)]
    differing = [name for name in shared if len({own[name] for own in settings}) > 1]
    # The settings that tell most models apart come first, and no more are given than it takes.
    differing.sort(key=lambda name: -len({own[name] for own in settings}))
    for count in range(1, min(len(differing), _MOST_SETTINGS) + 1):
        details = [
            ", ".join(f"{name.rpartition('__')[2]}={own[name]}" for name in differing[:count]) for own in settings
        ]
        if len(set(details)) == len(models):
            return details
    return [str(number) for number in range(1, len(models) + 1)]


def _settings(model: Any) -> dict[str, str]:
    """Those that can be read at a glance, by scikit-learn's convention."""
    given = model.get_params() if hasattr(model, "get_params") else {}
    plain = {name: value for name, value in given.items() if isinstance(value, str | int | float | tuple | None)}
    return {name: f"{value:g}" if isinstance(value, float) else str(value) for name, value in plain.items()}
