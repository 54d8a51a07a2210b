"""Ball sorting as a domain.

Two humanoids each have a queue of coloured balls, one of 8 to 10 and the other of 0 to 2. Each sees the
colour of its next ball under changing light (`red`, `green` and `blue`, from 0 to 255), shares the length of
its `queue`, and knows whether its teammate has no ball (`teammate_empty`). Its actions are `red_bin`,
`yellow_bin` and `blue_bin` (3 s), `pass` (1 s) and `wait`.

An episode succeeds if every ball is in its bin, and neither robot has worked for more than 90% of the time
that the longer queue would take alone.
"""

from collections.abc import Sequence

import numpy as np

from cba_core.domain import Domain
from cba_core.kinds.values import State
from cba_core.task import Task
from cba_sim.options import check_team
from cba_sim.sorting import teacher
from cba_sim.sorting.task import TASK
from cba_sim.sorting.world import SortingWorld


class Sorting(Domain):
    virtual = True
    ending = "An episode succeeds if every ball is in its own bin, sooner than it would be with no passing."

    def __init__(self, robots: Sequence[str]) -> None:
        super().__init__(robots)
        check_team("sorting", robots, 2)

    def task(self, robot: str) -> Task:
        return TASK

    def world(self, rng: np.random.Generator, robots: Sequence[str]) -> SortingWorld:
        return SortingWorld(robots, int(rng.integers(2**63)))

    def evaluation_world(self, rng: np.random.Generator) -> SortingWorld:
        return SortingWorld(self.robots, int(rng.integers(2**63)), until_failed=True)

    def acceptable(self, robot: str, state: State) -> Sequence[str]:
        return teacher.acceptable(state)
