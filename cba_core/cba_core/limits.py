"""Stated limits. Input past one is refused."""

import re

from cba_core.errors import InputError

ROBOTS = 500
FEATURES = 256
COLUMNS = 2 * FEATURES + 16
ACTIONS = 27  # one key each
NAME_LENGTH = 128
MAGNITUDE = 1e30
SESSION_FILE_BYTES = 256 * 1024
DATA_FILE_BYTES = 64 * 1024 * 1024
DEMONSTRATIONS = 500_000  # in a session: each node holds them all, at about 1 KiB each
PICTURES = 5_000  # lessons with one, from one bag
INPUTS_PER_SECOND = 200
ROS_NAME = "[A-Za-z](_?[A-Za-z0-9]){0,40}"


def check_ros_name(name: str) -> str:
    """The one rule for the name of a session or a robot. It is stricter than ROS's, and needs no ROS."""
    if not re.fullmatch(ROS_NAME, name):
        raise InputError(
            f"{name!r} is not a ROS name: use up to 41 letters, digits and single underscores, a letter first"
        )
    return name
