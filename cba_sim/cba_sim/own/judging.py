"""Whether an episode in an environment has ended, and how well: by the session's `episode`, or else by its reward."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from typing import Any

from cba_core.errors import InputError
from cba_core.task import Task
from cba_core.task.episode import Episode, Outcome
from cba_core.task.expressions import Names
from cba_core.task.words import wording
from cba_core.task.words.nouns import Noun
from cba_sim.own.agents import WORDS
from cba_sim.own.environments import Environment
from cba_sim.own.play import Play

# In these, the best policy misses the threshold from some starts, and an episode terminates only at the goal.
_ENDS_AT_ITS_GOAL = ("Taxi", "MountainCar", "Acrobot")
_FOR_THE_MEAN = (
    "The environment's threshold is meant for the mean of many episodes, so even the best policy may miss it in "
    "some. Say what makes one episode a success in episode.success."
)
_IN_WORDS = {
    "terminated": Noun(
        "terminated", if_true="the simulator has ended it", if_false="the simulator has not ended it"
    ),
    "truncated": Noun("truncated", if_true="its time is up", if_false="its time is not up"),
    "info": Noun(
        "the simulator's", if_true="the simulator reports", if_false="the simulator does not report"
    ),
    "reward": Noun("its total reward"),
    "team_reward": Noun("the team's total reward"),
}
_COUNTED_ONCE = (
    ". Its agents seem to share one reward, so it counts once; if not, set options.shared_reward to false"
)


class EnvironmentJudge:
    """Gives `Episode.judge` the environment's words beside each robot's state.

    A success that uses those words, such as "not info.crashed", counts only when the episode ends.
    """

    def __init__(
        self,
        episode: Episode,
        solved_at: float | None,
        environment: Environment,
        tick: float,
        make: Mapping[str, Any],
    ) -> None:
        by_own_threshold = solved_at is None and not episode.success
        if by_own_threshold and environment.name in _ENDS_AT_ITS_GOAL:
            episode = replace(episode, success="terminated")
        self.episode = episode
        self.threshold = environment.threshold if solved_at is None else solved_at
        if not episode.ends and not isinstance(self.threshold, int | float):
            raise InputError(
                "the environment does not say what a success is. Give episode.success, such as 'not terminated', "
                "or options.solved_at, the total reward that is enough"
            )
        for_the_mean = by_own_threshold and not episode.success and self.threshold is not None
        self.advice = _FOR_THE_MEAN if for_the_mean else ""
        self._tick = tick
        self._own_limit = "max_episode_steps" not in make
        self._words: set[str] = set()  # those of the environment that the conditions use
        self._succeeds_at_end = False
        self._say: Callable[[str], str] = str

    def check(self, task: Task) -> None:
        self.episode.check(task, WORDS)
        words = set(WORDS) - task.known_names
        vocabulary = {**_IN_WORDS, **task.words.vocabulary}
        self._say = cache(lambda text: str(wording.condition(text, vocabulary)))
        self._words |= self.episode.names & words
        self._succeeds_at_end |= bool(Episode(self.episode.success).names & words)

    def at_start(self, play: Play) -> Outcome | None:
        """Judge the start by the features alone, since `info` may be empty before the first step."""
        failure = "" if Episode(self.episode.failure).names & self._words else self.episode.failure
        episode = replace(self.episode, failure=failure)
        return episode.judge(self._team(play), 0.0, may_succeed=not self._succeeds_at_end, say=self._say)

    def __call__(self, play: Play) -> Outcome | None:
        episode, seconds = self.episode, len(play.taken) * self._tick
        last = play.ended or episode.out_of_time(seconds)
        may_succeed = last or not self._succeeds_at_end
        outcome = episode.judge(self._team(play), min(seconds, episode.seconds), last, may_succeed, self._say)
        if episode.success or (outcome and not outcome.success):
            return outcome
        return self._by_reward(play) if last else None

    def _team(self, play: Play) -> list[Names]:
        if not self.episode.names:
            return [{}]
        return [
            (adapter.words(play.environment) if self._words else {})
            | adapter.task.known(play.states.state(robot))
            for robot, adapter in play.adapters.items()
            if robot in play.readings
        ]

    def _by_reward(self, play: Play) -> Outcome:
        if self.threshold is None:
            return Outcome(1.0)
        agents = play.environment.progress.values()
        # Where steps cost reward, an episode that is cut short is above the threshold for having done nothing.
        if self.threshold <= 0 and not all(
            one.terminated or (one.truncated and self._own_limit) for one in agents
        ):
            return Outcome(0.0, "it was cut short")
        if not math.isfinite(reward := play.environment.team_reward):
            return Outcome(0.0, f"its reward was {reward}")
        if reward >= self.threshold:
            return Outcome(1.0)
        once = _COUNTED_ONCE if play.environment.shares_reward else ""
        return Outcome(0.0, f"its reward was {reward:.4g}, and it needs {self.threshold:g}{once}")

    def __str__(self) -> str:
        episode = self.episode
        if episode.success and not self._succeeds_at_end:
            return episode.in_words(self._say)
        enough = self.threshold is not None and f"its reward is at least {self.threshold:g}"
        fails = f" It fails when {self._say(episode.failure)}." if episode.failure else ""
        success = self._say(episode.success) if episode.success else enough or "it has not failed"
        return f"An episode succeeds if, at its end, {success}.{fails}"
