"""A policy in a file: its fitted model, the lessons that it came from, and decisions that it must still make."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cba_core.config.policy_file import FORMAT, KIND, opened, seal, taught
from cba_core.config.session import Session
from cba_core.enums import SETBACKS
from cba_core.errors import InputError, about, unknown
from cba_core.kinds.values import State, state_from_plain, state_to_plain
from cba_core.method import NO_CONTEXT, Context, Decision, Lesson, Model, Taught
from cba_core.methods.bold import BoldModel, within_ranges
from cba_core.methods.chain import make_method
from cba_core.methods.region import Region
from cba_core.methods.stated.fitted import bound_by
from cba_core.readiness.frozen_verdict import Passed, check_code
from cba_core.robot.policy import Policy
from cba_core.storage.compatibility import changed_meaning
from cba_core.storage.field_record import Standstill
from cba_core.storage.log import Log
from cba_core.storage.meaning import check_meanings, meanings_in, meanings_of, stored_meanings, stored_tables
from cba_core.storage.plain_data import NotPlain, from_plain, to_plain
from cba_core.storage.store import Store
from cba_core.task import Task
from cba_core.task.choice import Choice, choice_text
from cba_core.task.episode import Episode
from cba_core.task.formats import FIRST_FORMAT
from cba_core.task.given_states import state_rows
from cba_core.task.statements import as_json

CHECKS, FEW_CHECKS = 400, 20
_ROUNDING = 0.01  # of a tolerance, by which another computer's arithmetic may change a value
_RECIPE = ("method", "method_options", "seed")
Recipe = Mapping[str, Any]


def freeze(store: Store, recipe: Recipe | None = None, passed: Passed | None = None) -> dict[str, Any]:
    """Return a session's policies as plain data.

    Args:
        store: The session's store.
        recipe: The method and its options. It is needed only if the stored one names a user's files.
        passed: The test that the policies have passed, if any. They are then frozen as they were tested.
    """
    recipe = recipe or store.get("recipe")
    robots = store.get("robots")
    meanings = stored_meanings(store)
    entries = store.entries()[: passed.test.revision if passed else None]
    log = Log(entries, {"autonomy": str(recipe["autonomy"])} if recipe else {})
    policies = {}
    for name, task in store.tasks().items():
        if name in robots.values() and (lessons := log.lessons(name, task)):
            # Of the robots that shared the policy, the most cautious sets its gate.
            autonomy = min(log.autonomy(robot) for robot in robots if robots[robot] == name)
            told = log.told(task)
            region = passed.test.covered(name, task, log) if passed else None
            policies[name] = frozen_policy(told, lessons, _fit(recipe, told, lessons), autonomy, region) | {
                "said": list(map(as_json, log.said(task.name).values())),
                "meaning": meanings.get(name, {}),
                "body": stored_tables(store, name),
            }
    if not policies:
        raise InputError(f"{store.folder}: nothing has been taught, so there is no policy to freeze")
    return {
        "kind": KIND,
        "format": FORMAT,
        "revision": log.revision,
        **{key: recipe[key] for key in _RECIPE},
        "episode": store.get("episode"),
        "policies": policies,
        **({"tested": passed.to_plain()} if passed else {}),
    }


def _fit(recipe: Recipe, task: Task, lessons: Sequence[Lesson]) -> Model:
    return make_method(recipe["method"], task, recipe["seed"], recipe["method_options"]).fit(lessons)


def frozen_policy(
    task: Task, lessons: Sequence[Lesson], model: Model, autonomy: float, region: Region | None = None
) -> dict[str, Any]:
    """Return one policy as its file holds it. It is bold in the `region` in which it has passed a test."""
    probes = _probes(task, lessons)
    deployed = BoldModel(model, partial(region.contains, task)) if region else model
    policy = {
        "task": task.to_dict(),
        "seal": seal(task.to_dict()),
        "autonomy": autonomy,
        "ready": region is not None,
        "region": region and region.to_plain(),
        "lessons": [
            [state_to_plain(x.state), x.action, x.correction, x.uncorrected, x.step_seconds] for x in lessons
        ],
        "checks": [
            [state_to_plain(state), *outcome]
            for state, outcome in zip(probes, outcomes(deployed, probes, autonomy), strict=True)
        ],
    }
    with suppress(NotPlain):
        policy["model"] = to_plain(model)
    return policy


def outcomes(model: Model, states: Sequence[State], autonomy: float) -> list[tuple[str | None, bool]]:
    """Return, for each state, the choice and whether the model asks."""
    return [(d.choice, bool(d.ask)) for d in model.decide_all(states, autonomy, [NO_CONTEXT] * len(states))]


def _probes(task: Task, lessons: Sequence[Lesson]) -> list[State]:
    """Return demonstrated states and states between them, where a changed model would show first."""
    if task.not_numbers:
        # There is nothing between two such values.
        most = FEW_CHECKS if task.heavy else CHECKS
        return [lesson.state for lesson in lessons[::-1][:: len(lessons) // most + 1]]
    rng = np.random.default_rng(0)
    states = np.array([lesson.state for lesson in lessons])
    shown = states[rng.permutation(len(states))[: CHECKS // 2]]
    first, second = states[rng.integers(len(states), size=(2, CHECKS - len(shown)))]
    continuous = np.array([feature.categories is None for feature in task.features])
    between = first + continuous * rng.random((len(first), 1)) * (second - first)
    return [tuple(state) for state in np.vstack([shown, between]).tolist()]


class FrozenModel(Taught):
    """A policy from a frozen file. It keeps the autonomy at which it was frozen, whatever the session's setting."""

    def __init__(self, task: Task, model: Model, autonomy: float) -> None:
        self.task = task
        self.model = model
        self._autonomy = autonomy
        self.taught = task

    def ordered_as(self, task: Task) -> "FrozenModel":
        """Return the same policy, for states that list the same features in another order."""
        other = copy(self)
        other.task = task
        return other

    def decide(self, state: Any, autonomy: float | None = None) -> Decision:
        """Return the decision for `state`, which is a dict, a pandas row or a list. `autonomy` is ignored."""
        [decision] = self.decide_all([self.task.check_state(state)], self._autonomy, [NO_CONTEXT])
        return decision.as_given(self.task, state)

    def decide_all(
        self, states: Sequence[State], autonomy: float, contexts: Sequence[Context]
    ) -> list[Decision]:
        return super().decide_all(states, self._autonomy, contexts)

    def predict(self, states: Any) -> list[Choice]:
        """Return the best choice for each of `states`, which is a list, an array or a DataFrame."""
        given = state_rows(states)
        choices = super().predict(self.task.check_states(given)) if given else []
        return [one and self.task.choice_given(one, state) for one, state in zip(choices, given, strict=True)]

    def convert(self, states: Sequence[State]) -> list[State]:
        return [self.taught.state_from(self.task, state) for state in states]


@dataclass(frozen=True)
class Change:
    """A state in which a policy no longer does what it did. Each side is an action and whether it asks."""

    policy: str
    state: Mapping[str, Any]
    before: tuple[str | None, bool]
    after: tuple[str | None, bool]


def load_frozen(
    path: Path | str, recipe: Recipe | None = None, encoders: Mapping[str, str] | None = None
) -> dict[str, FrozenModel]:
    """Return each policy in a file, by name. One that no longer makes its recorded decisions is refused.

    Args:
        path: The file that `cba freeze` wrote.
        recipe: A session's method and options. They are needed only if the policy was taught with a user's files.
        encoders: By feature, where an encoder is to be found if its folder is not on this computer.
    """
    with opened(Path(path)) as data:
        data["policies"] = {
            name: _relocated(policy, encoders or {}) for name, policy in data["policies"].items()
        }
        source = runnable_recipe(data, recipe)
        return {name: _load(name, policy, source) for name, policy in data["policies"].items()}


def runnable_recipe(data: Mapping[str, Any], recipe: Recipe | None) -> Recipe:
    """Return how a file was fitted. The user's own files are run only if a session's `recipe` names the very same."""
    own = recipe if recipe and all(recipe[key] == data[key] for key in _RECIPE[:2]) else {}
    return {key: data[key] for key in _RECIPE} | {key: own[key] for key in _RECIPE[:2] if own}


def _relocated(policy: dict[str, Any], encoders: Mapping[str, str]) -> dict[str, Any]:
    named = {f["encoder"]: f["name"] for f in policy["task"]["features"] if f.get("encoder")}
    moved = {
        old: encoders[name]
        for old, name in named.items()
        if name in encoders and old.startswith("/") and not Path(old).is_dir()
    }

    def relocate(item: dict[str, Any]) -> dict[str, Any]:
        return item | {"encoder": moved[item["encoder"]]} if item.get("encoder") in moved else item

    return json.loads(json.dumps(policy), object_hook=relocate) if moved else policy


def field_changes(frozen: dict[str, Any], standstills: Sequence[Standstill]) -> list[Change]:
    """Return the states in which a newly frozen policy differs from the one that stood still in the field."""
    changes = []
    for name, policy in frozen["policies"].items():
        if own := [standstill for standstill in standstills if standstill.policy == name]:
            model = _load(name, policy, frozen)
            for old in own:
                [new] = model.decide_all([model.task.check_state(old.state)], 1.0, [NO_CONTEXT])
                before = (old.action or None, old.reason not in SETBACKS)
                if not _same(model.task, before, (new.choice, new.ask)):
                    changes.append(Change(name, old.state, before, (new.choice, new.ask)))
    return changes


def convert(path: Path) -> tuple[dict[str, Any], list[Change], int]:
    """Fit a file's lessons anew. Return the new file, the recorded decisions that differ, and the number of all."""
    with opened(path) as data:
        policies = {}
        changes = []
        for name, policy in data["policies"].items():
            task, lessons = taught(policy)
            model = _fit(data, task, lessons)
            said = {"said": policy.get("said", [])}
            policies[name] = frozen_policy(task, lessons, model, policy["autonomy"]) | said
            changes += _changes(name, policy, task, model)
            policies[name] |= {key: policy.get(key, {}) for key in ("meaning", "body", "skills")}
        recorded = sum(len(policy["checks"]) for policy in data["policies"].values())
        data.pop("tested", None)
        data.pop("skill_regions", None)
        return data | {"format": FORMAT, "policies": policies}, changes, recorded


def _load(name: str, policy: dict[str, Any], recipe: Recipe) -> FrozenModel:
    task = Task.from_dict(policy["task"])
    if not policy["lessons"] or not policy["checks"]:
        raise InputError(f"policy {name!r} has no lessons or no recorded decisions")
    model = from_plain(policy["model"]) if "model" in policy else _fit(recipe, *taught(policy))
    if "model" in policy and not isinstance(model, Model):
        raise TypeError("no model")
    if region := policy.get("region"):
        model = BoldModel(model, partial(Region.from_plain(region).contains, task))
    elif policy.get("ready"):
        recorded = {state_from_plain(state) for state, *_ in policy["checks"]}
        model = BoldModel(model, partial(within_ranges, task, recorded))
    if changes := _changes(name, policy, task, model):
        raise InputError(
            f"policy {name!r} no longer makes {len(changes)} of its {len(policy['checks'])} recorded decisions, so "
            "it will not be run. `cba convert` writes a new file from its lessons, and shows where they differ"
        )
    return FrozenModel(task, model, policy["autonomy"])


def _changes(name: str, policy: dict[str, Any], task: Task, model: Model) -> list[Change]:
    states = [state_from_plain(state) for state, *_ in policy["checks"]]
    rows = zip(states, policy["checks"], outcomes(model, states, policy["autonomy"]), strict=True)
    return [
        Change(name, task.named(state), (action, ask), now)
        for state, (_, action, ask), now in rows
        if not _as_recorded(task, (action, ask), now)
    ]


def _as_recorded(task: Task, recorded: tuple[str | None, bool], now: tuple[str | None, bool]) -> bool:
    """Return whether a decision is the recorded one. The first format of a task recorded only six digits."""
    if task.format == FIRST_FORMAT and now[0]:
        choice = task.choice(now[0])
        six_digits = {name: f"{value + 0.0:.6g}" for name, value in choice.values.items()}
        if recorded == (choice_text(choice.action, six_digits), now[1]):
            return True
    return _same(task, recorded, now, _ROUNDING)


def _same(task: Task, one: tuple[str | None, bool], other: tuple[str | None, bool], share: float = 1) -> bool:
    return one == other or bool(one[0] and one[1] == other[1] and task.agree(one[0], other[0], share))


def frozen_policies(session: Session) -> dict[str, Policy]:
    """Return the policies in a session's frozen file, once they have been checked against its tasks."""
    path = session.file(session.frozen)
    with opened(path) as data:
        check_code(data.get("tested"), session)
    encoders = {f.name: f.encoder for task in session.policies.values() for f in task.features if f.encoder}
    models = load_frozen(path, session.recipe, encoders)
    policies = {}
    check_frozen_meanings(session)
    with about(str(path)):
        for name, task in session.policies.items():
            model = models.get(name) or models.get(task.name)
            if model is None:
                raise InputError(unknown("policy", name, models))
            if change := changed_meaning(model.task, _without_new_guards(task, model.task, session.episode)):
                raise InputError(f"frozen for another task: {change}")
            policies[name] = Policy(name, None, bound_by(task, model.ordered_as(task)))
    return policies


def _without_new_guards(task: Task, taught: Task, episode: Episode) -> Task:
    """Return a task without the features that it has gained only for its "never" rules, or to end an episode.

    Those rules hold for a policy that does not know the features.
    """
    guards = {name for rule in task.rules if rule.never for name in task.names_in(rule.when)}
    guards |= {name for text in episode.conditions for name in task.names_in(text)}
    return task.restricted({*task.names} - (guards - {*taught.names}), task.actions)


def check_frozen_meanings(session: Session) -> list[str]:
    """Refuse a session whose sources or primitives are not those that were taught. Return notes on accepted changes."""
    taught = meanings_in(path := session.file(session.frozen))
    if not any(taught.values()) and any(robot.driver_options for robot in session.robots):
        return [
            f"{path} does not say which sources and primitives it was taught with; freeze its session again."
        ]
    with about(str(path)):
        return check_meanings(taught, meanings_of(session), session.accept_changes)
