"""How well a frozen policy does on fresh episodes. Nothing is asked and nothing is learned."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from cba_core.domain import Domain, World
from cba_core.method import Model
from cba_core.task import State

Models = Mapping[str, Model | None]

# Training episodes are drawn from [seed, 0, episode].
_EVALUATION = 1
# Episodes are played side by side in batches of about this many robots, doubling from the first.
_FIRST_BATCH = 8
_LARGEST_BATCH = 1000
# Giving up is wrong for at most this share of the policies that are just good enough.
_RISK = 0.02


def evaluate(
    domain: Domain,
    models: Models,
    seed: int,
    stream: int,
    episodes: int | None = None,
    give_up_below: float | None = None,
) -> float:
    """The success of each robot's model on the episodes that `seed` and `stream` name.

    With `give_up_below`, the episodes played so far are scored as soon as that success is out of reach.
    """
    if any(models.get(robot) is None for robot in domain.robots):
        return 0.0
    total = episodes or domain.evaluation_episodes
    worlds: list[World] = []
    for batch in play(domain, models, seed, stream, total):
        worlds += batch
        if give_up_below is not None and _out_of_reach(worlds, len(domain.robots), total, give_up_below):
            break
    return domain.score(worlds)


def play(domain: Domain, models: Models, seed: int, stream: int, episodes: int) -> Iterator[list[World]]:
    """Play evaluation episodes to their end, and yield the finished worlds batch by batch."""
    played = 0
    while played < episodes:
        robots = len(domain.robots)
        size = max(1, _FIRST_BATCH // robots, min(played, _LARGEST_BATCH // robots))
        numbers = range(played, min(played + size, episodes))
        batch = [_Episode(domain, np.random.default_rng([seed, _EVALUATION, stream, n])) for n in numbers]
        _finish(batch, models)
        played += len(batch)
        yield [episode.world for episode in batch]


class _Episode:
    def __init__(self, domain: Domain, rng: np.random.Generator) -> None:
        self.world = domain.evaluation_world(rng)
        self._tasks = {robot: domain.task(robot) for robot in domain.robots}
        self._shared: dict[str, dict[str, float]] = {}
        self._idle: Sequence[str] = domain.robots

    def states(self) -> Iterator[tuple[str, State]]:
        """The state of each idle robot. As on ROS, teammates know only what was last shared."""
        readings = {robot: self.world.observe(robot) for robot in self._idle}
        for robot, own in readings.items():
            self._shared[robot] = {name: own[name] for name in self._tasks[robot].shared}
        for robot, own in readings.items():
            teammates = [shared for name, shared in self._shared.items() if name != robot]
            yield robot, self._tasks[robot].assemble(own, teammates)

    def advance(self) -> bool:
        """Run until some robot needs its next action; False if the episode ends first."""
        while True:
            self._idle = self.world.advance()
            if self.world.over:
                return False
            if self._idle:
                return True


def _finish(episodes: list[_Episode], models: Models) -> None:
    by_id = {id(model): model for model in models.values() if model is not None}
    while episodes:
        waiting: dict[int, list[tuple[World, str, State]]] = {}
        for episode in episodes:
            for robot, state in episode.states():
                waiting.setdefault(id(models[robot]), []).append((episode.world, robot, state))
        for key, turns in waiting.items():
            actions = by_id[key].predict([state for _, _, state in turns])
            for (world, robot, _), action in zip(turns, actions, strict=True):
                world.start(robot, action)
        episodes = [episode for episode in episodes if episode.advance()]


def _out_of_reach(worlds: Sequence[World], robots: int, total: int, target: float) -> bool:
    mean = sum(world.success for world in worlds) / len(worlds)
    if mean >= target or target >= 1:
        return mean < target
    if (1 - mean) * len(worlds) > (1 - target) * total:
        return True
    # Chernoff's bound. An episode with a partial score holds several trials, though not independent ones.
    partial = any(0 < world.success < 1 for world in worlds)
    trials = len(worlds) * (math.sqrt(robots) if partial else 1)
    surprise = sum(p * math.log(p / q) for p, q in ((mean, target), (1 - mean, 1 - target)) if p > 0)
    return trials * surprise > -math.log(_RISK)
