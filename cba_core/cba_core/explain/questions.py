"""What a front end can ask about the policy of a running session. Questions and answers are JSON values.

Each takes the session's folder and, if it runs a frozen policy, that file.
"""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from cba_core.config.policy_file import frozen_lessons
from cba_core.errors import InputError
from cba_core.explain.deciding import deciding_object
from cba_core.explain.policy_map import policy_map, typical
from cba_core.explain.reason import reason
from cba_core.explain.rules import distil
from cba_core.explain.session import Explanation, explain, stored_method, summary
from cba_core.explain.states import affordable, states_near
from cba_core.frozen import load_frozen
from cba_core.kinds.values import State, state_from_plain
from cba_core.method import Lesson, Model
from cba_core.methods.places.meanings import meanings
from cba_core.methods.stated.fitted import ActiveRules
from cba_core.skills import stored_skills
from cba_core.storage.entries.lessons import Label
from cba_core.storage.log import Log
from cba_core.storage.store import Store
from cba_core.task import Task
from cba_core.task.statements import Rule

_STATES = 1500  # fewer than a report takes, since somebody is waiting
_MOST_DOUBTS = 10
_TRIED = 1000  # the newest lessons, on which each rule is tried


@dataclass(frozen=True)
class _Policy:
    task: Task
    model: Model
    lessons: Sequence[Lesson]
    refs: Sequence[str]  # of the lessons, unless they are frozen


@lru_cache(maxsize=4)
def _taught(folder: str, policy: str, revision: int) -> _Policy:
    with Store.read(Path(folder)) as store:
        log = Log(store.entries()[:revision])
        task = log.told(store.tasks()[policy])
        if file := stored_skills(store).get(policy):
            lessons = file.with_answers(log)
            return _Policy(task, file.method(None).fit(lessons, log.said(policy).values()), lessons, ())
        lessons = log.lessons(policy, store.tasks()[policy])
        if not (lessons or task.rules):
            raise InputError("Nothing has been taught yet.")
        return _Policy(
            task, stored_method(store, task).fit(lessons), lessons, [e.ref for e in log.standing(policy)]
        )


@lru_cache(maxsize=1)
def _frozen(file: str) -> dict[str, _Policy]:
    models = load_frozen(file)
    return {
        name: _Policy(task, models[name].model, own, ())
        for name, (task, own) in frozen_lessons(Path(file)).items()
    }


def _in_state(
    folder: str, frozen: str, policy: str, revision: int, plain: Sequence[Any]
) -> tuple[_Policy, State]:
    state = state_from_plain(plain)
    if not frozen:
        return _taught(folder, policy, revision), state
    with Store.read(Path(folder)) as store:
        task = store.tasks()[policy]
        frozen = store.get("skill_files", {}).get(policy, frozen)
    policies = _frozen(frozen)
    own = policies.get(policy) or policies.get(task.name) or next(iter(policies.values()))
    return own, state and tuple(state[task.index(name)] for name in own.task.names)


def rules(folder: str, frozen: str) -> dict[str, Any]:
    """Return the rules of each policy, and its most doubtful lessons."""
    if frozen:
        return summary({name: _explained(policy) for name, policy in _frozen(frozen).items()}) | {
            "doubts": [],
            "against": [],
        }
    with Store.read(Path(folder)) as store:
        log = Log(store.entries())
        lessons = log.standing()
        if not lessons:
            raise InputError("Nothing has been taught yet.")
        explained = explain(store, _STATES)
        tasks = store.tasks()
    summarised = summary(explained)
    doubts = {row: doubt for one in explained.values() for row, doubt in one.doubts.items()}
    doubtful = [(lessons[row - 1], doubts[row].instead) for row in summarised["suspects"][:_MOST_DOUBTS]]
    against = (
        _against(one.task, rule, log.standing(policy))
        for policy, one in explained.items()
        for rule in one.rules.adoptable
    )
    return summarised | {
        "against": [[{"id": e.ref, "number": log.numbers[e.ref]} for e in own] for own in against],
        "doubts": [
            {
                "id": e.ref,
                "number": log.numbers[e.ref],
                "action": tasks[e.policy].describe(e.action),
                "instead": instead and tasks[e.policy].describe(instead),
            }
            for e, instead in doubtful
        ],
    }


def _against(task: Task, rule: Rule | None, lessons: Sequence[Label]) -> list[Label]:
    """Return the newest lessons in which a learned rule would have done otherwise."""
    if rule is None:
        return []
    others = (one for one in reversed(lessons[-_TRIED:]) if not task.agree(rule.do, one.action))
    told = task.told((rule,))
    decided = (one for one in others if ActiveRules.of(told, told.known(one.state)).command == rule)
    return list(islice(decided, _MOST_DOUBTS + 1))  # The last only shows that there are more.


def _explained(policy: _Policy) -> Explanation:
    near, aside = states_near(policy.task, policy.lessons, affordable(_STATES, policy.lessons))
    found = distil(policy.task, near, policy.model.predict(near), policy.model, policy.lessons)
    return Explanation(policy.task, policy.model, policy.lessons, found, {}, False, aside)


def why(
    folder: str, frozen: str, policy: str, revision: int, state: Sequence[Any], choice: str
) -> dict[str, Any]:
    """Return why the policy, as it was at a revision, made a choice in a state."""
    own, met = _in_state(folder, frozen, policy, revision, state)
    if own.task.agree(choice, own.model.predict([met])[0]) and (
        found := deciding_object(own.task, own.model, met)
    ):
        return {"text": f"Why {own.task.describe(choice)}: it goes most by the marked row.", "object": found}
    text, feature = reason(own.task, own.model, own.lessons, met, choice)
    return {"text": text, "feature": feature}


def meaning(
    folder: str, frozen: str, policy: str, revision: int, state: Sequence[Any], choice: str
) -> dict[str, Any]:
    """Return the `words` for how a policy reads a lesson's place, and the `choice` that pins that reading."""
    own, met = _in_state(folder, frozen, policy, revision, state)
    return meanings(own.task, own.model, met, own.task.choice(choice))[0]._asdict()


def drawn_map(
    folder: str, frozen: str, policy: str, revision: int, state: Sequence[Any], names: Sequence[str]
) -> dict[str, Any]:
    """Return a policy's map over two features. Without `names`, it is over the two that decide most."""
    own, around = _in_state(folder, frozen, policy, revision, state)
    task = own.task
    features = [feature for feature in own.task.features if feature.kind.numeric]
    if not own.lessons or len(features) < 2:
        raise InputError("A map needs a lesson, and two features that are numbers.")
    if not all(names):
        near = states_near(task, own.lessons, _STATES // 3).states
        names = distil(task, near, own.model.predict(near), own.model).deciding[:2]
    if names[0] == names[1]:
        names = [names[0], next(f.name for f in features if f.name != names[0])]
    actions = [task.place(lesson.action) for lesson in own.lessons]
    return asdict(policy_map(task, own.model, own.lessons, names, around or typical(own.lessons))) | {
        "names": names,
        "features": [[feature.name, feature.title] for feature in features],
        "actions": task.actions,
        "lessons": list(zip(own.refs or [""] * len(actions), actions, strict=True)),
    }
