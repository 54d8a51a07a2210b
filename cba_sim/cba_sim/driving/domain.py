"""Driving as a domain.

One car does 60 mph on three lanes and two shoulders, among traffic at 40, 30 and 20 mph that always leaves a
way past. A step is 0.25 s. The features are the car's `lane`, and the distance to the nearest car in each
traffic lane, up to 25 m, which is negative for a car behind. The actions are `stay`, `left` and `right`.

A collision is a car within 4.5 m in the same lane. Lane use is measured for the comparison with the paper,
but is not scored.
"""

from collections.abc import Sequence

import numpy as np

from cba_core.domain import Domain
from cba_core.kinds.values import State
from cba_core.task import Task
from cba_core.task.feature import Feature
from cba_sim.driving import teacher
from cba_sim.driving.road import LANES, SHIFTS, SIGHT, TICK
from cba_sim.driving.world import FEATURES, DrivingWorld
from cba_sim.options import check_range, check_team

EVALUATION_STEPS = 1000  # of the papers' evaluation road

TASK = Task(
    [
        Feature(FEATURES[0], categories=LANES, label="Lane"),
        *(
            Feature(
                name,
                -SIGHT,
                SIGHT,
                unit="m",
                unseen=SIGHT,
                label=f"Car in {name.removesuffix('_car')} lane",
                sides=("behind", "ahead"),
            )
            for name in FEATURES[1:]
        ),
    ],
    list(SHIFTS),
    name="driving",
    keys={"stay": "w", "left": "a", "right": "d"},
    coast="stay",
    goal="Avoid the cars and keep to the middle lane. When one is within 17 m ahead, pass on the left "
    "if there is room, or else on the right. Use a shoulder only to escape, and come back.",
    labels={"stay": "keep this lane", "left": "one lane to the left", "right": "one lane to the right"},
)


class Driving(Domain):
    """`steps` is the length of a drive."""

    tick = TICK
    virtual = True
    evaluation_episodes = 50

    def __init__(self, robots: Sequence[str], steps: int = 100) -> None:
        super().__init__(robots)
        check_team("driving", robots, 1)
        check_range("steps", steps, 1, 100_000)
        self._steps = steps
        self.ending = "A drive succeeds with no collision, and at most two thirds of it on a shoulder."

    def task(self, robot: str) -> Task:
        return TASK

    def world(self, rng: np.random.Generator, robots: Sequence[str]) -> DrivingWorld:
        return DrivingWorld(self.robots[0], int(rng.integers(2**63)), self._steps)

    def evaluation_world(self, rng: np.random.Generator) -> DrivingWorld:
        return DrivingWorld(self.robots[0], int(rng.integers(2**63)), self._steps, until_failed=True)

    def acceptable(self, robot: str, state: State) -> Sequence[str]:
        return teacher.acceptable(state)
