"""Streams labelled by a rule, with nothing declared: boundaries of shapes that the four domains lack."""

from collections.abc import Callable, Mapping
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtr

from cba_core import Feature, Learner, Task
from cba_core.arrays import Array
from cba_experiments.benchmarks.over_seeds import Result
from cba_experiments.benchmarks.replay import replay

STEPS = 1000
_MEMORY = 0.9


class Rule(NamedTuple):
    features: int
    label: Callable[[Array, np.random.Generator], Array]  # may also turn the columns into other readings
    drifts: bool = False


def _thresholds(x: Array, rng: np.random.Generator) -> Array:
    return np.select([x[0] < -0.5, x[1] > 0.4, x[2] < -0.1], [0, 1, 2], 3)


def _slanted(x: Array, rng: np.random.Generator) -> Array:
    return (rng.normal(size=(3, 4)) @ x[:4]).argmax(axis=0)


def _round(x: Array, rng: np.random.Generator) -> Array:
    bearing = np.arctan2(x[1], x[0])
    return np.select([np.hypot(x[0], x[1]) < 0.45, np.abs(bearing) < 0.6, bearing > 0], [0, 1, 2], 3)


def _switched(x: Array, rng: np.random.Generator) -> Array:
    x[0] = x[0] > 0
    return np.where(x[0], x[1] + x[2] > 0, 2 * (x[3] > 0.2))


def _nearest(x: Array, rng: np.random.Generator) -> Array:
    return np.select([x[:3].min(axis=0) > -0.5, x[4] > x[5]], [0, 1], 2)


RULES = {
    "thresholds": Rule(12, _thresholds),
    "slanted": Rule(8, _slanted),
    "round": Rule(6, _round),
    "switched": Rule(6, _switched),
    "nearest": Rule(10, _nearest, drifts=True),
}


def replay_stream(rule: Rule, seed: int, method: str, options: Mapping[str, Any]) -> Result:
    rng = np.random.default_rng(seed)
    shape = (rule.features, STEPS)
    columns = _drifting(rng.normal(size=shape)) if rule.drifts else rng.uniform(-1, 1, shape)
    actions = [f"action{label}" for label in rule.label(columns, rng)]
    task = Task([Feature(f"x{number}") for number in range(rule.features)], sorted(set(actions)))
    return replay(
        Learner(task, method, seed, options=options), zip(map(tuple, columns.T), actions, strict=True)
    )


def _drifting(noise: Array) -> Array:
    """Still spread evenly from -1 to 1, but each state is near the last."""
    # scipy.signal.lfilter does this, but importing it would slow the start of every benchmark.
    path = accumulate((1 - _MEMORY**2) ** 0.5 * noise.T, lambda last, kick: kick + _MEMORY * last)
    return 2 * ndtr(np.array(list(path)).T) - 1
