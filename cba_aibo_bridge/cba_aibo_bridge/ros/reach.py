"""Watches the point that a skill brings to a place, so that a reach which gets nowhere ends in an outcome."""

import asyncio
import math
import time
from collections.abc import Callable

from cba_aibo_bridge.driver import Blocked, Failed
from cba_aibo_bridge.ros.poses import Pose
from cba_core.kinds.point import TURN_TOLERANCE

STALL_SECONDS = 10.0  # A planner may think for 5 s before anything moves.
_REST_SECONDS = 0.3
_LAG_SECONDS = 1.0  # Readings may be this much later than the result of an action.
_POLL = 0.02
# As shares of the tolerance: the least movement that is progress, and the most that is still rest.
_PROGRESS, _REST = 0.5, 0.1


class _Stillness:
    """Counts the seconds for which a point has stayed within a share of the tolerance."""

    def __init__(self, share: float, tolerance: float, now: float) -> None:
        self.since = now
        self._distance = share * tolerance
        self._angle = share * TURN_TOLERANCE
        self._at: Pose | None = None

    def hear(self, pose: Pose, now: float) -> None:
        at = self._at
        if at is None or math.dist(at.at, pose.at) > self._distance or at.angle_to(pose) > self._angle:
            self._at = pose
            self.since = now


class Reach:
    """One journey of a point to its place.

    Args:
        name: What the point is called.
        position: Gives its pose, or None while that is not known.
        place: Where it is to go.
        tolerance: How near to the place counts as there.
        stall: The seconds for which it may stand short of the place.
        clock: Gives the time in seconds.
    """

    def __init__(
        self,
        name: str,
        position: Callable[[], Pose | None],
        place: Pose,
        tolerance: float,
        stall: float,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        self._name = name
        self._position = position
        self._place = place
        self._tolerance = tolerance
        self._stall = stall
        self._clock = clock
        self._progress = _Stillness(_PROGRESS, tolerance, clock())
        self._rest = _Stillness(_REST, tolerance, clock())
        self._gap = math.inf
        self._turn = 0.0

    def check(self) -> None:
        """Raise Blocked if the point has stalled."""
        now = self._clock()
        if pose := self._position():
            self._gap = math.dist(pose.at, self._place.at)
            self._turn = pose.angle_to(self._place)
            self._progress.hear(pose, now)
            self._rest.hear(pose, now)
        if not self._is_there and now - self._progress.since > self._stall:
            raise Blocked(f"{self._name} stalled {self._shortfall}")

    async def arrival(self, seconds: float) -> None:
        """Wait until the point rests at its place, after a message or a request that only sets it off."""
        await self._until(self._rests_there, seconds, "is still")

    async def confirmation(self) -> None:
        """Refuse the success of an action that has left the point somewhere else."""
        await self._until(lambda: self._gap <= self._tolerance, _LAG_SECONDS, "ended")

    async def _until(self, is_done: Callable[[], bool], seconds: float, verb: str) -> None:
        deadline = self._clock() + seconds
        self.check()
        while not is_done():
            if self._clock() > deadline:
                raise Failed(f"{self._name} {verb} {self._shortfall}")
            await asyncio.sleep(_POLL)
            self.check()

    def _rests_there(self) -> bool:
        return self._is_there and self._clock() - self._rest.since > _REST_SECONDS

    @property
    def _is_there(self) -> bool:
        return self._gap <= self._tolerance and self._turn <= TURN_TOLERANCE

    @property
    def _shortfall(self) -> str:
        if math.isinf(self._gap):
            return "out of sight"
        if self._is_there:
            return "moving about its place"
        if self._gap <= self._tolerance:
            return f"{math.degrees(self._turn):.0f}° from the orientation of its place"
        return f"{self._gap:.2g} m from its place"
