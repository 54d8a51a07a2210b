"""Decides what a teacher's undo does."""

from cba_core.errors import InputError
from cba_core.storage.entries.entry import Entry, Reversible
from cba_core.storage.entries.evidence import ReadinessTestSwitch
from cba_core.storage.entries.task_changes import StatementChange
from cba_core.storage.entries.teachers import RefusedUndo
from cba_core.storage.log import Log
from cba_core.teacher.inputs.settings import SettingChecker
from cba_core.teacher.inputs.statements import StatementChecker


class UndoChecker:
    def __init__(self, log: Log, settings: SettingChecker, statements: StatementChecker) -> None:
        self._log = log
        self._settings = settings
        self._statements = statements

    def take_back(self, teacher: str) -> Entry:
        """Return the entry that takes back a teacher's newest input, or the refusal that passes over it."""
        if not self._log.undoable[teacher]:
            raise InputError("there is nothing to undo that you gave")
        newest = self._log.undoable[teacher][-1]
        if newest.is_overruled(self._log):
            return self._refusal(newest, "has been changed by someone else since")
        reversal = newest.reversal(self._log)
        if isinstance(reversal, ReadinessTestSwitch):
            return self._settings.allowed_switch(reversal)
        if isinstance(reversal, StatementChange):
            try:
                return self._statements.consistent(reversal)
            except InputError as error:
                return self._refusal(newest, f"cannot be taken back: {error}")
        return reversal

    def _refusal(self, refused: Reversible, predicate: str) -> RefusedUndo:
        why = f"Your last input, for {refused.subject}, {predicate}."
        if len(self._log.undoable[refused.teacher]) > 1:
            why += " Undo again to take back your input before that."
        return RefusedUndo(refused=refused.revision, why=why)
