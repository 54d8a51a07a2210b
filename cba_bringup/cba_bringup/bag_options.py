"""The options for reading a bag, which `cba import` and `cba replay` share."""

import math
from pathlib import Path

import click

from cba_bringup.options import Command, pairs, refuse_unused
from cba_core.errors import InputError
from cba_core.storage.bags import Bag
from cba_core.storage.user_files import is_bag


def bag_options(command: Command) -> Command:
    robot = click.option(
        "--robot", default="", help="For a bag: whose topics it holds. By default the first's."
    )
    remap = click.option(
        "--remap",
        multiple=True,
        metavar="TOPIC=RECORDED",
        callback=pairs,
        help="For a bag: the name under which a topic of the session was recorded.",
    )
    every = click.option(
        "--every", default=0.0, metavar="SECONDS", help="For a bag: the least time between lessons."
    )
    clock = click.option(
        "--clock-offset",
        type=float,
        metavar="SECONDS",
        help="For a bag: how far the robot's clock was behind the recorder's. By default it is worked out.",
    )
    return robot(remap(every(clock(command))))


def bag_in(
    file: Path, robot: str, remap: dict[str, str] | None, every: float, clock_offset: float | None
) -> Bag | None:
    """Return the recording that a file is, or None if it is something else."""
    if not is_bag(file):
        if file.exists():
            refuse_unused(f"{file} is not a bag", "--robot", "--remap", "--every", "--clock-offset")
        return None
    refuse_unused(
        "a bag has no columns", "--label", "--columns", "--rename", "--derive", "--ignore", "--keep"
    )
    if not 0 <= every < math.inf:
        raise InputError(f"--every: expected seconds from 0 up, got {every}")
    if not math.isfinite(clock_offset or 0):
        raise InputError(f"--clock-offset: expected seconds, got {clock_offset}")
    return Bag(file, robot, remap or {}, every, clock_offset)
