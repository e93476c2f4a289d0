"""Load code without the garbage collector's passes."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def loading() -> Iterator[None]:
    """Loading makes many objects and little garbage, yet sets off passes over all that the program holds.

    Beside scikit-learn, those passes take as long as the loading itself.
    """
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()
