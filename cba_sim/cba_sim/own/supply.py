"""Hands out an environment for each episode, so that episodes differ as the environment means them to.

Some simulators can be open only once. Their episodes then take turns in one environment, whose
`reset(seed=...)` must repeat.
"""

import weakref
from collections.abc import Callable

from cba_sim.own.bodies import users_code
from cba_sim.own.environments import Environment


class Supply:
    """An environment is kept from episode to episode, since it may count its resets.

    It is given a new seed for each episode, unless it is to be `seeded_once`.
    """

    def __init__(self, make: Callable[[], Environment], seeded_once: bool) -> None:
        self._make, self._seeded_once = make, seeded_once
        self._spare: list[Environment] = []
        weakref.finalize(self, _close_all, self._spare)

    def take(self, seed: int) -> Environment:
        """Return an environment that has just been reset."""
        used = self._spare.pop() if self._spare else None
        environment = used or self._make()
        try:
            with users_code("the environment's reset()"):
                environment.reset(None if used and self._seeded_once else seed)
        except Exception:
            environment.close()
            raise
        return environment

    def give_back(self, environment: Environment) -> None:
        self._spare.append(environment)

    def close(self) -> None:
        _close_all(self._spare)


def _close_all(environments: list[Environment]) -> None:
    while environments:
        environments.pop().close()
