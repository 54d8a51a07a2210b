"""What every entry of the log has, and what it must be able to do."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

if TYPE_CHECKING:
    from cba_core.storage.log import Log


@dataclass(frozen=True, kw_only=True)
class Entry(ABC):
    """One thing that was done. It gets the four fields here when it is recorded.

    Args:
        revision: Its place in the log, from 1.
        input_id: The id under which a front end may repeat the input without effect.
        time: Seconds on the session clock.
        teacher: Who did it. This is empty for the session itself, and for a teacher with no name.
    """

    revision: int = 0
    input_id: str = ""
    time: float = 0.0
    teacher: str = ""

    teaches: ClassVar[bool] = False  # it changes what a policy is fitted to
    accepted: ClassVar[bool] = True  # the teacher is told that the input was carried out

    @abstractmethod
    def apply(self, log: Log) -> None:
        """Bring what the log amounts to up to date with this entry."""

    @abstractmethod
    def describe(self, log: Log) -> str:
        """Return what the teacher is told once this is recorded."""

    def outdates(self, policy: str, robot: str) -> bool:
        """Return whether a robot could act wrongly until its policy has been refitted with this entry."""
        return False


@dataclass(frozen=True, kw_only=True)
class Reversible(Entry):
    """An entry that undo can take back.

    Args:
        takes_back: Whether undo made this entry. It then removes its teacher's newest input from their undo list.
    """

    takes_back: bool = False

    @property
    def is_undoable(self) -> bool:
        """Whether it goes on its teacher's undo list."""
        return True

    @abstractmethod
    def reversal(self, log: Log) -> Reversible:
        """Return the entry that takes this one back."""

    @abstractmethod
    def is_overruled(self, log: Log) -> bool:
        """Return whether taking it back would erase what somebody else has done since."""

    @property
    @abstractmethod
    def subject(self) -> str:
        """What it was about, in words that follow "your last input, for"."""

    def _update_undo_list(self, log: Log) -> None:
        if self.takes_back:
            del log.undoable[self.teacher][-1:]
        elif self.is_undoable:
            log.undoable[self.teacher].append(self)
