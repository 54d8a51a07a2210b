"""When a robot's episode ends, and whether it has then succeeded, as a session file says it."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from cba_core.errors import about
from cba_core.task.expressions import Expression, Names


class Outcome(NamedTuple):
    success: float  # from 0 to 1
    why: str = ""  # it fell short, in words for people


@dataclass(frozen=True)
class Episode:
    """A domain that has a parameter `episode` is given this, and calls `check` and `judge` itself."""

    success: str = ""
    failure: str = ""
    seconds: float = 0.0  # of acting: waiting for the teacher is free
    put_back: bool = True  # real robots wait to be put back, even after an episode that succeeded
    evaluations: int = 0  # episodes in each evaluation of a benchmark; 0 leaves it to the domain

    @property
    def ends(self) -> bool:
        """Whether it says anything of how an episode ends."""
        return bool(self.success or self.failure or self.seconds)

    @property
    def judges_success(self) -> bool:
        return bool(self.success or self.seconds)

    def check(self, known: Collection[str], words: Mapping[str, Collection[Any]] | None = None) -> None:
        for key, text in (("success", self.success), ("failure", self.failure)):
            with about(f"episode.{key}"):
                if text:
                    Expression(text).check(known, words)

    def judge(self, names: Names, seconds: float, last: bool = False) -> Outcome | None:
        """None while the episode goes on. If the world has ended it, in its `last` state, None leaves it the score."""
        late = bool(self.seconds) and seconds > self.seconds + 1e-6
        if self.failure and Expression(self.failure).holds(names):
            return Outcome(0.0, f"it came to {self.failure}")
        if self.success and not late and Expression(self.success).holds(names):
            return Outcome(1.0)
        if self.seconds and seconds > self.seconds - 1e-6:
            return (
                Outcome(0.0, f"{self.seconds:g} s passed without {self.success}")
                if self.success
                else Outcome(1.0)
            )
        return (
            Outcome(0.0, f"at its end, this did not hold: {self.success}") if last and self.success else None
        )

    def __str__(self) -> str:
        late = f"after {self.seconds:g} s" * bool(self.seconds)
        fails = " or ".join(filter(None, (self.failure and f"when {self.failure}", self.success and late)))
        succeeds = f"when {self.success}" if self.success else late
        parts = filter(None, (succeeds and f"succeeds {succeeds}", fails and f"fails {fails}"))
        return f"An episode {', and '.join(parts)}." if self.ends else ""
