"""Tasks that the default method was not developed on, against the cheapest SVM and extra-trees gates.

Keep them so: a change to the method is tried on the domains and on `rules.py`, and only then measured here.
"""

from dataclasses import replace
from functools import partial
from statistics import geometric_mean

import numpy as np

from cba_core.arrays import Array
from cba_core.terminal.sheet import Sheet
from cba_experiments.benchmarks.over_seeds import OverSeeds, Result
from cba_experiments.benchmarks.rules import Rule, replay_stream
from cba_experiments.benchmarks.tuning import CANDIDATES, Options
from cba_experiments.reports.figures import median, stream_cost

RIVALS = ("svm", "ensemble")
TUNING_SEEDS = range(100, 101)
_UNTUNED_SEEDS = 3


def _balance(x: Array, rng: np.random.Generator) -> Array:
    """A cart's position, speed, lean and its rate: push either way, or coast."""
    return np.digitize(np.array([0.2, 0.4, 1.5, 0.8]) @ x[:4], [-0.3, 0.3])


def _swing(x: Array, rng: np.random.Generator) -> Array:
    """A pendulum, seen as a cosine, a sine and a speed: pump it up, and catch it at the top."""
    angle = np.pi * x[0]
    speed = 3 * x[1]
    x[0], x[1], x[2] = np.cos(angle), np.sin(angle), speed
    pump = np.where(speed**2 / 2 + x[0] < 1, speed, -speed)
    return np.where(x[0] > 0.8, 2, pump > 0)


def _dock(x: Array, rng: np.random.Generator) -> Array:
    """Charge in percent, whether it is docked, whether it is loaded, and the metres to its goal."""
    x[0], x[1], x[2], x[3] = 50 + 50 * x[0], x[1] > 0.4, x[2] > 0, 10 + 10 * x[3]
    return np.select([(x[1] > 0) & (x[0] < 85), x[0] < 22, x[3] > 4, x[2] > 0], [0, 1, 2, 3], 4)


def _grasp(x: Array, rng: np.random.Generator) -> Array:
    """Where a hand and a part are: line up sideways, come down, close."""
    aside = x[0] - x[1]
    return np.select([aside > 0.3, aside < -0.3, x[2] > -0.2], [0, 1, 2], 3)


def _chase(x: Array, rng: np.random.Generator) -> Array:
    """A ball's place and velocity, from the robot: head for where it will be, and kick when it is close."""
    ahead = 1 + x[0] + 0.3 * x[2]
    aside = x[1] + 0.3 * x[3]
    bearing = np.arctan2(aside, ahead)
    return np.select([np.hypot(ahead, aside) < 0.5, bearing > 0.3, bearing < -0.3], [0, 1, 2], 3)


def _terrain(x: Array, rng: np.random.Generator) -> Array:
    """Six readings of the ground: the gait is that of the most alike of five kinds."""
    return np.square(rng.uniform(-0.6, 0.6, (5, 6, 1)) - x[:6]).sum(axis=1).argmin(axis=0)


TASKS = {
    "balance": Rule(6, _balance, drifts=True),
    "swing": Rule(4, _swing, drifts=True),
    "dock": Rule(9, _dock, drifts=True),
    "grasp": Rule(7, _grasp, drifts=True),
    "chase": Rule(6, _chase, drifts=True),
    "terrain": Rule(6, _terrain, drifts=True),
}


def replay_stranger(name: str, seed: int, method: str, options: Options) -> Result:
    return replay_stream(TASKS[name], seed, method, options)


def held_out_rules(lab: OverSeeds) -> tuple[dict[str, float], Sheet]:
    """Return each task's ratio of the default method's inputs to the cheaper rival's, and the figures behind it."""
    trials = {
        (task, method, number): partial(replay_stranger, task, method=method, options=options)
        for task in TASKS
        for method in RIVALS
        for number, options in enumerate(CANDIDATES[method])
    }
    tried = replace(lab, seeds=TUNING_SEEDS).run(trials)
    cheapest_last = sorted(trials, key=lambda key: -geometric_mean(run["inputs"] for run in tried[key]))
    ours = {(task, "default"): partial(replay_stranger, task, method="default", options={}) for task in TASKS}
    results = lab.run(ours | {key[:2]: trials[key] for key in cheapest_last})
    ratios = {
        task: median(results[task, "default"], "inputs")
        / min(median(results[task, m], "inputs") for m in RIVALS)
        for task in TASKS
    }
    untuned = {
        (task, f"{method}, untuned"): partial(replay_stranger, task, method=method, options={})
        for method in RIVALS
        for task in TASKS
    }
    results |= replace(lab, seeds=lab.seeds[:_UNTUNED_SEEDS]).run(untuned)
    rows = [
        [name, *(stream_cost(results[task, name]) for task in TASKS)]
        for name in dict.fromkeys(name for _, name in results)
    ]
    note = (
        "Median inputs, and share of autonomous steps wrong. Each rival has its cheapest setting for each task; "
        f"untuned, it has its own defaults and at most {_UNTUNED_SEEDS} seeds."
    )
    return ratios, Sheet("Tasks that it was not developed on", ["", *TASKS], rows, note)
