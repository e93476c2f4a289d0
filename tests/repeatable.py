"""A pytest plugin by which no result depends on the machine's speed or load, on chance, or on the tests run before."""

import gc
import random
import sys
import threading

import numpy as np
import pytest
from hypothesis.internal.conjecture import providers

from demarcate._highs import minimise

SECONDS_PER_READING = 2.0**-10
SECONDS_PER_PROGRAMME = 2.0**-6
NODES_PER_SECOND = 1000


class WorkClock(threading.local):
    """Time that passes only as a thread reads it, so that a time limit always allows the same work."""

    seconds = 0.0

    def now(self):
        self.seconds += SECONDS_PER_READING
        return self.seconds

    monotonic = now

    def minimise(self, *, time_limit, poll, **programme):
        """HiGHS keeps its own time, so it gets a limit on nodes instead."""
        found = minimise(**programme, mip_max_nodes=int(min(1 + NODES_PER_SECOND * time_limit, 1e9)))
        self.seconds += time_limit if found.bound == -np.inf else SECONDS_PER_PROGRAMME
        return found


CLOCK = WorkClock()


def pytest_configure(config):
    patch = pytest.MonkeyPatch()
    config.add_cleanup(patch.undo)
    patch.setattr("demarcate._engines.nearest.clock.stopwatch", CLOCK)
    patch.setattr("demarcate._api.pacing.time", CLOCK)
    patch.setattr("demarcate._learn.proofs.time", CLOCK)
    patch.setattr("demarcate._engines.nearest.network_milp.minimise", CLOCK.minimise)
    patch.setattr("demarcate._jit._INTERPRETED_SECONDS", -1)  # or earlier tests would decide what is compiled
    # Even when derandomised, Hypothesis draws on the constants in whichever of our modules happen to be loaded.
    patch.setattr(providers, "is_local_module_file", lambda path: False, raising=False)


@pytest.hookimpl(trylast=True)
def pytest_runtest_teardown(item, nextitem):
    """The sockets that a server or a cluster leaves behind must not be collected, and warn, in a stricter test."""
    if may_leak(item) and not (nextitem and may_leak(nextitem)):
        gc.collect()


def may_leak(item):
    return any({"ignore", "ignore::ResourceWarning"} & set(mark.args) for mark in item.iter_markers("filterwarnings"))


def start_afresh():
    """Models that are given no seed draw from these generators."""
    CLOCK.seconds = 0.0
    random.seed(0)
    np.random.seed(0)  # noqa: NPY002
    if torch := sys.modules.get("torch"):
        torch.default_generator.manual_seed(0)


pytest_collectstart = pytest_fixture_setup = pytest_runtest_call = start_afresh
