"""Spread rows over threads, processes or a Dask cluster, as joblib is configured."""

import pickle
import threading
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from typing import Any

import joblib
import numpy as np

from demarcate._api.jobs import active_backend, worker_count
from demarcate._api.pacing import Pace
from demarcate._engines.nearest.answers import Answers
from demarcate._engines.nearest.confident import AnyFinder
from demarcate._types import Array

_TASKS_PER_WORKER = 3
_MOST_PER_TASK = 256
_SECONDS_PER_TASK = 1.0

_Results = Generator[tuple[Answers, list[Any]], None, None]


class Workers:
    """Made once for a finder, so that a cluster gets the model once however many batches follow."""

    def __init__(self, finder: AnyFinder, n_jobs: int | None) -> None:
        self.finder, self.count, backend = finder, worker_count(n_jobs), active_backend()
        self._backend, self._shipped = backend, None
        self._fewest = finder.fewest_rows
        self._pace = Pace(_SECONDS_PER_TASK, self._fewest, _MOST_PER_TASK)
        if hasattr(backend, "client"):
            import cloudpickle

            # The result of a task, unlike scattered data, is made again if the workers that hold it die.
            self._shipped = backend.client.submit(pickle.loads, cloudpickle.dumps(finder))

    def solve(self, values: Array, answers: Answers) -> Iterator[int]:
        """Fill in `answers`, yielding how many rows are done."""
        at_once = self.finder.closed_form is not None
        if self._shipped is None and self.count == 1:
            for part in self.finder.predictor.batches(len(values)) if at_once else self._pace.parts(len(values)):
                self.finder.solve(values[part], answers[part])
                yield min(part.stop, len(values))
            return
        parts = self.finder.predictor.batches(len(values)) if at_once else self._shares(len(values))
        with closing(self._spread([values[part] for part in parts])) as results:
            for part, (found, classes) in zip(parts, results, strict=True):
                answers[part] = self._recoded(found, classes)
                yield min(part.stop, len(values))

    def _shares(self, rows: int) -> list[slice]:
        """Tasks that shrink towards the end, so that there are few and yet the workers finish together."""
        smallest, parts, start = max(min(self._fewest, rows // self.count), 1), [], 0
        while start < rows:
            size = min(max((rows - start) // (_TASKS_PER_WORKER * self.count), smallest), _MOST_PER_TASK)
            parts.append(slice(start, start + size))
            start += size
        return parts

    def _spread(self, batches: Sequence[Array]) -> _Results:
        if self._shipped is not None:
            return self._on_cluster(batches)
        return self._as_they_come(batches) if self._backend.supports_return_generator else self._in_rounds(batches)

    def _on_cluster(self, batches: Sequence[Array]) -> _Results:
        """Not through joblib, which keeps the work at home whenever the cluster has one thread."""
        client = self._backend.client
        futures = [client.submit(_solve, self._shipped, batch, None, pure=False) for batch in batches]
        try:
            with self._backend.retrieval_context():
                yield from (future.result() for future in futures)
        finally:
            for future in futures:
                future.release()

    def _as_they_come(self, batches: Sequence[Array]) -> _Results:
        crew = _Crew() if getattr(self._backend, "supports_sharedmem", False) else None
        pool = joblib.Parallel(
            self.count, prefer="threads", return_as="generator", batch_size=1, pre_dispatch="4*n_jobs"
        )
        with closing(pool(joblib.delayed(_solve)(self.finder, batch, crew) for batch in batches)) as results:
            try:
                for result in results:  # noqa: UP028 (the crew must stop before the pool is closed)
                    yield result
            finally:
                if crew is not None:
                    crew.dismiss()

    def _in_rounds(self, batches: Sequence[Array]) -> _Results:
        """For back ends such as multiprocessing, which return nothing until all that they were given is done."""
        finder, size = joblib.wrap_non_picklable_objects(self.finder, keep_wrapper=False), 4 * self.count
        with joblib.Parallel(self.count, batch_size=1) as pool:
            for first in range(0, len(batches), size):
                yield from pool(joblib.delayed(_solve)(finder, batch, None) for batch in batches[first : first + size])

    def _recoded(self, found: Answers, classes: list[Any]) -> Answers:
        """A function may show a worker labels in another order."""
        codes = np.array([*map(self.finder.predictor.classifier.code_of, classes), -1])
        for route in (found, *found.later):
            route.own, route.codes = codes[route.own], codes[route.codes]
        return found


class _Crew:
    """The threads at work. One that is left in native code would abort Python at shutdown."""

    def __init__(self) -> None:
        self._stop, self._change, self._busy = threading.Event(), threading.Condition(), 0

    def solve(self, finder: AnyFinder, values: Array) -> Answers:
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


def _solve(finder: AnyFinder, values: Array, crew: _Crew | None) -> tuple[Answers, list[Any]]:
    found = finder.solve(values) if crew is None else crew.solve(finder, values)
    return found, list(finder.predictor.classifier.classes)
