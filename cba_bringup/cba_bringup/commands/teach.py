"""`cba teach`."""

import os
import re

import click

from cba_core.errors import InputError
from cba_core.nodes.network import ros_environment, runs_confined

WAIT_SECONDS = 10.0


@click.command()
@click.option("--name", default="cba", help="The name of the running session.")
@click.option(
    "--network",
    type=click.Choice(["localhost", "subnet"]),
    help="Where to look for it.  [default: this computer if it runs here alone, or else as ROS is set up]",
)
def command(name: str, network: str | None) -> None:
    """Teach a running session from this terminal. Quitting leaves the session running."""
    if not re.fullmatch(r"[A-Za-z]\w{0,127}", name, re.ASCII):
        raise InputError(f"session name {name!r}: expected a letter, then letters, digits or underscores")
    if network or runs_confined(f"/{name}/teacher"):
        os.environ.update(ros_environment(network or "localhost"))

    from cba_core.nodes.running import run_node
    from cba_teacher_gui.terminal.node import TerminalNode

    run_node(lambda: TerminalNode(f"/{name}", WAIT_SECONDS))
