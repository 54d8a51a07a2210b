"""Furniture moving as a domain.

Two carriers take a couch along a hallway with stairs into another room. Each learns its own policy. It senses
six distances to walls, up to 3 m. It also knows whether it is on the stairs (`stair`), what it last told its
teammate (`announced`), and what its teammate last told it (`teammate_stair`). Without `announced`, the action
`communicate` would leave the sender's state unchanged, and it would repeat that action for ever.

The couch moves once both carriers have chosen. The rear carrier cannot tell when the front one has reached
the stairs, so the best delivery, of 39 steps, spends three of them on `communicate`.
"""

from collections.abc import Sequence

import numpy as np

from cba_core.domain import Domain
from cba_core.kinds.computed import Computed
from cba_core.kinds.values import State
from cba_core.task import Task
from cba_core.task.feature import Feature
from cba_sim.couch import teacher
from cba_sim.couch.house import ACTIONS, SENSOR_RANGE, SENSORS
from cba_sim.couch.world import ALLOWED, OPTIMUM, CouchWorld
from cba_sim.options import check_range, check_team

FEATURES = (
    *(Feature(name, 0, SENSOR_RANGE, unit="m", label=f"Wall, {name.replace('_', ' ')}") for name in SENSORS),
    Feature("stair", categories=(0, 1), words=("no", "yes"), label="On the stairs"),
    # Without this, `communicate` would leave the sender's state as it was, and be chosen for ever.
    Feature(
        "announced", categories=(0, 1), words=("no", "yes"), source="shared", label="Has said it is on them"
    ),
    Feature(
        "teammate_stair",
        categories=(0, 1),
        words=("no", "yes"),
        compute=Computed("any", "announced"),
        label="Teammate says it is on them",
    ),
)
KEYS = dict(zip(ACTIONS, "wsadfe", strict=True))
GOAL = (
    "Carry the couch to the goal by the shortest way. The same move from both slides it; left with right "
    "turns it, given room. "
    "Communicate on stepping onto or off the stairs, and use stair while either carrier is on them."
)
LABELS = {
    **{way: f"step {way}" for way in ACTIONS[:4]},
    "communicate": "say if on the stairs",
    "stair": "climb",
}
TASKS = tuple(
    Task(FEATURES, ACTIONS, name, KEYS, goal=GOAL, labels=LABELS) for name in ("couch-front", "couch-rear")
)


class Couch(Domain):
    """The first robot carries the front. `noise` is the wall sensors' standard deviation in metres."""

    tick = 1.0
    virtual = True
    ending = f"An episode succeeds if the couch is at the goal within {ALLOWED} steps."

    def __init__(self, robots: Sequence[str], noise: float = 0.08) -> None:
        super().__init__(robots)
        check_team("couch", robots, 2)
        check_range("noise", noise, 0, 1)
        self._noise = noise

    def task(self, robot: str) -> Task:
        return TASKS[self.robots.index(robot)]

    def world(self, rng: np.random.Generator, robots: Sequence[str]) -> CouchWorld:
        check_team("couch", robots, 2)
        return CouchWorld(self.robots, int(rng.integers(2**63)), self._noise, deadline=2 * OPTIMUM)

    def evaluation_world(self, rng: np.random.Generator) -> CouchWorld:
        return CouchWorld(self.robots, int(rng.integers(2**63)), self._noise, deadline=ALLOWED)

    def acceptable(self, robot: str, state: State) -> Sequence[str]:
        return teacher.acceptable(self.robots.index(robot), state)
