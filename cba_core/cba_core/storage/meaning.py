"""What each feature and primitive means on a robot. Lessons hold only while that stays the same."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from cba_core.config.policy_file import opened
from cba_core.config.session import RobotSpec, Session
from cba_core.errors import InputError
from cba_core.kinds.view import View
from cba_core.storage.store import FILE_NAME, Store
from cba_core.vision.encoder import pinned

# By a name such as `features.front`: what it means on each of a policy's robots, which may be built differently.
Meaning = dict[str, list[Any]]

# These say how long to wait for something, or how it travels or ends, and not what it is.
_PLUMBING = ("max_age", "timeout", "compressed", "stop", "success", "stall")
_NAMES = ("scan", "odometry", "tf", "frames", "image", "topic", "action", "service", "base_frame")
# The option that places each kind of source on the robot.
_PLACED_BY = {"scan": "laser_yaw", "tf": "base_frame", "frames": "base_frame", "position": "base_frame"}
FIXED_FRAME = "the fixed frame"
_MOST_SHOWN = 5


def meanings_of(session: Session) -> dict[str, Meaning]:
    """Return, by policy, what the session's features and primitives mean on its robots."""
    return _by_policy((session.policy_of(r.name), r.address, r.driver_options) for r in session.robots)


def encoders_of(session: Session) -> dict[str, Meaning]:
    """Return, by policy, the weights that each encoder's name stands for on this computer."""
    return {
        policy: {
            f"the encoder {f.kind.encoder}": [pinned(f.kind.encoder)]
            for f in task.features
            if isinstance(f.kind, View)
        }
        for policy, task in session.policies.items()
    }


def stored_meanings(store: Store) -> dict[str, Meaning]:
    """Format 4 kept only the drivers' options, which say the same."""
    robots, drivers = store.get("robots", {}), store.get("drivers", {})
    before = ((robots[name], d["address"], d["options"]) for name, d in drivers.items() if name in robots)
    return store.get("meanings") or _by_policy(before)


def stored_tables(store: Store, policy: str) -> dict[str, Any]:
    """Return the sources and primitives with which a policy was taught, such that they fit a robot in any namespace."""
    drivers = store.get("drivers", {})
    robots = (robot for robot, own in store.get("robots").items() if own == policy and robot in drivers)
    driver = drivers.get(next(robots, ""), {"driver": ""})
    if driver["driver"] != "base":
        return {}
    prefix = f"/{driver['address'].strip('/')}/"

    def relative(entry: Mapping[str, Any]) -> dict[str, Any]:
        return {
            k: v.removeprefix(prefix) if k in _NAMES and isinstance(v, str) else v for k, v in entry.items()
        }

    tables = {key: driver["options"].get(key, {}) for key in ("features", "primitives")}
    return {key: {name: relative(entry) for name, entry in table.items()} for key, table in tables.items()}


def meanings_in(path: Path) -> dict[str, Meaning]:
    """Return the meanings that a session's folder or a frozen policy has kept."""
    if (path / FILE_NAME).exists():
        with Store.read(path) as store:
            return stored_meanings(store)
    with opened(path) as data:
        return {name: policy.get("meaning", {}) for name, policy in data["policies"].items()}


def meaning_on(robot: RobotSpec) -> Meaning:
    return _by_policy([("", robot.address, robot.driver_options)])[""]


def _by_policy(robots: Iterable[tuple[str, str, Mapping[str, Any]]]) -> dict[str, Meaning]:
    meanings: dict[str, Meaning] = {}
    for policy, address, options in robots:
        meaning = meanings.setdefault(policy, {})
        for name, value in json.loads(json.dumps(dict(_items(address, options)), default=str)).items():
            _add(meaning, name, [value])
    return meanings


def _add(meaning: Meaning, name: str, values: Iterable[Any]) -> None:
    known = meaning.setdefault(name, [])
    known += [value for value in values if value not in known]


def _items(address: str, options: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    yield "moves", options.get("moves", "the default")
    namespace = address.strip("/") or str(options.get("cmd_vel", "")).rpartition("/")[0].strip("/")
    if "frame" in options:
        yield FIXED_FRAME, _plain("base_frame", options["frame"], namespace)
    for section in ("features", "primitives"):
        table = options.get(section)
        for name, given in table.items() if isinstance(table, Mapping) else ():
            if isinstance(given, Mapping):
                placing = {key: options.get(key) for source, key in _PLACED_BY.items() if source in given}
                stated = {k: v for k, v in {**given, **placing}.items() if v and k not in _PLUMBING}
                given = {key: _plain(key, value, namespace) for key, value in stated.items()}
            yield f"{section}.{name}", given


def _plain(key: str, value: Any, namespace: str) -> Any:
    """One spelling for all that name the same thing on any robot."""
    if key in _NAMES and isinstance(value, list):
        return [_plain(key, name, namespace) for name in value]
    if key in _NAMES and isinstance(value, str):
        return value.lstrip("/").removeprefix(f"{namespace}/").removesuffix("/compressed")
    return re.sub("/(msg|srv|action)/", "/", str(value)) if key == "type" else value


def changes(taught: Meaning, given: Meaning) -> list[str]:
    return [
        f"{name} was {_text(taught[name][0], value)} and is now {_text(value, taught[name][0])}"
        for name, values in given.items()
        for value in values
        if name in taught and value not in taught[name]
    ]


def _text(value: Any, other: Any) -> str:
    if not (isinstance(value, dict) and isinstance(other, dict)):
        return str(value)
    differing = [key for key in sorted({*value, *other}) if value.get(key) != other.get(key)]
    return "{" + ", ".join(f"{key}: {value.get(key, 'unset')}" for key in differing) + "}"


def check_meanings(taught: Mapping[str, Meaning], given: Mapping[str, Meaning], accepted: bool) -> list[str]:
    """Refuse a change that was not accepted. Gives what to say of one that was."""
    of_all: Meaning = {}
    for meaning in taught.values():
        for name, values in meaning.items():
            _add(of_all, name, values)
    found = list(
        dict.fromkeys(c for name, now in given.items() for c in changes(taught.get(name, of_all), now))
    )
    said = "; ".join(found[:_MOST_SHOWN]) + f"; and {len(found) - _MOST_SHOWN} more" * (
        len(found) > _MOST_SHOWN
    )
    if found and not accepted:
        raise InputError(
            f"it was taught on a robot that sensed or moved otherwise: {said}. "
            "Put that back, or add --accept-changes if its lessons still hold"
        )
    return [f"Accepted, although the lessons were given before: {said}."] * bool(found)
