"""How a session is put into words."""

from dataclasses import replace

from cba_core.enums import FINISHED, Activity, Phase, Reason
from cba_core.kinds.values import State
from cba_core.records import ON_THE_MOVE, Receipt, Request, Robot
from cba_core.storage.entries.lessons import Label
from cba_core.storage.log import Log
from cba_core.task import Task
from cba_core.teacher.seat.focus import Focus
from cba_core.teacher.seat.view import View

FREE = (Activity.ACTING, Activity.LEARNING, Activity.ASKING)  # nothing holds the robot
_MOVING = (Activity.ACTING, Activity.STOPPING, Activity.RESETTING)
_RESET = (Activity.RESETTING, Activity.IN_PLACE, *FINISHED, *FREE)
ACTIVITIES = {Activity.NO_BODY: "no sensor readings"}
STUCK: dict[str, str] = {Reason.BLOCKED: "was blocked", Reason.FAILED: "failed"}
PHASES = {
    Phase.TELEOPERATION: "Asks at every step",
    Phase.CONFIDENT: "Asks when unsure",
    Phase.AUTONOMOUS: "Never asks",
}
ORDERS = {"fifo": "First in, first out", "round_robin": "Round robin", "pick": "The robot I pick"}
REASONS: dict[str, str] = {
    Reason.UNTAUGHT: "never shown",
    Reason.UNFAMILIAR: "new to it",
    Reason.ARRIVED: "has arrived",
    Reason.CIRCLING: "getting nowhere",
    Reason.TELEOPERATION: "every step",
    Reason.SPOT_CHECK: "spot check",
    Reason.FORBIDDEN: "held by a rule",
}
FROZEN = "This is a frozen policy, which cannot be taught. An unsure robot stands still."
BRAKED = "It has braked to ask. The readings are from just before that, so answer as if it were still moving."
MOVED_ON = "The question has changed. Look, then point again."
STARTING = "Waiting for the session to start…"
LOST = "Connection lost: the session does not answer. This view is out of date. Stop all still goes to each robot."
NOT_CONNECTED = Receipt(False, "Not sent: there is no connection to the session.")
JUST_BACK = Receipt(False, "Not sent: the connection has only just come back. Look, then press again.")
NO_REPLY = Receipt(False, "The session did not reply.")


def choice(task: Task | None, text: str) -> str:
    """Return a choice as a person reads it."""
    return task.describe(text) if task else text


def why(request: Request, task: Task | None) -> str:
    """Return why a robot asks, and say so if the state on screen is not the one in which it stands."""
    if not request.met_on_the_move:
        return _reason(request, task)
    plain = replace(request, detail=request.detail.removesuffix(ON_THE_MOVE).rstrip())
    return f"{_reason(plain, task)} {BRAKED}"


def _reason(request: Request, task: Task | None) -> str:
    if request.reason == Reason.SPOT_CHECK:
        return f"A spot check: {request.detail}."
    if request.detail and request.reason not in STUCK:
        return request.detail
    if request.detail:
        return f"Its last step {STUCK[request.reason]}: {request.detail}."
    if request.reason == Reason.TORN and request.suggestion and request.rival:
        return f"It is torn between {choice(task, request.suggestion)} and {choice(task, request.rival)}."
    sentences: dict[str, str] = {
        Reason.UNTAUGHT: "It has not been shown anything yet.",
        Reason.UNFAMILIAR: "This is unlike anything it has been shown.",
        Reason.TORN: "It is not sure what to do.",
        Reason.ARRIVED: "It has reached the place, and does not know what comes next.",
        Reason.CIRCLING: "It keeps coming back to this state, and gets nowhere.",
        Reason.TELEOPERATION: "It asks at every step.",
    }
    return sentences.get(request.reason, request.reason)


def doing(robot: Robot, task: Task | None = None) -> str:
    if not robot.online:
        return "offline"
    if robot.activity == Activity.ACTING and robot.action:
        action = choice(task, robot.action)
        return f"{action}: {robot.progress}" if robot.progress else action
    if robot.activity == Activity.STOPPING:
        return f"not stopped yet: {robot.hold}"
    return robot.hold or ACTIVITIES.get(robot.activity, robot.activity)


def stoppage(robot: Robot) -> str:
    """Return what keeps a robot from moving, if anything but a question does."""
    if not robot.online:
        return "Its program has gone, or has not started."
    if robot.activity == Activity.STOPPING:
        return f"It has not stopped yet: {robot.hold}."
    if robot.activity == Activity.RESETTING:
        return "It is being put back."
    if robot.activity in FINISHED:
        return (
            f"Its run has failed: {robot.hold}."
            if robot.activity == Activity.FAILED
            else "Its run has succeeded."
        )
    return "" if robot.activity in FREE else f"It stands still: {robot.hold or robot.activity}."


def idle(view: View, robot: Robot, task: Task | None) -> str:
    """Return what to say of a robot that is not asking. Its own report may be half a second old."""
    if view.waits_for_first_release and robot.activity == Activity.HELD:
        return "It stands still until you press R."
    if why := stoppage(robot):
        return why
    if view.control.holds:
        return "It has been told to stand still."
    at = f"It is at {choice(task, robot.action)}: {robot.progress}. " if robot.progress else ""
    if view.phase(robot) == Phase.TELEOPERATION:
        return f"{at}It does nothing on its own. It will ask when its step has ended."
    if robot.activity == Activity.ASKING and robot.hold:
        return f"It stands still. {robot.hold}"
    newest = next((one for one in reversed(view.log.labels.values()) if one.robot == robot.name), None)
    if newest and (newest.state, newest.action) == (robot.state, robot.action):
        return at.strip() or "It is doing as it was told, and then goes on alone."
    doing = at or "It is acting alone. "
    return doing.strip() if view.session.get("frozen") else f"{doing}Correct it if it goes wrong."


def not_asking(focus: Focus) -> str:
    if focus.view.session.get("frozen"):
        return FROZEN
    if holder := focus.holder(focus.name):
        return f"{holder} has {focus.name}. Select it to answer it yourself."
    return f"{focus.name or 'The fleet'} is not asking. Press C to correct it, or T to take over."


def take_over(robot: Robot | None) -> str:
    return "Hand back" if robot and robot.phase == Phase.TELEOPERATION else "Take over"


def key_cap(key: str) -> str:
    return {" ": "Space", "escape": "Esc", "up": "↑", "down": "↓", "left": "←", "right": "→"}.get(
        key, key.upper()
    )


def clock(seconds: float) -> str:
    return f"{int(seconds // 60)}:{int(seconds % 60):02}"


def duration(seconds: float) -> str:
    return f"{int(seconds)} s" if seconds < 100 else f"{int(seconds // 60)} min"


def readings(task: Task | None, state: State) -> list[str]:
    """Return each value with its unit; empty when there is no state yet."""
    if task is None or len(state) != len(task.features):
        return []
    return [feature.describe(value) for feature, value in zip(task.features, state, strict=True)]


def state(task: Task, values: State) -> str:
    return " · ".join(
        f"{f.title}: {text}" for f, text in zip(task.features, readings(task, values), strict=False)
    )


def teachers(log: Log, lesson: Label) -> str:
    other = log.relabeller(lesson)
    return ", ".join(filter(None, [lesson.teacher, other and f"relabelled by {other}"]))


def hold(view: View) -> str:
    """Return why no robot may move, if none may. A stop is done only when every robot says so."""
    control, robots = view.control, view.fleet.robots
    going = [robot for robot in robots if robot.activity in _MOVING]
    if control.holds and going and (control.stopped or control.paused or not control.resetting):
        first = going[0]
        more = f" and {len(going) - 1} more" if len(going) > 1 else ""
        cause = f": {first.hold}" if first.hold else ""
        return f"Told to stop, but {first.name}{more} {'have' if more else 'has'} not stopped yet{cause}."
    if control.stopped and (silent := [robot.name for robot in robots if not robot.online]):
        return f"Told to stop. {silent[0]} is offline, and has not confirmed it."
    if control.stopped:
        return "All robots are stopped."
    key = "R" if view.waits_for_first_release else "P"
    if control.reset_failure:
        remedy = f"Press N twice to try it again, or put the robots back and press {key}."
        return f"The reset failed: {control.reset_failure}. {remedy}"
    if control.waits_for_a_person:
        return f"Put the robots back for the next episode. Then press {key}, and they set off."
    if control.resetting and not control.paused:
        return _resetting(view)
    if view.waits_for_first_release:
        return "Paused, and the robots have yet to be released. Press R, and they set off."
    return "Paused." if control.paused else ""


def _resetting(view: View) -> str:
    if view.waits_for_first_release:
        return "Press R. The robots are then put in place, and set off."
    if held := next((robot for robot in view.fleet.robots if robot.activity not in _RESET), None):
        return f"The reset waits for {held.name}: {doing(held)}."
    return "The robots are being put back for the next episode."
