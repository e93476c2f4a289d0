"""Settings for the tests under tests/ and for the examples in docstrings."""

import os

os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("KERAS_BACKEND", "torch")
os.environ["MPLBACKEND"] = "agg"

import matplotlib.pyplot as plt
import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["repeatable"]

settings.register_profile(
    "quick", max_examples=60, deadline=None, derandomize=True, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")
