"""A frozen policy on this computer's robots, with no teacher node."""

from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown

from cba_core.errors import Failure
from launch import LaunchDescription

OPTIONS = {
    "robot": "This computer's robots, with commas between them.",
    "body": "sim, emulator or hardware.",
    "record": "Where the field record is kept.",
}
FLAGS = {
    "release": "Go once connected.",
    "serve": "Move only for a goal on the action ROBOT/run.",
    "accept_changes": "Go on although a source or a primitive has changed since the lessons.",
}


def start(context):
    values = context.launch_configurations
    command = ["cba", "deploy", *values["policy"].split(","), values["session"]]
    command += [f"--robot={robot}" for robot in values["robot"].split(",") if robot]
    command += [f"--{key}={values[key]}" for key in ("body", "record") if values[key]]
    command += [f"--{key.replace('_', '-')}" for key in FLAGS if values[key] == "true"]
    return [ExecuteProcess(cmd=command, output="screen", on_exit=end)]


def end(event, context):
    """A plain shutdown would give status 0, and a service manager would not know that the robot is down."""
    if event.returncode and not context.is_shutdown:
        raise Failure(f"cba deploy ended with status {event.returncode}")
    return [Shutdown()]


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument("policy", description="A file from `cba freeze`; with serve, several."),
            DeclareLaunchArgument("session", description="The session file."),
            *(
                DeclareLaunchArgument(key, default_value="false", choices=["true", "false"], description=text)
                for key, text in FLAGS.items()
            ),
            *(
                DeclareLaunchArgument(key, default_value="", description=text)
                for key, text in OPTIONS.items()
            ),
            OpaqueFunction(function=start),
        ]
    )
