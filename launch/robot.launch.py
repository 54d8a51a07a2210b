"""One robot's learner, and its bridge if it is real, for a teacher on another host."""

from cba_bringup.launching import describe
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return describe(robot=True)
