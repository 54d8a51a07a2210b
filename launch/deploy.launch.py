"""A frozen policy on this computer's robots, with no teacher node."""

from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, Shutdown

from cba_core.errors import Failure
from launch import LaunchDescription

OPTIONS = {
    "robot": "This computer's robots, with commas between them.",
    "body": "sim, emulator or hardware.",
    "record": "Where the field record is kept.",
}


def start(context):
    values = context.launch_configurations
    command = ["cba", "deploy", values["policy"], values["session"]]
    command += [f"--robot={robot}" for robot in values["robot"].split(",") if robot]
    command += [f"--{key}={values[key]}" for key in ("body", "record") if values[key]]
    command += ["--release"] * (values["release"] == "true")
    return [ExecuteProcess(cmd=command, output="screen", on_exit=end)]


def end(event, context):
    """A plain shutdown would give status 0, and a service manager would not know that the robot is down."""
    if event.returncode and not context.is_shutdown:
        raise Failure(f"cba deploy ended with status {event.returncode}")
    return [Shutdown()]


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument("policy", description="A file from `cba freeze`."),
            DeclareLaunchArgument("session", description="The session file."),
            DeclareLaunchArgument(
                "release", default_value="false", choices=["true", "false"], description="Go once connected."
            ),
            *(
                DeclareLaunchArgument(key, default_value="", description=text)
                for key, text in OPTIONS.items()
            ),
            OpaqueFunction(function=start),
        ]
    )
