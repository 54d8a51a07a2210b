"""A session file whose robots are in a simulator behind their ROS topics, such as Gazebo."""

from collections.abc import Mapping
from typing import Any

from cba_core.config.session import Session
from cba_core.errors import InputError


def with_ros_simulator(
    data: Mapping[str, Any], overrides: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return a file's keys and the options given, with what `simulated: true` means for ROS robots spelt out.

    The option `body: hardware` takes such a file to real robots, and leaves out all that is the simulator's.
    """
    data, overrides = dict(data), dict(overrides)
    stated = data | {key: value for key, value in overrides.items() if key != "body"}
    # With a domain, `simulated` speaks of that, unless the file's own robots live by /clock.
    is_elsewhere = not stated.get("domain") or (
        stated.get("body") == "hardware" and stated.get("use_sim_time")
    )
    if not (stated.get("simulated") and is_elsewhere and stated.get("body") != "emulator"):
        return data, overrides
    body = overrides.get("body")
    if body is None or (body == "sim" and not stated.get("domain")):
        overrides.pop("body", None)
        return {"use_sim_time": True} | data | {"body": "hardware", "in_ros_simulator": True}, overrides
    data.pop("use_sim_time", None)
    data["episode"] = {key: value for key, value in data.get("episode", {}).items() if key != "reset"}
    if not stated.get("domain"):
        data.pop("simulated", None)
        overrides.pop("simulated", None)
    return data, overrides


def check_ros_simulator(session: Session) -> None:
    others = [robot for robot in session.robots if robot.body == "hardware" and robot.driver != "base"]
    if session.in_ros_simulator:
        if others or session.hardware != session.names:
            raise InputError(
                "simulated: only the world of a 'domain' can be run unasked, or one whose robots all have "
                "'driver: base'; leave this key out"
            )
        if not session.use_sim_time:
            raise InputError(
                "use_sim_time: a simulator behind ROS topics is known by its /clock; leave this key out"
            )
    if session.reset and others:
        raise InputError(f"episode.reset: it needs 'driver: base', which {others[0].name} does not have")
