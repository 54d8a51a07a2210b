"""How soon a learner knows which of several objects is meant, and how fast it is with many lessons that point."""

import math
import time
from collections.abc import Callable, Mapping
from statistics import median
from typing import Any

import click
import numpy as np

from cba_core import Action, Feature, Learner, Parameter, Task
from cba_core.sim.person import EYE, POINTING_AT_A_TABLE, SLIPS

Ball = Mapping[str, Any]
State = dict[str, Any]
INPUTS, LESSONS = 30, 1000
_TRIED, _MOST_STEPS = 300, 2000
_COLOURS = ("red", "green", "blue")
_MEASURED = ("x", "y", "size", "weight")
FEATURES = [
    Feature("hand", point=2),
    Feature(
        "balls",
        each=[*(Feature(name, 0, 1) for name in _MEASURED), Feature("colour", categories=_COLOURS)],
        most=10,
    ),
]
# Of the balls that meet both conditions, the one that is nearest to the hand is meant.
RULES: dict[str, Callable[[Ball], bool]] = {
    "red and large": lambda ball: ball["colour"] == "red" and ball["size"] > 0.4,
    "not blue and light": lambda ball: ball["colour"] != "blue" and ball["weight"] < 0.5,
    "large and light": lambda ball: ball["size"] > 0.5 and ball["weight"] < 0.6,
    "green and on the left": lambda ball: ball["colour"] == "green" and ball["x"] < 0.6,
    "heavy and at the back": lambda ball: ball["weight"] > 0.3 and ball["y"] > 0.5,
}


def _meant(state: State, rule: Callable[[Ball], bool]) -> int | None:
    balls = state["balls"]
    fitting = (at for at, ball in enumerate(balls) if rule(ball))
    return min(
        fitting, key=lambda at: math.dist(state["hand"], (balls[at]["x"], balls[at]["y"])), default=None
    )


def _table(rng: np.random.Generator, rule: Callable[[Ball], bool]) -> State:
    """Return a state with 2 to 10 balls, of which one is meant."""
    while True:
        balls = [
            dict(zip(_MEASURED, rng.random(4).tolist(), strict=True), colour=str(rng.choice(_COLOURS)))
            for _ in range(rng.integers(2, 11))
        ]
        if _meant(state := {"hand": rng.random(2).tolist(), "balls": balls}, rule) is not None:
            return state


def _as_a_person(state: State, rule: Callable[[Ball], bool], rng: np.random.Generator) -> int | None:
    if rng.random() < SLIPS:
        return int(rng.integers(len(state["balls"])))
    misread = [
        ball | {name: ball[name] + rng.normal(0, EYE) for name in _MEASURED} for ball in state["balls"]
    ]
    seen = _meant(state | {"balls": misread}, rule)
    return _meant(state, rule) if seen is None else seen


def which_object(rule: Callable[[Ball], bool], seed: int, exact: bool) -> tuple[float, float]:
    """Teach until `INPUTS` have been given. Return how often the best guess is then right, and how often it asks."""
    rng = np.random.default_rng(seed)
    learner = Learner(Task(FEATURES, [Action("pick", [Parameter("ball", of="balls")])]), seed=seed)
    for _ in range(_MOST_STEPS):
        state = _table(rng, rule)
        decision = learner.decide(state)
        wanted = _meant(state, rule) if exact else _as_a_person(state, rule, rng)
        if decision.ask:
            learner.demonstrate(state, "pick", {"ball": wanted})
        elif decision.parameters["ball"] not in (wanted, _meant(state, rule)):
            learner.correct(state, "pick", {"ball": wanted})
        if len(learner.lessons) == INPUTS:
            break
    states = [_table(rng, rule) for _ in range(_TRIED)]
    decisions = [learner.decide(state, watched=False) for state in states]
    right = [one.parameters.get("ball") == _meant(x, rule) for x, one in zip(states, decisions, strict=True)]
    return float(np.mean(right)), float(np.mean([one.ask for one in decisions]))


def speed(seed: int) -> tuple[float, float]:
    """Return the median CPU seconds of a decision and of an answer, for an arm with `LESSONS` lessons."""
    rng = np.random.default_rng(seed)
    points = [Feature(name, point=3) for name in ("hand", "puck", "goal")]
    to = Parameter("to", point=3, moves="hand", low=[-1] * 3, high=[1] * 3)
    actions = [Action("reach", [to, Parameter("grip", categories=["open", "shut"])])]
    learner = Learner(Task([*points, Feature("opening", 0, 1)], actions), seed=seed)

    def lesson() -> tuple[State, dict[str, Any]]:
        hand, puck, goal = rng.uniform(-0.5, 0.5, (3, 3))
        places = [hand, np.add(puck, [0, 0, 0.1]), puck, puck, goal]
        step = int(rng.integers(4))
        state = {"hand": places[step], "puck": puck, "goal": goal, "opening": 1 - 0.5 * (step == 3)}
        return state, {
            "to": rng.normal(places[step + 1], POINTING_AT_A_TABLE),
            "grip": "shut" if step > 1 else "open",
        }

    for state, values in (lesson() for _ in range(LESSONS)):
        learner.demonstrate(state, "reach", values)
    learner.decide(lesson()[0])
    decisions, answers = [], []
    for state, values in (lesson() for _ in range(20)):
        start = time.process_time()
        learner.decide(state, watched=False)
        decided = time.process_time()
        learner.demonstrate(state, "reach", values)
        learner.decide(state, watched=False)
        decisions.append(decided - start)
        answers.append(time.process_time() - decided)
    return median(decisions), median(answers)


@click.command(help=__doc__)
@click.option("--seeds", default=3)
@click.option("--first-seed", default=0)
def main(seeds: int, first_seed: int) -> None:
    for exact, teacher in ((True, "An exact teacher"), (False, "One who slips and misreads")):
        runs = [which_object(rule, first_seed + at, exact) for rule in RULES.values() for at in range(seeds)]
        right, asks = np.array(runs).T
        click.echo(
            f"{teacher}: after {INPUTS} inputs it is right {np.median(right):.0%} of the time (at worst "
            f"{right.min():.0%}, and at least 95% in {(right >= 0.95).sum()} of {len(runs)} runs), and asks "
            f"{np.median(asks):.0%} of the time."
        )
    decision, answer = speed(first_seed)
    click.echo(
        f"With {LESSONS} lessons, a decision takes {1000 * decision:.2f} ms and an answer {1000 * answer:.0f} ms."
    )


if __name__ == "__main__":
    main()
