"""Explains each policy of a stored session: its rules, and the lessons that the others speak against."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from cba_core.errors import InputError
from cba_core.explain.rules import Rules, distil
from cba_core.explain.suspects import Suspect, doubtful
from cba_core.kinds.values import State, Unrecorded, numbers
from cba_core.method import Lesson, Method, Model
from cba_core.methods.chain import make_method
from cba_core.sim.evaluation import assess
from cba_core.sim.stored import stored_domain
from cba_core.skills import stored_skills
from cba_core.storage.log import Log
from cba_core.storage.store import Store
from cba_core.task import Task

STATES, _MOST_BATCHES = 5000, 20
_MOST_NUMBERS = 600_000  # in all the states to which rules are fitted, which bounds the time and the memory
_LEAST_STATES = 500
_SIZED = 20  # lessons, from which the size of a state is judged
_STREAM = 500  # clear of the benchmarks' and the trials'


@dataclass(frozen=True)
class Explanation:
    """Holds what one policy has learned, and its doubtful lessons."""

    task: Task
    model: Model
    lessons: Sequence[Lesson]
    rules: Rules
    doubts: dict[int, Suspect]  # by row of the export
    simulated: bool  # the rules were fitted to states that the policy met, and not to ones near its lessons


def stored_method(store: Store, task: Task) -> Method:
    """Return the method with which a session was taught, for one of its tasks."""
    recipe = store.get("recipe")
    return make_method(recipe["method"], task, recipe["seed"], recipe["method_options"])


def affordable(count: int, lessons: Sequence[Lesson]) -> int:
    """Return `count`, or fewer if that many states like those of the lessons would hold too many numbers."""
    sizes = [sum(np.size(x) if isinstance(x, tuple) else 1 for x in one.state) for one in lessons[-_SIZED:]]
    return min(count, max(_MOST_NUMBERS // max(sizes, default=1), _LEAST_STATES))


def explain(
    store: Store, count: int = STATES, code: Path | None = None, tell: Callable[[str], object] = str
) -> dict[str, Explanation]:
    """Return an explanation of each policy in a store.

    The rules are fitted to about `count` states. A simulator of the user's own is run only with their `code`.
    `tell` hears each stage as it begins.
    """
    tell("fitting the policy")
    log = Log(store.entries())
    tasks = {policy: log.told(task) for policy, task in store.tasks().items()}
    skills = stored_skills(store)
    own = (policy for policy in tasks if policy not in skills)
    taught = {policy: lessons for policy in own if (lessons := log.lessons(policy, tasks[policy]))}
    if not taught:
        raise InputError(f"{store.folder}: nothing has been taught, so there is nothing to explain")
    methods = {policy: stored_method(store, tasks[policy]) for policy in taught}
    models = {policy: methods[policy].fit(lessons) for policy, lessons in taught.items()}
    inner = {name: file.method(None).fit(file.with_answers(log)) for name, file in skills.items()}
    # A robot that reaches makes few decisions in an episode, and they are much alike.
    if any(one.point for task in tasks.values() for own in task.parameters.values() for one in own):
        count //= 16
    count = min(affordable(count, lessons) for lessons in taught.values())
    met = _states_met(store, models | inner, count, code, tell)
    explained = {}
    for policy, lessons in taught.items():
        simulated = len(met[policy]) >= count // 10
        states = met[policy][: 4 * count] if simulated else states_near(tasks[policy], lessons, count)
        tell(f"finding the rules of {policy}")
        rules = distil(tasks[policy], states, models[policy].predict(states), models[policy])
        tell(f"checking each lesson of {policy} against the others")
        rows = [row for row, entry in enumerate(log.standing(), 1) if entry.policy == policy]
        doubts = {
            rows[index]: doubt for index, doubt in doubtful(tasks[policy], methods[policy], lessons).items()
        }
        explained[policy] = Explanation(tasks[policy], models[policy], lessons, rules, doubts, simulated)
    return explained


def summary(explained: Mapping[str, Explanation]) -> dict[str, Any]:
    """Return what `cba explain --json` prints."""
    prefix = {policy: f"{policy}: " if len(explained) > 1 else "" for policy in explained}
    doubts = {row: doubt for one in explained.values() for row, doubt in one.doubts.items()}
    return {
        "rules": [prefix[p] + rule for p, one in explained.items() for rule in one.rules.sentences],
        "adoptable": [
            rule and {"policy": policy, "when": rule.when, "do": rule.do}
            for policy, one in explained.items()
            for rule in one.rules.adoptable
        ],
        "fidelity": min(one.rules.fidelity for one in explained.values()),
        "fidelity_on": "simulated episodes"
        if all(one.simulated for one in explained.values())
        else "states near its lessons",
        "notes": [prefix[p] + note for p, one in explained.items() for note in one.model.notes],
        "suspects": sorted(doubts, key=lambda row: -doubts[row].weight),
    }


def _states_met(
    store: Store, models: Mapping[str, Model], count: int, code: Path | None, tell: Callable[[str], object]
) -> dict[str, list[State]]:
    """Return the states that each policy meets in its simulator, if it has one.

    They are in the order of the episodes, so that the last are new to rules that are fitted to the first.
    """
    met: dict[str, list[State]] = defaultdict(list)
    # Thousands of such states would take minutes to make and to decide on.
    domain = None if any(task.heavy for task in store.tasks().values()) else stored_domain(store, code)
    policies = store.get("robots")
    if domain is None or any(policies[robot] not in models for robot in domain.robots):
        return met
    by_robot = {**models, **{robot: models[policies[robot]] for robot in domain.robots}}
    episodes = max(1, 6 // len(domain.robots))
    with closing(domain):
        for batch in range(_MOST_BATCHES):
            tell(f"playing episode {batch * episodes + 1} in the simulator")
            assess(
                domain,
                by_robot,
                0,
                _STREAM + batch,
                episodes,
                watch=lambda r, state, _: met[policies.get(r, r)].append(state),
            )
            if batch >= count // 1250 and min(map(len, met.values())) >= count:
                break
    return met


def states_near(task: Task, lessons: Sequence[Lesson], count: int) -> list[State]:
    """Return `count` random states that lie between the lessons."""
    rng = np.random.default_rng(0)
    shown = numbers([lesson.state for lesson in lessons])
    chosen = rng.integers(len(shown), size=(2, count))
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
