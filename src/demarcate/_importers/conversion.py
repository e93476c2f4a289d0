"""What a converter returns, and the guard that makes any doubt cost exactness rather than correctness."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from demarcate._errors import InputError, NotExact
from demarcate._forms.classifier import BlackBox, Form, log_odds_of
from demarcate._forms.features import Step
from demarcate._importers.trust import library_class


@dataclass(frozen=True, eq=False)
class Conversion:
    """`steps` lead from the estimator's columns to the form's inputs.

    With two classes, the second's probability is the sigmoid of its lead if `log_odds`, or if `votes` is
    set, its share of that many votes.
    """

    form: Form
    steps: tuple[Step, ...] = ()
    log_odds: bool = False
    votes: int | None = None

    @property
    def lead_at(self) -> Callable[[float], float] | None:
        return log_odds_of if self.log_odds else None if self.votes is None else partial(_vote_lead, self.votes)


def _vote_lead(votes: int, share: float) -> float:
    return votes * (2 * share - 1)


def attempt(model: Any, library: str, convert: Callable[[str], Conversion]) -> Conversion:
    """Call `convert` with the name of the model's library class. What cannot be converted is a black box."""
    try:
        return convert(library_class(model, library))
    except NotExact as reason:
        return Conversion(BlackBox(str(reason)))
    except InputError:
        raise
    except (AttributeError, LookupError, TypeError, ValueError) as error:  # a release with other internals
        return Conversion(BlackBox(f"this version of {type(model).__name__} could not be read ({error!r})"))
