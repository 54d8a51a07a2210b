"""The beacon task's features, from sightings and from what the robot last did."""

import itertools
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Protocol, runtime_checkable

from PIL import Image

from cba_aibo_bridge.aibo import beacons
from cba_aibo_bridge.aibo.beacons import Look
from cba_core.errors import InputError, unknown
from cba_core.task import Task

NO_BEACON = -1
_MARGIN = 0.25  # rad


@runtime_checkable
class BeaconDomain(Protocol):
    layout: Any  # its `beacons`, and the `reach` within which a robot may occupy one
    view: float

    def task(self, robot: str) -> Task: ...


class Homing:
    """`looks` holds changes to the simulated beacons' colours and sizes, by beacon number."""

    def __init__(self, domain: BeaconDomain, task: Task, looks: Mapping[Any, Mapping[str, Any]]) -> None:
        self.looks = {b.id: Look(b.color, b.diameter, b.height) for b in domain.layout.beacons}
        for beacon, changes in looks.items():
            if str(beacon) not in map(str, self.looks):
                raise InputError(f"beacons: {unknown('beacon', beacon, map(str, self.looks))}")
            self.looks[int(beacon)] = replace(self.looks[int(beacon)], **changes)
        self._check_colors()
        self._unseen = {feature.name: feature.unseen for feature in task.sensed if feature.unseen is not None}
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
        self._claimed, self._stopped, self.parked = NO_BEACON, False, False

    def begin(self, action: str) -> None:
        """A robot occupies a beacon from a Stop within reach of it until its next other action."""
        self._stopped = action == "Stop"
        self._claimed = self._claimed if self._stopped else NO_BEACON
        self.parked = self._claimed != NO_BEACON

    def features(self, views: Iterable[tuple[float, Image.Image]], pitch: float = 0.0) -> dict[str, float]:
        """`views` are camera images, each with the head's pan."""
        found = beacons.find(views, self.looks, pitch)
        best = {beacon: seen for beacon, seen in found.items() if abs(seen.bearing) <= self._half_view}
        if self._stopped and self._claimed == NO_BEACON:
            near = [beacon for beacon, seen in best.items() if seen.distance <= self._reach]
            self._claimed = min(near, key=lambda beacon: best[beacon].distance, default=NO_BEACON)
        self._stopped = False
        features = self._unseen | {"myBeaconID": float(self._claimed)}
        for beacon, seen in best.items():
            features |= {f"B{beacon}_d": 1000 * seen.distance, f"B{beacon}_a": seen.bearing}
        return features
