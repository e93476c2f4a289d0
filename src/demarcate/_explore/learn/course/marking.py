"""An exercise, and how an answer to it is marked."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from demarcate._explore.learn.course.answers import Numbers, read_line, read_numbers, spelled

Judge = Callable[[Numbers], str | None]
"""Says what is wrong with some numbers, or gives None if they are right."""

_TRY_AGAIN = "Try again, or ask for a hint."
_PLACES = 2


@dataclass(frozen=True, eq=False)
class Exercise:
    """`answer` has a right number for each name. Others are right too if there is a `judge` that passes them."""

    question: str
    answer: Mapping[str, Fraction | int]
    hint: str
    solution: str
    judge: Judge | None = None
    takes_equation: bool = False
    picture: Mapping[str, Any] | None = None

    def mark(self, typed: str) -> tuple[bool, str]:
        """Whether the answer is right, and the words for it. One that cannot be read raises an InputError."""
        given = read_line(typed) if self.takes_equation else read_numbers(typed, [*self.answer])
        fault = self.judge(given) if self.judge else None if given == (*self.answer.values(),) else _TRY_AGAIN
        read = ", ".join(f"{name} = {spelled(value)}" for name, value in zip(self.answer, given, strict=True))
        return (True, f"Right. Read as {read}.") if fault is None else (False, f"Not yet. Read as {read}. {fault}")


def to_two_decimals(true: Fraction) -> Judge:
    """Only a number that two decimals cannot hold may be rounded."""

    def judge(given: Numbers) -> str | None:
        needs_rounding = round(true, _PLACES) != true
        if (round(given[0], _PLACES) if needs_rounding else given[0]) == round(true, _PLACES):
            return None
        if needs_rounding and abs(given[0] - true) < Fraction(1, 20):
            return "That is close. Round to the nearest two decimals, or type a fraction."
        return _TRY_AGAIN

    return judge
