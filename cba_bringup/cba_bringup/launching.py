"""Maps a plan to launch_ros actions, for the files in launch/."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from cba_bringup.exits import Exits
from cba_bringup.plan import NodeSpec, Plan, make_plan
from cba_core.errors import Failure, InputError, about
from launch import LaunchDescription


def _flag(text: str) -> bool:
    if text.lower() not in ("true", "false"):
        raise ValueError(text)
    return text.lower() == "true"


def _absolute(path: str) -> str:
    return str(Path(path).expanduser().absolute())


# Each is a key of the session file. One that is left empty keeps the file's value.
_OVERRIDES: dict[str, tuple[Callable[[str], Any], str]] = {
    "robots": (int, "How many robots."),
    "policy": (str, "individual or common."),
    "method": (str, "The learning method, such as default, svm or gmm."),
    "body": (str, "sim, emulator or hardware."),
    "driver": (str, "The robots' protocol: tekkotsu, urbi, qrio or base."),
    "addresses": (lambda text: text.split(","), "The real robots' addresses, with commas between them."),
    "teacher": (str, "web, scripted, none, or terminal (then run `cba teach` in another shell)."),
    "rviz": (_flag, "true to start RViz with the teaching panel."),
    "seed": (int, "The seed of the worlds and of the learner."),
    "speed": (float, "The most that simulated time may run faster than real time."),
    "name": (str, "The session's namespace."),
    "frozen": (_absolute, "A policy file from `cba freeze` to run."),
    "accept_changes": (
        _flag,
        "true to go on although a source or a primitive has changed since the lessons.",
    ),
    "use_sim_time": (_flag, "true to follow /clock, which cba publishes if the simulator is its own."),
}


def describe(only: Sequence[str] = (), robot: bool = False) -> LaunchDescription:
    """`only` is as for `make_plan`. With `robot`, the argument of that name picks this host's robots."""
    arguments = [
        DeclareLaunchArgument(
            "session",
            default_value="beacon",
            description="A session file, or beacon, driving, couch or sorting.",
        )
    ]
    if robot:
        arguments.append(
            DeclareLaunchArgument("robot", description="This host's robot; several with commas.")
        )
    else:
        about_out = "The session's folder; one that exists is resumed. Empty makes a new one in ./sessions."
        arguments.append(DeclareLaunchArgument("out", default_value="", description=about_out))
    arguments += [
        DeclareLaunchArgument(
            key, default_value="", description=f"{text} Empty keeps the session file's value."
        )
        for key, (_, text) in _OVERRIDES.items()
    ]

    def start(context: Any) -> list[Any]:
        values = context.launch_configurations
        out = None if robot or not values["out"] else Path(_absolute(values["out"]))
        return _actions(
            make_plan(
                values["session"], _overrides(values), out, values["robot"].split(",") if robot else only
            )
        )

    return LaunchDescription([*arguments, OpaqueFunction(function=start)])


def _overrides(values: Mapping[str, str]) -> dict[str, Any]:
    overrides = {}
    for key, (parse, text) in _OVERRIDES.items():
        with about(f"{key}:={values[key]}"):
            try:
                overrides[key] = parse(values[key]) if values[key] else None
            except ValueError:
                raise InputError(f"not a valid value. {text}") from None
    return overrides


def _actions(plan: Plan) -> list[Any]:
    exits = Exits()

    def action(node: NodeSpec) -> Any:
        if node.terminal:
            return LogInfo(
                msg=f"Launched nodes have no terminal. In another shell: cba teach --name {plan.session.name}"
            )
        return Node(
            executable=node.command[0],
            arguments=list(node.command[1:]),
            exec_name=node.name,
            name=None if node.optional else node.name,
            namespace=plan.namespace,
            parameters=[dict(node.parameters)],
            additional_env={**plan.environment, **node.environment},
            output="screen",
            on_exit=lambda event, context: [] if context.is_shutdown else after(node, event.returncode),
        )

    def after(node: NodeSpec, code: int) -> list[Any]:
        verdict = exits.judge(node, code)
        if verdict.status:
            raise Failure(verdict.message)
        if verdict.status == 0:
            return [Shutdown(reason=f"{node.name} has finished")]
        return [LogInfo(msg=verdict.message), *([action(node)] if verdict.restart else [])]

    return [*([LogInfo(msg=f"Session folder: {plan.out}")] if plan.out else []), *map(action, plan.nodes)]
