"""The states in which deployed robots stood still, kept in bounded space for a later session."""

import json
import math
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from cba_core import limits
from cba_core.enums import SETBACKS
from cba_core.errors import InputError, about
from cba_core.kinds.values import UNRECORDED, Unrecorded
from cba_core.limits import read_limited
from cba_core.records import Request
from cba_core.storage.compatibility import outgrown
from cba_core.storage.store import Store
from cba_core.task import Task
from cba_core.task.feature import Feature

KIND = "cba field record"
FORMAT = 1
MOST_STATES = 500
_SETBACK_WEIGHT = 3  # a step that went wrong matters more than one that was not tried


@dataclass(frozen=True)
class Standstill:
    policy: str
    robot: str
    state: Mapping[str, Any]  # by name, so that it outlasts a change of order
    reason: str
    action: str  # what the policy would have done
    times: int = 1

    @property
    def weight(self) -> float:
        return math.log2(1 + self.times) * (_SETBACK_WEIGHT if self.reason in SETBACKS else 1)


class FieldRecord:
    def __init__(self, tasks: Mapping[str, Task], standstills: Iterable[Standstill] = ()) -> None:
        self._tasks = tasks
        self._cells: dict[object, Standstill] = {}
        self.merge(standstills)

    @property
    def standstills(self) -> list[Standstill]:
        return list(self._cells.values())

    def hear(self, request: Request) -> None:
        features = self._tasks[request.policy].features
        state = {f.name: f.write(value) for f, value in zip(features, request.state, strict=True)}
        self._add(Standstill(request.policy, request.robot, state, request.reason, request.suggestion), sum)

    def merge(self, standstills: Iterable[Standstill]) -> None:
        """A record only grows, so a later copy of it replaces an earlier one."""
        for standstill in standstills:
            self._add(standstill, max)

    def _add(self, new: Standstill, combine: Any) -> None:
        task = self._tasks[new.policy]
        cell = new.policy, new.reason, *map(_coarse, task.features, task.check_state(new.state))
        known = self._cells.pop(cell, None)
        if len(self._cells) >= MOST_STATES:
            del self._cells[min(self._cells, key=lambda key: self._cells[key].weight)]
        self._cells[cell] = replace(known, times=combine((known.times, new.times))) if known else new

    def to_json(self) -> str:
        tasks = {policy: task.to_dict() for policy, task in self._tasks.items()}
        states = list(map(vars, self.standstills))
        return json.dumps({"kind": KIND, "format": FORMAT, "tasks": tasks, "states": states})


def _coarse(feature: Feature, value: Any) -> object:
    return UNRECORDED if isinstance(value, Unrecorded) else feature.kind.coarse(value)


def stored_standstills(store: Store) -> list[Standstill]:
    return [Standstill(**fields) for fields in store.get("field", [])]


def read_field_record(
    path: Path, tasks: Mapping[str, Task], say: Callable[[list[str]], Any] = list
) -> FieldRecord | None:
    """Return a field record, or None if the file is no such record.

    The states of these policies must fit their tasks. Those of any other policy are kept as they are.
    """
    with about(str(path)):
        # A power cut can leave zeros in the place of a file's end.
        text = read_limited(path, limits.DATA_FILE_BYTES).decode("utf-8-sig", "replace").rstrip("\0")
        try:
            data = json.loads(text)
        except (ValueError, RecursionError):
            if data := _until_cut(text):
                say([f"{path} was cut off. Its {len(data['states'])} whole states are kept."])
        if not isinstance(data, dict) or data.get("kind") != KIND:
            return None
        try:
            return _checked(data, tasks)
        except (KeyError, TypeError, AttributeError) as error:
            raise InputError(f"the field record is damaged ({error!r})") from None


def _until_cut(text: str) -> dict[str, Any] | None:
    """Return what is whole of a record that ends too soon, or None if it is something else."""
    empty = {"kind": KIND, "format": FORMAT, "tasks": {}, "states": []}
    opening = json.dumps({"kind": KIND})[:-1]
    if not (text.startswith(opening) or opening.startswith(text)):
        return None
    for end in reversed([whole.end() for whole in re.finditer(r'"times": \d+}', text)]):
        with suppress(ValueError, RecursionError):
            return empty | json.loads(text[:end] + "]}")
    return empty


def _checked(data: Mapping[str, Any], tasks: Mapping[str, Task]) -> FieldRecord:
    if data["format"] > FORMAT:
        raise InputError(f"written by a newer cba (format {data['format']}); upgrade cba to read it")
    standstills = [Standstill(**fields) for fields in data["states"]]
    for policy in {standstill.policy for standstill in standstills}:
        recorded = Task.from_dict(data["tasks"][policy])
        tasks = {policy: recorded, **tasks}
        if change := outgrown(recorded, tasks[policy]):
            raise InputError(f"recorded for another task: {change}")
    for number, standstill in enumerate(standstills):
        added = set(tasks[standstill.policy].names) - {
            f["name"] for f in data["tasks"][standstill.policy]["features"]
        }
        standstills[number] = replace(
            standstill, state=dict.fromkeys(added, UNRECORDED) | dict(standstill.state)
        )
    for standstill in standstills:
        tasks[standstill.policy].check_state(standstill.state)
        if type(standstill.times) is not int or standstill.times < 1:
            raise TypeError(f"times: {standstill.times!r}")
    return FieldRecord(tasks, standstills)
