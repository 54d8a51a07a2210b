"""Frozen policies as steps of another: how they run, learn from a session's answers, and are written back."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import or_
from pathlib import Path
from typing import Any

from cba_core.config.policy_file import FORMAT, digest_of, only_policy, opened, taught
from cba_core.config.session import Session
from cba_core.errors import InputError, about
from cba_core.frozen import FrozenModel, Recipe, frozen_policy, load_frozen, runnable_recipe
from cba_core.method import Lesson, Model
from cba_core.methods.bold import BoldModel
from cba_core.methods.chain import Chain, make_method
from cba_core.methods.region import Region
from cba_core.readiness.frozen_verdict import Passed
from cba_core.robot.policy import Policy
from cba_core.storage.log import Log
from cba_core.storage.meaning import FIXED_FRAME, check_meanings, meaning_on
from cba_core.storage.store import Store
from cba_core.task import Task
from cba_core.task.statements import Statement, as_json
from cba_core.task.taught_skill import TaughtSkill, within


@dataclass(frozen=True)
class SkillFile:
    """What a taught skill's file holds. `task` has the skill's name."""

    path: Path
    data: Mapping[str, Any]
    task: Task
    lessons: Sequence[Lesson]

    @classmethod
    def read(cls, path: Path) -> "SkillFile":
        with opened(path) as data:
            task, lessons = taught(only_policy(data))
            return cls(path, data, replace(task, name=path.stem), lessons)

    @property
    def policy(self) -> dict[str, Any]:
        return only_policy(self.data)

    @property
    def region(self) -> Region | None:
        """Where it has passed a test, if it has."""
        return Region.from_plain(plain) if (plain := self.policy.get("region")) else None

    def with_answers(self, log: Log) -> list[Lesson]:
        """Return its lessons and those of a session. The file may hold these already, and undone ones too."""
        name = self.task.name
        answers = log.lessons(name, self.task)
        standing = {(one.state, one.action) for one in answers}
        asked = {label.state for label in log.labels.values() if label.policy == name}
        own = self.data.get("improved", {}).get("lessons", len(self.lessons))
        kept = (one for at, one in enumerate(self.lessons) if at < own or one.state not in asked)
        return [*(one for one in kept if (one.state, one.action) not in standing), *answers]

    def is_unchanged_by(self, lessons: Sequence[Lesson], said: Iterable[Statement]) -> bool:
        known = {*self.task.rules, *self.task.definitions}
        return list(lessons) == list(self.lessons) and known.issuperset(said)

    def method(self, recipe: Recipe | None) -> Chain:
        """Return what fitted it. A session's `recipe` is needed only if that was a user's own code."""
        own = runnable_recipe(self.data, recipe)
        return make_method(own["method"], self.task, own["seed"], own["method_options"])


class SkillPolicy(Policy):
    """Is the frozen policy until a teacher adds to it. It then stays bold only where it has passed its test."""

    def __init__(self, file: SkillFile, frozen: Model | None, recipe: Recipe) -> None:
        super().__init__(file.task.name, file.method(recipe), frozen)
        self._file = file
        self._frozen = frozen

    def _lessons(self, log: Log, task: Task) -> list[Lesson]:
        return self._file.with_answers(log)

    def _fit(self, method: Chain, lessons: Sequence[Lesson], said: Sequence[Statement]) -> Model | None:
        if self._file.is_unchanged_by(lessons, said):
            return self._frozen
        model = _bold_in(method.fit(lessons, said), self._file.task, [self._file.region])
        return FrozenModel(self._file.task, model, self._file.policy["autonomy"])


def _bold_in(model: Model, task: Task, regions: Iterable[Region | None]) -> Model:
    region = _union(regions)
    return BoldModel(model, partial(region.contains, task)) if region else model


def _union(regions: Iterable[Region | None]) -> Region | None:
    known = [region for region in regions if region]
    return reduce(or_, known) if known else None


def frozen_skills(
    skills: Iterable[TaughtSkill], callers: Iterable[Path], recipe: Recipe | None = None
) -> dict[str, Policy]:
    """Return each skill as it is deployed. It is bold wherever the tests of the policies that use it have been."""
    files = {skill.name: skill for skill in skills}
    tested = []
    for path in [*callers, *(skill.path for skill in files.values() if skill.skills)]:
        with opened(path) as data:
            tested += [
                (one["digest"], Region.from_plain(one["region"])) for one in data.get("skill_regions", ())
            ]
    policies = {}
    for name, skill in files.items():
        [model] = load_frozen(skill.path, recipe).values()
        regions = (region for digest, region in tested if digest == skill.digest)
        policies[name] = Policy(name, None, _bold_in(model, skill.task, regions))
    return policies


def skill_policies(session: Session) -> dict[str, Policy]:
    """Return the policy of each of a session's taught skills. They learn, unless the session is frozen."""
    if not session.skills:
        return {}
    check_skill_meanings(session)
    if session.frozen:
        return frozen_skills(session.skills.values(), [session.file(session.frozen)], session.recipe)
    frozen = frozen_skills(session.skills.values(), [], session.recipe)
    files = {name: SkillFile.read(skill.path) for name, skill in session.skills.items()}
    return {name: SkillPolicy(files[name], frozen[name].model, session.recipe) for name in files}


def check_skill_meanings(session: Session) -> list[str]:
    """Refuse a source or a primitive with which a skill was not taught. Return notes on accepted ones."""
    notes = []
    different = {id(robot.driver_options): robot for robot in session.robots}
    for robot in different.values():
        meaning = meaning_on(robot)
        for skill in within(robot.skills):
            names = {f"features.{own}": f"features.{body}" for own, body in skill.features.items()}
            names |= {f"primitives.{own}": f"primitives.{body}" for own, body in skill.actions.items()}
            names[FIXED_FRAME] = FIXED_FRAME
            now = {own: meaning[body] for own, body in names.items() if body in meaning}
            if now:
                with opened(skill.path) as data:
                    then = only_policy(data).get("meaning", {})
                    notes += check_meanings({"": then}, {"": now}, session.accept_changes)
    return list(dict.fromkeys(notes))


def stored_skills(store: Store) -> dict[str, SkillFile]:
    """Return the file of each taught skill that a stored session has used, by its name."""
    with about(str(store.folder)):
        return {name: SkillFile.read(Path(path)) for name, path in store.get("skill_files", {}).items()}


def improved_skills(store: Store, recipe: Recipe | None, passed: Passed | None) -> dict[Path, str]:
    """Return the new text of each skill's file that a session has added to."""
    log = Log(store.entries()[: passed.test.revision if passed else None])
    improved = {}
    for name, file in stored_skills(store).items():
        lessons = file.with_answers(log)
        said = [one for one in log.said(name).values() if not file.is_unchanged_by(file.lessons, [one])]
        if file.is_unchanged_by(lessons, said):
            continue
        # With its new lessons it has been tested only as a step of this session's policy.
        region = _union([file.region, passed.test.covered(name, file.task, log)]) if passed else None
        [key] = file.data["policies"]
        task = replace(file.task.told(tuple(said)), name=file.policy["task"]["name"])
        model = file.method(recipe).fit(lessons, said)
        policy = {k: v for k, v in file.policy.items() if k != "model"}
        policy |= frozen_policy(task, lessons, model, policy["autonomy"], region)
        policy["said"] = [*policy.get("said", ()), *map(as_json, said)]
        origin = file.data.get("improved", {})
        if origin.get("session") != store.get("id"):
            origin = {
                "session": store.get("id"),
                "digest": digest_of(file.path),
                "lessons": len(file.lessons),
            }
        data = {k: v for k, v in file.data.items() if k != "tested"}
        improved[file.path] = json.dumps(
            data | {"format": FORMAT, "policies": {key: policy}, "improved": origin}
        )
    return improved


def check_no_circle(store: Store, file: Path) -> None:
    """Refuse to freeze a session into a file that is one of its own steps."""
    if str(file.resolve()) in store.get("skill_files", {}).values():
        raise InputError(
            f"{file} is a step of this policy, which would then call itself; choose another name"
        )


def with_skills_named(
    frozen: dict[str, Any], store: Store, file: Path, passed: Passed | None
) -> dict[str, Any]:
    """Return a frozen policy that names its skills from its own `file`, and covers their files as they are now."""
    if not (paths := store.get("skill_files", {})):
        return frozen
    folder = file.resolve().parent
    policies = {}
    for name, policy in frozen["policies"].items():
        calls = store.get("skills", {}).get(name, {}).items()
        skills = {action: one | {"policy": os.path.relpath(one["policy"], folder)} for action, one in calls}
        policies[name] = policy | {"skills": skills}
    if not passed:
        return frozen | {"policies": policies}
    regions = [
        {"digest": digest_of(Path(paths[name])), "region": region.to_plain()}
        for name, region in passed.test.regions.items()
        if name in paths
    ]
    tested = Passed(passed.test, passed.subject.as_now()).to_plain()
    return frozen | {"policies": policies, "skill_regions": regions, "tested": tested}
