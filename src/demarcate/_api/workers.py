"""Spread rows over threads, processes or a Dask cluster, through joblib."""

import pickle
import threading
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import joblib
import numpy as np

from demarcate._engines.nearest.answers import Answers
from demarcate._engines.nearest.finder import Finder
from demarcate._errors import InputError
from demarcate._types import Array

_TASKS_PER_WORKER = 16
_MOST_PER_TASK = 256


class Workers:
    """Made once for a finder, so that a cluster gets the model once however many batches follow."""

    def __init__(self, finder: Finder, n_jobs: int | None) -> None:
        if n_jobs is not None and (not isinstance(n_jobs, int | np.integer) or n_jobs == 0):
            raise InputError(f"n_jobs must be a number of workers, or -1 for all, not {n_jobs!r}.")
        self.finder, self._n_jobs = finder, n_jobs
        with joblib.parallel_config(prefer="threads"):
            backend, configured = joblib.parallel.get_active_backend(prefer="threads")
            self.count = backend.effective_n_jobs(n_jobs or configured or backend.default_n_jobs)
        self._local = self.count == 1 or getattr(backend, "supports_sharedmem", False)
        self._shipped: Any = finder
        if hasattr(backend, "client"):
            import cloudpickle

            # The result of a task, unlike scattered data, is made again if the workers that hold it die.
            self._shipped, self._local = backend.client.submit(pickle.loads, cloudpickle.dumps(finder)), False

    def solve(self, values: Array, answers: Answers) -> Iterator[int]:
        """Fill in `answers`, yielding how many rows are done."""
        if self.finder.closed_form is not None:
            parts = self.finder.subject.batches(len(values))
        else:
            fewest = 8 if self.finder.reason or self.finder.lattice else 1
            size = min(
                max(len(values) // (_TASKS_PER_WORKER * self.count), min(fewest, len(values) // self.count), 1),
                _MOST_PER_TASK,
            )
            parts = [slice(start, start + size) for start in range(0, len(values), size)]
        if self._local and self.count == 1:
            for part in parts:
                self.finder.solve(values[part], answers[part])
                yield min(part.stop, len(values))
            return
        crew = _Crew() if self._local else None
        tasks = (joblib.delayed(_solve)(self._shipped, values[part], crew) for part in parts)
        pool = joblib.Parallel(
            self._n_jobs, prefer="threads", return_as="generator", batch_size=1, pre_dispatch="4*n_jobs"
        )
        with closing(pool(tasks)) as results:
            try:
                for part, (found, classes) in zip(parts, results, strict=True):
                    answers[part] = self._recoded(found, classes)
                    yield min(part.stop, len(values))
            finally:
                if crew is not None:
                    crew.dismiss()

    def _recoded(self, found: Answers, classes: list[Any]) -> Answers:
        """A function may show a worker labels in another order."""
        codes = np.array([*map(self.finder.subject.classifier.code_of, classes), -1])
        found.own, found.codes = codes[found.own], codes[found.codes]
        return found


class _Crew:
    """The threads at work. One that is left in native code would abort Python at shutdown."""

    def __init__(self) -> None:
        self._stop, self._change, self._busy = threading.Event(), threading.Condition(), 0

    def solve(self, finder: Finder, values: Array) -> Answers:
        with self._change:
            if self._stop.is_set():
                raise KeyboardInterrupt
            self._busy += 1
        try:
            return finder.solve(values, None, self._stop)
        finally:
            with self._change:
                self._busy -= 1
                self._change.notify()

    def dismiss(self) -> None:
        with self._change:
            self._stop.set()
            self._change.wait_for(lambda: not self._busy)


def _solve(finder: Finder, values: Array, crew: _Crew | None) -> tuple[Answers, list[Any]]:
    found = finder.solve(values) if crew is None else crew.solve(finder, values)
    return found, list(finder.subject.classifier.classes)
