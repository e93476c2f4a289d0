"""The largest exact answer that is attempted."""

from demarcate._engines.stand_in import may_stand_in
from demarcate._errors import LimitError, NotExact
from demarcate._forms.section import Section

MOST_CELLS = 2_000_000
_DEFAULT_MAP_SECONDS = 4.0
_TRIAL, _TRIAL_BEFORE_QUICK_TRACING = 0.1, 0.03
"""The share of that time by which the work may run ahead of the area that is done."""


class TooMuchWork(NotExact):
    """The form is not in doubt, but its exact answer is given up."""


def check_size(section: Section, count: int, what: str) -> None:
    if count <= MOST_CELLS:
        return
    if section.by_default:
        raise TooMuchWork(f"the exact answer needs over {MOST_CELLS:,} {what}")
    raise LimitError(
        f"The exact answer needs over {MOST_CELLS:,} {what}. Try narrower bounds, a smaller model, "
        "or exact=False to trace it."
    )


def check_effort(section: Section, seconds: float, done: float) -> None:
    """A map that was chosen by default is not worth a long wait. Its patches are alike, so the first show the whole.

    `seconds` is reckoned from the work done, and not read from a clock, so that the result is the same on any machine.
    """
    hurried = section.by_default and section.folds is not None
    trial = _TRIAL_BEFORE_QUICK_TRACING if may_stand_in(section.predictor) else _TRIAL
    if hurried and seconds > _DEFAULT_MAP_SECONDS * (trial + (1 - trial) * done):
        raise TooMuchWork('an exact map of this model would take long. Pass plane="map" to get one')
