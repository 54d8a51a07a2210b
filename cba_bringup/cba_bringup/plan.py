"""Turns a session into the list of nodes that `cba run` and the launch files both start."""

import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from cba_aibo_bridge.fleet import hold, make_drivers
from cba_bringup.preflight import check_session
from cba_bringup.rviz_layout import layout_in
from cba_core.config.packaged import open_session
from cba_core.config.session import Session
from cba_core.errors import InputError, unknown
from cba_core.nodes.network import claim, ros_environment
from cba_core.nodes.programs import python_module
from cba_core.storage.compatibility import remembered
from cba_core.storage.store import FILE_NAME, Store


@dataclass(frozen=True)
class NodeSpec:
    name: str
    command: Sequence[str]
    parameters: Mapping[str, Any] = field(default_factory=dict)
    environment: Mapping[str, str] = field(default_factory=dict)
    ends_session: bool = False  # when it exits with status 0
    optional: bool = False  # the session goes on if it fails
    terminal: bool = False


@dataclass(frozen=True)
class Plan:
    session: Session
    out: Path | None  # None on a host that has no teacher node
    nodes: Sequence[NodeSpec]

    @property
    def namespace(self) -> str:
        return f"/{self.session.name}"

    @property
    def environment(self) -> dict[str, str]:
        return ros_environment(self.session.network, self.session.peers)


def make_plan(
    name: str, overrides: Mapping[str, Any], out: Path | None = None, only: Sequence[str] = ()
) -> Plan:
    """Check everything that can be checked before a node starts.

    `only` picks this host's part: `teacher`, `simulator`, `robots`, or robots by name.
    """
    given = {key: value for key, value in overrides.items() if value is not None}
    if out and (out / FILE_NAME).exists() and (not only or "teacher" in only):
        with Store.read(out) as store:
            given = remembered(store) | given
    session = open_session(name, given)
    parts = ["teacher", "simulator", "robots", *session.names]
    for part in only:
        if part not in parts:
            raise InputError(unknown("part", part, parts))
    teaches = not only or "teacher" in only
    out = (out or _new_folder(session)).absolute() if teaches else None
    check_session(session, out)
    common = {
        "session": str(session.path),
        "overrides": json.dumps(given),
        "use_sim_time": session.stamps_by_clock,
    }
    robots = [robot for robot in session.names if not only or {"robots", robot} & set(only)]
    nodes = [
        *(_teacher_nodes(session, common | {"out": str(out)}) if teaches else ()),
        *(_world_nodes(session, common) if not only or "simulator" in only else ()),
        *(_robot_nodes(session, common, robots) if robots else ()),
    ]
    # Before the names, since another name is no way round this.
    hold(make_drivers(session, list(map(session.robot, robots))).values()).close()
    for node in nodes:
        # The simulator of a run that was killed has 3 s to live, if it hangs.
        claim(f"/{session.name}/{node.name}", patience=4.0 if node.name == "simulator" else 0.0).close()
    return Plan(session, out, nodes)


def _new_folder(session: Session) -> Path:
    return Path("sessions") / f"{session.path.stem}-{datetime.now():%Y%m%d-%H%M%S}-{session.name}"


def _teacher_nodes(session: Session, parameters: Mapping[str, Any]) -> list[NodeSpec]:
    nodes = [NodeSpec("teacher", python_module("cba_core.nodes.teacher"), parameters, ends_session=True)]
    if session.teacher == "web":
        # As a parameter, the token would show in the process list and on /parameter_events.
        secret = {"CBA_CONSOLE_TOKEN": session.console.token} if session.console.token else {}
        address = {"host": session.console.host, "port": session.console.port}
        nodes.append(NodeSpec("console", python_module("cba_teacher_gui.web.node"), address, secret))
    if session.teacher == "terminal":
        command = python_module("cba_teacher_gui.terminal.node")
        nodes.append(NodeSpec("terminal", command, ends_session=True, terminal=True))
    if session.rviz:
        rviz = shutil.which("rviz2")
        if rviz is None:
            raise InputError("rviz: rviz2 is not on the PATH; it needs a ROS 2 desktop install")
        layout = str(layout_in(Path(parameters["out"]), session))
        nodes.append(
            NodeSpec(
                "markers",
                python_module("cba_teacher_gui.markers.node"),
                {"use_sim_time": session.stamps_by_clock},
            )
        )
        nodes.append(
            NodeSpec("rviz", [rviz, "-d", layout], {"use_sim_time": session.use_sim_time}, optional=True)
        )
    return nodes


def _world_nodes(session: Session, parameters: Mapping[str, Any]) -> list[NodeSpec]:
    modules = {
        "sim": ("simulator", "cba_sim.node"),
        "emulator": ("emulator", "cba_aibo_bridge.emulators.node"),
    }
    bodies = {robot.body for robot in session.robots}
    return [
        NodeSpec(name, python_module(module), parameters)
        for body, (name, module) in modules.items()
        if body in bodies
    ]


def _robot_nodes(session: Session, parameters: Mapping[str, Any], robots: Sequence[str]) -> list[NodeSpec]:
    suffix = "" if tuple(robots) == session.names else f"_{robots[0]}"
    learners = python_module("cba_core.nodes.learners")
    nodes = [NodeSpec(f"learners{suffix}", learners, {**parameters, "robots": ",".join(robots)})]
    if real := [robot for robot in robots if robot not in session.simulated]:
        bridge = python_module("cba_aibo_bridge.node")
        nodes.append(NodeSpec(f"bridge{suffix}", bridge, {**parameters, "robots": ",".join(real)}))
    return nodes
