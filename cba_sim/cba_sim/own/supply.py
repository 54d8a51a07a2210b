"""Hands out an environment for each episode, so that episodes differ as the environment means them to."""

import pickle
from collections.abc import Callable

from cba_sim.own.bodies import users_code
from cba_sim.own.environments import Environment

_TRIES = 8  # resets, in which an environment must show how its starts vary


class Supply:
    """Most environments choose their start by the seed, and each episode gets a new one.

    One that takes its starts `in_turn` is kept from episode to episode, and is given a seed only at first.
    """

    def __init__(self, make: Callable[[], Environment], in_turn: bool) -> None:
        self._make, self._in_turn = make, in_turn
        self._spare: list[Environment] = []

    def take(self, seed: int) -> Environment:
        """Return an environment that has just been reset."""
        used = self._spare.pop() if self._spare else None
        environment = used or self._make()
        try:
            with users_code("the environment's reset()"):
                environment.reset(None if used else seed)
        except Exception:
            environment.made.close()
            raise
        return environment

    def give_back(self, environment: Environment) -> None:
        if self._in_turn:
            self._spare.append(environment)
        else:
            environment.made.close()

    def close(self) -> None:
        while self._spare:
            self._spare.pop().made.close()


def takes_starts_in_turn(environment: Environment) -> bool:
    """Return whether its start depends on how often it has been reset, and not on the seed alone."""

    def start(seed: int | None) -> bytes:
        with users_code("the environment's reset()"):
            environment.reset(seed)
            return pickle.dumps([one.observation for one in environment.progress.values()])

    first = start(0)
    if any(start(0) != first for _ in range(_TRIES)):
        return True
    if any(start(seed) != first for seed in range(1, _TRIES)):
        return False
    # Some go back to their first start whenever they are given a seed.
    return any(start(None) != first for _ in range(_TRIES))
