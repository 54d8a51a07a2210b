"""What `cba deploy` and `cba test` both do: check a frozen policy against a session, and start its robots."""

import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from cba_aibo_bridge.fleet import hold, make_drivers
from cba_bringup.files import check_output
from cba_bringup.options import Command, accept_option, say
from cba_bringup.preflight import settle_middleware
from cba_core.config.packaged import open_session
from cba_core.config.policy_file import opened
from cba_core.config.session import Session
from cba_core.errors import InputError, about, unknown
from cba_core.frozen import check_frozen_meanings
from cba_core.nodes.guardian import never_force
from cba_core.nodes.network import ros_environment
from cba_core.skills import check_skill_meanings
from cba_core.storage.field_record import FieldRecord, read_field_record
from cba_core.task.episode import Episode


def robot_options(command: Command) -> Command:
    """Add the options that say which robots run a frozen policy."""
    for option in (
        accept_option,
        click.option("--name", help="The session's ROS namespace."),
        click.option("--robots", type=int, help="How many robots the session has."),
        click.option(
            "--address", "addresses", multiple=True, help="A real robot's address; repeat for each robot."
        ),
        click.option("--driver", help="The robots' protocol."),
        click.option(
            "--body", type=click.Choice(["sim", "emulator", "hardware"]), help="What the policy drives."
        ),
        click.option(
            "--robot", "chosen", multiple=True, help="A robot on this computer; by default, all. Repeatable."
        ),
        click.option("--release", is_flag=True, help="Let the robots go once they are connected."),
    ):
        command = option(command)
    return command


def open_frozen(
    policy: Path, session: str, chosen: Sequence[str], options: Mapping[str, Any]
) -> tuple[Session, list[str]]:
    """Return the session that runs a frozen policy, and the robots of this computer."""
    overrides = {key: value for key, value in options.items() if value not in (None, ())}
    if "addresses" in overrides:
        overrides["addresses"] = list(overrides["addresses"])
    loaded = open_session(session, overrides | {"frozen": str(policy.absolute()), "teacher": "none"})
    robots = list(dict.fromkeys(chosen or loaded.names))
    if strangers := [robot for robot in robots if robot not in loaded.names]:
        raise InputError(f"--robot: {unknown('robot', strangers[0], loaded.names)}")
    if chosen and any(loaded.robot(robot).body != "hardware" for robot in robots):
        raise InputError(
            "--robot: a rehearsal has all its robots in one world; add --body hardware, or leave it out"
        )
    with about(str(loaded.path)):
        settle_middleware(loaded)
        # Before the nodes' names, since another name is no way round this.
        hold(make_drivers(loaded, list(map(loaded.robot, robots))).values()).close()
    say([*check_frozen_meanings(loaded), *check_skill_meanings(loaded)])
    return loaded, robots


def earlier_record(file: Path, session: Session) -> FieldRecord:
    """Return a field record with what it holds already. A file that would be lost, or cannot be written, is refused."""
    check_output(file, force=True)
    try:
        earlier = (
            read_field_record(file, session.taught, say) if file.is_file() else FieldRecord(session.taught)
        )
    except InputError as error:
        raise InputError(f"{error}. Move that file away, or choose another with --record") from None
    if earlier is None:
        raise InputError(f"{file}: it is no field record, and would be lost; choose another with --record")
    if not os.access(file.absolute().parent, os.W_OK):
        raise InputError(f"{file}: cannot write the field record here; choose another place with --record")
    return earlier


def how_it_ends(session: Session) -> Iterator[str]:
    """Yield what ends the robots' episodes, in words. Refuse a session in which they would drive on past their goal."""
    episode = session.episode
    with opened(session.file(session.frozen)) as frozen:
        taught = Episode(**frozen.get("episode") or {})
    if session.simulated:
        return
    if taught.success and not episode.success:
        raise InputError(
            f"{session.path}: episode.success: the policy was taught to end when `{taught.success}`, and these "
            "robots would drive on past that. Say it in their own features, or write 'false' to let them go on"
        )
    if not episode.ends:
        yield f"No episode ends, so the robots go on until they are {'cancelled' if session.serve else 'stopped'}."
    elif session.serve:
        yield session.ending
    else:
        yield f"{session.ending} After a success, the robots {'stand' if episode.put_back else 'go on'}."


def spin_robots(
    session: Session, robots: Sequence[str], chosen: bool, deploy: Callable[[Any, str], Any]
) -> int:
    """Run the robots' nodes in this process, and return its exit status.

    `deploy` makes the node that keeps their stop state, from their learners and the topic on which they hear it.
    """
    # Each computer has a stop state of its own, and its nodes names of their own.
    control = f"{robots[0]}/control"
    own = f"_{robots[0]}" if chosen else ""
    rules = [
        f"__ns:=/{session.name}",
        f"teacher/control:={control}",
        f"teacher/revision:={robots[0]}/revision",
    ]
    rules += [f"{node}:__node:={node}{own}" for node in ("learners", "bridge")]
    parameters = {
        "session": str(session.path),
        "overrides": json.dumps(session.overrides),
        "robots": ",".join(robots) if chosen else "",
        "use_sim_time": session.stamps_by_clock,
    }
    sys.argv = ["cba", "--ros-args", *(word for rule in rules for word in ("-r", rule))]
    sys.argv += [word for key, value in parameters.items() for word in ("-p", f"{key}:={json.dumps(value)}")]
    os.environ.update(ros_environment(session.network, session.peers))
    if session.simulated != session.names:
        never_force()

    from cba_bringup.deployment import FrozenLearners, body_nodes
    from cba_core.nodes.running import spin

    def make_nodes() -> list[Any]:
        learners = FrozenLearners()
        deployment = deploy(learners, control)
        return [*body_nodes(session, list(robots)), learners, *learners.learners.values(), deployment]

    return spin(make_nodes)
