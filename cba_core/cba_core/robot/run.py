"""A real robot's run through one episode, which it judges itself so that it stands as soon as that ends."""

from dataclasses import dataclass

from cba_core.task.episode import Episode, Outcome
from cba_core.task.expressions import Names


@dataclass
class Run:
    episode: int = 0
    outcome: Outcome | None = None
    _seconds: float = 0.0
    _stamp: float = 0.0

    def hear(self, episode: Episode, state: Names, stamp: float, acting: bool) -> None:
        """`acting` is what the robot has been doing since the last state."""
        self._seconds += max(stamp - self._stamp, 0) if acting and self._stamp else 0
        self._stamp = stamp
        self.outcome = self.outcome or episode.judge(state, self._seconds)
