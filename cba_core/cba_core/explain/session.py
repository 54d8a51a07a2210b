"""Explains each policy of a stored session: its rules, and the lessons that the others speak against."""

import gc
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cba_core.errors import InputError
from cba_core.explain.rules import Rules, distil
from cba_core.explain.states import affordable, states_near
from cba_core.explain.suspects import Suspect, doubtful
from cba_core.kinds.values import State
from cba_core.method import Lesson, Method, Model
from cba_core.methods.chain import make_method
from cba_core.sim.evaluation import assess
from cba_core.sim.stored import stored_domain
from cba_core.skills import stored_skills
from cba_core.storage.log import Log
from cba_core.storage.store import Store
from cba_core.task import Task
from cba_core.terminal.sheet import share

STATES, _MOST_BATCHES = 5000, 20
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
    set_aside: int | None  # as in `MadeUp`


def stored_method(store: Store, task: Task) -> Method:
    """Return the method with which a session was taught, for one of its tasks."""
    recipe = store.get("recipe")
    return make_method(recipe["method"], task, recipe["seed"], recipe["method_options"])


def explain(
    store: Store, count: int = STATES, code: Path | None = None, tell: Callable[[str], object] = str
) -> dict[str, Explanation]:
    """Return an explanation of each policy in a store.

    The rules are fitted to about `count` states. A simulator of the user's own is run only with their `code`.
    `tell` hears each stage as it begins.
    """
    log = Log(store.entries())
    tell("fitting the policy")
    tasks = {policy: log.told(task) for policy, task in store.tasks().items()}
    skills = stored_skills(store)
    own = (policy for policy in tasks if policy not in skills)
    taught = {policy: lessons for policy in own if (lessons := log.lessons(policy, tasks[policy]))}
    if not taught:
        raise InputError(f"{store.folder}: nothing has been taught, so there is nothing to explain")
    methods = {policy: stored_method(store, tasks[policy]) for policy in taught}
    models = {policy: methods[policy].fit(lessons) for policy, lessons in taught.items()}
    inner = {name: file.method(None).fit(file.with_answers(log)) for name, file in skills.items()}
    gc.collect()  # A search for terms leaves large tables in reference cycles, and the rules need their own.
    # A robot that reaches makes few decisions in an episode, and they are much alike.
    if any(one.point for task in tasks.values() for own in task.parameters.values() for one in own):
        count //= 16
    count = min(affordable(count, lessons) for lessons in taught.values())
    met = _states_met(store, models | inner, count, code, tell)
    explained = {}
    for policy, lessons in taught.items():
        simulated = len(met[policy]) >= count // 10
        task = tasks[policy]
        tell(f"finding the rules of {policy}")
        states, aside = (met[policy][: 4 * count], None) if simulated else states_near(task, lessons, count)
        rules = distil(task, states, models[policy].predict(states), models[policy], lessons)
        tell(f"checking each lesson of {policy} against the others")
        found = doubtful(task, methods[policy], lessons, tell)
        rows = [row for row, entry in enumerate(log.standing(), 1) if entry.policy == policy]
        doubts = {rows[index]: doubt for index, doubt in found.items()}
        explained[policy] = Explanation(task, models[policy], lessons, rules, doubts, simulated, aside)
    return explained


def summary(explained: Mapping[str, Explanation]) -> dict[str, Any]:
    """Return what `cba explain --json` prints."""
    prefix = {policy: f"{policy}: " if len(explained) > 1 else "" for policy in explained}
    doubts = {row: doubt for one in explained.values() for row, doubt in one.doubts.items()}
    fidelity = min(one.rules.fidelity for one in explained.values())
    simulated = all(one.simulated for one in explained.values())
    where = "simulated episodes" if simulated else "states near its lessons"
    return {
        "rules": [prefix[p] + rule for p, one in explained.items() for rule in one.rules.sentences],
        "adoptable": [
            rule and {"policy": policy, "when": rule.when, "do": rule.do}
            for policy, one in explained.items()
            for rule in one.rules.adoptable
        ],
        "fidelity": fidelity,
        "fidelity_on": where,
        "match": _match(list(explained.values()), fidelity, where),
        "notes": [
            prefix[p] + note for p, one in explained.items() for note in (*one.rules.notes, *one.model.notes)
        ],
        "suspects": sorted(doubts, key=lambda row: -doubts[row].weight),
    }


def _match(explained: Sequence[Explanation], fidelity: float, where: str) -> str:
    """Return the sentences that say how well the rules match, how that was measured, and how to read them."""
    scored = [one.rules.scored for one in explained]
    least = "at least " if len(explained) > 1 else ""
    told = [
        f"These {'scores' if all(scored) else 'rules'} match {least}{share(fidelity)} of its decisions in {where}."
    ]
    aside = min((one.set_aside for one in explained if one.set_aside is not None), default=None)
    if aside is None:
        told.append("That was measured on states that they were not fitted to.")
    elif aside:
        lessons = "1 lesson" if aside == 1 else f"{aside:,} lessons"
        told.append(f"That was measured around {lessons} that they were not fitted to.")
    else:
        told.append(
            "There are too few lessons to set any aside for measuring that, so it may be far too high."
        )
    if any(one.rules.ordered for one in explained):
        told.append(
            f"{'Where there are no scores, the' if any(scored) else 'The'} first rule that fits decides."
        )
    return " ".join(told)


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
