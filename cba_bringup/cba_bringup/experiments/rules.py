"""Streams labelled by a rule, with nothing declared: boundaries of shapes that the four domains lack."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from cba_bringup.experiments.lab import Result
from cba_bringup.experiments.recording import replay
from cba_core import Feature, Learner, Task
from cba_core.methods.examples import Array

STEPS = 1000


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


# Each has the number of features, of which at most four matter, and the rule.
RULES: dict[str, tuple[int, Callable[[Array, np.random.Generator], Array]]] = {
    "thresholds": (12, _thresholds),
    "slanted": (8, _slanted),
    "round": (6, _round),
    "switched": (6, _switched),
}


def replay_rule(name: str, seed: int, method: str, options: Mapping[str, Any]) -> Result:
    width, rule = RULES[name]
    rng = np.random.default_rng(seed)
    columns = rng.uniform(-1, 1, (width, STEPS))
    actions = [f"action{label}" for label in rule(columns, rng)]
    task = Task([Feature(f"x{number}") for number in range(width)], sorted(set(actions)))
    return replay(
        Learner(task, method, seed, options=options), zip(map(tuple, columns.T), actions, strict=True)
    )
