"""The meaning of `myBeaconID`."""

from collections.abc import Mapping

from cba_sim.beacon.task import NO_BEACON


class Claim:
    """A robot occupies a beacon from a Stop within reach of it until its next other action.

    Being near is not enough: a robot that walked past a full beacon would drive off all who are parked there.
    """

    def __init__(self, reach: float) -> None:
        self._reach = reach
        self.beacon = NO_BEACON

    def update(self, action: str, distances: Mapping[int, float]) -> None:
        """Call after each action, with the distance to each beacon in view, in the unit of `reach`."""
        if action != "Stop":
            self.beacon = NO_BEACON
        elif self.beacon == NO_BEACON:
            near = [beacon for beacon, distance in distances.items() if distance <= self._reach]
            self.beacon = min(near, key=distances.__getitem__, default=NO_BEACON)
