"""The beacon task's features, from sightings and from what the robot last did."""

import itertools
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from PIL import Image

from cba_aibo_bridge.aibo import beacons
from cba_aibo_bridge.aibo.beacons import Look
from cba_core.errors import InputError, unknown
from cba_sim.beacon import Beacon, Claim
from cba_sim.beacon.task import BEACONS, NO_BEACON, UNSEEN_ANGLE, UNSEEN_DISTANCE

_MARGIN = 0.25  # rad


class Homing:
    """`looks` holds changes to the simulated beacons' colours and sizes, by beacon number."""

    def __init__(self, domain: Beacon, looks: Mapping[Any, Mapping[str, Any]]) -> None:
        self.looks = {b.id: Look(b.color, b.diameter, b.height) for b in domain.layout.beacons}
        for beacon, changes in looks.items():
            if str(beacon) not in map(str, BEACONS):
                raise InputError(f"beacons: {unknown('beacon', beacon, map(str, BEACONS))}")
            self.looks[int(beacon)] = replace(self.looks[int(beacon)], **changes)
        self._check_colors()
        self._reach, self._half_view = domain.layout.reach, domain.view / 2
        # The images overlap, and reach far enough past the view to hold a beacon at its edge.
        outermost = self._half_view - beacons.HALF_VIEW + _MARGIN
        steps = math.ceil(2 * outermost / (1.7 * beacons.HALF_VIEW))
        self.pans = [outermost * (2 * step / steps - 1) for step in range(steps + 1)]
        self.forget()

    def _check_colors(self) -> None:
        for beacon, look in self.looks.items():
            if not re.fullmatch("#[0-9a-fA-F]{6}", look.color):
                raise InputError(f"beacons.{beacon}.color: expected '#rrggbb' in quotes, got {look.color!r}")
            if look.hsv[1] < beacons.LEAST_SATURATION:
                raise InputError(f"beacons.{beacon}.color: {look.color} is too pale to be told from a wall")
        for (a, first), (b, second) in itertools.combinations(self.looks.items(), 2):
            if beacons.hue_gap(first.hsv[0], second.hsv[0]) <= 2 * beacons.HUE_TOLERANCE:
                raise InputError(f"beacons: the colours of {a} and {b} are too alike in hue")

    def forget(self) -> None:
        self._claim, self._stopped, self.parked = Claim(self._reach), False, False

    @property
    def at_beacon(self) -> bool:
        return self._claim.beacon != NO_BEACON

    def begin(self, action: str) -> None:
        self._stopped = action == "Stop"
        self.parked = self._stopped and self.at_beacon
        self._claim.update(action, {})

    def features(self, views: Iterable[tuple[float, Image.Image]]) -> dict[str, float]:
        """`views` are camera images, each with the head's pan."""
        found = beacons.find(views, self.looks)
        best = {beacon: seen for beacon, seen in found.items() if abs(seen.bearing) <= self._half_view}
        if self._stopped:
            self._stopped = False
            self._claim.update("Stop", {beacon: seen.distance for beacon, seen in best.items()})
        features = {"myBeaconID": float(self._claim.beacon)}
        for beacon in BEACONS:
            features[f"B{beacon}_d"] = 1000 * best[beacon].distance if beacon in best else UNSEEN_DISTANCE
            features[f"B{beacon}_a"] = best[beacon].bearing if beacon in best else UNSEEN_ANGLE
        return features
