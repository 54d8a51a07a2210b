"""What front ends are told of the robots that no simulator draws: their frames, lasers and steps."""

import math
from collections.abc import Mapping
from typing import Any

from cba_core.config.session import Session
from cba_core.kinds.values import State
from cba_core.scene import Reading, Scene, Shape, sector
from cba_core.task import Task
from cba_core.task.moves import fixed_previews, moves_of


def describe_bodies(session: Session) -> dict[str, dict[str, Any]]:
    """Describe each robot's body in JSON values. Only a real robot with the ROS driver has a `frame`."""
    robots = [robot for robot in session.robots if robot.body != "sim"]
    in_tf = [robot.name for robot in robots if (robot.body, robot.driver) == ("hardware", "base")]
    bodies = {}
    for robot in robots:
        options = robot.driver_options if robot.driver == "base" else {}
        frame = options.get("base_frame", "base_link")
        prefix = robot.address.strip("/")
        # Several robots can stand in one TF tree only with a prefix each.
        frame = f"{prefix}/{frame}" if prefix and len(in_tf) > 1 and "/" not in frame else frame
        sectors = {name: source for name, source in options.get("features", {}).items() if "scan" in source}
        scans = {source["scan"] for source in sectors.values()}
        namespace = f"/{prefix}" if prefix else ""
        bodies[robot.name] = {
            "real": robot.body == "hardware",
            "frame": frame if robot.name in in_tf else "",
            "fixed_frame": options.get("frame", "").lstrip("/") if robot.name in in_tf else "",
            "scans": sorted(scan if scan.startswith("/") else f"{namespace}/{scan}" for scan in scans),
            "sectors": {
                name: [s["from"], s["to"]] for name, s in sectors.items() if s.keys() >= {"from", "to"}
            },
            "previews": fixed_previews(moves_of(session.body_task(robot.name), options)),
        }
    return bodies


def body_shape(robot: str, at: complex = 0j, angle: float = 0.0, old: bool = False) -> Shape:
    return Shape(
        robot, "robot", at.real, at.imag, 0.2, 0.15, angle, "#aab2bd" if old else "#46505c", robot=robot
    )


def sketch(robot: str, body: Mapping[str, Any], task: Task, state: State) -> str:
    """Return a scene from a state alone, as JSON, if the state has sectors to draw."""
    if not (sensed := readings(body, task, state)):
        return ""
    reach = 1.2 * max(0.5, *(one.distance for one in sensed))
    shapes = [body_shape(robot, angle=math.pi / 2)]
    return Scene((-reach, -reach, reach, reach), shapes, "", body["previews"], {}, {robot: sensed}).to_json()


def readings(body: Mapping[str, Any], task: Task, state: State) -> list[Reading]:
    return [
        sector(body["sectors"][feature.name], value, f"{feature.title} {feature.describe(value)}")
        for feature, value in zip(task.features, state, strict=False)
        if feature.name in body["sectors"] and value != feature.unseen
    ]
