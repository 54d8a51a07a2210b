"""What front ends are told of the robots that no simulator draws: their frames, lasers and steps."""

from collections.abc import Mapping
from typing import Any

from cba_core.config.session import Session
from cba_core.moves import fixed_previews, moves_of
from cba_core.scene import Reading, sector
from cba_core.task import Task
from cba_core.values import State


def describe_bodies(session: Session) -> dict[str, dict[str, Any]]:
    """As JSON values, by robot. Only a real robot with the ROS driver has a `frame`."""
    robots = [robot for robot in session.robots if robot.body != "sim"]
    in_tf = [robot.name for robot in robots if (robot.body, robot.driver) == ("hardware", "base")]
    bodies = {}
    for robot in robots:
        options = robot.driver_options if robot.driver == "base" else {}
        frame, prefix = options.get("base_frame", "base_link"), robot.address.strip("/")
        # Several robots can stand in one TF tree only with a prefix each.
        frame = f"{prefix}/{frame}" if prefix and len(in_tf) > 1 and "/" not in frame else frame
        sectors = {name: source for name, source in options.get("features", {}).items() if "scan" in source}
        scans = {source["scan"] for source in sectors.values()}
        bodies[robot.name] = {
            "frame": frame if robot.name in in_tf else "",
            "scans": sorted(s if s.startswith("/") else f"/{prefix}" * bool(prefix) + f"/{s}" for s in scans),
            "sectors": {
                name: [s["from"], s["to"]] for name, s in sectors.items() if s.keys() >= {"from", "to"}
            },
            "previews": fixed_previews(moves_of(session.tasks[robot.name], options)),
        }
    return bodies


def readings(body: Mapping[str, Any], task: Task, state: State) -> list[Reading]:
    return [
        sector(body["sectors"][feature.name], value, f"{feature.name} {feature.describe(value)}")
        for feature, value in zip(task.features, state, strict=False)
        if feature.name in body["sectors"] and value != feature.unseen
    ]
