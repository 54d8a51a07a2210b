"""Explains each policy of a stored session: its rules, and the lessons that the others speak against."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cba_core.config.session import RobotSpec, Session
from cba_core.errors import InputError, TooFewLessons
from cba_core.explain.rules import Rules, distil
from cba_core.method import NO_CONTEXT, Lesson, Method, Model, make_method
from cba_core.methods.examples import Array
from cba_core.robot.policy import decide_all
from cba_core.sim.evaluation import assess
from cba_core.storage.log import Log
from cba_core.storage.store import Store
from cba_core.task import State, Task

_STATES, _FOLDS, _MOST_BATCHES = 5000, 10, 20
_STREAM = 500  # clear of the benchmarks' and the trials'


@dataclass(frozen=True)
class Explanation:
    task: Task
    model: Model
    lessons: Sequence[Lesson]
    rules: Rules
    doubts: dict[int, float]  # by row of the export: how sure the other lessons are of another action
    simulated: (
        bool  # whether the rules were fitted to states that the policy met, or to ones near its lessons
    )


def explain(store: Store) -> dict[str, Explanation]:
    log, recipe, tasks = Log(store.entries()), store.get("recipe"), store.tasks()
    taught = {policy: lessons for policy in tasks if (lessons := log.lessons(policy))}
    if not taught:
        raise InputError(f"{store.folder}: nothing has been taught, so there is nothing to explain")
    methods = {
        p: make_method(recipe["method"], tasks[p], recipe["seed"], recipe["method_options"]) for p in taught
    }
    models = {policy: methods[policy].fit(lessons) for policy, lessons in taught.items()}
    met, explained = _states_met(store, models), {}
    for policy, lessons in taught.items():
        simulated = len(met[policy]) >= _STATES // 10
        states = np.array(met[policy][: 4 * _STATES]) if simulated else _states_near(tasks[policy], lessons)
        rules = distil(tasks[policy], states, models[policy].predict(list(map(tuple, states.tolist()))))
        rows = [row for row, entry in enumerate(log.standing(), 1) if entry.policy == policy]
        doubts = {rows[index]: doubt for index, doubt in _doubts(methods[policy], lessons).items()}
        explained[policy] = Explanation(tasks[policy], models[policy], lessons, rules, doubts, simulated)
    return explained


def summary(explained: Mapping[str, Explanation]) -> dict[str, Any]:
    several = len(explained) > 1
    doubts = {row: doubt for one in explained.values() for row, doubt in one.doubts.items()}
    return {
        "rules": [f"{p}: " * several + rule for p, one in explained.items() for rule in one.rules.sentences],
        "fidelity": min(one.rules.fidelity for one in explained.values()),
        "fidelity_on": "simulated episodes"
        if all(one.simulated for one in explained.values())
        else "states near its lessons",
        "suspects": sorted(doubts, key=lambda row: -doubts[row]),
    }


def summary_of_folder(folder: Path) -> dict[str, Any]:
    with Store.read(folder) as store:
        return summary(explain(store))


def _states_met(store: Store, models: Mapping[str, Model]) -> dict[str, list[State]]:
    """By policy, episode after episode, so that the last of them are new to rules fitted to the first."""
    met: dict[str, list[State]] = defaultdict(list)
    simulator, tasks, policies = store.get("simulator"), store.tasks(), store.get("robots")
    if not simulator or any(policies[robot] not in models for robot in simulator["robots"]):
        return met
    robots = (RobotSpec(r, driver_options=o, task=tasks[policies[r]]) for r, o in simulator["robots"].items())
    domain = Session(
        Path(), tuple(robots), domain=simulator["domain"], options=simulator["options"]
    ).simulation
    if not (domain and domain.virtual):
        return met
    by_robot, episodes = (
        {robot: models[policies[robot]] for robot in domain.robots},
        max(1, 6 // len(domain.robots)),
    )
    with closing(domain):
        for batch in range(_MOST_BATCHES):
            assess(
                domain,
                by_robot,
                0,
                _STREAM + batch,
                episodes,
                watch=lambda r, state, _: met[policies[r]].append(state),
            )
            if batch >= 4 and min(map(len, met.values())) >= _STATES:
                break
    return met


def _states_near(task: Task, lessons: Sequence[Lesson]) -> Array:
    rng, shown = np.random.default_rng(0), np.array([lesson.state for lesson in lessons])
    first, second = shown[rng.integers(len(shown), size=(2, _STATES))]
    unseen = np.array([np.nan if f.unseen is None else f.unseen for f in task.features])
    free = (
        np.array([not (f.codes or f.is_count) for f in task.features])
        & (first != unseen)
        & (second != unseen)
    )
    return first + free * rng.random(first.shape) * (second - first) / 2


def _doubts(method: Method, lessons: Sequence[Lesson]) -> dict[int, float]:
    """Each lesson that a policy taught without it would contradict, with that policy's confidence."""
    doubts: dict[int, float] = {}
    for fold in range(_FOLDS if len(lessons) > 2 else 0):
        held = range(fold, len(lessons), _FOLDS)
        with suppress(TooFewLessons):
            model = method.fit([lesson for index, lesson in enumerate(lessons) if index % _FOLDS != fold])
            decisions = (
                decide_all(model, [lessons[i].state for i in held], 0.5, [NO_CONTEXT] * len(held))
                if held
                else []
            )
            doubts |= {
                i: d.confidence for i, d in zip(held, decisions, strict=True) if d.action != lessons[i].action
            }
    return doubts
