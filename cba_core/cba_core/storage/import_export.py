"""Moves demonstrations in and out of sessions."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from cba_core.config.session import Session
from cba_core.errors import InputError, about, unknown
from cba_core.frozen import frozen_lessons
from cba_core.method import Lesson
from cba_core.records import LABELS, Entry
from cba_core.storage.compatibility import register_session
from cba_core.storage.log import IMPORTED, Log
from cba_core.storage.store import Store
from cba_core.storage.tables import Table, read_table, write_table
from cba_core.task import Feature, Task

# Columns about a demonstration carry a prefix, so that no feature's name can clash with them.
PREFIX = "cba."
_ABOUT = ("policy", "robot", "kind", "time", "uncorrected", "step_seconds")


def _capacity_column(feature: Feature) -> str:
    return f"{PREFIX}capacity.{feature.name}"


def _is_count(feature: Feature) -> bool:
    return feature.capacity is not None and feature.compute is not None and feature.compute.op == "count"


def _action_column(tasks: Iterable[Task]) -> str:
    taken = any(name.casefold() == "action" for task in tasks for name in task.names)
    return f"{PREFIX}action" if taken else "action"


def _rows(tasks: Mapping[str, Task], entries: Iterable[Entry]) -> tuple[list[str], list[list[Any]]]:
    features = [feature for task in tasks.values() for feature in task.features]
    capacities = dict.fromkeys(_capacity_column(feature) for feature in features if _is_count(feature))
    names = dict.fromkeys(feature.name for feature in features)
    columns = [*(PREFIX + key for key in _ABOUT), *capacities, *names, _action_column(tasks.values())]
    rows = []
    for entry in entries:
        cells = {PREFIX + key: getattr(entry, key) for key in _ABOUT} | {columns[-1]: entry.action}
        for feature, value in zip(tasks[entry.policy].features, entry.state, strict=True):
            cells |= {feature.name: feature.decode(value), _capacity_column(feature): feature.capacity}
        rows.append([cells.get(column, "") for column in columns])
    return columns, rows


def export_demonstrations(store: Store, file: IO[str]) -> int:
    columns, rows = _rows(store.tasks(), Log(store.entries()).standing())
    write_table(file, columns, rows)
    return len(rows)


def export_events(store: Store, file: IO[str]) -> int:
    """Every event and log entry, in the order of the wall clock."""
    walls = store.wall_times()
    rows = [(e.wall, e.time, e.kind, e.robot, json.dumps(e.data)) for e in store.events()]
    for entry in store.entries():
        data = {key: value for key, value in vars(entry).items() if key not in ("time", "kind", "robot")}
        rows.append((walls[entry.revision], entry.time, entry.kind, entry.robot, json.dumps(data)))
    labels = store.get("labels", {})
    columns = ["unix_time", "session_time", "kind", "robot", "data", *(f"label.{key}" for key in labels)]
    write_table(file, columns, ([*row, *labels.values()] for row in sorted(rows, key=lambda row: row[0])))
    return len(rows)


def import_demonstrations(store: Store, source: Path) -> tuple[int, int]:
    """Add a CSV file's, session's or frozen policy's demonstrations, all or none. Returns (added, known)."""
    table = _table_of(source)
    with about(str(source)):
        entries = list(_entries(table, store.tasks(), store.get("robots", {})))
    log = Log(store.entries())
    # Importing a file again adds nothing, but a file's own repeated rows all count.
    present = Counter(_identity(entry) for entry in log.standing())
    new: list[Entry] = []
    for entry in entries:
        present[_identity(entry)] -= 1
        if present[_identity(entry)] < 0:
            revision = log.revision + len(new) + 1
            name = f"import-{revision}"
            new.append(replace(entry, revision=revision, input_id=name, ref=name))
    store.append(*new)
    return len(new), len(entries) - len(new)


def start_from(store: Store, session: Session) -> None:
    """Give a new session the demonstrations that its `start_from` names."""
    if session.start_from and not store.entries():
        register_session(store, session)
        import_demonstrations(store, session.file(session.start_from))


def _identity(entry: Entry) -> tuple[Any, ...]:
    return entry.policy, entry.state, entry.action


def _table_of(source: Path) -> Table:
    if source.is_dir():
        with Store.read(source) as store:
            columns, rows = _rows(store.tasks(), Log(store.entries()).standing())
    elif source.suffix.casefold() == ".json":
        taught = frozen_lessons(source)
        entries = (_logged(name, lesson) for name, (_, lessons) in taught.items() for lesson in lessons)
        columns, rows = _rows({name: task for name, (task, _) in taught.items()}, entries)
    else:
        return read_table(source)
    return Table(columns, [[str(cell) for cell in row] for row in rows], list(range(2, len(rows) + 2)))


def _logged(policy: str, lesson: Lesson) -> Entry:
    return Entry(
        kind="correction" if lesson.correction else "demonstration",
        policy=policy,
        state=lesson.state,
        action=lesson.action,
        uncorrected=lesson.uncorrected,
        step_seconds=lesson.step_seconds,
    )


def _entries(table: Table, tasks: Mapping[str, Task], robots: Mapping[str, str]) -> Iterator[Entry]:
    names = {name.casefold() for task in tasks.values() for name in task.names}
    label = table.find(_action_column(tasks.values()))
    if label is None and table.columns[-1].casefold() in names:
        raise InputError("expected a column named 'action', or the actions in the last column")
    for line, row in zip(table.lines, table.rows, strict=True):
        cells = {column.casefold(): cell for column, cell in zip(table.columns, row, strict=True)}
        with about(f"line {line}"):
            for policy in _recipients(cells, tasks, robots):
                yield _entry(cells, row[-1 if label is None else label], policy, tasks[policy], table.columns)


def _recipients(cells: Mapping[str, str], tasks: Mapping[str, Task], robots: Mapping[str, str]) -> list[str]:
    """The policy that a row names; else all of the policies, if they have one task."""
    named = cells.get(f"{PREFIX}policy", "")
    for candidate in (named, robots.get(named, "")):
        if candidate in tasks:
            return [candidate]
    by_task = [policy for policy, task in tasks.items() if task.name == named]
    if by_task or len({task.name for task in tasks.values()}) == 1:
        return by_task or list(tasks)
    raise InputError(f"{PREFIX}policy: {unknown('policy', named, tasks)}")


def _entry(cells: Mapping[str, str], action: str, policy: str, task: Task, columns: Sequence[str]) -> Entry:
    kind = _spelled(cells.get(f"{PREFIX}kind") or "demonstration", LABELS)
    if kind not in LABELS:
        raise InputError(unknown("kind", kind, LABELS))
    return Entry(
        kind=kind,
        policy=policy,
        robot=cells.get(f"{PREFIX}robot", ""),
        state=tuple(_value(feature, cells, columns) for feature in task.features),
        action=task.check_action(_spelled(action, task.actions)),
        uncorrected=max(0, int(min(_number(cells, f"{PREFIX}uncorrected"), 1e9))),
        time=_number(cells, f"{PREFIX}time"),
        step_seconds=max(0.0, _number(cells, f"{PREFIX}step_seconds")),
        key=IMPORTED,
    )


def _number(cells: Mapping[str, str], column: str) -> float:
    return Feature(column[:100]).encode(cells.get(column.casefold()) or 0)


def _spelled(cell: str, words: Sequence[str]) -> str:
    """The word that a cell means. A word such as 1,5 has been read as a number."""
    if cell in words:
        return cell
    return next(
        (word for word in words if cell.casefold() in (word.casefold(), word.replace(",", "."))), cell
    )


def _value(feature: Feature, cells: Mapping[str, str], columns: Sequence[str]) -> float:
    if feature.name.casefold() not in cells:
        raise InputError(f"no column for the feature {feature.name!r}; the file has {', '.join(columns)}")
    cell = cells[feature.name.casefold()]
    worded = {str(category): code for category, code in feature.codes.items()}
    cell = _spelled(cell, list(worded))
    value = worded[cell] if cell in worded else feature.encode(cell)
    if not _is_count(feature) or feature.capacity is None:
        return value
    column = _capacity_column(feature)
    if not cells.get(column.casefold()):
        raise InputError(f"{feature.name} is a count, so it needs its capacity in a column named {column!r}")
    return rescaled_count(value, _number(cells, column), feature.capacity)


def rescaled_count(count: float, old_capacity: float, capacity: int) -> float:
    """Keep what a count means in a fleet of another size: empty, with room, just full or over."""
    if count >= old_capacity:
        return count - old_capacity + capacity
    return float(round(count * (capacity - 1) / (old_capacity - 1))) if old_capacity > 1 else 0.0
