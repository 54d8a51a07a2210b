"""A baseline for Meta-World: a network that copies the speeds of ten whole demonstrations."""

import importlib
import warnings
from collections.abc import Callable
from itertools import count, islice
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.neural_network import MLPRegressor

from cba_core.arrays import Array
from cba_core.config.yaml_file import read_yaml
from cba_core.plugins.user_code import import_from
from cba_core.sim.person import HAND
from cba_experiments.benchmarks.over_seeds import Result

DEMONSTRATIONS, _EPISODES = 10, 20
_WORKS = 0.9
_CENTRE, _SCALE = np.array([0, 0.7, 0.1]), 0.1  # of the table, in metres
_MOST_TRIES = 40  # demonstrations, of which the failed ones are dropped but cost their time


def cloned(file: str, name: str, seed: int) -> Result:
    """Return how often the clone succeeds, and how long its demonstrations last on the session's clock."""
    from metaworld.policies import ENV_POLICY_MAP

    import_from(Path(file).parent)
    world = importlib.import_module("placements").FreshPlacements(f"{name}-v3")
    experts: dict[str, Any] = ENV_POLICY_MAP
    expert, rng = experts[f"{name}-v3"](), np.random.default_rng(seed)
    seeds = count(seed * 1000)

    def by_stick(observation: Array) -> Array:
        return np.clip(expert.get_action(observation.copy()).clip(-1, 1) + rng.normal(0, 2 * HAND, 4), -1, 1)

    with warnings.catch_warnings():
        warnings.simplefilter(
            "ignore"
        )  # The experts warn of their own gains, and the network of its few rounds.
        shown: list[list[tuple[Array, Array]]] = []
        steps = 0
        for episode in islice(seeds, _MOST_TRIES):
            if len(shown) < DEMONSTRATIONS:
                succeeded, path = _play(world, episode, by_stick)
                steps += len(path)
                shown += [path] * succeeded
        states, speeds = map(np.array, zip(*(step for path in shown for step in path), strict=True))
        network = MLPRegressor(
            hidden_layer_sizes=(128, 128), max_iter=200, n_iter_no_change=30, random_state=seed
        )
        network.fit(states, speeds)

    def policy(observation: Array) -> Array:
        return network.predict(_features(observation)[None])[0].clip(-1, 1)

    success = float(np.mean([_play(world, episode, policy)[0] for episode in islice(seeds, _EPISODES)]))
    return {
        "success": success,
        "works": success >= _WORKS,
        "seconds": steps * read_yaml(Path(file))["options"]["seconds"],
    }


def _play(world: Any, seed: int, policy: Callable[[Array], Array]) -> tuple[bool, list[tuple[Array, Array]]]:
    observation, _ = world.reset(seed=seed)
    path = []
    succeeded = truncated = False
    while not (succeeded or truncated):
        path.append((_features(observation), policy(observation)))
        observation, _, succeeded, truncated, _ = world.step(path[-1][1])
    return succeeded, path


def _features(observation: Array) -> Array:
    """The same things as in the session file, and where each lies from the hand."""
    hand, things = observation[:3], observation[[4, 5, 6, 11, 12, 13, 36, 37, 38]]
    lengths = np.concatenate([hand - _CENTRE, things - np.tile(_CENTRE, 3), things - np.tile(hand, 3)])
    return np.append(lengths / _SCALE, observation[3])
