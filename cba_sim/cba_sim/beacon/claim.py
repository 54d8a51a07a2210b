"""The meaning of `myBeaconID`."""

from collections.abc import Mapping

from cba_sim.beacon.task import NO_BEACON


class Claim:
    """A robot occupies a beacon from a Stop within reach of it until its next other action.

    `by_nearness` is the paper's rule, under which a robot that walks past a full beacon drives off its robots.
    """

    def __init__(self, reach: float, by_nearness: bool = False) -> None:
        self._reach, self._by_nearness = reach, by_nearness
        self.beacon = NO_BEACON

    def update(self, action: str, distances: Mapping[int, float]) -> None:
        """Call after each action, with the distance to each beacon, in the unit of `reach`."""
        if action != "Stop" and not self._by_nearness:
            self.beacon = NO_BEACON
        elif self.beacon == NO_BEACON or self._by_nearness:
            near = [beacon for beacon, distance in distances.items() if distance <= self._reach]
            self.beacon = min(near, key=distances.__getitem__, default=NO_BEACON)
