"""What each key does. A button sends its key."""

from collections.abc import Callable
from dataclasses import dataclass

from cba_core.enums import Activity, Mark, Phase, SettingKey, StopCommand, Switch
from cba_core.errors import InputError
from cba_core.teacher.seat import wording
from cba_core.teacher.seat.seat import Seat
from cba_core.teacher.seat.sights import Sight

AUTONOMY_STEP = 0.1
STOP = "x"


@dataclass(frozen=True)
class Command:
    key: str
    label: Callable[[Seat], str]
    run: Callable[[Seat, Sight], None]
    offered: Callable[[Seat], bool] = lambda seat: True
    otherwise: Callable[[Seat], str] = lambda seat: ""  # why it is not offered
    on_robot: bool = False  # it acts on the robot that was on screen
    repeats: bool = False  # while its key is held down
    twice: bool = False  # it asks to be confirmed, which a double click does


def _held(seat: Seat) -> bool:
    return seat.view.control.paused or seat.view.control.waits_for_a_person


def _has_robot(seat: Seat) -> bool:
    return seat.focus.robot is not None and _teaches(seat)


def _has_values(seat: Seat) -> bool:
    return bool(seat.dials.all) and _teaches(seat)


def _teaches(seat: Seat) -> bool:
    return not seat.view.session.get("frozen")


def _no_teaching(seat: Seat) -> str:
    return "No robot has joined yet." if _teaches(seat) else wording.FROZEN


def _no_release(seat: Seat) -> str:
    view = seat.view
    robot = seat.focus.robot
    if view.control.paused or view.control.waits_for_a_person:
        return "The session is waiting, and not stopped. Press P to go on."
    if robot and robot.hold:
        return f"{robot.name} cannot be released yet: {robot.hold}. Press R again when it is back."
    held = next((other.name for other in view.fleet.robots if other.activity == Activity.HELD), "")
    return f"To release {held}, select it first." if held else "Nothing is stopped."


def _no_driving(seat: Seat) -> str:
    task = seat.focus.task
    reasons = {
        _no_teaching(seat): not _has_robot(seat),
        "In a terminal, live driving takes a gamepad.": seat.terminal,
        "This task names no action to coast with, so it is taught step by step.": not (task and task.coast),
        wording.hold(seat.view): seat.view.control.holds,
        "Finish the correction first.": seat.focus.past,
    }
    return next((why for why, applies in reasons.items() if applies), "Press T first, to take it over.")


def _escape(seat: Seat, sight: Sight) -> None:
    if seat.focus.check:
        seat.skip(sight)
    else:
        seat.back_to_queue()


def _new_episode(seat: Seat, sight: Sight) -> None:
    if seat.confirmation.press("n", "give up this episode and begin another"):
        seat.messenger.send(StopCommand.NEW_EPISODE, epoch=sight.epoch)
        seat.messenger.irrevocable = "Giving up an episode"


def _outcome(key: str, value: Mark, label: str) -> Command:
    """No simulator scores real robots, so their teacher does."""

    def run(seat: Seat, _: Sight) -> None:
        if seat.confirmation.press(key, f"end this episode as {value}"):
            seat.messenger.configure(SettingKey.MARK, value)

    return Command(
        key,
        lambda _: label,
        run,
        lambda seat: value in seat.view.session.get("marks", ()),
        lambda seat: f"These episodes are scored for you. {seat.view.session.get('ending', '')}",
        twice=True,
    )


def _testing(seat: Seat) -> bool:
    return bool(seat.view.log.test)


def _test(seat: Seat, _: Sight) -> None:
    if not _testing(seat) or seat.confirmation.press(
        "=", "end the test; an episode that is under way then fails"
    ):
        seat.messenger.configure(SettingKey.TEST, Switch.OFF if _testing(seat) else Switch.ON)


def _setting(key: str, label: str, run: Callable[[Seat], None]) -> Command:
    return Command(key, lambda _: label, lambda seat, _: run(seat), lambda seat: seat.terminal, on_robot=True)


COMMANDS = {
    "stop": Command(STOP, lambda _: "Stop all", lambda seat, _: seat.stop_all(), repeats=True),
    "release": Command(
        "r",
        lambda _: "Release",
        Seat.release,
        lambda seat: seat.view.can_release(seat.focus.name),
        _no_release,
    ),
    "pause": Command(
        "p",
        lambda seat: "Resume" if _held(seat) else "Pause",
        lambda seat, sight: seat.messenger.send(
            StopCommand.RESUME if _held(seat) else StopCommand.PAUSE, epoch=sight.epoch
        ),
        lambda seat: not (seat.view.waits_for_first_release and seat.view.control.waits_for_a_person),
        lambda seat: wording.hold(seat.view),
    ),
    "new-episode": Command("n", lambda _: "New episode", _new_episode, twice=True),
    "went-well": _outcome("]", Mark.GOOD, "Episode went well"),
    "went-badly": _outcome("[", Mark.BAD, "Episode went badly"),
    "test": Command(
        "=",
        lambda seat: "End the test" if _testing(seat) else "Begin a test",
        _test,
        lambda seat: _teaches(seat) and bool(seat.view.readiness.get("by_key")),
        lambda seat: (
            "This simulator is tested whenever you give no input." if _teaches(seat) else wording.FROZEN
        ),
        twice=True,
    ),
    "undo": Command("u", lambda _: "Undo", lambda seat, _: seat.undo(), _teaches, _no_teaching),
    "correct": Command(
        "c",
        lambda seat: "Done" if seat.focus.past else "Correct",
        lambda seat, _: seat.toggle_correcting(),
        _has_robot,
        _no_teaching,
        on_robot=True,
    ),
    "take-over": Command(
        "t",
        lambda seat: wording.take_over(seat.focus.robot),
        lambda seat, _: seat.toggle_phase(Phase.TELEOPERATION),
        _has_robot,
        _no_teaching,
        on_robot=True,
    ),
    "drive": Command(
        ".",
        lambda seat: "Stop driving" if seat.drive.is_live else "Live driving",
        lambda seat, _: seat.toggle_driving(),
        lambda seat: seat.driving.is_possible_by_keys,
        _no_driving,
        on_robot=True,
    ),
    "joy": Command(
        ",",
        lambda seat: f"{'Leave' if seat.pads.has_taken_ros else 'Use'} the ROS gamepad",
        lambda seat, _: seat.toggle_ros_gamepad(),
        lambda seat: seat.pads.has_taken_ros or seat.pads.ros.present(seat.clock()),
        lambda _: "No ROS gamepad is heard.",
    ),
    "follow": Command(
        "escape",
        lambda seat: "Skip this check" if seat.focus.check else "Back to the queue",
        _escape,
        lambda seat: seat.focus.stay or bool(seat.focus.check),
    ),
    "previous": Command("up", lambda _: "Previous", lambda seat, _: seat.focus.step(-1), repeats=True),
    "next": Command("down", lambda _: "Next", lambda seat, _: seat.focus.step(1), repeats=True),
    "less": Command(
        "left", lambda _: "Change the value", lambda seat, _: seat.dials.nudge(-1), _has_values, repeats=True
    ),
    "more": Command(
        "right", lambda _: "Change the value", lambda seat, _: seat.dials.nudge(1), _has_values, repeats=True
    ),
    "next-value": Command(
        ";", lambda _: "Next value", lambda seat, _: seat.dials.next(), lambda seat: len(seat.dials.all) > 1
    ),
    "next-thing": Command(
        ">",
        lambda _: "Next thing",
        lambda seat, _: seat.pointing.next_thing(),
        lambda seat: seat.pointing.place is not None and _teaches(seat),
    ),
    "here": Command(
        "h",
        lambda _: "Here",
        Seat.label_here,
        lambda seat: seat.here.dial is not None and _teaches(seat),
        lambda seat: (
            "No action of this task brings the robot to a place." if _teaches(seat) else wording.FROZEN
        ),
    ),
    "next-meaning": Command(
        "*",
        lambda _: "Another reading",
        lambda seat, _: seat.meanings.take_next(),
        lambda seat: len(seat.meanings.readings) > 1 and _teaches(seat),
    ),
    "never-ask": _setting("!", "Never ask", lambda seat: seat.toggle_phase(Phase.AUTONOMOUS)),
    "bolder": _setting("+", "Ask less", lambda seat: seat.shift_autonomy(AUTONOMY_STEP)),
    "warier": _setting("-", "Ask more", lambda seat: seat.shift_autonomy(-AUTONOMY_STEP)),
}
_BY_KEY = {command.key: command for command in COMMANDS.values()}
_WITHOUT_VALUES = {"left": "up", "right": "down"}


def press(seat: Seat, sight: Sight, key: str, repeat: bool = False) -> None:
    try:
        _press(seat, sight, key, repeat)
    except InputError as error:
        seat.messenger.refuse(str(error))


def _press(seat: Seat, sight: Sight, key: str, repeat: bool) -> None:
    key = key if seat.dials.all else _WITHOUT_VALUES.get(key, key)
    command = _BY_KEY.get(key)
    task = seat.focus.task
    action = next((action for action, own in task.keys.items() if own == key), "") if task else ""
    # A held key must not answer request after request.
    if repeat and not (command and command.repeats):
        return
    # Until the task has arrived, any other key may be an action's.
    if action or key == "enter" or not (command or seat.view.connected):
        seat.label(sight, action)
    elif command and key != STOP and not sight.epoch:
        seat.messenger.tell(wording.JUST_BACK if seat.view.connected else wording.NOT_CONNECTED)
    elif command and command.offered(seat):
        # The queue may have moved the seat on since; the teacher's own choice stands.
        if command.on_robot and not seat.focus.stay:
            seat.focus.select(sight.robot, stay=False)
        command.run(seat, sight)
    elif command and (why := command.otherwise(seat)):
        seat.messenger.refuse(why)


def click_again(seat: Seat, sight: Sight, key: str) -> None:
    """The second half of a double click confirms what asks for that, and must not switch anything back."""
    command = _BY_KEY.get(key)
    press(seat, sight, key, repeat=not (command and command.twice and seat.confirmation.awaits(key)))
