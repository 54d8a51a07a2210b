"""When a robot's episode ends, and whether it has then succeeded, as a session file says it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from cba_core.errors import about
from cba_core.task.description import Task
from cba_core.task.expressions import Expression, Names

_ROUNDING = 1e-6  # seconds that a sum of ticks may be off by


class Outcome(NamedTuple):
    success: float  # from 0 to 1
    why: str = ""  # why it fell short, in words for people


@dataclass(frozen=True)
class Episode:
    """The `episode` of a session file. Simulators, real robots and deployments are all judged by `judge`.

    Args:
        success: The expression that ends a run as a success.
        failure: The expression that ends a run as a failure.
        seconds: The longest run. Waiting for the teacher does not count.
        put_back: Whether real robots wait to be put back after a success, as they do after a failure.
        evaluations: The episodes in each evaluation of a benchmark. With 0, the domain chooses.
    """

    success: str = ""
    failure: str = ""
    seconds: float = 0.0
    put_back: bool = True
    evaluations: int = 0

    @property
    def ends(self) -> bool:
        """Whether it says anything about how an episode ends."""
        return bool(self.success or self.failure or self.seconds)

    @property
    def judges_success(self) -> bool:
        return bool(self.success or self.seconds)

    @property
    def conditions(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.success, self.failure)))

    @property
    def names(self) -> frozenset[str]:
        """The names that its conditions use."""
        return frozenset(name for text in self.conditions for name in Expression(text).names)

    def check(self, task: Task, further_names: Collection[str] = ()) -> None:
        """Refuse a condition that makes no sense for the task. A simulator may offer `further_names`."""
        for key, text in (("success", self.success), ("failure", self.failure)):
            with about(f"episode.{key}"):
                if text:
                    task.check_condition(text, further_names)

    def using_only(self, names: Collection[str]) -> "Episode":
        """Return the episode without the conditions that need other names, such as a simulator's `reward`."""
        success, failure = (
            text if not text or Expression(text).names <= set(names) else ""
            for text in (self.success, self.failure)
        )
        # Lasting to the time limit must not become a success.
        unreachable = self.success and self.seconds and not success
        return replace(self, success="false" if unreachable else success, failure=failure)

    def out_of_time(self, seconds: float) -> bool:
        return bool(self.seconds) and seconds > self.seconds - _ROUNDING

    def share_succeeding(self, team: Sequence[Names]) -> float:
        """Return the share of the robots for which the success condition holds."""
        if not self.success:
            return 0.0
        with about("episode.success"):
            return sum(map(Expression(self.success).holds, team)) / len(team)

    def judge(
        self,
        team: Sequence[Names],
        seconds: float,
        last: bool = False,
        may_succeed: bool = True,
        say: Callable[[str], str] = str,
    ) -> Outcome | None:
        """Return how the episode has ended, or None if this says nothing about it yet.

        Args:
            team: The state of each robot that is judged together, as `Task.known` gives it.
            seconds: How long they have been acting.
            last: Whether the world has ended the episode by itself.
            may_succeed: Whether the success condition counts now.
            say: What puts a condition into words.
        """
        with about("episode.failure"):
            if self.failure and any(map(Expression(self.failure).may_hold, team)):
                return Outcome(0.0, f"it failed, because {say(self.failure)}")
        if not self.success:
            return Outcome(1.0) if self.out_of_time(seconds) else None
        too_late = bool(self.seconds) and seconds > self.seconds + _ROUNDING
        share = self.share_succeeding(team) if may_succeed and not too_late else 0.0
        if share == 1:
            return Outcome(1.0)
        if self.out_of_time(seconds):
            return Outcome(
                share, f"{self.seconds:g} s passed, and it was still not so that {say(self.success)}"
            )
        return Outcome(share, f"at its end, it was not so that {say(self.success)}") if last else None

    def in_words(self, say: Callable[[str], str]) -> str:
        """Return how it ends, as a sentence. `say` puts a condition into words."""
        late = f"after {self.seconds:g} s" if self.seconds else ""
        fails = " or ".join(
            filter(None, (self.failure and f"when {say(self.failure)}", self.success and late))
        )
        succeeds = f"when {say(self.success)}" if self.success else late
        parts = filter(None, (succeeds and f"succeeds {succeeds}", fails and f"fails {fails}"))
        return f"An episode {', and '.join(parts)}." if self.ends else ""
