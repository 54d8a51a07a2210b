"""How the Python front ends put a session into words."""

from cba_core.records import Control, Request, Robot
from cba_core.task import State, Task

ACTIVITIES = {"no_body": "no sensor readings"}


def why(request: Request) -> str:
    if request.reason == "torn" and request.suggestion and request.rival:
        return f"It is torn between {request.suggestion} and {request.rival}."
    return {
        "untaught": "It has not been shown anything yet.",
        "unfamiliar": "This is unlike anything it has been shown.",
        "torn": "It is torn between actions.",
        "teleoperation": "You are driving: it asks at every step.",
    }.get(request.reason, request.reason)


def doing(robot: Robot) -> str:
    if not robot.online:
        return "offline"
    if robot.activity == "acting" and robot.action:
        return robot.action
    return ACTIVITIES.get(robot.activity, robot.activity)


def readings(task: Task | None, state: State) -> list[str]:
    """Each value with its unit; empty when there is no state yet."""
    if task is None or len(state) != len(task.features):
        return []
    return [feature.describe(value) for feature, value in zip(task.features, state, strict=True)]


def hold(control: Control) -> str:
    """Why no robot may move, if none may."""
    if control.stopped:
        return "All robots are stopped."
    if control.repositioning:
        return "Put the robots back for the next episode, then resume."
    return "Paused." if control.paused else ""
