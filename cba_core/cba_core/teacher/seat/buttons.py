"""What each control of a gamepad does. All but the dead man's button stand for a key."""

from collections.abc import Sequence

from cba_core.teacher.seat import keys, pad
from cba_core.teacher.seat.seat import Seat
from cba_core.teacher.seat.sights import Sight

_KEYS = {
    "A": "enter",
    "Start": "c",
    "Back": "u",
    "RB+A": "t",
    "RB+Start": "h",
    "RB+↑": "up",
    "RB+↓": "down",
    "RB+Back": "escape",
}
LEGEND = "Gamepad: A suggestion, B stop all, Start correct, Back undo, hold LB to drive, RB+A hand back."
LEGEND_OF_VALUES = "Gamepad: the stick sets the values and A gives them. Hold LB to drive. B stops all."


def operate(
    seat: Seat,
    sight: Sight,
    device: pad.Pad,
    layout: pad.Layout,
    buttons: Sequence[float],
    axes: Sequence[float],
) -> None:
    """Any pad may stop the robots. Only the seat's own does more."""
    seat.driving.mind_dead_man(seat.clock())  # before this report hides a silence
    pressed = device.hear(layout, buttons, axes, seat.clock())
    if pad.STOP in pressed:
        return seat.stop_all()
    if device is not seat.pads.own:
        return None
    if pressed or seat.drive.is_gripped:
        seat.touch()
    if pad.DEAD_MAN in pressed:
        seat.grip(sight)
    task = seat.focus.task
    known = _KEYS | ({control: task.keys[a] for a, control in pad.controls(task).items()} if task else {})
    meant = [known[chord] for chord in map(device.chord, pressed) if chord in known]
    # Two at once, as on a corner of the cross, are a slip of the thumb.
    return keys.press(seat, sight, meant[0]) if len(meant) == 1 else None
