"""One delivery. Each carrier's intent is held until the other has one too."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from random import Random

from cba_core.domain import World
from cba_core.scene import Reading, Scene
from cba_sim.couch.house import SENSORS, START, after
from cba_sim.couch.scene import draw, previews

OPTIMUM = 39
ALLOWED = int(1.1 * OPTIMUM)


class CouchWorld(World):
    def __init__(self, robots: Sequence[str], seed: int, noise: float, deadline: int) -> None:
        self._robots = tuple(robots)
        self._random = Random(seed)
        self._noise = noise
        self._deadline = deadline
        self._now = START
        self._steps = 0
        self._intents: dict[str, str] = {}
        self._sensed: dict[str, dict[str, float]] = {}

    def observe(self, robot: str) -> Mapping[str, float]:
        *distances, stair, announced, _ = self._now.view(self._robots.index(robot))
        readings = self._sensed[robot] = {
            name: self._random.gauss(distance, self._noise)
            for name, distance in zip(SENSORS, distances, strict=True)
        }
        return {**readings, "stair": stair, "announced": announced}

    def start(self, robot: str, action: str) -> None:
        self._intents[robot] = action

    def halt(self, robot: str) -> None:
        self._intents.pop(robot, None)

    def advance(self) -> Sequence[str]:
        if len(self._intents) < len(self._robots):
            return []
        front, rear = (self._intents.pop(robot) for robot in self._robots)
        self._now = after(self._now, (front, rear))
        self._steps += 1
        return self._robots

    @property
    def over(self) -> bool:
        return self._now.delivered or self._steps >= self._deadline

    @property
    def success(self) -> float:
        return float(self._now.delivered and self._steps <= ALLOWED)

    def why_failed(self) -> str:
        if not self._now.delivered:
            return f"the couch was not at the goal after {self._steps} steps"
        return f"it took {self._steps} steps, and {ALLOWED} are allowed" if self._steps > ALLOWED else ""

    def measures(self) -> dict[str, float]:
        return {"steps": self._steps, "delivered": float(self._now.delivered)}

    def scene(self) -> Scene:
        caption = f"step {self._steps}; the best is {OPTIMUM}"
        own = {}
        for carrier, robot in enumerate(self._robots):
            teammate = self._robots[1 - carrier]
            own[robot] = previews(self._now, carrier, self._intents.get(teammate))
            if teammate in self._intents and robot not in self._intents:
                caption += f" · {teammate} has chosen {self._intents[teammate]}, and waits for {robot}"
        readings = {
            robot: [Reading(far, math.radians(SENSORS[name])) for name, far in sensed.items()]
            for robot, sensed in self._sensed.items()
        }
        return replace(draw(self._now, self._robots, caption), own_previews=own, readings=readings)
