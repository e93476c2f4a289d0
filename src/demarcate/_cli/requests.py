"""From the options of the command `nearest`, as they were typed, to the library's."""

from dataclasses import asdict, dataclass
from typing import Any

from demarcate._cli.options import by_name, read_domain

_IN_FORMAT_1 = ("to", "norm", "scale", "fixed", "increase", "decrease", "whole", "limits", "time_limit")


@dataclass(frozen=True)
class Request:
    to: str | None
    norm: str | None
    scale: list[str] | None
    fixed: list[str] | None
    increase: list[str] | None
    decrease: list[str] | None
    whole: list[str] | None
    limits: list[str] | None
    time_limit: float | None
    domain: str | None
    threshold: float | None
    count: int | None
    max_changes: int | None
    movable: list[str] | None
    step: list[str] | None
    one_hot: list[str] | None
    rules: list[str] | None

    def options(self, stored_format: int) -> dict[str, Any]:
        """A job in format 1 began with L2 in the columns' own units, and no domain."""
        groups = [group.split(",") for group in self.one_hot or () if group != "none"]
        options = asdict(self) | {
            "target": self.to,
            "domain": read_domain(self.domain),
            "scale": _scale(self.scale),
            "limits": _limits(self.limits),
            "step": by_name(self.step, "--step"),
            "one_hot": groups if self.one_hot else None,
        }
        given = {name: value for name, value in options.items() if value is not None and name != "to"}
        return {"domain": "free", "norm": 2, "scale": 1} | given if stored_format == 1 else given

    def stored(self, stored_format: int, target: str | None, reading: list[Any]) -> Any:
        """The `options` of `job.json`. `reading` holds --columns, --text and --decimal."""
        given = {name: value for name, value in asdict(self).items() if value is not None}
        if stored_format > 1 or given.keys() - _IN_FORMAT_1:
            return given | {"target": target, "reading": reading}
        return [target, *map(({"norm": "2"} | given).get, _IN_FORMAT_1), *reading]


def _is_for_all(settings: list[str] | None) -> bool:
    return settings is not None and len(settings) == 1 and "=" not in settings[0]


def _scale(settings: list[str] | None) -> Any:
    if not (settings and _is_for_all(settings)):
        return by_name(settings, "--scale")
    try:
        return float(settings[0])
    except ValueError:
        return settings[0]


def _limits(settings: list[str] | None) -> Any:
    if settings and _is_for_all(settings) and ":" in settings[0]:
        return tuple(_limit(settings[0]))
    return settings and {name: _limit(text) for name, text in (by_name(settings, "--limits") or {}).items()}


def _limit(text: str) -> list[str | None] | list[str]:
    return [end or None for end in text.split(":")] if ":" in text else text.split(",")
