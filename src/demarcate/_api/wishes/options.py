"""The options of `nearest`, as the user gave them."""

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

from demarcate._domain.domain import Domain
from demarcate._errors import InputError, LimitError
from demarcate._types import Label

MOST_ROUTES = 100


@dataclass(frozen=True, eq=False)
class Wishes:
    """`nearest` says what each means. Those that need no table to be checked are checked here."""

    domain: Domain | str | None = None
    norm: float | str | None = None
    scale: Any = None
    target: Label | None = None
    threshold: float | None = None
    count: int = 1
    max_changes: int | None = None
    fixed: Any = ()
    movable: Any = None
    limits: Any = None
    increase: Any = ()
    decrease: Any = ()
    whole: Any = ()
    step: Any = None
    one_hot: Any = None
    rules: Iterable[str] | str = ()

    def __post_init__(self) -> None:
        if not (self.domain is None or self.free or isinstance(self.domain, Domain)):
            raise InputError(f'domain must be a demarcate.Domain or "free", not {self.domain!r}.')
        for name, value in (
            ("count", self.count),
            ("max_changes", 1 if self.max_changes is None else self.max_changes),
        ):
            if not isinstance(value, Integral) or int(value) < 1:
                raise InputError(f"{name} must be a whole number from 1 up, not {value!r}.")
        if self.count > MOST_ROUTES:
            raise LimitError(f"nearest finds at most {MOST_ROUTES} routes for a row, not {self.count}.")
        if self.threshold is not None and not (isinstance(self.threshold, Real) and 0 < float(self.threshold) < 1):
            raise InputError(f"threshold must be a probability between 0 and 1, not {self.threshold!r}.")

    @property
    def free(self) -> bool:
        return isinstance(self.domain, str) and self.domain == "free"


def as_spelled(value: Any, known: Iterable[Any]) -> Any:
    """A command line can only give text, so "1" finds the class or category 1."""
    return {str(each): each for each in known}.get(value, value) if isinstance(value, str) else value
