"""Turns a session file into a Session, or says what is wrong with it."""

import inspect
from collections import Counter
from collections.abc import Mapping
from dataclasses import fields, replace
from functools import cache
from pathlib import Path
from typing import Any

from cba_core import limits, plugins
from cba_core.config.composed import Composed
from cba_core.config.judged import Judged
from cba_core.config.policy_file import opened
from cba_core.config.ros_simulator import check_ros_simulator, with_ros_simulator
from cba_core.config.session import Console, Phases, Ready, RobotSpec, Script, Session
from cba_core.config.with_skills import with_skills
from cba_core.config.yaml_file import check, read_own_yaml, read_yaml
from cba_core.errors import InputError, about, unknown
from cba_core.kinds.computed import Computed
from cba_core.task import Task
from cba_core.task.episode import Episode
from cba_core.task.feature import Feature
from cba_core.task.parameter import Parameter
from cba_core.task.statements import Rule
from cba_core.task.taught_skill import within

_ROBOT_KEYS = ("body", "driver", "driver_options", "task")
_STATED = ("define", "rules", "keep_going")
_NEVER_IN_A_FILE = ("accept_changes", "serve", "also")
_OPTIONAL = {
    one.name for part in (Task, Feature, Parameter, Computed) for one in fields(part) if one.default is None
}


def load_session(path: Path | str, overrides: Mapping[str, Any] | None = None) -> Session:
    """Read a session file. `overrides` has the file's own keys, and wins over it."""
    path = Path(path)
    with about("options given"):
        overrides = dict(overrides or {})
        once = {key: value for key in _NEVER_IN_A_FILE if (value := overrides.pop(key, None))}
        overrides = _checked(overrides) | once
    with about(str(path)):
        data = _checked(read_yaml(path))
        folder = path.absolute().parent
        data, changes = with_ros_simulator(data, overrides)
        data = _overridden(with_references(data, folder), with_references(changes, Path.cwd(), folder))
        built = _build(path.absolute(), dict(data), overrides)
        _check_plugins(built)
        session = _completed(built)
    if session.frozen and not session.episode.ends:
        episode = _tested_episode(session, data.get("episode", {}))
        with about(str(path)):
            return _completed(replace(built, episode=episode)) if episode != session.episode else session
    return session


def _completed(session: Session) -> Session:
    """Return the session with the features that its episode remembers and with its taught skills, or refuse it."""
    with about("episode"):
        own = {id(robot.task): robot.task for robot in session.robots if robot.task}
        tasks = {key: task.remembering(session.episode.conditions) for key, task in own.items()}
    if tasks != own:
        robots = tuple(replace(robot, task=tasks.get(id(robot.task))) for robot in session.robots)
        session = replace(session, robots=robots)
    session = with_skills(session)
    _check_meaning(session)
    return session


def _tested_episode(session: Session, given: Mapping[str, Any]) -> Episode:
    """A frozen policy ends its episodes as it did while it was taught, but for the keys that are `given`."""
    with opened(session.file(session.frozen)) as frozen:
        taught = Episode(**frozen.get("episode") or {})
    episode = replace(taught, **{"evaluations": 0, **{k: v for k, v in given.items() if k != "reset"}})
    tasks = (task.remembering(episode.conditions) for task in session.policies.values())
    sensed = set.intersection(*(set(task.known_names) for task in tasks))
    if episode.names <= sensed:
        return episode
    return session.episode if session.simulated else episode.using_only(sensed)


def _checked(data: Any) -> dict[str, Any]:
    checked: dict[str, Any] = _without_blanks(data)
    check(checked, _schema())
    names = {"name": checked.get("name", "cba")}
    if isinstance(robots := checked.get("robots"), list):
        names |= {f"robots[{n}]": r if isinstance(r, str) else r["name"] for n, r in enumerate(robots)}
    for key, name in names.items():
        with about(key):
            limits.check_ros_name(name)
    return checked


def _without_blanks(value: Any, in_task: bool = False) -> Any:
    """`Task.to_dict` writes null for what is not set."""
    if isinstance(value, list):
        return [_without_blanks(item, in_task) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: _without_blanks(item, in_task or key == "task") if in_task or key in ("task", "robots") else item
        for key, item in value.items()
        if item is not None or not (in_task and key in _OPTIONAL)
    }


@cache
def _schema() -> Any:
    return read_own_yaml(Path(__file__).with_name("session.schema.yaml"))


def with_references(data: Mapping[str, Any], *folders: Path) -> dict[str, Any]:
    """Let each part that is named as FILE.py:NAME be loaded, from the first of the folders that has the file."""

    def marked(section: Mapping[str, Any], *keys: str) -> dict[str, Any]:
        found = dict(section)
        for key in keys:
            if isinstance(text := section.get(key), str) and ":" in text:
                has = (folder for folder in folders if (folder / text.rpartition(":")[0]).is_file())
                found[key] = plugins.Reference.within(next(has, folders[-1]).absolute(), text)
        return found

    options = {key: marked(data[key], "model", "gate") for key in ("method_options",) if key in data}
    return marked(data, "domain", "method", "arbitration") | options


def merged(data: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Sections are merged key by key. A task is replaced whole."""
    both = {key for key in changes if isinstance(data.get(key), dict) and isinstance(changes[key], dict)}
    return {**data, **changes, **{key: merged(data[key], changes[key]) for key in both - {"task"}}}


def _overridden(data: dict[str, Any], overrides: dict[str, Any]) -> dict[str, Any]:
    # Options belong to the method or driver that the file named.
    for plugin in ("method", "driver"):
        if plugin in data and overrides.get(plugin, data[plugin]) != data[plugin]:
            data.pop(f"{plugin}_options", None)
    if isinstance(count := overrides.get("robots"), int) and isinstance(listed := data.get("robots"), list):
        if count > len(listed):
            raise InputError(f"robots: {count} were asked for, but the file lists {len(listed)}")
        overrides = overrides | {"robots": listed[:count]}
    # Stating something more must not lose the file's features, or a "never".
    if "task" in data and (stated := overrides.get("task")) and stated.keys() <= set(_STATED):
        rules = [*stated.get("rules", ()), *data["task"].get("rules", ())]
        overrides = overrides | {"task": merged(data["task"], stated) | {"rules": rules}}
    return merged(data, overrides)


def _build(path: Path, data: dict[str, Any], overrides: dict[str, Any]) -> Session:
    # A task that only states things adds them to the domain's own.
    if data.get("domain") and "task" in data and data["task"].keys() <= set(_STATED):
        with about("task"):
            data["stated"] = _stated(data.pop("task"))
    robots = _robots(data, overrides, path.parent)
    data["episode"] = dict(data.get("episode", {}))
    data["reset"] = data["episode"].pop("reset", {})
    sections = {"phases": Phases, "script": Script, "console": Console, "episode": Episode, "ready": Ready}
    parts = {key: section(**data.pop(key, {})) for key, section in sections.items()}
    return Session(path, robots, overrides, virtual=data.pop("simulated", None), **data, **parts)


def _robots(data: dict[str, Any], overrides: dict[str, Any], folder: Path) -> tuple[RobotSpec, ...]:
    addresses = data.pop("addresses", [])
    listed = data.pop("robots", len(addresses)) or _own_team(data, folder)
    count = listed if isinstance(listed, int) else len(listed)
    if count > limits.ROBOTS:
        raise InputError(f"robots: {count} is past the limit of {limits.ROBOTS}")
    if len(addresses) > count and ("addresses" in overrides or "robots" not in overrides):
        raise InputError(f"addresses: {len(addresses)} were given, for {count} robot{'s' * (count > 1)}")
    if isinstance(listed, int):
        listed = [f"robot{number}" for number in range(1, count + 1)]
    common = {key: data.pop(key) for key in _ROBOT_KEYS if key in data}
    if "task" in common:
        with about("task"):
            common["task"] = _task(common["task"], folder)
    robots = []
    for index, item in enumerate(listed):
        own: dict[str, Any] = {"name": item} if isinstance(item, str) else dict(item)
        if "task" in own:
            with about(f"robots[{index}].task"):
                own["task"] = _task({"name": own["name"], **own["task"]}, folder)
        # A rehearsal must never reach a robot that the file marks as hardware.
        if overrides.get("body") in ("sim", "emulator"):
            own.pop("body", None)
        own["driver_options"] = common.get("driver_options", {}) | own.get("driver_options", {})
        address = {"address": addresses[index]} if index < len(addresses) else {}
        robots.append(RobotSpec(**(common | own | address)))
    return tuple(robots)


def _own_team(data: dict[str, Any], folder: Path) -> Any:
    """A domain may know how many robots it has, and their names."""
    name = data.get("domain")
    if name not in plugins.registered("domain") or not hasattr(
        domain := plugins.load("domain", name), "team"
    ):
        return 1
    with about(f"domain {name}"):
        return domain.team(folder, data.get("options", {}))


def _located(encoder: str, folder: Path) -> str:
    """A folder is relative to the session file. Anything else names a model on the hub."""
    path = folder / Path(encoder).expanduser()
    return str(path) if path.is_dir() or encoder.startswith((".", "~")) else encoder


def _feature(item: dict[str, Any], folder: Path) -> dict[str, Any]:
    return (
        {**item, "name": str(item["name"])}
        | (
            {"compute": {**item["compute"], "of": str(item["compute"].get("of", ""))}}
            if isinstance(item.get("compute"), dict)
            else {}
        )
        | ({"encoder": _located(item["encoder"], folder)} if item.get("encoder") else {})
        | ({"each": [_feature(one, folder) for one in item["each"]]} if "each" in item else {})
        | ({"position": list(map(str, item["position"]))} if "position" in item else {})
    )


def _task(data: dict[str, Any], folder: Path) -> Task:
    """Names such as 1 reach here as numbers."""
    if missing := [key for key in ("features", "actions") if key not in data]:
        raise InputError(f"expected the key {missing[0]!r}")
    features = [_feature(item, folder) for item in data["features"]]
    symmetries = [
        item | {key: [list(map(str, pair)) for pair in item.get(key, ())] for key in ("features", "actions")}
        for item in data.get("symmetries", ())
    ]
    task = Task.from_description(
        {key: str(data[key]) for key in ("name", "coast", "goal") if key in data}
        | {"features": features, "symmetries": symmetries, "labels": data.get("labels", {})}
        | {
            "actions": [
                a | {"name": str(a["name"])} if isinstance(a, dict) else str(a) for a in data["actions"]
            ]
        }
        | {"keys": {action: str(key) for action, key in data.get("keys", {}).items()}}
    )
    return replace(task, **_stated(data))


def _stated(data: Mapping[str, Any]) -> dict[str, Any]:
    rules = [
        Rule(str(rule["when"]), str(rule.get("do", "")), str(rule.get("never", "")))
        for rule in data.get("rules", ())
    ]
    return {key: rules if key == "rules" else data[key] for key in _STATED if key in data}


def _check_plugins(session: Session) -> None:
    name, count = Counter(session.names).most_common(1)[0]
    if count > 1 or {"teacher", "console"} & set(session.names):
        raise InputError(
            f"robots: {name!r} is listed twice" if count > 1 else "robots: that name is reserved"
        )
    for kind in ("domain", "method", "arbitration"):
        value = getattr(session, kind)
        with about(kind):
            if isinstance(value, plugins.Reference):
                _check_call(kind, plugins.load(kind, value))
            elif value not in plugins.registered(kind) and (value or kind != "domain"):
                raise InputError(unknown(kind, value, plugins.registered(kind)))


def _check_meaning(session: Session) -> None:
    with about(f"domain {session.domain}"):
        _ = session.simulation
    _check_tasks(session)
    _check_skills(session)
    _check_episode(session)
    for robot in session.robots:
        with about(f"robot {robot.name}"):
            _check_body(session, robot)
    check_ros_simulator(session)
    addresses = Counter(
        robot.address for robot in session.robots if robot.body == "hardware" and robot.address
    )
    if repeated := [address for address, robots in addresses.items() if robots > 1]:
        raise InputError(f"addresses: two robots have the address {repeated[0]}")


def _check_call(kind: str, plugin: Any) -> None:
    arguments = {"domain": ["robots"], "method": ["task", "seed"], "arbitration": ["line"]}[kind]
    parameters = inspect.signature(plugin).parameters if callable(plugin) else {}
    if len(parameters) < len(arguments) or (
        kind == "method" and not inspect.isclass(plugin) and "seed" not in parameters
    ):
        hint = "; a gate or a model is an option of a method, as gate=FILE.py:NAME" * (kind == "method")
        raise InputError(f"expected something to call with ({', '.join(arguments)}){hint}")


def _check_tasks(session: Session) -> None:
    tasks = {name: skill.task for name, skill in session.skills.items()} | session.tasks
    shared = {f.name: f for task in tasks.values() for f in task.features if f.source == "shared"}
    for robot, task in tasks.items():
        if robot in session.tasks and task != session.policies[session.policy_of(robot)]:
            raise InputError(f"task: two different tasks are named {task.name!r}")
        for feature in task.features:
            # Teammates hear a word as its index.
            if shared.get(feature.name, feature).codes != feature.codes:
                raise InputError(f"task: the shared feature {feature.name!r} has two lists of categories")
            if feature.remembers:
                continue
            if rule := feature.compute:
                key, names = (
                    ("each", [one.name for one in feature.each])
                    if feature.each
                    else ("compute.of", [rule.of])
                )
                if missing := [name for name in names if name not in shared]:
                    problem = unknown("shared feature", missing[0], sorted(shared))
                    raise InputError(f"task: feature {feature.name!r}: {key}: {problem}")
            if feature.compute and isinstance(feature.compute.equals, str):
                with about(f"task: feature {feature.name!r}: compute.equals"):
                    task.features[task.index(feature.compute.of)].encode(feature.compute.equals)


def _check_skills(session: Session) -> None:
    own = {*session.names, *session.policies, *(task.name for task in session.policies.values())}
    for robot in session.robots:
        for skill in within(robot.skills):
            if skill.name in own:
                raise InputError(
                    f"{skill.path.name} has the name of this session's own policy or robot. A policy cannot be a "
                    "step of itself; if it is another policy, rename the file"
                )
            if skill.path != session.skills[skill.name].path:
                raise InputError(f"two different files are called {skill.path.name}; rename one")
    if strangers := [name for name in session.script.skills if name not in session.skills]:
        raise InputError(f"script.skills: {unknown('taught skill', strangers[0], session.skills)}")


def _check_episode(session: Session) -> None:
    """A domain that judges its episodes itself also checks them, since it offers further names."""
    for robot, task in session.tasks.items():
        if robot not in session.simulated or isinstance(session.simulation, Judged | Composed):
            session.episode.check(task)


def _check_body(session: Session, robot: RobotSpec) -> None:
    drivers = plugins.registered("driver")
    if robot.body != "hardware" and session.simulation is None:
        raise InputError(f"body: {robot.body!r} needs a 'domain'; for real robots use 'body: hardware'")
    if robot.body != "sim" and not robot.driver:
        raise InputError(f"driver: body {robot.body!r} needs one of: {', '.join(drivers)}")
    if robot.driver and robot.driver not in drivers:
        raise InputError(f"driver: {unknown('driver', robot.driver, drivers)}")
