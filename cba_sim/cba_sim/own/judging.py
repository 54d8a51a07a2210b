"""Whether an episode in an environment has ended, and how well."""

from collections.abc import Mapping
from typing import Any

from cba_core.errors import InputError, about
from cba_core.task import Task
from cba_core.task.episode import Episode, Outcome
from cba_core.task.expressions import Expression
from cba_sim.own.play import Play
from cba_sim.own.seats import WORDS


class Judge:
    """A success that speaks of the environment, such as "not info.crashed", is judged when the episode ends.

    One in terms of the features alone ends the episode as soon as it holds for every robot.
    """

    def __init__(self, episode: Episode, solved_at: Any, tick: float, make: Mapping[str, Any]) -> None:
        if not episode.ends and not isinstance(solved_at, int | float):
            raise InputError(
                "the environment does not say what a success is. Give episode.success, such as 'not terminated', "
                "or options.solved_at, the total reward that is enough"
            )
        self._episode, self._solved_at, self._tick = episode, solved_at, tick
        self._own_limit = "max_episode_steps" not in make
        self._at_end = True

    def check(self, task: Task) -> None:
        self._episode.check(
            [*(f.name for f in task.sensed), *WORDS], {f.name: list(f.codes) for f in task.sensed if f.codes}
        )
        if self._episode.success:
            self._at_end = not Expression(self._episode.success).names <= set(task.names)

    def __call__(self, play: Play) -> Outcome | None:
        episode = self._episode
        late = bool(episode.seconds) and len(play.taken) * self._tick > episode.seconds - 1e-6
        last = play.ended or late
        if episode.failure and any(self._holds("failure", play)):
            return Outcome(0.0, f"it came to {episode.failure}")
        if episode.success and (last or not self._at_end):
            if (share := sum(held := self._holds("success", play)) / len(held)) == 1:
                return Outcome(1.0)
            return Outcome(share, f"at its end, this did not hold: {episode.success}") if last else None
        return self._by_reward(play) if last else None

    def _holds(self, key: str, play: Play) -> list[bool]:
        """For each robot that has taken part."""
        expression, held = Expression(getattr(self._episode, key)), []
        for robot, reading in play.readings.items():
            seat = play.seats[robot]
            features = {
                f.name: f.known(reading[f.name]) for f in seat.task.sensed if f.name in expression.names
            }
            with about(f"episode.{key}"):
                held.append(expression.holds(seat.words(play.environment) | features))
        return held

    def _by_reward(self, play: Play) -> Outcome:
        if not isinstance(self._solved_at, int | float):
            return Outcome(1.0)
        agents = play.environment.progress.values()
        # Where steps cost reward, an episode that is cut short is above the threshold for having done nothing.
        if self._solved_at <= 0 and not all(
            one.terminated or (one.truncated and self._own_limit) for one in agents
        ):
            return Outcome(0.0, "it was cut short")
        if (reward := sum(one.reward for one in agents)) < self._solved_at:
            return Outcome(0.0, f"its reward was {reward:.4g}, under {self._solved_at:g}")
        return Outcome(1.0)

    def __str__(self) -> str:
        episode = self._episode
        if episode.success and not self._at_end:
            return str(episode)
        enough = isinstance(self._solved_at, int | float) and f"its reward is at least {self._solved_at:g}"
        fails = f" It fails when {episode.failure}." * bool(episode.failure)
        return (
            f"An episode succeeds if, at its end, {episode.success or enough or 'it has not failed'}.{fails}"
        )
