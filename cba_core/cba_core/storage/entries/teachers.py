"""The entries that concern only a teacher: their name, and their undo list."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from cba_core.storage.entries.entry import Entry

if TYPE_CHECKING:
    from cba_core.storage.log import Log


@dataclass(frozen=True, kw_only=True)
class NameChange(Entry):
    """Gives a guest a name. They keep all that they have given."""

    name: str

    def apply(self, log: Log) -> None:
        log.rename_teacher(self.teacher, self.name)

    def describe(self, log: Log) -> str:
        return f"What you have taught is now credited to {self.name}."


@dataclass(frozen=True, kw_only=True)
class RefusedUndo(Entry):
    """Takes an input off its teacher's undo list, because somebody else has changed or built on it.

    Args:
        refused: The revision of that input.
        why: What the teacher is told.
    """

    refused: int
    why: str

    accepted: ClassVar[bool] = False

    def apply(self, log: Log) -> None:
        log.drop_from_undo_list(self.teacher, self.refused)

    def describe(self, log: Log) -> str:
        return self.why
