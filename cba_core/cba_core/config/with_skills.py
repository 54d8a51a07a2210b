"""Fits a session's robots with their taught skills."""

import json
from dataclasses import replace
from typing import Any

from cba_core.config.session import RobotSpec, Session
from cba_core.config.skill_files import Body, as_primitives, policy_primitives
from cba_core.config.yaml_file import check
from cba_core.errors import InputError, about
from cba_core.task import Task
from cba_core.task.episode import Episode

_TABLES = ("features", "primitives")
_TEXT = {"type": "string", "minLength": 1}
_ENDS = {"success": _TEXT, "failure": _TEXT, "seconds": {"type": "number", "exclusiveMinimum": 0}}
_PRIMITIVE = {
    "type": "object",
    "additionalProperties": False,
    "properties": {
        "policy": _TEXT,
        "given": {"type": "object", "additionalProperties": {"type": ["string", "number"]}},
        "episode": {"type": "object", "additionalProperties": False, "properties": _ENDS},
    },
}


def with_skills(session: Session) -> Session:
    """Return the session with each primitive that is a policy replaced by all that this needs of the body."""
    if not (
        session.serve or any(policy_primitives(r.driver_options) or _drives_less(r) for r in session.robots)
    ):
        return session
    given = {robot.name: robot.task for robot in session.robots if robot.task}
    tasks = given if len(given) == len(session.robots) else session.tasks
    fitted: dict[object, dict[str, Any]] = {}  # A large fleet has few different robots.
    robots = []
    for robot in session.robots:
        task = tasks[robot.name]
        key = id(task), robot.driver, json.dumps(robot.driver_options, default=str)
        if key not in fitted:
            with about(f"robot {robot.name}"):
                fitted[key] = _fittings(session, robot, task)
        robots.append(replace(robot, **fitted[key]))
    changed = any(robot.body_task for robot in robots)
    return replace(session, robots=tuple(robots), stated={} if changed else session.stated)


def options_naming_skills(robot: RobotSpec) -> dict[str, Any]:
    """Return a robot's options such that `with_skills` makes the same robot of them again."""
    options = dict(robot.driver_options)
    if robot.skills:
        options["primitives"] = {**options.get("primitives", {}), **as_primitives(robot.skills)}
    return options


def _drives_less(robot: RobotSpec) -> bool:
    """Return whether a driver's objects lack some of the task's attributes, because those are remembered."""
    features = robot.task.features if robot.task and robot.body != "sim" else ()
    return any(feature.as_sensed is not feature for feature in features)


def _fittings(session: Session, robot: RobotSpec, task: Task) -> dict[str, Any]:
    options = dict(robot.driver_options)
    policies = policy_primitives(options)
    check({"primitives": policies}, {"properties": {"primitives": {"additionalProperties": _PRIMITIVE}}})
    if policies:
        options["primitives"] = {k: v for k, v in options["primitives"].items() if str(k) not in policies}
    tables = {key: options.get(key, {}) for key in _TABLES}
    has_tables = (robot.driver == "base" or "features" in options) and all(
        isinstance(table, dict) for table in tables.values()
    )
    body = Body(task, list(policies), tables if has_tables else None, session.serve)
    callers = [session.file(session.frozen).resolve()] if session.frozen else []
    skills = body.skills(task, policies, session.path.parent, callers)
    for file in session.also:
        path = session.file(file).resolve()
        if path.stem in skills and skills[path.stem].path == path:
            continue
        if path.stem in (*task.actions, *skills):
            raise InputError(
                f"{path}: a goal could not tell it from the action {path.stem!r}; rename the file"
            )
        skills[path.stem] = body.skill(path, {}, callers)
    if body.is_own_task and not _drives_less(robot):
        return {}
    body_task = body.task
    if not options.get("primitives"):
        options.pop("primitives", None)
    if robot.body == "sim" and not session.serve:
        body_task = _judged_in_world(session.episode, task, body_task)
    options |= body.tables or {}
    return {"task": task, "body_task": body_task, "skills": skills, "driver_options": options}


def _judged_in_world(episode: Episode, task: Task, body: Task) -> Task:
    """A simulated world ends its own episodes, and sees only the primitives."""
    try:
        features = {one.name: one for one in body.features}
        features |= {one.name: one for one in task.features if one.looks_back and one.name in episode.names}
        body = replace(body, features=list(features.values())).remembering(episode.conditions)
        if lacking := sorted(episode.names & {*task.define} - {*body.define}):
            raise InputError(f"{lacking[0]!r} remembers")
        return body
    except InputError as error:
        raise InputError(
            f"episode: a simulated world cannot remember taught skills; say it by what the robot senses ({error})"
        ) from None
