"""Whether a teacher is driving a robot live, and by what.

                begin_with_keys
         IDLE ──────────────────► KEYS
         │  ▲ ◄────── end ─────── │
    grip │  │ end                 │ grip
         ▼  │                     │
         GRIPPED ◄────────────────┘

Nothing but `begin_with_keys` and `grip` leaves IDLE, so whatever ends a drive, only a new press begins another.
"""

from enum import Enum, auto

KEY_SECONDS = 0.6  # A key waits this long for a step.
BRAKE_SECONDS = 1.5  # Once the dead man's button is let go, a real robot has this long to end its step.


class DriveMode(Enum):
    IDLE = auto()
    KEYS = auto()  # each step takes the key just pressed, or coasts
    GRIPPED = auto()  # a gamepad drives, for as long as its dead man's button is held


class Drive:
    """Every way out of GRIPPED notes that the robot was let go, so that it is stopped if it does not stand."""

    def __init__(self) -> None:
        self._mode = DriveMode.IDLE
        self._robot = ""
        self._tapped = ""
        self._tapped_at = 0.0
        self._let_go_at: dict[str, float] = {}

    @property
    def mode(self) -> DriveMode:
        return self._mode

    @property
    def robot(self) -> str:
        """The robot that is driven, if one is."""
        return self._robot

    @property
    def is_live(self) -> bool:
        return self._mode is not DriveMode.IDLE

    @property
    def is_gripped(self) -> bool:
        return self._mode is DriveMode.GRIPPED

    def begin_with_keys(self, robot: str, now: float) -> None:
        self.end(now)
        self._mode = DriveMode.KEYS
        self._robot = robot

    def grip(self, robot: str, now: float) -> None:
        self.end(now)
        self._mode = DriveMode.GRIPPED
        self._robot = robot
        self.forget_let_go(robot)

    def end(self, now: float) -> None:
        if self.is_gripped:
            self._let_go_at[self._robot] = now
        self._mode = DriveMode.IDLE
        self._robot = ""
        self._tapped = ""

    def tap(self, action: str, now: float) -> None:
        """Keep a key's action for the next step."""
        if self.is_live:
            self._tapped = action
            self._tapped_at = now

    def take_tap(self, now: float) -> str:
        """Return the action of the key that was just pressed, once."""
        action = self._tapped if now - self._tapped_at < KEY_SECONDS else ""
        self._tapped = ""
        return action

    @property
    def let_go(self) -> list[str]:
        """The robots that were let go, and have not been seen to stand since."""
        return list(self._let_go_at)

    def is_overdue(self, robot: str, now: float) -> bool:
        """Return whether a robot that was let go has had its time to end its step."""
        return now - self._let_go_at[robot] > BRAKE_SECONDS

    def forget_let_go(self, robot: str) -> None:
        self._let_go_at.pop(robot, None)
