"""Tells which incoming demonstrations a session has already, and which are its own with another action."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from cba_core import limits
from cba_core.errors import InputError
from cba_core.storage.entries.entry import Entry
from cba_core.storage.entries.lessons import Label, Relabel
from cba_core.storage.entries.task_changes import StatementChange
from cba_core.storage.log import Log


class Merge:
    """With `edits`, a row with the robot, time and state of a standing demonstration is that demonstration."""

    def __init__(self, log: Log, edits: bool) -> None:
        self.added: Counter[str] = Counter()  # by kind
        self.present = 0
        self._revision = log.revision
        standing = log.standing()
        values = (value for entry in standing for value in (entry.time, *entry.state))
        self._numbers = sorted({value for value in values if isinstance(value, float | int)})
        self._unclaimed = Counter((self._state(entry), entry.action) for entry in standing)
        self._twins: dict[Any, dict[str, list[Label]]] = defaultdict(lambda: defaultdict(list))
        for entry in standing if edits else ():
            self._twins[self._moment(entry)][entry.action].append(entry)

    def entries(self, incoming: Iterable[Label], stated: Iterable[StatementChange] = ()) -> Iterator[Entry]:
        """Yield what to append to the log.

        Importing a file again adds nothing, but its own repeated rows all count.
        """
        for entry in self._changes(incoming):
            self.added[entry.kind] += 1
            self._revision += 1
            if self._revision > limits.DEMONSTRATIONS:
                raise InputError(
                    f"the session would pass its limit of {limits.DEMONSTRATIONS:,} demonstrations"
                )
            name = f"import-{self._revision}"
            yield replace(entry, revision=self._revision, input_id=name, ref=entry.ref or name)
        for revision, change in enumerate(stated, self._revision + 1):
            yield replace(change, revision=revision, input_id=f"import-{revision}", ref=str(revision))

    def _changes(self, incoming: Iterable[Label]) -> Iterator[Label | Relabel]:
        edited = []
        for entry in incoming:
            twins = self._twins.get(self._moment(entry)) if self._twins else None
            if twins is not None and not twins[entry.action]:
                edited.append((entry, twins))
            elif self._unclaimed and self._claim(entry, twins):
                self.present += 1
            else:
                yield entry
        # Last, so that an edit cannot take the demonstration that an unchanged row stands for.
        for entry, twins in edited:
            if old := next((same.pop() for same in twins.values() if same), None):
                yield Relabel(
                    policy=old.policy,
                    robot=old.robot,
                    ref=old.ref,
                    action=entry.action,
                    previous=old.action,
                    imported=True,
                )
            else:
                yield entry

    def _claim(self, entry: Label, twins: dict[str, list[Label]] | None) -> bool:
        key = self._state(entry), entry.action
        if twins:
            twins[entry.action].pop(0)
        elif self._unclaimed[key] <= 0:
            return False
        self._unclaimed[key] -= 1
        return True

    def _state(self, entry: Label) -> tuple[Any, ...]:
        return entry.policy, *map(self._stored, entry.state)

    def _moment(self, entry: Label) -> tuple[Any, ...]:
        return entry.robot, self._stored(entry.time), *self._state(entry)

    def _stored(self, number: Any) -> Any:
        """Return the stored number that a spreadsheet rounds to this one, with 15 digits or the 9 it shows."""
        if not isinstance(number, float | int):
            return number
        slack = min(1e-9 * max(abs(number), 1), 1e-5 * abs(number))
        place = bisect_left(self._numbers, number - slack)
        found = place < len(self._numbers) and self._numbers[place] <= number + slack
        return self._numbers[place] if found else number
