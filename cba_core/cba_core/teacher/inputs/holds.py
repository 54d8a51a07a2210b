"""Keeps a robot standing while a teacher corrects it. Such a hold lapses unless it is renewed."""

import time
from collections.abc import Callable

from cba_core.enums import Phase
from cba_core.storage.entries.settings import PhaseChange
from cba_core.storage.log import Log

RENEW_SECONDS = 1.0
LAPSE_SECONDS = 4.0


class Holds:
    def __init__(self, log: Log, clock: Callable[[], float] = time.monotonic) -> None:
        self.clock = clock
        self._log = log
        self._renewed: dict[str, float] = {}

    def change(self, robot: str, on: bool) -> PhaseChange | None:
        """Return the entry that holds a robot or lets it go on, if one is needed."""
        if on:
            self._renewed[robot] = self.clock()
            phase = self._log.phase(robot)
            if phase != Phase.TELEOPERATION:
                return PhaseChange(robot=robot, value=Phase.TELEOPERATION, previous=phase, is_hold=True)
        elif (taken := self._log.taken_over.get(robot)) and taken.is_hold:
            return PhaseChange(robot=robot, value=taken.hands_back_to)
        return None

    def lapsed(self) -> list[str]:
        now = self.clock()
        held = [robot for robot, taken in self._log.taken_over.items() if taken.is_hold]
        return [robot for robot in held if now - self._renewed.setdefault(robot, now) > LAPSE_SECONDS]
