"""How well a frozen policy does on fresh episodes, run by the executives that run it in a session."""

import math
import weakref
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import compress

import numpy as np

from cba_core.domain import Domain, World, attempts
from cba_core.enums import Phase, Reason, SettingKey, StepOutcome
from cba_core.kinds.values import State
from cba_core.method import Context, Decision, Model
from cba_core.plugins.slow_calls import A_STEP, watched
from cba_core.records import Control, Goal, Observation, Request, Shared, Step
from cba_core.robot.executive import Executive, Situation, Watcher, step_all
from cba_core.robot.jobs import Repertoire
from cba_core.robot.policy import Policy
from cba_core.robot.team import Team
from cba_core.storage.log import Log
from cba_core.task.choice import Choice

Models = Mapping[str, Model | None]  # of each robot, and of each taught skill

# Training episodes are drawn from [seed, 0, episode].
_EVALUATION = 1
# Episodes are played side by side in batches that grow between these numbers of robots.
_FIRST_BATCH = 10
_LARGEST_BATCH = 1000
# A bound on how often a policy that is just good enough is given up, which only delays its passing.
_RISK = 0.1


@dataclass(frozen=True)
class Played:
    number: int  # of the episode, in its stream
    success: float
    steps: Sequence[Step]
    standstills: Sequence[Request]
    attempts: Sequence[float] = ()  # as a test counts them
    apart: bool = False  # there is an attempt for each robot, and not one for the team
    why: str = ""  # it fell short


@dataclass(frozen=True)
class Score:
    success: float
    asked: float  # the share of decisions in which a robot stood still to ask
    measures: Mapping[str, float]  # the mean of each of the domain's own
    episodes: Sequence[Played] = ()  # if they were kept


def evaluate(
    domain: Domain,
    models: Models,
    seed: int,
    stream: int,
    episodes: int | None = None,
    give_up_below: float | None = None,
) -> float:
    """Return the success of robots that never ask."""
    return assess(domain, models, seed, stream, episodes, give_up_below=give_up_below).success


def assess(
    domain: Domain,
    models: Models,
    seed: int,
    stream: int,
    episodes: int | None = None,
    autonomy: float | None = None,
    watch: Watcher | None = None,
    give_up_below: float | None = None,
    keep: bool = False,
    side_by_side: bool = True,
) -> Score:
    """Run each robot's model on the episodes that `seed` and `stream` name.

    With an `autonomy`, a robot that is unsure stands still, as it does when deployed; with none it never asks.
    With `give_up_below`, the episodes played so far are scored as soon as that success is out of reach.
    """
    if any(models.get(robot) is None for robot in domain.robots):
        return Score(0.0, 1.0, {})
    asks: Counter[bool] = Counter()
    kept: list[Played] = []

    def count(robot: str, state: State, decision: Decision) -> None:
        asks[decision.ask] += 1
        if watch:
            watch(robot, state, decision)

    def run(numbers: range) -> Iterator[World]:
        worlds = (evaluation_world(domain, seed, stream, number) for number in numbers)
        return play(
            domain, models, worlds, autonomy, count, kept if keep else None, numbers.start, side_by_side
        )

    worlds = _until_decided(
        run, episodes or domain.evaluation_episodes, len(domain.robots), give_up_below or 0
    )
    measures = defaultdict(list)
    for key, value in (item for world in worlds for item in world.measures().items()):
        measures[key].append(value)
    means = {key: float(np.mean(values)) for key, values in measures.items()}
    return Score(domain.score(worlds), asks[True] / (asks.total() or 1), means, kept)


def evaluation_world(domain: Domain, seed: int, stream: int, number: int) -> World:
    return domain.evaluation_world(np.random.default_rng([seed, _EVALUATION, stream, number]))


def _until_decided(
    run: Callable[[range], Iterator[World]], total: int, robots: int, target: float
) -> list[World]:
    worlds: list[World] = []
    shortfall = 0.0
    for numbers in _batches(total, robots, _FIRST_BATCH if target else _LARGEST_BATCH):
        for world in run(numbers):
            worlds.append(world)
            shortfall += 1 - world.success
            if target and shortfall > (1 - target) * total + 1e-9:
                return worlds
        if _unlikely(worlds, robots, target):
            break
    return worlds


def play(
    domain: Domain,
    models: Models,
    worlds: Iterable[World],
    autonomy: float | None = None,
    watch: Watcher | None = None,
    kept: list[Played] | None = None,
    first_number: int = 0,
    side_by_side: bool = True,
) -> Iterator[World]:
    """Play episodes side by side, with one call to each model for all of them, and yield each as it ends."""
    shared = {id(model): _Frozen(model, autonomy) for model in models.values()}
    policies = {robot: shared[id(model)] for robot, model in models.items()}
    begun = (
        _Episode(domain, one, policies, kept is not None, n) for n, one in enumerate(worlds, first_number)
    )
    for episodes in (
        [list(begun)] if side_by_side and domain.side_by_side else ([episode] for episode in begun)
    ):
        while episodes:
            step_all([executive for episode in episodes for executive in episode.sense()], watch)
            with watched(A_STEP):
                goes_on = [episode.advance() for episode in episodes]
            for episode in (episode for episode, alive in zip(episodes, goes_on, strict=True) if not alive):
                if kept is not None:
                    kept.append(episode.played())
                yield episode.world
            episodes = list(compress(episodes, goes_on))


class _Frozen(Policy):
    """Decides at its own autonomy, and with none never asks."""

    def __init__(self, model: Model | None, autonomy: float | None) -> None:
        super().__init__("", None, model)
        self._autonomy = autonomy

    def decide_all(
        self, states: Sequence[State], autonomy: float, contexts: Sequence[Context]
    ) -> list[Decision]:
        if self._autonomy is None and self.model:
            return [_sure_of(action) for action in self.model.predict(states)]
        return super().decide_all(states, self._autonomy or 0.0, contexts)


@lru_cache(256)
def _sure_of(choice: Choice | None) -> Decision:
    return Decision.of(choice, 1.0, False, Reason.CONFIDENT)


class _Episode:
    """A world as the body of each robot's executive."""

    def __init__(
        self, domain: Domain, world: World, policies: Mapping[str, Policy], keep: bool, number: int
    ) -> None:
        self.world = world
        self._number = number
        self.steps: deque[Step] = deque(maxlen=None if keep else 0)
        self.standstills: list[Request] = []
        log = Log(first_settings={SettingKey.PHASE: Phase.CONFIDENT, SettingKey.AUTONOMY: "0"})
        self._situation = Situation(log, Team(), Control(), current=True, unattended=True)
        self._executives = {
            robot: Executive(
                robot,
                "test",
                domain.task(robot),
                policies[robot],
                weakref.proxy(self),  # A cycle would keep a user's simulator open until the next collection.
                self._situation,
                Repertoire(domain.body_task(robot), domain.skills(robot), policies),
            )
            for robot in domain.robots
        }
        self._idle: Sequence[str] = domain.robots
        self._tick = domain.tick
        self._ticks = 0
        self._patience = domain.standing_ticks

    def sense(self) -> list[Executive]:
        """Give each idle robot its reading. Only then does any decide, so each knows what the others share."""
        idle = [self._executives[robot] for robot in self._idle]
        for executive in idle:
            reading = self.world.observe(executive.name)
            names = tuple(reading)
            values = tuple(reading.values())
            executive.admitted = True
            stepped = executive.goal is not None
            blocked = self.world.blocked(executive.name) if stepped else ""
            executive.observe(
                Observation(
                    self._ticks * self._tick,
                    "",
                    self._ticks,
                    names,
                    values,
                    held=bool(self.world.finished(executive.name)),
                    resting=bool(reading) and self.world.resting(executive.name),
                    last_decision=executive.last_decision,
                    outcome=StepOutcome.BLOCKED
                    if blocked
                    else StepOutcome.DONE
                    if stepped
                    else StepOutcome.PENDING,
                    detail=blocked,
                )
            )
        return idle

    def advance(self) -> bool:
        """Run until some robot needs its next action; False if the episode ends first."""
        while self._patience and len(self._situation.queue) < len(self._executives):
            self._idle = self.world.advance()
            self._ticks, self._patience = self._ticks + 1, self._patience - bool(self._situation.queue)
            if self.world.over or self._idle:
                return not self.world.over
        return False

    def played(self) -> Played:
        world = self.world
        counted = attempts(world, list(self._executives), {request.robot for request in self.standstills})
        why = ""
        if min(counted, default=1) < 1:
            why = self.standstills[0].why_it_stood if self.standstills else world.why_failed()
        return Played(
            self._number, world.success, list(self.steps), self.standstills, counted, world.apart, why
        )

    def act(self, step: Step, goal: Goal) -> None:
        self.steps.append(step)
        self.world.start(step.robot, self._executives[step.robot].senses.task.choice(goal.action))

    def delegate(self, step: Step) -> None:
        self.steps.append(step)

    def ask(self, request: Request) -> None:
        """Nobody will answer."""
        if request.id:
            self.standstills.append(request)

    def cancel(self) -> None:
        """Simulated robots decide only at a standstill."""

    def share(self, shared: Shared) -> None:
        """The team has heard already."""


def _batches(total: int, robots: int, first: int) -> Iterator[range]:
    played = 0
    while played < total:
        size = max(1, first // robots, min(3 * played, _LARGEST_BATCH // robots))
        yield range(played, min(played + size, total))
        played += size


def _unlikely(worlds: Sequence[World], robots: int, target: float) -> bool:
    """Return whether a policy that is good enough would hardly have begun this badly, by Chernoff's bound."""
    mean = sum(world.success for world in worlds) / len(worlds)
    if mean >= target or target >= 1:
        return mean < target
    # An episode with a partial score holds several trials, though not independent ones.
    partial = any(0 < world.success < 1 for world in worlds)
    trials = len(worlds) * (math.sqrt(robots) if partial else 1)
    surprise = sum(p * math.log(p / q) for p, q in ((mean, target), (1 - mean, 1 - target)) if p > 0)
    return trials * surprise > -math.log(_RISK)
