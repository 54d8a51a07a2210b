"""Writes a commented session file for a running robot."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict
from importlib.resources import files
from typing import Any

from jinja2 import StrictUndefined, Template

from cba_aibo_bridge.ros.interfaces import check_topic, interface
from cba_aibo_bridge.ros.placement import SET_POSE
from cba_aibo_bridge.ros.results import Judge
from cba_aibo_bridge.ros.survey import Found, Kinematics, Survey
from cba_bringup.ros_checks import own_node
from cba_core.errors import Failure, InputError
from cba_core.nodes.network import discovery_server, ros_environment
from cba_core.nodes.programs import python_module

_PATIENCE = {"localhost": 4.0, "subnet": 10.0}  # seconds, for the first sign of the robot
_SECTORS = {"front": (-35, 35), "left": (40, 70), "right": (-70, -40)}
_ROBOT_NAMES = re.compile(
    r"(?!.*(world|dock))(.*(bot|burger|waffle|rover|vehicle)|(.*_)?base(_|$))", re.IGNORECASE
)
_START_SPREADS = {"x": 0.1, "y": 0.1, "yaw": 0.5}
_BUMPER_FIELDS = {"HazardDetectionVector": "detections", "Bool": "data", "BumperEvent": "state"}


def find_robot(namespace: str, networks: Sequence[str], tell: Callable[[str], None]) -> tuple[str, Found]:
    """The first of the networks on which it is, and what it has."""
    check_topic(namespace.strip("/") or "robot")
    seen: list[str] = []
    for network in networks:
        server = discovery_server()
        wide = f"through the discovery server {server}" if server else "on the network"
        tell(f"Looking for {namespace} {'on this computer' if network == 'localhost' else wide}")
        # Fast DDS reads its settings once in a process.
        command = [*python_module(__name__), namespace, str(_PATIENCE[network])]
        done = subprocess.run(
            command, env=os.environ | ros_environment(network), stdout=subprocess.PIPE, check=False
        )
        if done.returncode:
            raise Failure("ROS could not be started; see `cba doctor`")
        found = Found(**json.loads(done.stdout.splitlines()[-1]))
        if found.cmd_vels:
            return network, found
        seen += found.elsewhere
    hint = (
        f"There are robots in: {', '.join(seen)}" if seen else "Is it running, with the same ROS_DOMAIN_ID?"
    )
    raise Failure(
        f"nothing in {namespace} subscribes to a cmd_vel or to a controller's reference, so nothing was written. {hint}"
    )


def robot_session(namespaces: Sequence[str], network: str, found: Found) -> str:
    laser = next(iter(found.lasers), "")
    bearings = set(found.lasers[laser]["bearings"]) if laser else set()
    sectors = {
        name: ends for name, ends in _SECTORS.items() if bearings & set(range(ends[0] + 5, ends[1], 5))
    }
    if not (sectors or found.cameras):
        paused = "see that its simulator is running and not paused, and " * found.has_clock
        raise Failure(
            f"no laser that looks ahead and no camera was heard in {namespaces[0]}, so nothing was written; "
            f"{paused}start its sensors, or write its features by hand"
        )
    can_place = not found.set_pose or _installed(SET_POSE)
    template = Template(
        (files("cba_bringup") / "starter" / "robot.yaml.jinja").read_text("utf-8"),
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        undefined=StrictUndefined,
    )
    return template.render(
        found=found,
        addresses=namespaces,
        network=network,
        cmd_vel=next(iter(found.cmd_vels)),
        laser=laser * bool(sectors),
        sectors=sectors,
        # A frame's name is anyone's text.
        frames=[frame for frame in found.frames if re.fullmatch(r"[\w/.-]+", frame)],
        bumpers=[_bumper(*item) for item in found.bumpers.items()],
        skills=[
            _skill(*item)
            for item in found.actions.items()
            if not item[1].startswith("simulation_interfaces/")
        ],
        starts=_starts(namespaces, found.entities if can_place else {}) if found.placing else {},
        steered=found.kinematics == Kinematics.STEERED,
        slides=found.kinematics == Kinematics.SIDEWAYS,
        text=json.dumps,
    )


def _starts(
    namespaces: Sequence[str], entities: Mapping[str, list[float]]
) -> dict[str, dict[str, list[float]]]:
    """Return a small region round each robot's entity. A region is empty if the entity or its place is not known."""
    names = [name for name in (namespace.rpartition("/")[2] for namespace in namespaces) if name in entities]
    names = names or [name for name in entities if _ROBOT_NAMES.match(name)]
    if len(names) != len(namespaces):
        return {"ENTITY": {}}
    return {
        name: {
            key: [round(at - spread, 2), round(at + spread, 2)]
            for (key, spread), at in zip(_START_SPREADS.items(), entities[name], strict=False)
        }
        for name in names
    }


def missing_packages(found: Found) -> list[str]:
    kinds = {*found.bumpers.values(), *found.actions.values()}
    kinds |= {"simulation_interfaces/srv/SetEntityState"} if found.placing else set()
    kinds |= {SET_POSE} if found.placing and found.set_pose else set()
    return sorted({kind.partition("/")[0] for kind in kinds if not _installed(kind)})


def _installed(kind: str) -> Any:
    try:
        return interface(kind, kind.split("/")[1])
    except InputError:
        return None


def _bumper(topic: str, kind: str) -> dict[str, Any]:
    field = _BUMPER_FIELDS.get(kind.rpartition("/")[2])
    return {
        "topic": topic,
        "type": kind,
        "field": field or "FIELD",
        "usable": bool(field and _installed(kind)),
    }


def _skill(action: str, kind: str) -> dict[str, Any]:
    skill = {"name": action.replace("/", "_"), "action": action, "type": kind, "needs_success": False}
    try:
        if installed := _installed(kind):
            Judge(action, installed.Result, None)
    except InputError:
        return skill | {"needs_success": True}
    return skill


if __name__ == "__main__":
    with own_node("/") as node:
        print(json.dumps(asdict(Survey(node, sys.argv[1]).run(float(sys.argv[2])))))
