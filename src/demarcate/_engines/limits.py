"""The largest exact answer that is attempted."""

from demarcate._errors import LimitError

MOST_CELLS = 2_000_000


def check_size(count: int, what: str) -> None:
    if count > MOST_CELLS:
        raise LimitError(
            f"The exact answer needs over {MOST_CELLS:,} {what}. Try narrower bounds, a smaller model, "
            "or exact=False to trace it."
        )
