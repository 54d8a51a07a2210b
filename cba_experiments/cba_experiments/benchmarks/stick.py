"""A modelled stick teaches a wall follower in ir-sim, in one process and faster than real time.

The stick follows a script, 0.3 s late and with noise of 5% of each range. After each 30 s of driving in
room.yaml, the policy gets a first readiness test. It then drives round hall.yaml, which it has never seen.
For comparison, an exact script teaches the follower that has four fixed actions, for 240 s.
"""

import json
import math
import runpy
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import count, islice
from typing import Any

import click
import numpy as np
import shapely

from cba_core.config.yaml_file import read_yaml
from cba_core.kinds.values import State
from cba_core.learner import Learner
from cba_core.method import RECENT_STEPS, UNTAUGHT, Context, Model
from cba_core.methods.bold import BoldModel
from cba_core.robot.stick import REACTION_SECONDS, Stretch, teaches
from cba_core.sim.person import HAND
from cba_core.task.choice import Choice
from cba_core.task.episode import Episode
from cba_experiments.rigs.processes import EXAMPLES
from cba_experiments.rigs.stepped_base import SCAN_SECONDS, Base

STICK = EXAMPLES / "wall_following" / "stick.yaml"
KEYS = EXAMPLES / "ir_sim" / "session.yaml"
TEACHER = runpy.run_path(str(EXAMPLES / "wall_following" / "teacher.py"))
EPISODE = Episode(**read_yaml(KEYS)["episode"])
_KEYS_SECONDS = 240
_KEYS_LAPS = 3
_LONGEST_LAP = 120


def scans(seconds: float) -> int:
    return round(seconds / SCAN_SECONDS)


def drive_by_stick(base: Base, learner: Learner, rng: np.random.Generator) -> Iterator[None]:
    """Yields at each scan. The hand answers the newest scan that it has had time to react to."""
    task = base.task
    stretch = Stretch(0.0)
    seen: deque[State] = deque(maxlen=1 + math.ceil(REACTION_SECONDS / SCAN_SECONDS))
    recent: deque[tuple[State, Choice]] = deque(maxlen=RECENT_STEPS)
    for now in count(0.0, SCAN_SECONDS):
        seen.append(state := base.sense())
        name, meant = TEACHER["steer"](task.named(seen[0]))
        action = task.action(name)
        shaken = {p.name: rng.normal(meant[p.name], HAND * (p.high - p.low)) for p in action.parameters}
        choice = action.choice(shaken, hold=True)
        if moment := stretch.answered(now):
            model = learner.model
            contexts = [Context(tuple(recent))]
            [decision] = model.decide_all([moment[1]], learner.autonomy, contexts) if model else [UNTAUGHT]
            if teaches(task, choice, decision):
                learner.demonstrate(task.named(moment[1]), name, choice.values)
                stretch.taught(now)
        stretch.add(now, "", state)
        recent.append((state, choice))
        base.move(choice)
        yield


def taught_by_keys(seed: int) -> Model:
    """The discrete follower. Its exact script answers every question and corrects every mistake."""
    base = Base(KEYS, "room.yaml", seed)
    learner = Learner(base.task, seed=seed, step_seconds=SCAN_SECONDS)
    for _ in range(scans(_KEYS_SECONDS)):
        state = base.task.named(base.sense())
        decision = learner.decide(state)
        right = TEACHER["follow_wall"](state)
        if taught := decision.ask or decision.choice not in right:
            (learner.demonstrate if decision.ask else learner.correct)(state, right[0])
        base.move(Choice(right[0]) if taught else decision.choice)
    assert learner.model
    return learner.model


def deployed(base: Base, model: Model) -> Iterator[tuple[State, bool]]:
    """Yield each state, and whether the base went on from it, under a policy that runs as a ready one does."""
    recent: deque[tuple[State, Choice]] = deque(maxlen=RECENT_STEPS)
    while True:
        [decision] = BoldModel(model).decide_all([state := base.sense()], 1.0, [Context(tuple(recent))])
        if (went := base.move(None if decision.ask else decision.choice)) and decision.choice:
            recent.append((state, decision.choice))
        yield state, went


def passes(base: Base, model: Model, episodes: int) -> bool:
    """The episodes follow one another. One fails as the session file says, or if the base asks or is blocked."""
    steps = islice(deployed(base, model), episodes * scans(EPISODE.seconds))
    return all(went and not EPISODE.judge([base.task.known(state)], 0) for state, went in steps)


def go_round(base: Base, model: Model, laps: float) -> dict[str, float]:
    """It gives up once it has stood for as long as an episode lasts."""
    centre = complex(*base.walls.centroid.coords[0])
    turned = 0.0
    went = []
    for _, moved in islice(deployed(base, model), scans(laps * _LONGEST_LAP)):
        went.append(moved)
        turned += np.angle((base.track[-1][0] - centre) / (base.track[-2:][0][0] - centre)) / math.tau
        if turned >= laps or went[-scans(EPISODE.seconds) :].count(False) == scans(EPISODE.seconds):
            break
    places, turns = map(np.array, zip(*base.track, strict=True))
    gaps = shapely.distance(base.walls, shapely.points(places.real, places.imag)) - base.radius
    return {
        "laps": turned,
        "collisions": np.sum((gaps[1:] <= 0) & (gaps[:-1] > 0)),
        "least_gap": gaps.min(),
        "seconds_standing": went.count(False) * SCAN_SECONDS,
        # In rad/s², and only while it drives, since standing would pass for smoothness.
        "turn_change": np.abs(np.diff(turns, prepend=0))[went].sum() / max(sum(went), 1) / SCAN_SECONDS,
    }


def trial(seed: int, every: int, most: int, episodes: int, laps: float) -> dict[str, Any]:
    base = Base(STICK, "room.yaml", seed)
    learner = Learner(base.task, seed=seed, step_seconds=SCAN_SECONDS)
    driving = drive_by_stick(base, learner, np.random.default_rng(seed))
    seconds = 0
    ready = False
    noise = np.random.default_rng([seed, 1])  # no later run has the laser's noise of an earlier one
    fresh = partial(noise.integers, 2**31)
    while not ready and seconds < most:
        deque(islice(driving, scans(every)), maxlen=0)
        seconds = seconds + every
        model = learner.model
        assert model
        ready = passes(Base(STICK, "room.yaml", int(fresh())), model, episodes)
    assert model
    hall = go_round(Base(STICK, "hall.yaml", int(fresh())), model, laps)
    figures = {name: round(float(value), 3) for name, value in hall.items()}
    return {"seed": seed, "ready": ready, "seconds": seconds, "lessons": len(learner.lessons)} | figures


@click.command()
@click.option("--first-seed", default=100)
@click.option("--seeds", default=10)
@click.option("--every", default=30, type=click.IntRange(1), help="Seconds of driving between two tests.")
@click.option("--most", default=300, type=click.IntRange(1), help="Seconds of driving at which to give up.")
@click.option("--episodes", default=40, help="Flawless episodes that pass a test.")
@click.option("--laps", default=20, type=click.IntRange(1), help="Laps of the hall.")
def main(first_seed: int, seeds: int, **settings: int) -> None:
    for seed in range(first_seed, first_seed + seeds):
        result = trial(seed, **settings)
        model = taught_by_keys(seed)
        keys = go_round(Base(KEYS, "hall.yaml", seed), model, min(_KEYS_LAPS, settings["laps"]))
        click.echo(json.dumps(result | {"discrete": {name: round(float(x), 3) for name, x in keys.items()}}))


if __name__ == "__main__":
    main()
