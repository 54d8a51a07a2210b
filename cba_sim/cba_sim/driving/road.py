"""The road and its traffic, as seen from a car that does 60 mph. In metres."""

import bisect
import math
from random import Random

from cba_core.kinds.values import State

TICK = 0.25
MPH = 0.44704
SPEED = 60 * MPH
LANES = ("left shoulder", "left", "middle", "right", "right shoulder")
MIDDLE = 2
SIGHT = 25.0
CAR_LENGTH = 4.5
SHIFTS = {"stay": 0, "left": -1, "right": 1}
# For each lane with traffic: its speed in mph, and the shortest and longest gap from car to car.
TRAFFIC = {1: (40, 30.0, 70.0), 2: (30, 28.0, 36.0), 3: (20, 36.0, 80.0)}
CLOSING = {lane: (SPEED - mph * MPH) * TICK for lane, (mph, _, _) in TRAFFIC.items()}  # per step
_ELBOW_ROOM = CAR_LENGTH + 3.5


class Road:
    """A drive along the road that `seed` names."""

    def __init__(self, seed: int, steps: int) -> None:
        self.lane = MIDDLE
        self.steps = 0
        self.collisions = 0
        self.lane_steps = [0] * len(LANES)
        self._cars: dict[int, list[float]] = {}
        for lane, (_, shortest, longest) in TRAFFIC.items():
            random = Random(f"{seed} {lane}")
            cars = self._cars[lane] = [-2 * SIGHT, random.uniform(0.8, 2) * SIGHT]
            while cars[-1] < CLOSING[lane] * (steps + 1) + 8 * SIGHT:
                cars.append(cars[-1] + random.uniform(shortest, longest))
        for car in self._cars[MIDDLE][1:-3]:
            self._leave_a_way_past(car)
        self._look()

    def _leave_a_way_past(self, car: float) -> None:
        """No driver could avoid a car in the middle lane with both sides blocked for as long as it is in sight."""
        last = math.floor((car - CAR_LENGTH) / CLOSING[MIDDLE]) - 1  # the last step at which to pull out

        def blocking(lane: int, step: int) -> slice:
            beside, cars = CLOSING[lane] * (step + 1), self._cars[lane]
            return slice(bisect.bisect(cars, beside - _ELBOW_ROOM), bisect.bisect(cars, beside + _ELBOW_ROOM))

        sides = MIDDLE - 1, MIDDLE + 1
        if all(self._cars[lane][blocking(lane, step)] for lane in sides for step in (last - 1, last)):
            del self._cars[MIDDLE + 1][blocking(MIDDLE + 1, last)]

    def drive(self, action: str) -> None:
        self.lane = min(max(self.lane + SHIFTS[action], 0), len(LANES) - 1)
        self.steps += 1
        self._look()
        self.lane_steps[self.lane] += 1
        self.collisions += self.touching

    def _look(self) -> None:
        nearest = []
        for lane, cars in self._cars.items():
            here = CLOSING[lane] * self.steps
            index = bisect.bisect(cars, here)
            ahead, behind = cars[index] - here, cars[index - 1] - here
            distance = ahead if ahead < -behind else behind
            nearest.append(distance if abs(distance) < SIGHT else SIGHT)
        self.state: State = (float(self.lane), *nearest)

    @property
    def touching(self) -> bool:
        return self.lane in TRAFFIC and abs(self.state[self.lane]) < CAR_LENGTH

    def cars(self, behind: float, ahead: float) -> list[tuple[int, int, float]]:
        """The lane, number and distance ahead of each car in a stretch of road."""
        return [
            (lane, number, distance)
            for lane, cars in self._cars.items()
            for number, car in enumerate(cars)
            if -behind < (distance := car - CLOSING[lane] * self.steps) < ahead
        ]
