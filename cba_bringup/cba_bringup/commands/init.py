"""`cba init`."""

from importlib.resources import files
from pathlib import Path

import click

from cba_bringup.options import refuse_unused, say
from cba_core.errors import InputError
from cba_sim.own.starter import session_text


@click.command()
@click.argument("folder", type=click.Path(path_type=Path, file_okay=False), default=".")
@click.option("--shared", is_flag=True, help="One world that several robots share, not a body for each.")
@click.option(
    "--from",
    "environment",
    metavar="ID",
    help="A Gymnasium or PettingZoo environment, such as CartPole-v1 or mpe2.simple_spread_v3.",
)
@click.option(
    "--robot",
    "robots",
    multiple=True,
    metavar="NAMESPACE",
    help="Write a session for this running ROS base, which is not moved; / for no namespace. Repeat for like robots.",
)
@click.option(
    "--network",
    type=click.Choice(["localhost", "subnet"]),
    help="Where to look for the robot.  [default: this computer, and then the network]",
)
def command(
    folder: Path, shared: bool, environment: str | None, robots: tuple[str, ...], network: str | None
) -> None:
    """Write a commented starter: a session file for a running robot, or one with a body and a scripted teacher."""
    _refuse_existing([folder / "session.yaml"])
    if not robots:
        refuse_unused("it is for --robot", "--network")
    if robots:
        refuse_unused("a robot is its own world", "--shared", "--from")
        starter, steps = _for_robots(robots, network)
    elif environment is not None:
        refuse_unused("an environment says itself whether it is shared", "--shared")
        starter, steps = {"session.yaml": session_text(environment, folder.absolute()).encode()}, []
    else:
        template = files("cba_bringup") / "starter" / ("shared" if shared else "own")
        starter, steps = (
            {file.name.removesuffix(".txt"): file.read_bytes() for file in template.iterdir()},
            [],
        )
    _refuse_existing(paths := [folder / name for name in starter])
    folder.mkdir(parents=True, exist_ok=True)
    for path in paths:
        path.write_bytes(starter[path.name])
    wrote = f"Wrote {', '.join(sorted(map(str, paths)))}"
    click.echo("\n".join([wrote, *steps, f"Next: cba run {folder / 'session.yaml'}"]))


def _refuse_existing(paths: list[Path]) -> None:
    if existing := [path for path in paths if path.exists()]:
        raise InputError(f"{existing[0]} exists already; nothing was written")


def _for_robots(robots: tuple[str, ...], network: str | None) -> tuple[dict[str, bytes], list[str]]:
    """The files, and what is left for the user to do."""
    from cba_bringup.robot_session import find_robot, missing_packages, robot_session  # which load ROS

    names = list(dict.fromkeys("/" + robot.strip("/") for robot in robots))
    network, found = find_robot(
        names[0], [network] if network else ["localhost", "subnet"], lambda x: say([x])
    )
    if absent := [name for name in names[1:] if name not in found.elsewhere]:
        say([f"{absent[0]} was not seen. It is taken to be like {names[0]}."])
    starter, steps = {"session.yaml": robot_session(names, network, found).encode()}, []
    steps += found.why_this_input
    if found.stamps_look_simulated and not found.simulated:
        steps.append(
            "Its messages are stamped by a simulated or unset clock that is not on /clock, so it will not move. "
            "If it is in a simulator, bridge /clock and write this session again."
        )
    if found.simulated:
        steps.append("It is in a simulator. To take the session to a real robot later, add --body hardware.")
    elif not (found.has_watchdog or found.stops_itself):
        cmd_vel, stamped = next(iter(found.cmd_vels.items()))
        starter["watchdog.py"] = (files("cba_aibo_bridge") / "watchdog.py").read_bytes()
        steps.append("It is not known to stop by itself. On its own computer, keep this running:")
        steps += [
            f"  python3 watchdog.py --ros-args -r __ns:={name} -p cmd_vel:={cmd_vel} -p stamped:={str(stamped).lower()}"
            for name in names
        ]
    if missing := missing_packages(found):
        steps.append(
            f"Its bumper, skills or reset are left out until {', '.join(missing)} is installed; see `cba interfaces`."
        )
    return starter, steps
