"""What a converter returns, and the guard that makes any doubt cost exactness rather than correctness."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from demarcate._errors import InputError, NotExact
from demarcate._forms.classifier import BlackBox, Form
from demarcate._forms.features import Transform
from demarcate._importers.trust import library_class


@dataclass(frozen=True, eq=False)
class Conversion:
    """`steps` lead from the estimator's columns to the form's inputs.

    With two classes, `lead_at` gives the form's lead for the second at which that class has a given probability,
    and `scores_lead` says that the estimator's `decision_function` is that lead.
    """

    form: Form
    steps: tuple[Transform, ...] = ()
    lead_at: Callable[[float], float] | None = None
    scores_lead: bool = False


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
