"""The entries that bear on whether a policy is ready: marks, tests and their results."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from cba_core.enums import Mark
from cba_core.storage.entries.entry import Entry, Reversible

if TYPE_CHECKING:
    from cba_core.storage.log import Log


@dataclass(frozen=True, kw_only=True)
class EpisodeMark(Reversible):
    """Says how an episode went. Episodes are counted from 0."""

    episode: int
    mark: Mark

    @property
    def subject(self) -> str:
        return f"episode {self.episode + 1}"

    def apply(self, log: Log) -> None:
        self._update_undo_list(log)

    def describe(self, log: Log) -> str:
        if self.mark == Mark.NONE:
            return f"Episode {self.episode + 1} is no longer marked, and fails unless you mark it again."
        return f"Episode {self.episode + 1} is marked as {self.mark}."

    def reversal(self, log: Log) -> Reversible:
        return EpisodeMark(episode=self.episode, mark=Mark.NONE, takes_back=True)

    def is_overruled(self, log: Log) -> bool:
        """Nobody can mark an episode again until its mark has been taken back."""
        return False


@dataclass(frozen=True, kw_only=True)
class ReadinessTestSwitch(Reversible):
    """Begins or ends a test of the session's own robots.

    Args:
        on: Whether the test begins.
        undoable: Whether a teacher changed something by it. What the session does itself is nobody's to undo.
    """

    on: bool
    undoable: bool = False

    @property
    def is_undoable(self) -> bool:
        return self.undoable

    @property
    def subject(self) -> str:
        return "the test"

    def apply(self, log: Log) -> None:
        log.test = self.revision if self.on else 0
        self._update_undo_list(log)
        for inputs in log.undoable.values():
            inputs[:] = [one for one in inputs if one is self or not isinstance(one, ReadinessTestSwitch)]

    def describe(self, log: Log) -> str:
        return "The test has begun." if self.on else "The test has ended."

    def reversal(self, log: Log) -> Reversible:
        return ReadinessTestSwitch(on=not self.on, undoable=self.on == bool(log.test), takes_back=True)

    def is_overruled(self, log: Log) -> bool:
        """Only the newest beginning or end of a test is on any undo list."""
        return False


@dataclass(frozen=True, kw_only=True)
class ReadyRegion(Entry):
    """Tells a policy's robots where it has passed a test.

    Args:
        policy: The policy that was tested.
        test: The number of the test among those of the session.
        region: The region as JSON, or nothing if the verdict has lapsed.
    """

    policy: str
    test: int
    region: str

    def apply(self, log: Log) -> None:
        log.passed[self.policy] = self

    def describe(self, log: Log) -> str:
        return f"{self.policy} has passed its test." if self.region else f"{self.policy} is no longer ready."
