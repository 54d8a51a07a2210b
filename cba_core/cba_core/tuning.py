"""Settings for a process that is cba's own. A program that only imports cba is left as it is."""

import gc
import os

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_ALLOCATIONS = 10_000  # between two collections of garbage


def use_one_thread() -> None:
    """Models are small, and several processes share the cores. Call it before numpy is imported."""
    for variable, count in ONE_THREAD.items():
        os.environ.setdefault(variable, count)


def collect_seldom() -> None:
    """At Python's own pace, collecting takes a tenth of the time of simulated episodes."""
    gc.set_threshold(_ALLOCATIONS)
