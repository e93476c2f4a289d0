"""Remake docs/reference.md from the docstrings: python docs/make_reference.py"""

import inspect
import re
from functools import cached_property
from pathlib import Path
from typing import Any

import demarcate as dm

PAGE = Path(__file__).with_name("reference.md")
GROUPS = {
    "Boundaries": "regions Regions Surfaces crossings Crossings cells Cells compare Comparison Plane Map load",
    "Pictures and pages": "plot plot_pairs plot_grid Display Grid Picture explore from_table",
    "Distances": "nearest Nearest Domain ColumnDomain nearest_file NearestFile",
    "Pictures of distances": "plot_nearest plot_distances plot_fragile",
    "Review": "flips monotone diff Finding report Report",
    "Foundations": "Hyperplane Perceptron Step animate Animation separability Separability SeparabilityTable Witness",
    "Combined units": "combine xor Combination plot_units plot_sweep",
    "Other libraries": "register forms",
    "Errors": "InputError LimitError",
}
MADE_BY_USERS = ("Plane", "Hyperplane", "Perceptron")


def signature(name: str, function: Any) -> str:
    parameters = [each.replace(annotation=each.empty) for each in inspect.signature(function).parameters.values()]
    return f"`{name}{inspect.Signature([each for each in parameters if each.name not in ('self', 'cls')])}`"


def prose(docstring: str) -> str:
    """Without examples, and with each section of "name : meaning" lines as a list."""
    text = re.sub(r"(Examples\n-+\n)?>>>.*", "", inspect.cleandoc(docstring), flags=re.DOTALL)
    text = re.sub(r"^(Parameters|Attributes)\n-+\n", "", text, flags=re.MULTILINE)
    return re.sub(r"^([\w, ]+) : ", r"- `\1`: ", text, flags=re.MULTILINE).strip()


def describe(name: str) -> list[str]:
    thing = getattr(dm, name)
    parts = [
        (f"### {name}"),
        *([signature(name, thing)] if inspect.isfunction(thing) or name in MADE_BY_USERS else []),
        prose(thing.__doc__),
    ]
    members = {}
    for owner in (owner for owner in getattr(thing, "__mro__", ()) if owner.__module__.startswith("demarcate")):
        if owner.__name__ not in dm.__all__:
            parts.append(prose(owner.__doc__).partition("\n\n")[2])
        members = {**vars(owner), **members}
    lines = []
    for key, member in members.items():
        member = getattr(member, "__func__", member)
        is_method = inspect.isfunction(member)
        if not key.startswith("_") and (is_method or isinstance(member, property | cached_property)) and member.__doc__:
            summary = inspect.cleandoc(member.__doc__).partition("\n\n")[0].replace("\n", " ")
            lines.append(f"- {signature(key, member) if is_method else f'`{key}`'}: {summary}")
    return [part for part in (*parts, "\n".join(lines)) if part]


def reference() -> str:
    assert sorted(" ".join(GROUPS.values()).split()) == sorted(dm.__all__), "a public name has no group"
    parts = [
        "# API reference",
        ("Every name is in `demarcate`. `python docs/make_reference.py` makes this page from the docstrings."),
    ]
    for group, names in GROUPS.items():
        parts += [f"## {group}", *(part for name in names.split() for part in describe(name))]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), encoding="utf-8")
