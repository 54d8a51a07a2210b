"""`cba deploy`."""

import json
import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from cba_aibo_bridge.fleet import hold, make_drivers
from cba_bringup.files import check_output
from cba_bringup.options import accept_option, say
from cba_bringup.preflight import settle_middleware
from cba_core.config.packaged import open_session
from cba_core.config.policy_file import opened
from cba_core.config.session import Session
from cba_core.errors import InputError, about, unknown
from cba_core.frozen import check_frozen_meanings
from cba_core.nodes.network import ros_environment
from cba_core.readiness.frozen_verdict import frozen_verdict
from cba_core.storage.field_record import FieldRecord, read_field_record
from cba_core.task.episode import Episode


@click.command()
@click.argument("policy", type=click.Path(path_type=Path, dir_okay=False))
@click.argument("session")
@click.option("--release", is_flag=True, help="Let the robots go once they are connected.")
@click.option(
    "--robot", "chosen", multiple=True, help="A robot on this computer; by default, all. Repeatable."
)
@click.option("--body", type=click.Choice(["sim", "emulator", "hardware"]), help="What the policy drives.")
@click.option("--driver", help="The robots' protocol.")
@click.option("--address", "addresses", multiple=True, help="A real robot's address; repeat for each robot.")
@click.option("--robots", type=int, help="How many robots the session has.")
@click.option("--name", help="The session's ROS namespace.")
@click.option(
    "--record",
    type=click.Path(path_type=Path, dir_okay=False),
    help="Where the field record is kept.  [default: POLICY.ROBOT.field.json, in this folder]",
)
@accept_option
def command(
    policy: Path, session: str, release: bool, chosen: tuple[str, ...], record: Path | None, **options: Any
) -> None:
    """Run the frozen POLICY on the robots of SESSION, with no teacher node. They boot stopped."""
    options["addresses"] = list(options["addresses"]) or None
    overrides = {key: value for key, value in options.items() if value is not None}
    loaded = open_session(
        session, overrides := overrides | {"frozen": str(policy.absolute()), "teacher": "none"}
    )
    robots = list(dict.fromkeys(chosen or loaded.names))
    if strangers := [robot for robot in robots if robot not in loaded.names]:
        raise InputError(f"--robot: {unknown('robot', strangers[0], loaded.names)}")
    if chosen and any(loaded.robot(robot).body != "hardware" for robot in robots):
        raise InputError(
            "--robot: a rehearsal has all its robots in one world; add --body hardware, or leave it out"
        )
    file = record or Path(f"{policy.stem}.{robots[0]}.field.json")
    with about(str(loaded.path)):
        settle_middleware(loaded)
        # Before the nodes' names, since another name is no way round this.
        hold(make_drivers(loaded, list(map(loaded.robot, robots))).values()).close()
    say(check_frozen_meanings(loaded))
    check_output(file, force=True)
    earlier = read_field_record(file, loaded.policies, say) if file.is_file() else []
    if earlier is None:
        raise InputError(f"{file}: it is no field record, and would be lost; choose another with --record")
    if not os.access(file.absolute().parent, os.W_OK):
        raise InputError(f"{file}: cannot write the field record here; choose another place with --record")
    say([frozen_verdict(loaded).summary, *_how_it_ends(loaded)])
    field = FieldRecord(loaded.policies, earlier)

    # Each computer has a stop state of its own, and its nodes names of their own.
    control, own = f"{robots[0]}/control", f"_{robots[0]}" * bool(chosen)
    rules = [
        f"__ns:=/{loaded.name}",
        f"teacher/control:={control}",
        f"teacher/revision:={robots[0]}/revision",
    ]
    rules += [f"{node}:__node:={node}{own}" for node in ("learners", "bridge")]
    parameters = {
        "session": str(loaded.path),
        "overrides": json.dumps(overrides),
        "robots": ",".join(robots * bool(chosen)),
        "use_sim_time": loaded.use_sim_time,
    }
    sys.argv = ["cba", "--ros-args", *(word for rule in rules for word in ("-r", rule))]
    sys.argv += [word for key, value in parameters.items() for word in ("-p", f"{key}:={json.dumps(value)}")]
    os.environ.update(ros_environment(loaded.network, loaded.peers))

    from cba_bringup.deployment import Deployment, FrozenLearners, body_nodes
    from cba_core.nodes.running import run_node

    def make_nodes() -> list[Any]:
        learners = FrozenLearners()
        deployment = Deployment(learners, control, release, field, file)
        return [*body_nodes(loaded, robots), learners, *learners.learners.values(), deployment]

    run_node(make_nodes)


def _how_it_ends(session: Session) -> Iterator[str]:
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
        yield "No episode ends, so the robots go on until they are stopped."
    else:
        yield f"{episode} After a success, the robots {'stand' if episode.put_back else 'go on'}."
