"""Finds out what an environment does not declare, by running it. Only one that is known to be simulated is run."""

import inspect
import pickle
from contextlib import suppress
from enum import Enum, auto

from cba_sim.own.action_spaces import Listed
from cba_sim.own.bodies import users_code
from cba_sim.own.environments import Environment

_RESETS = 8  # in which an environment must show how its starts vary
_EPISODES, _STEPS = 5, 100  # in which a team's agents must show that their rewards differ


class Starts(Enum):
    BY_SEED = auto()
    IN_TURN = auto()  # each reset brings the next, whatever the seed
    IN_TURN_UNTIL_SEEDED = auto()  # a seed takes it back to the first


def how_it_starts(environment: Environment) -> Starts:
    def start(seed: int | None) -> bytes:
        with users_code("the environment's reset()"):
            environment.reset(seed)
            return pickle.dumps([one.observation for one in environment.progress.values()])

    first = start(0)
    if any(start(0) != first for _ in range(_RESETS)):
        return Starts.IN_TURN
    if all(start(seed) == first for seed in range(1, _RESETS)) and any(
        start(None) != first for _ in range(_RESETS)
    ):
        return Starts.IN_TURN_UNTIL_SEEDED
    return Starts.BY_SEED


def rewards_differ(environment: Environment) -> bool:
    """Return whether its agents ever get different rewards, when they act at random."""
    for seed in range(_EPISODES):
        # It may refuse a random action, which says nothing about its rewards.
        with suppress(Exception):
            with users_code("the environment's reset()"):
                environment.reset(seed)
            for number, (_, actions) in enumerate(environment.spaces.values()):
                actions.seed(seed * len(environment.spaces) + number)
            for _ in range(_STEPS):
                if not environment.due:
                    break
                _step_at_random(environment)
            if len({one.reward for one in environment.progress.values()}) > 1:
                return True
    return False


def gives_mask(environment: Environment, actions: Listed) -> bool:
    """Return whether it says which actions are legal. One that has not been reset is judged by its code."""
    if environment.progress:
        # Some give none before the first step, and in a game of turns only to the agent whose turn it is.
        if not _has_mask(environment, actions):
            with suppress(Exception):
                _step_at_random(environment)
        return _has_mask(environment, actions)
    if any(
        "action_mask" in getattr(observed, "keys", tuple)() for observed, _ in environment.spaces.values()
    ):
        return True
    with suppress(OSError, TypeError):
        return "action_mask" in inspect.getsource(type(environment.unwrapped))
    return False


def _has_mask(environment: Environment, actions: Listed) -> bool:
    masks = map(environment.action_mask, environment.progress)
    return any(mask is not None and actions.legal(mask) is not None for mask in masks)


def _step_at_random(environment: Environment) -> None:
    with users_code("the environment's step()"):
        environment.step({agent: environment.spaces[agent][1].sample() for agent in environment.due})
