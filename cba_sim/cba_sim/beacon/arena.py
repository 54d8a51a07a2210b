"""The true geometry: a round arena, three beacons, and robots that move and cannot overlap. In metres."""

import cmath
import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cba_sim.beacon.task import BEACONS

ROBOT_DIAMETER = 0.28
BEACON_DIAMETER = 0.2
BEACON_HEIGHT = 0.3
COLORS = {1: "#ff7a1a", 2: "#22b14c", 3: "#2f6bff"}

# A blocked robot scrapes round the obstacle. Keeping it on the right gets past a whole row of others.
_DETOURS = [cmath.rect(1, math.radians(angle)) for angle in range(0, 300, 30)]
_STRIDE = 0.1  # the longest move between checks for collisions


@dataclass(frozen=True)
class Landmark:
    id: int
    x: float
    y: float
    color: str
    diameter: float = BEACON_DIAMETER
    height: float = BEACON_HEIGHT


@dataclass(frozen=True)
class Layout:
    """The sizes of an arena, which grow with the fleet so that every robot has somewhere to park."""

    capacity: int  # robots per beacon
    reach: float  # a robot this near to a beacon may occupy it
    start: float  # radius of the disc in which robots start
    ring: float  # radius of the circle on which the beacons stand

    @classmethod
    def for_fleet(cls, robots: int) -> "Layout":
        capacity = math.ceil(robots / len(BEACONS))
        reach = 0.55 + 0.1 * capacity
        start = 0.3 + 0.2 * math.sqrt(robots)
        return cls(capacity, reach, start, start + reach + 0.5)

    @property
    def wall(self) -> float:
        return self.ring + self.reach + 0.1

    @property
    def beacons(self) -> tuple[Landmark, ...]:
        spots = {b: cmath.rect(self.ring, math.pi / 2 + (b - 1) * math.tau / 3) for b in BEACONS}
        return tuple(Landmark(b, spot.real, spot.imag, COLORS[b]) for b, spot in spots.items())


class Arena:
    def __init__(self, layout: Layout, robots: Sequence[str], rng: np.random.Generator) -> None:
        self.layout = layout
        self.beacons = layout.beacons
        self._index = {robot: number for number, robot in enumerate(robots)}
        self._headings = rng.uniform(-math.pi, math.pi, len(robots)).tolist()
        self._detours = [0] * len(robots)
        self._inside = layout.wall - ROBOT_DIAMETER / 2
        spots = [complex(beacon.x, beacon.y) for beacon in self.beacons]
        self._landmarks = list(zip(BEACONS, spots, strict=True))
        # The robots, then the beacons, which are obstacles of about the same size.
        self._spots = np.array([complex(math.inf)] * len(robots) + spots)
        for number in range(len(robots)):
            self._spots[number] = self._free_start(rng)

    def _free_start(self, rng: np.random.Generator) -> complex:
        while True:
            spot = cmath.rect(self.layout.start * math.sqrt(rng.random()), math.tau * rng.random())
            if np.abs(self._spots - spot).min() > ROBOT_DIAMETER:
                return spot

    def pose(self, robot: str) -> tuple[float, float, float]:
        """x, y, and the heading anticlockwise from x."""
        number = self._index[robot]
        spot = self._spots.item(number)
        return spot.real, spot.imag, self._headings[number]

    def place(self, robot: str, x: float, y: float, heading: float) -> None:
        """Pick a robot up and put it down."""
        self._spots[self._index[robot]] = complex(x, y)
        self._headings[self._index[robot]] = heading

    def bearings(self, robot: str) -> list[tuple[int, float, float]]:
        """Each beacon's id, distance and angle to the left of the robot's heading."""
        number = self._index[robot]
        spot, facing = self._spots.item(number), cmath.rect(1, self._headings[number])
        return [(b, *cmath.polar((beacon - spot) / facing)) for b, beacon in self._landmarks]

    def move(self, robot: str, forward: float, turn: float, seconds: float) -> None:
        """Walk at `forward` m/s while turning at `turn` rad/s anticlockwise."""
        number = self._index[robot]
        strides = math.ceil(abs(forward) * seconds / _STRIDE) or 1
        for _ in range(strides):
            heading = math.remainder(self._headings[number] + turn * seconds / strides, math.tau)
            self._headings[number] = heading
            if forward:
                self._stride(number, cmath.rect(forward * seconds / strides, heading))

    def _stride(self, number: int, step: complex) -> None:
        spot = self._spots.item(number)
        near = self._spots[np.abs(self._spots - spot) < ROBOT_DIAMETER + _STRIDE].tolist()
        near.remove(spot)
        first = max(self._detours[number] - 2, 0) if near else 0
        self._detours[number] = 0
        for detour in range(first, len(_DETOURS)):
            target = spot + step * _DETOURS[detour]
            if abs(target) <= self._inside and all(abs(target - other) >= ROBOT_DIAMETER for other in near):
                self._spots[number], self._detours[number] = target, detour
                return
