"""The teacher node, its front end and any simulator, for robots that run on other hosts."""

from cba_bringup.launching import describe
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    return describe(only=["teacher", "simulator"])
