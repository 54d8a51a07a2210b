"""Explains each policy of a stored session: its rules, and the lessons that the others speak against."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from cba_core.errors import InputError
from cba_core.explain.deciding import deciding_object, terms_of
from cba_core.explain.policy_map import policy_map, typical
from cba_core.explain.rules import Rules, distil
from cba_core.explain.suspects import doubtful
from cba_core.method import Lesson, Method, Model
from cba_core.methods.chain import make_method
from cba_core.sim.evaluation import assess
from cba_core.sim.stored import stored_domain
from cba_core.storage.log import Log
from cba_core.storage.store import Store
from cba_core.task import Task
from cba_core.values import State, Unrecorded, numbers, state_from_plain

_STATES, _MOST_BATCHES = 5000, 20
_STREAM = 500  # clear of the benchmarks' and the trials'


@dataclass(frozen=True)
class Explanation:
    task: Task
    model: Model
    lessons: Sequence[Lesson]
    rules: Rules
    doubts: dict[int, float]  # by row of the export: how strongly the other lessons speak against it
    simulated: (
        bool  # whether the rules were fitted to states that the policy met, or to ones near its lessons
    )


def _method(store: Store, task: Task) -> Method:
    recipe = store.get("recipe")
    return make_method(recipe["method"], task, recipe["seed"], recipe["method_options"])


def explain(store: Store) -> dict[str, Explanation]:
    log = Log(store.entries())
    tasks = {policy: log.told(task) for policy, task in store.tasks().items()}
    taught = {policy: lessons for policy in tasks if (lessons := log.lessons(policy))}
    if not taught:
        raise InputError(f"{store.folder}: nothing has been taught, so there is nothing to explain")
    methods = {policy: _method(store, tasks[policy]) for policy in taught}
    models = {policy: methods[policy].fit(lessons) for policy, lessons in taught.items()}
    met, explained = _states_met(store, models), {}
    for policy, lessons in taught.items():
        simulated = len(met[policy]) >= _STATES // 10
        states = met[policy][: 4 * _STATES] if simulated else _states_near(tasks[policy], lessons)
        rules = distil(tasks[policy], states, models[policy].predict(states), terms_of(models[policy]))
        rows = [row for row, entry in enumerate(log.standing(), 1) if entry.policy == policy]
        doubts = {
            rows[index]: doubt for index, doubt in doubtful(tasks[policy], methods[policy], lessons).items()
        }
        explained[policy] = Explanation(tasks[policy], models[policy], lessons, rules, doubts, simulated)
    return explained


def summary(explained: Mapping[str, Explanation]) -> dict[str, Any]:
    several = len(explained) > 1
    doubts = {row: doubt for one in explained.values() for row, doubt in one.doubts.items()}
    return {
        "rules": [f"{p}: " * several + rule for p, one in explained.items() for rule in one.rules.sentences],
        "adoptable": [
            rule and {"policy": policy, "when": rule.when, "do": rule.do}
            for policy, one in explained.items()
            for rule in one.rules.adoptable
        ],
        "fidelity": min(one.rules.fidelity for one in explained.values()),
        "fidelity_on": "simulated episodes"
        if all(one.simulated for one in explained.values())
        else "states near its lessons",
        "notes": [f"{p}: " * several + note for p, one in explained.items() for note in one.model.notes],
        "suspects": sorted(doubts, key=lambda row: -doubts[row]),
    }


def summary_of_folder(folder: str) -> dict[str, Any]:
    with Store.read(Path(folder)) as store:
        return summary(explain(store))


@lru_cache(maxsize=4)
def _fitted(folder: str, policy: str, revision: int) -> tuple[Task, Log, Model | None]:
    with Store.read(Path(folder)) as store:
        log = Log(store.entries()[:revision])
        task, lessons = log.told(store.tasks()[policy]), log.lessons(policy)
        return task, log, _method(store, task).fit(lessons) if lessons else None


def _as_now(folder: str, policy: str) -> tuple[Task, Log, Model | None]:
    with Store.read(Path(folder)) as store:
        log = Log(store.entries())
    return _fitted(folder, policy, max(log.changed.get(policy, 0), log.restated))


def object_of_folder(folder: str, policy: str, state: Sequence[Any]) -> tuple[str, int] | None:
    task, _, model = _as_now(folder, policy)
    return deciding_object(task, model, state_from_plain(state)) if model else None


def map_of_folder(folder: str, policy: str, names: Sequence[str], around: Sequence[Any]) -> dict[str, Any]:
    """As JSON values. Without `names` it is over the two features that decide most."""
    task, log, model = _as_now(folder, policy)
    features, lessons = [feature for feature in task.features if feature.kind.numeric], log.lessons(policy)
    if model is None or len(features) < 2:
        raise InputError("A map needs a lesson, and two features that are numbers.")
    if not all(names):
        near = _states_near(task, lessons)[: _STATES // 5]
        names = distil(task, near, model.predict(near)).deciding[:2]
    if names[0] == names[1]:
        names = [names[0], next(f.name for f in features if f.name != names[0])]
    return asdict(policy_map(task, model, lessons, names, state_from_plain(around) or typical(lessons))) | {
        "names": names,
        "features": [[feature.name, feature.label or feature.name] for feature in features],
        "actions": task.actions,
        "lessons": [
            [entry.ref, task.actions.index(task.action(entry.action).name)] for entry in log.standing(policy)
        ],
    }


def _states_met(store: Store, models: Mapping[str, Model]) -> dict[str, list[State]]:
    """By policy, episode after episode, so that the last of them are new to rules fitted to the first."""
    met: dict[str, list[State]] = defaultdict(list)
    # Thousands of such states would take minutes to make and to decide on.
    domain = None if any(task.heavy for task in store.tasks().values()) else stored_domain(store)
    policies = store.get("robots")
    if domain is None or any(policies[robot] not in models for robot in domain.robots):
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


def _states_near(task: Task, lessons: Sequence[Lesson]) -> list[State]:
    rng, shown = np.random.default_rng(0), numbers([lesson.state for lesson in lessons])
    chosen = rng.integers(len(shown), size=(2, _STATES))
    first, second = shown[chosen]
    unseen = np.array([np.nan if f.unseen is None else f.unseen for f in task.features])
    free = np.array([f.kind.continuous for f in task.features]) & (first != unseen) & (second != unseen)
    steps = free * rng.random(first.shape) * (second - first) / 2
    # A value that stays is kept as it is, since it may be more than a number.
    return [
        tuple(
            x + step if step and not isinstance(x, Unrecorded) else x
            for x, step in zip(lessons[at].state, row, strict=True)
        )
        for at, row in zip(chosen[0], steps.tolist(), strict=True)
    ]
