"""A gamepad's state: which of its controls are down, whichever driver reports them."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from cba_core.errors import InputError, unknown
from cba_core.task import Task

# Drivers repeat an unchanged state at 10 Hz or more, and fall silent when the pad is unplugged.
SILENCE_SECONDS = 0.5
# A stick counts from the first tilt until it is back within the second, so that it cannot flutter.
_TILTED, _CENTRED = 0.6, 0.3
_PLAY = 0.1
DEAD_MAN = "LB"
SHIFT = "RB"
STOP = "B"
_STEERING = {"w": "↑", "a": "←", "d": "→", "s": "↓"}
_SPARE = ("X", "Y", *_STEERING.values(), *(f"{SHIFT}+{control}" for control in "XY←→"))


@dataclass(frozen=True)
class Layout:
    buttons: str  # their names in order; a dash is one that is not used
    sticks: Sequence[tuple[int, int]] = ((0, 1),)  # the axes that go left and up
    sign: int = 1
    axes: int = 2  # that it reports
    second: tuple[int, int] = (2, 3)  # the other stick


BROWSER = Layout("A B X Y LB RB - - Back Start - - ↑ ↓ ← →", sign=-1)  # the W3C's standard mapping
JOY_LAYOUTS = {
    "game_controller": Layout("A B X Y Back - Start - - LB RB ↑ ↓ ← →", axes=6),
    "xbox": Layout(
        "A B X Y LB RB Back Start - - -", ((0, 1), (6, 7)), axes=8, second=(3, 4)
    ),  # through joy_node
}


def joy_layout(stated: str, publishers: Collection[str], buttons: int, axes: int) -> Layout:
    """Return the layout that the teacher has stated, or else the one that the publishing nodes' names imply.

    Counts can rule a layout out, and never show one: a guess could misplace the dead man's button.
    """
    if stated and stated not in JOY_LAYOUTS:
        raise InputError(f"CBA_GAMEPAD: {unknown('layout', stated, JOY_LAYOUTS)}")
    if not stated and set(publishers) != {"game_controller_node"}:
        raise InputError(
            "The ROS gamepad's layout is unknown. Run game_controller_node under that name, or set CBA_GAMEPAD."
        )
    layout = JOY_LAYOUTS[stated := stated or "game_controller"]
    if axes != layout.axes or buttons < len(layout.buttons.split()):
        raise InputError(
            f"A gamepad with {buttons} buttons and {axes} axes does not have the layout {stated}."
        )
    return layout


def controls(task: Task) -> dict[str, str]:
    """Return each action's control. W, A, S and D are the directions; actions past the tenth have only their key.

    Where actions have values, the stick sets those.
    """
    if task.parameters:
        return dict(zip(task.actions, (c for c in _SPARE if c[-1] in "XY"), strict=False))
    steering = {action: _STEERING[key] for action, key in task.keys.items() if key in _STEERING}
    spare = (control for control in _SPARE if control not in steering.values())
    return steering | dict(zip((a for a in task.actions if a not in steering), spare, strict=False))


def _tilt(axes: Sequence[float], axis: int) -> float:
    """It grows evenly from the edge of the play round the centre."""
    raw = axes[axis] if axis < len(axes) and math.isfinite(axes[axis]) else 0.0
    return math.copysign(min(max(abs(raw) - _PLAY, 0) / (1 - _PLAY), 1), raw)


class Pad:
    def __init__(self) -> None:
        self.held: frozenset[str] = frozenset()
        self.on_page = False  # it is the stick that a mouse holds, which has no buttons to show
        self.tilts: Sequence[float] = (0.0,) * 4  # from -1 to 1: left and up, of each of two sticks
        self._heard_at = -math.inf

    def present(self, now: float) -> bool:
        return now - self._heard_at < SILENCE_SECONDS

    def hear(self, layout: Layout, buttons: Sequence[float], axes: Sequence[float], now: float) -> set[str]:
        """Return the controls just pressed.

        What is down when a pad appears was not pressed for us, unless it is the stop.
        """
        held = {name for name, down in zip(layout.buttons.split(), buttons, strict=False) if down}
        for across, along in layout.sticks:
            if along < len(axes):
                held |= self._direction(layout.sign * axes[across], layout.sign * axes[along])
        self.tilts = tuple(layout.sign * _tilt(axes, axis) for axis in (*layout.sticks[0], *layout.second))
        pressed = held - self.held if self.present(now) else held & {STOP}
        self.held = frozenset(held)
        self._heard_at = now
        return pressed

    def _direction(self, left: float, up: float) -> set[str]:
        tilts = {"←": left, "→": -left, "↑": up, "↓": -up}
        lead = _TILTED - _CENTRED
        tilt, name = max((tilt + lead * (name in self.held), name) for name, tilt in tilts.items())
        return {name} if tilt > _TILTED else set()

    def chord(self, control: str) -> str:
        return f"{SHIFT}+{control}" if SHIFT in self.held else control

    def action(self, by_action: Mapping[str, str]) -> str:
        """Return the action whose control is held, if it is the only one."""
        chords = set(map(self.chord, self.held))
        held = [action for action, control in by_action.items() if control in chords]
        return held[0] if len(held) == 1 else ""
