"""Robots that stand while a teacher corrects them. Such a hold lapses unless it is renewed."""

import time
from collections.abc import Callable

from cba_core.enums import Phase
from cba_core.records import Entry
from cba_core.storage.log import Log

HOLD = "hold"  # the setting, on or off; also the `ref` of the take-over that it logs
RENEW_SECONDS, LAPSE_SECONDS = 1.0, 4.0


class Holds:
    def __init__(self, log: Log, clock: Callable[[], float] = time.monotonic) -> None:
        self._log, self.clock = log, clock
        self._renewed: dict[str, float] = {}

    def change(self, robot: str, on: bool) -> Entry | None:
        """The entry that holds a robot or lets it go on, if one is needed."""
        taken, phase = self._log.taken_over.get(robot), self._log.setting("phase", robot)
        if on:
            self._renewed[robot] = self.clock()
        if on and phase != Phase.TELEOPERATION:
            return Entry(
                kind="setting", robot=robot, ref=HOLD, key="phase", value=Phase.TELEOPERATION, predicted=phase
            )
        if not on and taken and taken.ref == HOLD:
            return Entry(kind="setting", robot=robot, key="phase", value=taken.predicted)
        return None

    def lapsed(self) -> list[str]:
        now, held = (
            self.clock(),
            [robot for robot, taken in self._log.taken_over.items() if taken.ref == HOLD],
        )
        return [robot for robot in held if now - self._renewed.setdefault(robot, now) > LAPSE_SECONDS]
