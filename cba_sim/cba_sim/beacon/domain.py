"""Beacon homing as a domain.

Robots start in the middle of a round arena. Each must stop beside one of three beacons, and no beacon may
hold more than a third of the fleet, rounded up. The arena, and the distance within which a robot is at a
beacon, grow with the fleet. The deadline counts a robot's steps, so waiting for the teacher does not count
against it.

`B1_d` and `B1_a` are a beacon's distance in mm and its angle in radians to the left. They read 4000 and 1.8
when it is out of view. `myBeaconID` is shared, and is the beacon that the robot occupies, or -1. `B1_nr` is
how many teammates occupy that beacon. The beacons are interchangeable, and left mirrors right.

The actions are `Forward` (0.18 m, sliding along anything in the way), `Left` and `Right` (0.35 rad), `Search`
(1 rad) and `Stop`. Moves take 0.5 to 2 s and vary by 10%.
"""

import math
from collections.abc import Sequence

import numpy as np

from cba_core.domain import Domain
from cba_core.errors import InputError, unknown
from cba_core.kinds.values import State
from cba_core.task import Task
from cba_sim.beacon import teacher
from cba_sim.beacon.arena import Layout
from cba_sim.beacon.task import make_task
from cba_sim.beacon.world import PRIMITIVES, TICK, BeaconWorld, deadline
from cba_sim.options import check_range

CROWDING, OCCUPY = ("count", "full"), ("stop", "near")


class Beacon(Domain):
    """`view` is in degrees: an AIBO covers the default with three positions of its head."""

    tick = TICK
    virtual = True
    ending = "A robot succeeds if it has parked at a beacon that is not overfull before time is up."

    def __init__(
        self,
        robots: Sequence[str],
        crowding: str = "count",
        view: float = 120.0,
        noise: float = 1.0,
        occupy: str = "stop",
    ) -> None:
        super().__init__(robots)
        if crowding not in CROWDING:
            raise InputError(unknown("crowding", crowding, CROWDING))
        if occupy not in OCCUPY:
            raise InputError(unknown("occupy", occupy, OCCUPY))
        check_range("view", view, 60, 180)
        check_range("noise", noise, 0, 5)
        self.layout = Layout.for_fleet(len(robots))
        # A large fleet needs fewer episodes, but still several: one overfull beacon fails a third of it.
        self.evaluation_episodes = min(100, max(math.ceil(1000 / len(robots)), 5))
        walk = math.ceil(deadline(self.layout) * np.mean(PRIMITIVES["Forward"][2:]))
        self.standing_ticks = max(self.standing_ticks, walk)
        self.view = math.radians(view)
        self._noise, self._by_nearness = noise, occupy == "near"
        self._full_at = self.layout.capacity if crowding == "count" else 1
        farthest = round(1000 * (self.layout.ring + self.layout.wall), -2)
        self._task = make_task(self.layout.capacity, len(robots) - 1, farthest, crowding)

    def task(self, robot: str) -> Task:
        return self._task

    def world(self, rng: np.random.Generator, robots: Sequence[str]) -> BeaconWorld:
        return BeaconWorld(self.layout, robots, rng, self.view, self._noise, self._by_nearness)

    def acceptable(self, robot: str, state: State) -> Sequence[str]:
        return teacher.acceptable(state, 1000 * self.layout.reach, self._full_at, self._by_nearness)
