"""The true geometry: a round arena, three beacons, and robots that move and cannot overlap. In metres."""

import cmath
import math
from collections import defaultdict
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
_NEAR = ROBOT_DIAMETER + _STRIDE  # nothing further off can be in the way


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


class _Obstacles:
    """Points filed by square, so that finding those near a robot costs the same in any fleet."""

    def __init__(self) -> None:
        self._squares: dict[tuple[float, float], list[complex]] = defaultdict(list)

    def square(self, spot: complex) -> list[complex]:
        return self._squares[spot.real // (2 * _NEAR), spot.imag // (2 * _NEAR)]

    def near(self, spot: complex) -> list[complex]:
        squares, x, y = self._squares, (spot.real - _NEAR) // (2 * _NEAR), (spot.imag - _NEAR) // (2 * _NEAR)
        around = squares[x, y] + squares[x + 1, y] + squares[x, y + 1] + squares[x + 1, y + 1]
        return [other for other in around if abs(other - spot) < _NEAR]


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
        # Beacons are obstacles of about a robot's size.
        self._obstacles = _Obstacles()
        self._spots: list[complex] = []
        for spot in spots:
            self._obstacles.square(spot).append(spot)
        for _ in robots:
            self._spots.append(spot := self._free_start(rng))
            self._obstacles.square(spot).append(spot)

    def _free_start(self, rng: np.random.Generator) -> complex:
        while True:
            spot = cmath.rect(self.layout.start * math.sqrt(rng.random()), math.tau * rng.random())
            if _clear(spot, self._obstacles.near(spot)):
                return spot

    def _put(self, number: int, spot: complex) -> None:
        self._obstacles.square(self._spots[number]).remove(self._spots[number])
        self._obstacles.square(spot).append(spot)
        self._spots[number] = spot

    def pose(self, robot: str) -> tuple[float, float, float]:
        """x, y, and the heading anticlockwise from x."""
        number = self._index[robot]
        spot = self._spots[number]
        return spot.real, spot.imag, self._headings[number]

    def place(self, robot: str, x: float, y: float, heading: float) -> None:
        """Pick a robot up and put it down."""
        self._put(self._index[robot], complex(x, y))
        self._headings[self._index[robot]] = heading

    def bearings(self, robot: str) -> list[tuple[int, float, float]]:
        """Each beacon's id, distance and angle to the left of the robot's heading."""
        number = self._index[robot]
        spot, facing = self._spots[number], cmath.rect(1, self._headings[number])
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
        spot = self._spots[number]
        near = self._obstacles.near(spot)
        near.remove(spot)
        first = max(self._detours[number] - 2, 0) if near else 0
        self._detours[number] = 0
        for detour in range(first, len(_DETOURS)):
            target = spot + step * _DETOURS[detour]
            if _clear(target, near) and abs(target) <= self._inside:
                self._put(number, target)
                self._detours[number] = detour
                return


def _clear(spot: complex, others: Sequence[complex]) -> bool:
    for other in others:  # noqa: SIM110, since `all` takes twice as long
        if abs(spot - other) < ROBOT_DIAMETER:
            return False
    return True
