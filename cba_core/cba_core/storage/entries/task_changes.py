"""The entries that change a task: what is stated about it, and the features that it has."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, ClassVar

from cba_core.storage.entries.entry import Entry, Reversible
from cba_core.task.statements import Statement

if TYPE_CHECKING:
    from cba_core.storage.log import Log


@dataclass(frozen=True, kw_only=True)
class StatementChange(Reversible):
    """States a rule or a definition, replaces one, or removes one.

    Args:
        task: The name of the task. The statement holds for every robot that has this task.
        ref: The revision at which the statement was first made, which it keeps when it is replaced.
        statement: What stands from now on, or None if it is removed.
        previous: What stood until now, or None if the statement is new.
    """

    task: str
    ref: str = ""
    statement: Statement | None = None
    previous: Statement | None = None

    teaches: ClassVar[bool] = True

    @property
    def subject(self) -> str:
        said = self.statement or self.previous
        return said.title if said else "a statement"

    def apply(self, log: Log) -> None:
        log.put_statement(self.task, self.ref, self.statement)
        log.restated = self.revision
        log.last_surprise = self.revision
        log.test = 0
        self._update_undo_list(log)

    def describe(self, log: Log) -> str:
        return f"Stated: {self.subject}." if self.statement else "The statement is taken back."

    def outdates(self, policy: str, robot: str) -> bool:
        return True

    def reversal(self, log: Log) -> Reversible:
        return replace(self, statement=self.previous, previous=None, takes_back=True)

    def is_overruled(self, log: Log) -> bool:
        return log.said(self.task).get(self.ref) != self.statement


@dataclass(frozen=True, kw_only=True)
class TaskGrowth(Entry):
    """Marks where the tasks of some policies gained a feature. All that was measured before was another policy."""

    policies: tuple[str, ...]

    def apply(self, log: Log) -> None:
        log.last_surprise = self.revision
        log.test = 0

    def describe(self, log: Log) -> str:
        return f"The task of {', '.join(self.policies)} has gained a feature."
