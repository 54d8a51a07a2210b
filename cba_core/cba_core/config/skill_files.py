"""Reads the frozen policies that a robot's primitives name, and works out what its body has to sense and do."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from cba_core.config.policy_file import damage_explained, digest_of, only_policy, opened
from cba_core.errors import InputError, about, unknown
from cba_core.kinds import units
from cba_core.task import Task
from cba_core.task.action import Action
from cba_core.task.episode import Episode
from cba_core.task.expressions import Expression, written
from cba_core.task.feature import Feature
from cba_core.task.remembering import definitions_without_past
from cba_core.task.taught_skill import Skills, TaughtSkill

DEPTH = 8  # Skills may lie this deep within each other.
USES = 200  # A robot has at most this many, counted at every depth.
Tables = Mapping[str, Mapping[str, Any]]  # a driver's `features` and `primitives`

_ENDS = ("success", "failure", "seconds")


def policy_primitives(options: Mapping[str, Any]) -> dict[str, Mapping[str, Any]]:
    """Return the primitives among a driver's options that are policies."""
    primitives = options.get("primitives")
    listed = primitives.items() if isinstance(primitives, Mapping) else ()
    return {str(name): one for name, one in listed if isinstance(one, Mapping) and "policy" in one}


class Body:
    """Gathers what a robot senses and does: first for its own task, and then for each of its skills.

    Args:
        task: The robot's own task.
        delegated: Those of its actions that are taught skills.
        tables: The sources and primitives of its driver, if that has any. A skill then brings its own.
        served: Whether goals give the features that are meant for them, so that the body need not.
    """

    def __init__(self, task: Task, delegated: Sequence[str], tables: Tables | None, served: bool) -> None:
        self.tables = {key: dict(table) for key, table in tables.items()} if tables else None
        self._own = task
        self._served = served
        present = (feature for feature in task.features if not feature.remembers)
        self._features = {one.name: one.as_sensed for one in present if not self._left_to_goal(one)}
        self._actions = {name: task.action(name) for name in task.actions if name not in delegated}
        self._files: dict[Path, dict[str, Any]] = {}
        self._names: dict[str, Path] = {}
        self._uses = 0

    @property
    def is_own_task(self) -> bool:
        """Whether the body senses and does just what the robot's own task says."""
        return not self._uses and len(self._features) == sum(not one.remembers for one in self._own.features)

    @property
    def task(self) -> Task:
        """The task of the body alone. It remembers nothing."""
        features = list(self._features.values())
        actions = [replace(action, key="") for action in self._actions.values()]
        define = definitions_without_past(features, self._own.define)
        return Task(features, actions, self._own.name, define=define, accepted=self._own.accepted)

    def _left_to_goal(self, feature: Feature) -> bool:
        has_source = self.tables is not None and feature.name in self.tables["features"]
        return self._served and feature.source == "goal" and not has_source

    def skills(
        self, caller: Task, primitives: Mapping[str, Mapping[str, Any]], folder: Path, callers: Sequence[Path]
    ) -> dict[str, TaughtSkill]:
        """Return the skill of each action. `callers` are the files of the policies that these are steps of."""
        skills = {}
        for action, options in primitives.items():
            with about(f"primitives.{action}"):
                path = folder / Path(options["policy"]).expanduser()
                skills[action] = self.skill(
                    path, options, callers, caller, caller.action(caller.check_name(action))
                )
        return skills

    def skill(
        self,
        path: Path,
        options: Mapping[str, Any],
        callers: Sequence[Path],
        caller: Task | None = None,
        action: Action | None = None,
    ) -> TaughtSkill:
        """Return the skill in a file, and add what it needs to the body. One that a goal runs has no `caller`."""
        path = path.resolve()
        self._check_place(path, callers)
        policy = self._read(path)
        task: Task = policy["task"]
        with about(path.name), damage_explained():
            episode = _episode(task, policy["episode"] | options.get("episode", {}), needs_end=bool(caller))
            given = _given(task, options.get("given", {}), caller, action) if caller and action else {}
            sensed = (f for f in task.sensed if f.name not in given and (caller or not self._left_to_goal(f)))
            features = {feature.name: self._add_feature(path.stem, feature, policy) for feature in sensed}
            skills = self.skills(task, policy["skills"], path.parent, [*callers, path])
            own = (task.action(name) for name in task.actions if name not in skills)
            actions = {one.name: self._add_action(path.stem, one, policy) for one in own}
        return TaughtSkill(path.stem, path, policy["digest"], task, episode, given, features, actions, skills)

    def _check_place(self, path: Path, callers: Sequence[Path]) -> None:
        if path in callers:
            circle = " > ".join(one.name for one in [*callers[callers.index(path) :], path])
            if callers == [path]:
                raise InputError(
                    f"{path.name} is a step of this session's policy, and cannot also be that policy; "
                    "give the session file that it was taught with"
                )
            raise InputError(f"these policies would be steps of each other in a circle: {circle}")
        self._uses += 1
        if len(callers) >= DEPTH or self._uses > USES:
            raise InputError(f"a robot has at most {USES} taught skills, and they lie at most {DEPTH} deep")
        if self._names.setdefault(path.stem, path) != path:
            raise InputError(
                f"{path} and {self._names[path.stem]} would both be called {path.stem!r}; rename one"
            )

    def _read(self, path: Path) -> dict[str, Any]:
        if path not in self._files:
            with opened(path) as data:
                policy = only_policy(data)
                self._files[path] = {
                    "task": replace(Task.from_dict(policy["task"]), name=path.stem),
                    "episode": dict(data.get("episode") or {}),
                    "skills": dict(policy.get("skills", {})),
                    "body": dict(policy.get("body", {})),
                    "digest": digest_of(path),
                }
        return self._files[path]

    def _add_feature(self, skill: str, feature: Feature, policy: Mapping[str, Any]) -> str:
        """Return the name under which the body reports a skill's feature."""
        known = self._features.get(feature.name)
        # A driver reads the range too, as when a laser finds nothing.
        alike = known is None or (
            _same_scale(known, feature) and not (self.tables and known.range != feature.range)
        )
        name = self._name("features", skill, feature.name, policy, known is not None, alike)
        if name != feature.name and "shared" in (feature.source, known and known.source):
            raise InputError(
                f"its shared feature {feature.name!r} is not the same as the robot's of that name"
            )
        # A body may go without a feature only if no policy needs it to be sensed.
        if name not in self._features or feature.source == "shared" or self._features[name].source == "goal":
            self._features[name] = replace(
                self._features.get(name, feature), name=name, source=feature.source
            )
        return name

    def _add_action(self, skill: str, action: Action, policy: Mapping[str, Any]) -> str:
        """Return the name under which the body carries out a skill's action."""
        known = self._actions.get(action.name)
        alike = known is None or known.parameters == action.parameters
        name = self._name("primitives", skill, action.name, policy, known is not None, alike)
        self._actions.setdefault(name, replace(action, name=name))
        return name

    def _name(
        self, table: str, skill: str, name: str, policy: Mapping[str, Any], taken: bool, alike: bool
    ) -> str:
        """Share a name with the rest of the robot where it means the same, and else put the skill's name before it."""
        if self.tables is None:
            if not alike:
                raise InputError(
                    f"its {name!r} is declared otherwise than the robot's {name!r}; make them the same"
                )
            return name
        entries = self.tables[table]
        taught = policy["body"].get(table, {}).get(name)
        differs = taken and taught is not None and _as_json(entries.get(name)) != _as_json(taught)
        own = f"{skill}.{name}" if differs or not alike or f"{skill}.{name}" in entries else name
        if own not in entries:
            if taught is None and name not in entries:
                raise InputError(
                    f"the file does not say what its {name!r} is; add that to the driver's {table}"
                )
            entries[own] = entries[name] if taught is None else taught
        return own


def _as_json(entry: Any) -> Any:
    return json.loads(json.dumps(entry, default=str))


def _same_scale(one: Feature, other: Feature) -> bool:
    """Return whether the same value in a state means the same for both."""
    if len(one.each or ()) != len(other.each or ()) or one.compute or type(one.kind) is not type(other.kind):
        return False
    attributes = zip(one.each or (), other.each or (), strict=True)
    return (
        (one.codes, one.unseen, one.most, one.position)
        == (other.codes, other.unseen, other.most, other.position)
        and (one.point, one.orientation) == (other.point, other.orientation)
        and (not (one.unit and other.unit) or units.factor(one.unit, other.unit) == 1)
        and all(mine.name == theirs.name and _same_scale(mine, theirs) for mine, theirs in attributes)
    )


def _episode(task: Task, keys: Mapping[str, Any], needs_end: bool) -> Episode:
    taught = Episode(**keys)
    episode = taught.using_only(task.known_names)
    if (needs_end and not episode.judges_success) or episode.success != taught.success:
        raise InputError(
            "nothing in its own features says when it is done. Say that under 'episode', beside 'policy'"
        )
    episode.check(task)
    return episode


def _given(task: Task, stated: Mapping[str, Any], caller: Task, action: Action) -> dict[str, str]:
    """Return an expression for each feature of a skill that its caller gives it."""
    sensed = {feature.name: feature for feature in task.sensed}
    values = [one.name for one in action.parameters]
    worked_out = [one.name for one in caller.features if one.compute or one.source == "goal"]
    given = {name: written(name) for name in (*values, *worked_out, *caller.define) if name in sensed}
    given |= {str(name): str(text) for name, text in stated.items()}
    for name, text in given.items():
        with about(f"given.{name}"):
            if name not in sensed:
                raise InputError(unknown("feature", name, sensed))
            unit = getattr(caller.check_value(text, action.name), "unit", "")
            if unit and sensed[name].unit and units.factor(unit, sensed[name].unit) != 1:
                raise InputError(f"{text} is in {unit}, but the skill was taught in {sensed[name].unit}")
    used = {name for text in given.values() for name in Expression(text).names}
    for parameter in action.parameters:
        if parameter.name not in used:
            raise InputError(
                f"the parameter {parameter.name!r} is not used; say under 'given' what it is to the skill"
            )
        if parameter.of:
            caller.features[caller.index(parameter.of)].identity()
    return given


def as_primitives(skills: Skills) -> dict[str, dict[str, Any]]:
    """Return skills as a session file would name them, with whole paths."""
    return {
        action: {
            "policy": str(skill.path),
            "given": dict(skill.given),
            "episode": {key: value for key in _ENDS if (value := getattr(skill.episode, key))},
        }
        for action, skill in skills.items()
    }
