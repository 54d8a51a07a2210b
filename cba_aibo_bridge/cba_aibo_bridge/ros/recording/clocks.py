"""What time it was on the robot when the recorder wrote a message down.

A stamp that is older than its recording may be a delay, or a clock that was behind. Only the first is to be undone.
"""

from array import array
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from cba_core.arrays import Array
from cba_core.errors import InputError

LONGEST_DELAY = 10.0  # seconds; no message is taken to have been on its way for longer
_IN_STEP = 0.05
_LIKELY_DELAY = 1.0  # past this, a clock that is behind is as likely
_RESPONSE = 0.1  # of a base to a command


@dataclass(frozen=True)
class RobotClock:
    """Pairs of times, the recorder's and the robot's, between which it is interpolated."""

    recorded: Array
    stamped: Array
    note: str = ""

    @classmethod
    def behind(cls, seconds: float, note: str = "") -> "RobotClock":
        return cls(np.array([0.0]), np.array([-seconds]), note)

    def __call__(self, recorded: Array | float) -> Array:
        return recorded - np.interp(recorded, self.recorded, self.recorded - self.stamped)


class Survey:
    """The times in a recording, and the speeds by which they can be checked."""

    def __init__(self) -> None:
        self._columns: dict[tuple[str, str], array[float]] = defaultdict(lambda: array("d"))

    def add(self, role: str, name: str, recorded: float, stamp: float, *speeds: float) -> None:
        """`role` is sensor, odometry, frame, command or clock."""
        rows = self._columns[role, name]
        # A repeated stamp says nothing of the clock.
        if role == "command" or (stamp and (not rows or stamp != rows[-3])):
            rows.extend((recorded, stamp, *(speeds or (0, 0))))

    def _of(self, *roles: str, stamped: bool = True) -> list[Array]:
        tables = (np.reshape(rows, (-1, 4)) for (role, _), rows in self._columns.items() if role in roles)
        return [kept for table in tables if len(kept := table[(table[:, 1] != 0) | (not stamped)])]

    def longest_delay(self, clock: RobotClock) -> float:
        delays = [clock(t[:, 0]) - t[:, 1] for t in self._of("sensor", "odometry", "frame", "command")]
        delays += [t[:, 0] - t[:, 1] for t in self._of("command") if self.commands_in_step]
        return max((float(d[d <= LONGEST_DELAY].max(initial=0)) for d in delays), default=0.0)

    @property
    def commands_in_step(self) -> bool:
        """Whether they were stamped by the recorder's clock, as on a driver's laptop."""
        return all(abs(_lag(table)) <= _IN_STEP for table in self._of("command"))

    def robot_clock(self) -> RobotClock:
        # A frame may be dated ahead on purpose, or have been seen once and long ago.
        streams = self._of("sensor", "odometry") or [table for table in self._of("frame") if len(table) > 1]
        if not streams:
            return RobotClock.behind(0)
        promptest = min(streams, key=_lag)
        lag = _lag(promptest)
        for ticks in self._of("clock"):
            if abs(_lag(ticks)) > _IN_STEP and abs(_lag(ticks) - lag) < max(abs(lag), LONGEST_DELAY):
                return _following(ticks[:, :2], "Its times were taken from its /clock.")
        witnesses = [table for table in self._of("frame") if abs(_lag(table)) <= _IN_STEP and len(table) > 1]
        if any(abs(_lag(table)) <= _IN_STEP for table in streams) or (witnesses and 0 < lag <= LONGEST_DELAY):
            return RobotClock.behind(0)
        # Commands that were stamped by the same clock settle it.
        for commands in self._of("command"):
            if abs(_lag(commands)) > _IN_STEP and abs(_lag(commands) - lag) <= LONGEST_DELAY:
                return _apart(min(promptest, commands, key=_lag))
        if not 0 < lag <= LONGEST_DELAY:
            return _apart(promptest)
        delayed = self._odometry_was_delayed(lag)
        if delayed is None and lag > _LIKELY_DELAY:
            raise InputError(
                f"its readings were recorded {lag:.1f} s after their stamps. If the robot's clock was that far "
                f"behind the recorder's, add --clock-offset {lag:.2f}; if they were delayed, --clock-offset 0"
            )
        if delayed is False:
            return _apart(promptest)
        return RobotClock.behind(
            0,
            f"Its readings were recorded {lag:.2f} s after their stamps, and were paired by their stamps. "
            f"If the robot's clock was behind instead, use --clock-offset {lag:.2f}.",
        )

    def _odometry_was_delayed(self, lag: float) -> bool | None:
        """Judge this by when the base did what it was told, if that is clear."""
        for odometry in self._of("odometry"):
            for commands in self._of("command", stamped=False):
                misfits = []
                for offset in (0, lag):
                    told = np.searchsorted(commands[:, 0], odometry[:, 1] + offset - _RESPONSE) - 1
                    misfits.append(np.nansum(np.abs(commands[told.clip(0), 2:] - odometry[:, 2:])))
                if min(misfits) < 0.8 * max(misfits):
                    return bool(misfits[0] < misfits[1])
        return None


def _lag(table: Array) -> float:
    """Return the lag of the messages that were hardly held up."""
    return float(np.quantile(table[:, 0] - table[:, 1], 0.1))


def _apart(table: Array) -> RobotClock:
    lags, note = [_lag(part) for part in np.array_split(table, min(len(table), 4))], "The robot's clock was"
    if np.ptp(lags) <= _IN_STEP:
        side = "behind" if lags[0] > 0 else "ahead of"
        return RobotClock.behind(
            min(lags), f"{note} taken to be {abs(min(lags)):,.1f} s {side} the recorder's."
        )
    return _following(table[:, :2], f"{note} not the recorder's, and was followed by its stamps.")


def _following(times: Array, note: str) -> RobotClock:
    if len(back := np.flatnonzero(np.diff(times[:, 1]) < -_LIKELY_DELAY)):
        raise InputError(
            f"the robot's clock was set back {times[back[0], 0] - times[0, 0]:.0f} s into it; "
            "split it there, or set 'check_stamps: false' to go by the recorder's times"
        )
    return RobotClock(times[:, 0], np.maximum.accumulate(times[:, 1]), note)
