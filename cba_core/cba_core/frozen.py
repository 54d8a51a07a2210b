"""A validated policy in a file: its lessons, its recipe, and decisions that it must still make."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np

from cba_core import limits
from cba_core.config.session import Session
from cba_core.errors import InputError, about, unknown
from cba_core.method import Decision, Lesson, Model, make_method
from cba_core.robot.policy import Policy
from cba_core.storage.compatibility import changed_meaning
from cba_core.storage.log import Log
from cba_core.storage.store import Store
from cba_core.storage.user_files import read_limited
from cba_core.task import State, Task

KIND = "cba frozen policy"
FORMAT = 2  # in format 1, lessons end before their step_seconds
CHECKS = 400


def freeze(store: Store) -> dict[str, Any]:
    """Everything that is needed to rebuild the session's policies, as plain data."""
    recipe, robots = store.get("recipe"), store.get("robots")
    log = Log(store.entries(), {"autonomy": str(recipe["autonomy"])} if recipe else {})
    policies = {}
    for name, task in store.tasks().items():
        if lessons := log.lessons(name):
            # Of the robots that shared the policy, the most cautious sets its gate.
            autonomy = min(float(log.setting("autonomy", robot)) for robot in robots if robots[robot] == name)
            model = make_method(recipe["method"], task, recipe["seed"], recipe["method_options"]).fit(lessons)
            policies[name] = {
                "task": task.to_dict(),
                "autonomy": autonomy,
                "lessons": [astuple(lesson) for lesson in lessons],
                "checks": [[state, *_outcome(model, state, autonomy)] for state in _probes(task, lessons)],
            }
    if not policies:
        raise InputError(f"{store.folder}: nothing has been taught, so there is no policy to freeze")
    method = {key: recipe[key] for key in ("method", "method_options", "seed")}
    return {"kind": KIND, "format": FORMAT, "revision": log.revision, **method, "policies": policies}


def _outcome(model: Model, state: State, autonomy: float) -> list[Any]:
    decision = model.decide(state, autonomy)
    return [decision.action, bool(decision.ask)]


def _probes(task: Task, lessons: Sequence[Lesson]) -> list[State]:
    """Demonstrated states, and states between them, where a changed model would show first."""
    rng, states = np.random.default_rng(0), np.array([lesson.state for lesson in lessons])
    shown = states[rng.permutation(len(states))[: CHECKS // 2]]
    first, second = states[rng.integers(len(states), size=(2, CHECKS - len(shown)))]
    continuous = np.array([feature.categories is None for feature in task.features])
    between = first + continuous * rng.random((len(first), 1)) * (second - first)
    return [tuple(state) for state in np.vstack([shown, between]).tolist()]


class FrozenModel:
    """Keeps the gate at which the policy was validated, whatever the session's setting."""

    def __init__(self, task: Task, model: Model, autonomy: float) -> None:
        self.task, self._model, self._autonomy = task, model, autonomy
        self._taught_names = task.names

    def ordered_as(self, task: Task) -> "FrozenModel":
        """The same policy, for states that list the same features in another order."""
        other = copy(self)
        other.task = task
        return other

    def decide(self, state: Any, autonomy: float | None = None) -> Decision:
        return self._model.decide(self._as_taught(self.task.check_state(state)), self._autonomy)

    def predict(self, states: Any) -> list[str]:
        checked = [self._as_taught(state) for state in self.task.check_states(states)]
        return self._model.predict(checked) if checked else []

    def _as_taught(self, state: State) -> State:
        return tuple(state[self.task.index(name)] for name in self._taught_names)


def load_frozen(path: Path | str) -> dict[str, FrozenModel]:
    """Rebuild each policy in a file, and refuse one that no longer makes its recorded decisions."""
    with _opened(Path(path)) as data:
        return {name: _rebuild(name, policy, data) for name, policy in data["policies"].items()}


def frozen_lessons(path: Path) -> dict[str, tuple[Task, list[Lesson]]]:
    """What each policy in a file was taught, whether or not it can still be run."""
    with _opened(path) as data:
        return {name: _taught(policy) for name, policy in data["policies"].items()}


@contextmanager
def _opened(path: Path) -> Iterator[dict[str, Any]]:
    with about(str(path)):
        try:
            data = json.loads(read_limited(path, limits.DATA_FILE_BYTES))
            if data["kind"] != KIND:
                raise InputError("not a frozen policy; make one with cba freeze")
            if data["format"] > FORMAT:
                raise InputError(f"written by a newer cba (format {data['format']}); upgrade cba to run it")
            yield data
        except InputError:
            raise
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise InputError(f"not a frozen policy, or damaged ({type(error).__name__}: {error})") from None


def _taught(policy: dict[str, Any]) -> tuple[Task, list[Lesson]]:
    task = Task.from_dict(policy["task"])
    return task, [
        Lesson(task.check_state(state), task.check_action(a), *rest) for state, a, *rest in policy["lessons"]
    ]


def _rebuild(name: str, policy: dict[str, Any], data: dict[str, Any]) -> FrozenModel:
    task, lessons = _taught(policy)
    if not lessons or not policy["checks"]:
        raise InputError(f"policy {name!r} has no lessons or no recorded decisions")
    model = make_method(data["method"], task, data["seed"], data["method_options"]).fit(lessons)
    changed = sum(
        _outcome(model, tuple(state), policy["autonomy"]) != rest for state, *rest in policy["checks"]
    )
    if changed:
        raise InputError(
            f"policy {name!r} no longer makes {changed} of its {len(policy['checks'])} recorded decisions, so it "
            "will not be run. Install the versions that froze it, or start a session --from this file, "
            "validate it and freeze it anew"
        )
    return FrozenModel(task, model, policy["autonomy"])


def frozen_policies(session: Session) -> dict[str, Policy]:
    path = session.file(session.frozen)
    models, policies = load_frozen(path), {}
    with about(str(path)):
        for name, task in session.policies.items():
            model = models.get(name) or models.get(task.name)
            if model is None:
                raise InputError(unknown("policy", name, models))
            if change := changed_meaning(model.task, task):
                raise InputError(f"frozen for another task: {change}")
            policies[name] = Policy(name, None, model.ordered_as(task))
    return policies
