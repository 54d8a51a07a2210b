"""The teacher's load as a fleet with a common policy grows."""

from functools import partial

from cba_experiments.benchmarks.lab import Lab
from cba_experiments.benchmarks.targets import cost
from cba_experiments.benchmarks.teaching import teach
from cba_experiments.reports.sheet import FIGURES, Sheet, typical

SIZES = (7, 50, 150, 500)
_KEYS = ("training_time", "longest_busy", "mean_wait", "wrong_autonomous", "success")


def fleet(lab: Lab) -> list[Sheet]:
    results = lab.run({size: partial(teach, "beacon", robots=size) for size in SIZES})
    rows = [[str(size), cost(runs), *(typical(runs, key) for key in _KEYS)] for size, runs in results.items()]
    note = f"Beacon homing, default method: medians of {len(lab.seeds)} seeds from {lab.seeds.start}."
    return [Sheet("Teacher's load", ["Robots", "Inputs", *(FIGURES[key][0] for key in _KEYS)], rows, note)]
