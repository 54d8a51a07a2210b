"""A session's demonstrations and events as rows."""

import json
from collections.abc import Iterable, Mapping
from typing import IO, Any

from cba_core.storage.entries.lessons import Label
from cba_core.storage.log import Log
from cba_core.storage.store import Store
from cba_core.storage.tables import PREFIX, write_table
from cba_core.task import Task
from cba_core.task.feature import Feature

_ABOUT = ("policy", "robot", "kind", "time", "uncorrected", "step_seconds", "teacher")
UNITS = f"{PREFIX}units"  # This column holds the units of its row, as JSON.
UNSEEN = f"{PREFIX}unseen"  # This one holds the values that stand for "not seen".


def capacity_column(feature: str) -> str:
    return f"{PREFIX}capacity.{feature}"


def units_of(task: Task) -> dict[str, str]:
    """Return every unit in a task, by names such as `speed`, `cars.x` and `drive.steer`."""
    units = {feature.name: feature.kind.unit for feature in task.features}
    units |= {
        f"{feature.name}.{one.name}": one.unit for feature in task.features for one in feature.each or ()
    }
    units |= {f"{action}.{one.name}": one.kind.unit for action, own in task.parameters.items() for one in own}
    return {name: unit for name, unit in units.items() if unit}


def _unseen_of(task: Task) -> dict[str, float]:
    named = {feature.name: feature for feature in task.features}
    named |= {f"{feature.name}.{one.name}": one for feature in task.features for one in feature.each or ()}
    return {name: one.unseen for name, one in named.items() if one.unseen is not None and not one.codes}


def has_capacity(feature: Feature) -> bool:
    return feature.capacity is not None and feature.is_count


def _action_column(tasks: Iterable[Task]) -> str:
    taken = any(name.casefold() == "action" for task in tasks for name in task.names)
    return f"{PREFIX}action" if taken else "action"


def demonstration_rows(
    tasks: Mapping[str, Task], entries: Iterable[Label]
) -> tuple[list[str], list[list[Any]]]:
    features = [feature for task in tasks.values() for feature in task.features]
    capacities = dict.fromkeys(capacity_column(feature.name) for feature in features if has_capacity(feature))
    names = dict.fromkeys(feature.name for feature in features)
    declared = {
        column: {policy: json.dumps(own) for policy, task in tasks.items() if (own := declare(task))}
        for column, declare in ((UNITS, units_of), (UNSEEN, _unseen_of))
    }
    about = [*(PREFIX + key for key in _ABOUT), *(column for column in declared if declared[column])]
    columns = [*about, *capacities, *names, _action_column(tasks.values())]
    rows = []
    for entry in entries:
        task = tasks[entry.policy]
        choice = (
            task.choice_given(task.parse(entry.action), entry.state) if task.names_objects else entry.action
        )
        cells = {PREFIX + key: getattr(entry, key) for key in _ABOUT} | {columns[-1]: choice}
        cells |= {column: own.get(entry.policy, "") for column, own in declared.items()}
        for feature, value in zip(task.features, entry.state, strict=True):
            cells |= {feature.name: feature.write(value), capacity_column(feature.name): feature.capacity}
        rows.append([cells.get(column, "") for column in columns])
    return columns, rows


def export_demonstrations(store: Store, file: IO[str]) -> int:
    log = Log(store.entries())
    columns, rows = demonstration_rows(store.tasks(), log.standing())

    def add_column(name: str, values: Iterable[Any]) -> None:
        for cells, cell in zip([columns, *rows], [PREFIX + name, *values], strict=True):
            cells.insert(len(_ABOUT), cell)

    numbers = [log.numbers[label.ref] for label in log.standing()]
    if numbers and numbers[-1] != len(numbers):
        add_column("lesson", numbers)
    if any(relabellers := list(map(log.relabeller, log.standing()))):
        add_column("relabelled_by", relabellers)
    write_table(file, columns, rows)
    return len(rows)


def export_events(store: Store, file: IO[str]) -> int:
    """Every event and log entry, in the order of the wall clock."""
    walls = store.wall_times()
    rows = [(e.wall, e.time, e.kind, e.robot, json.dumps(e.data)) for e in store.events()]
    for entry in store.rows():
        data = {key: value for key, value in entry._asdict().items() if key not in ("time", "kind", "robot")}
        rows.append((walls[entry.revision], entry.time, entry.kind, entry.robot, json.dumps(data)))
    labels = store.get("labels", {})
    columns = ["unix_time", "session_time", "kind", "robot", "data", *(f"label.{key}" for key in labels)]
    write_table(file, columns, ([*row, *labels.values()] for row in sorted(rows, key=lambda row: row[0])))
    return len(rows)
