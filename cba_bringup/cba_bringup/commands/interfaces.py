"""`cba interfaces`."""

from pathlib import Path

import click

from cba_bringup.interface_packages import build, find_packages, in_order
from cba_bringup.options import say
from cba_core.errors import InputError
from cba_core.nodes import distribution


@click.command()
@click.argument("folder", type=click.Path(path_type=Path, file_okay=False, exists=True))
@click.argument("names", nargs=-1, metavar="[PACKAGE]...")
def command(folder: Path, names: tuple[str, ...]) -> None:
    """Build the message packages whose source is in FOLDER, such as nav2_msgs, for skills and features to use.

    This is for ROS from wheels. It needs make and a C++ compiler, and installs into cba's own environment.
    """
    if not distribution.from_wheels():
        raise InputError(
            "this ROS is not from wheels; install the packages with apt, or build them with colcon"
        )
    if packages := in_order(find_packages(folder), names):
        build(packages, lambda text: say([text]))
    click.echo(f"Built {', '.join(p.name for p in packages)}." if packages else "They are installed already.")
