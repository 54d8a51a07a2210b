"""The flat form that an entry has in SQLite, in exported events and in the message cba_msgs/Entry.

This is the only place that knows what each column means for each class of entry.
"""

from typing import Any, NamedTuple

from cba_core.enums import Mark, SettingKey, Switch
from cba_core.errors import InputError
from cba_core.kinds.values import State
from cba_core.storage.entries.entry import Entry, Reversible
from cba_core.storage.entries.evidence import EpisodeMark, ReadinessTestSwitch, ReadyRegion
from cba_core.storage.entries.lessons import LABELS, Label, LessonEntry, Relabel, Withdrawal
from cba_core.storage.entries.settings import SETTING_CHANGES, PhaseChange, SettingChange
from cba_core.storage.entries.task_changes import StatementChange, TaskGrowth
from cba_core.storage.entries.teachers import NameChange, RefusedUndo
from cba_core.task.statements import as_json, stored_statement

_SETTING = "setting"  # the `kind` of every row that is not about a lesson
_TAKE_BACK = "take_back"  # in `key` if the row is about a lesson, and otherwise in `action`
_IMPORTED = "imported"
_SAID = "said"
_READY = "ready"
_GROWN = "grown"
_REFUSED_UNDO = "refused_undo"


class Row(NamedTuple):
    revision: int = 0
    input_id: str = ""
    kind: str = _SETTING
    policy: str = ""
    robot: str = ""
    ref: str = ""
    state: State = ()
    action: str = ""
    predicted: str = ""
    uncorrected: int = 0
    key: str = ""
    value: str = ""
    time: float = 0.0
    step_seconds: float = 0.0
    teacher: str = ""


def to_row(entry: Entry) -> Row:
    if isinstance(entry, LessonEntry):
        columns = _lesson_columns(entry)
    else:
        columns = _setting_columns(entry)
        if isinstance(entry, Reversible) and entry.takes_back:
            columns["action"] = _TAKE_BACK
    return Row(entry.revision, entry.input_id, time=entry.time, teacher=entry.teacher, **columns)


def from_row(row: Row) -> Entry:
    """Return the entry that a row of any released format stands for. Raises InputError."""
    shared = {"revision": row.revision, "input_id": row.input_id, "time": row.time, "teacher": row.teacher}
    try:
        return _setting_entry(row, shared) if row.kind == _SETTING else _lesson_entry(row, shared)
    except (InputError, ValueError) as error:
        raise InputError(f"entry {row.revision} of the log cannot be read: {error}") from None


def _lesson_columns(entry: LessonEntry) -> dict[str, Any]:
    columns: dict[str, Any] = {"policy": entry.policy, "robot": entry.robot, "ref": entry.ref}
    if entry.takes_back:
        columns["key"] = _TAKE_BACK
    elif entry.imported:
        columns["key"] = _IMPORTED
    match entry:
        case Label():
            return columns | {
                "kind": entry.kind,
                "state": entry.state,
                "action": entry.action,
                "predicted": entry.predicted,
                "uncorrected": entry.uncorrected,
                "step_seconds": entry.step_seconds,
            }
        case Relabel():
            return columns | {"kind": entry.kind, "action": entry.action, "predicted": entry.previous}
        case Withdrawal():
            return columns | {"kind": entry.kind, "predicted": entry.previous}
    raise TypeError(f"{type(entry).__name__} has no row")


def _lesson_entry(row: Row, shared: dict[str, Any]) -> Entry:
    shared |= {
        "policy": row.policy,
        "robot": row.robot,
        "ref": row.ref,
        "imported": row.key == _IMPORTED,
        "takes_back": row.key == _TAKE_BACK,
    }
    if label_type := LABELS.get(row.kind):
        return label_type(
            state=row.state,
            action=row.action,
            predicted=row.predicted,
            uncorrected=row.uncorrected,
            step_seconds=row.step_seconds,
            **shared,
        )
    if row.kind == Relabel.kind:
        return Relabel(action=row.action, previous=row.predicted, **shared)
    if row.kind == Withdrawal.kind:
        return Withdrawal(previous=row.predicted, **shared)
    raise InputError(f"unknown kind {row.kind!r}")


def _setting_columns(entry: Entry) -> dict[str, Any]:
    match entry:
        case SettingChange():
            return {
                "key": entry.key,
                "robot": entry.robot,
                "ref": SettingKey.HOLD if isinstance(entry, PhaseChange) and entry.is_hold else "",
                "value": entry.write(entry.value),
                "predicted": "" if entry.previous is None else entry.write(entry.previous),
            }
        case StatementChange():
            return {
                "key": _SAID,
                "policy": entry.task,
                "ref": entry.ref,
                "value": as_json(entry.statement) if entry.statement else "",
                "predicted": as_json(entry.previous) if entry.previous else "",
            }
        case TaskGrowth():
            return {"key": _GROWN, "value": ", ".join(entry.policies)}
        case EpisodeMark():
            return {"key": SettingKey.MARK, "ref": str(entry.episode), "value": entry.mark}
        case ReadinessTestSwitch():
            now, before = (Switch.ON, Switch.OFF) if entry.on else (Switch.OFF, Switch.ON)
            return {"key": SettingKey.TEST, "value": now, "predicted": before if entry.undoable else ""}
        case ReadyRegion():
            return {"key": _READY, "policy": entry.policy, "ref": str(entry.test), "value": entry.region}
        case NameChange():
            return {"key": SettingKey.NAME, "value": entry.name}
        case RefusedUndo():
            return {"key": _REFUSED_UNDO, "ref": str(entry.refused), "value": entry.why}
    raise TypeError(f"{type(entry).__name__} has no row")


def _setting_entry(row: Row, shared: dict[str, Any]) -> Entry:
    reversible: dict[str, Any] = shared | {"takes_back": row.action == _TAKE_BACK}
    if change_type := SETTING_CHANGES.get(row.key):
        if row.ref == SettingKey.HOLD and change_type is PhaseChange:
            reversible["is_hold"] = True
        previous = change_type.read(row.predicted) if row.predicted else None
        return change_type(
            robot=row.robot, value=change_type.read(row.value), previous=previous, **reversible
        )
    if row.key == _SAID:
        return StatementChange(
            task=row.policy,
            ref=row.ref,
            statement=stored_statement(row.value) if row.value else None,
            previous=stored_statement(row.predicted) if row.predicted else None,
            **reversible,
        )
    if row.key == _GROWN:
        return TaskGrowth(policies=tuple(row.value.split(", ")), **shared)
    if row.key == SettingKey.MARK:
        return EpisodeMark(episode=int(row.ref), mark=Mark(row.value), **reversible)
    if row.key == SettingKey.TEST:
        return ReadinessTestSwitch(on=row.value == Switch.ON, undoable=bool(row.predicted), **reversible)
    if row.key == _READY:
        return ReadyRegion(policy=row.policy, test=int(row.ref), region=row.value, **shared)
    if row.key == SettingKey.NAME:
        return NameChange(name=row.value, **shared)
    if row.key == _REFUSED_UNDO:
        return RefusedUndo(refused=int(row.ref), why=row.value, **shared)
    raise InputError(f"unknown setting {row.key!r}")
