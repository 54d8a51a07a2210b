"""How well a frozen policy does on fresh episodes. Nothing is asked and nothing is learned."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress

import numpy as np

from cba_core.domain import Domain, World
from cba_core.method import Model
from cba_core.task import State

Models = Mapping[str, Model | None]

# Training episodes are drawn from [seed, 0, episode].
_EVALUATION = 1
# Episodes are played side by side in batches that grow between these numbers of robots.
_FIRST_BATCH = 10
_LARGEST_BATCH = 1000
# A bound on how often a policy that is just good enough is given up, which only delays its passing.
_RISK = 0.1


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
    target = give_up_below or 0.0
    worlds: list[World] = []
    shortfall = 0.0
    for numbers in _batches(total, len(domain.robots)):
        rngs = (np.random.default_rng([seed, _EVALUATION, stream, number]) for number in numbers)
        for world in play(domain, models, map(domain.evaluation_world, rngs)):
            worlds.append(world)
            shortfall += 1 - world.success
            if target and shortfall > (1 - target) * total + 1e-9:
                return domain.score(worlds)
        if _unlikely(worlds, len(domain.robots), target):
            break
    return domain.score(worlds)


def play(domain: Domain, models: Models, worlds: Iterable[World]) -> Iterator[World]:
    """Play episodes side by side, with one call to each model for all of them, and yield each as it ends."""
    episodes = [_Episode(domain, world) for world in worlds]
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
        goes_on = [episode.advance() for episode in episodes]
        yield from (episode.world for episode, alive in zip(episodes, goes_on, strict=True) if not alive)
        episodes = list(compress(episodes, goes_on))


def _batches(total: int, robots: int) -> Iterator[range]:
    played = 0
    while played < total:
        size = max(1, _FIRST_BATCH // robots, min(3 * played, _LARGEST_BATCH // robots))
        yield range(played, min(played + size, total))
        played += size


class _Episode:
    def __init__(self, domain: Domain, world: World) -> None:
        self.world = world
        self._tasks = {robot: domain.task(robot) for robot in domain.robots}
        self._shared: dict[str, dict[str, float]] = {}
        self._templates: dict[tuple[float, ...], list[tuple[str, float]]] = {}
        self._idle: Sequence[str] = domain.robots

    def states(self) -> Iterator[tuple[str, State]]:
        """The state of each idle robot. As on ROS, teammates know only what was last shared."""
        readings = {robot: self.world.observe(robot) for robot in self._idle}
        for robot, own in readings.items():
            shared = {name: own[name] for name in self._tasks[robot].shared}
            if shared != self._shared.get(robot):
                self._shared[robot] = shared
                self._templates.clear()
        for robot, own in readings.items():
            yield robot, tuple([own[name] if name else value for name, value in self._template(robot, own)])

    def _template(self, robot: str, own: Mapping[str, float]) -> list[tuple[str, float]]:
        """A state with its computed features filled in. Robots that share the same have the same."""
        task = self._tasks[robot]
        key = id(task), *self._shared[robot].values()
        if key not in self._templates:
            state = task.assemble(own, [shared for name, shared in self._shared.items() if name != robot])
            names = ("" if feature.compute else feature.name for feature in task.features)
            self._templates[key] = list(zip(names, state, strict=True))
        return self._templates[key]

    def advance(self) -> bool:
        """Run until some robot needs its next action; False if the episode ends first."""
        while True:
            self._idle = self.world.advance()
            if self.world.over:
                return False
            if self._idle:
                return True


def _unlikely(worlds: Sequence[World], robots: int, target: float) -> bool:
    """Whether a policy that is good enough would hardly have begun this badly, by Chernoff's bound."""
    mean = sum(world.success for world in worlds) / len(worlds)
    if mean >= target or target >= 1:
        return mean < target
    # An episode with a partial score holds several trials, though not independent ones.
    partial = any(0 < world.success < 1 for world in worlds)
    trials = len(worlds) * (math.sqrt(robots) if partial else 1)
    surprise = sum(p * math.log(p / q) for p, q in ((mean, target), (1 - mean, 1 - target)) if p > 0)
    return trials * surprise > -math.log(_RISK)
