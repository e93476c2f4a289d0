"""What `n_jobs` means, in every verb."""

import sys
from typing import Any

import numpy as np

from demarcate._errors import InputError


def worker_count(n_jobs: int | None) -> int:
    """As in scikit-learn: -1 is all cores, -2 all but one, and None is 1 unless `joblib.parallel_config` says more."""
    if n_jobs is None and "joblib" not in sys.modules:  # then nothing has configured it
        return 1
    if n_jobs is not None and (isinstance(n_jobs, bool) or not isinstance(n_jobs, int | np.integer) or n_jobs == 0):
        raise InputError(f"n_jobs or --jobs must be a number of workers, or -1 for all cores, not {n_jobs!r}.")
    import joblib

    backend, configured = active_backend(), joblib.parallel.get_active_backend()[1]
    return int(backend.effective_n_jobs(n_jobs or configured or backend.default_n_jobs))


def active_backend() -> Any:
    """joblib's back end: threads, unless the user has chosen another."""
    import joblib

    with joblib.parallel_config(prefer="threads"):
        return joblib.parallel.get_active_backend(prefer="threads")[0]
