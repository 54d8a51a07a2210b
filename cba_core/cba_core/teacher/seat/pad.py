"""A gamepad's state: which of its controls are down, whichever driver reports them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cba_core.task import Task

# Drivers repeat an unchanged state at 10 Hz or more, and fall silent when the pad is unplugged.
SILENCE_SECONDS = 0.5
# A stick counts from the first tilt until it is back within the second, so that it cannot flutter.
_TILTED, _CENTRED = 0.6, 0.3
DEAD_MAN, SHIFT, STOP = "LB", "RB", "B"
_STEERING = {"w": "↑", "a": "←", "d": "→", "s": "↓"}
_SPARE = ("X", "Y", *_STEERING.values(), *(f"{SHIFT}+{control}" for control in "XY←→"))


@dataclass(frozen=True)
class Layout:
    buttons: str  # their names in order; a dash is one that is not used
    sticks: Sequence[tuple[int, int]] = ((0, 1),)  # the axes that go left and up
    sign: int = 1


BROWSER = Layout("A B X Y LB RB - - Back Start - - ↑ ↓ ← →", sign=-1)  # the W3C's standard mapping
_GAME_CONTROLLER = Layout("A B X Y Back - Start - - LB RB ↑ ↓ ← →")
_XBOX = Layout("A B X Y LB RB Back Start", ((0, 1), (6, 7)))


def joy_layout(buttons: int, axes: int) -> Layout | None:
    """Of `game_controller_node`, or of `joy_node` with an Xbox pad. A guess could misplace the dead man's button."""
    return _GAME_CONTROLLER if buttons >= 15 and axes == 6 else _XBOX if (buttons, axes) == (11, 8) else None


def controls(task: Task) -> dict[str, str]:
    """Each action's control. W, A, S and D are the directions; actions past the tenth have only their key."""
    steering = {action: _STEERING[key] for action, key in task.keys.items() if key in _STEERING}
    spare = (control for control in _SPARE if control not in steering.values())
    return steering | dict(zip((a for a in task.actions if a not in steering), spare, strict=False))


class Pad:
    def __init__(self) -> None:
        self.held: frozenset[str] = frozenset()
        self._heard_at = -math.inf

    def present(self, now: float) -> bool:
        return now - self._heard_at < SILENCE_SECONDS

    def hear(self, layout: Layout, buttons: Sequence[float], axes: Sequence[float], now: float) -> set[str]:
        """The controls just pressed. What is down when a pad appears was not pressed for us, unless it is the stop."""
        held = {name for name, down in zip(layout.buttons.split(), buttons, strict=False) if down}
        for across, along in layout.sticks:
            if along < len(axes):
                held |= self._direction(layout.sign * axes[across], layout.sign * axes[along])
        pressed = held - self.held if self.present(now) else held & {STOP}
        self.held, self._heard_at = frozenset(held), now
        return pressed

    def _direction(self, left: float, up: float) -> set[str]:
        tilts = {"←": left, "→": -left, "↑": up, "↓": -up}
        lead = _TILTED - _CENTRED
        tilt, name = max((tilt + lead * (name in self.held), name) for name, tilt in tilts.items())
        return {name} if tilt > _TILTED else set()

    def chord(self, control: str) -> str:
        return f"{SHIFT}+{control}" if SHIFT in self.held else control

    def action(self, by_action: Mapping[str, str]) -> str:
        """The action whose control is held, if it is the only one."""
        chords = set(map(self.chord, self.held))
        held = [action for action, control in by_action.items() if control in chords]
        return held[0] if len(held) == 1 else ""
