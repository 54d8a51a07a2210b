"""A whole session: teacher, learners and bodies."""

from cba_bringup.launching import describe
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return describe()
