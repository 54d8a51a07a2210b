"""A robot's recording as a table of demonstrations. Its driver knows how to read it."""

import json
import tempfile
import weakref
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import Any

from cba_core import limits, plugins
from cba_core.errors import InputError, about, unknown
from cba_core.kinds.values import State
from cba_core.storage.csv_layout import Row
from cba_core.storage.exporting import capacity_column, has_capacity
from cba_core.storage.tables import PREFIX, Table
from cba_core.task import Task

_FATES = {
    "fitted_none": "fitted no primitive",
    "no_reading": "came with no fresh reading",
    "repeats": "repeated a lesson",
}


@dataclass(frozen=True)
class Bag:
    path: Path
    robot: str = ""  # whose sources and primitives apply; by default the first
    remap: Mapping[str, str] = field(default_factory=dict)  # the session's topic to the recorded one
    every: float = 0.0  # the least seconds between two lessons
    clock_offset: float | None = (
        None  # seconds by which the robot's clock was behind the recorder's, if known
    )


@dataclass
class Account:
    """What became of a recording."""

    counts: Counter[str] = field(
        default_factory=lambda: Counter(dict.fromkeys(("commands", *_FATES, "held", "idle"), 0))
    )
    actions: Counter[str] = field(default_factory=Counter)  # of the lessons
    notes: list[str] = field(default_factory=list)

    def told(self) -> list[str]:
        counts, by_action = self.counts, ", ".join(f"{n:,} {action}" for action, n in self.actions.items())
        fates = ", ".join(f"{counts[key]:,} {words}" for key, words in _FATES.items())
        held = f"{counts['held']:,} of the lessons are of a command that still held from before."
        idle = f"Left out {counts['idle']:,} steps in which the base stood idle: before, after or between drives."
        return [
            f"It gave {self.actions.total():,} lessons: {by_action}.",
            f"Of its {counts['commands']:,} commands, {fates}.",
            *[held] * bool(counts["held"]),
            *[idle] * bool(counts["idle"]),
            *self.notes,
        ]


@dataclass(frozen=True)
class Recorded:
    task: Task
    table: Table
    counts: Mapping[str, Any]  # of the commands, of what became of them, and of the lessons by action

    @property
    def notes(self) -> list[str]:
        return self.table.notes

    def __len__(self) -> int:
        return self.table.size

    def steps(self, start: int = 0, stop: int | None = None) -> Iterator[tuple[State, str]]:
        for _, cells in islice(self.table.rows(), start, stop):
            yield self.task.check_state(cells[: len(self.task.features)]), cells[-1]


def read_bag(
    bag: Bag, tasks: Mapping[str, Task], robots: Mapping[str, str], drivers: Mapping[str, Mapping[str, Any]]
) -> Recorded:
    """The rows wait in a temporary file, so that the bag is read once and in bounded memory."""
    with about(str(bag.path)):
        robot = bag.robot or next(iter(drivers), "")
        if robot not in drivers:
            if drivers:
                raise InputError(unknown("robot", robot, drivers))
            raise InputError(
                "this is a ROS bag; give a --session whose driver has features and primitives for it"
            )
        task, given, account = tasks[robots[robot]], drivers[robot], Account()
        driver = plugins.load("driver", given["driver"])
        most, size = limits.PICTURES if task.heavy else limits.DEMONSTRATIONS, 0
        capacities = {capacity_column(f.name): f.capacity for f in task.features if has_capacity(f)}
        spool = tempfile.TemporaryFile("w+")  # noqa: SIM115
        for size, (state, action) in enumerate(
            driver.read_bag(bag, task, given["address"], given["options"], account), 1
        ):
            if size > most:
                raise InputError(
                    f"more than the limit of {most:,} lessons; thin them out with --every SECONDS"
                )
            account.actions[task.action(action).name] += 1
            cells = *(f.write(x) for f, x in zip(task.features, state, strict=True)), *capacities.values()
            print(json.dumps([*map(str, cells), task.name, action]), file=spool)

    def rows() -> Iterator[Row]:
        spool.seek(0)
        yield from enumerate(map(json.loads, spool), 1)

    weakref.finalize(rows, spool.close)
    columns = [*task.names, *capacities, f"{PREFIX}policy", f"{PREFIX}action"]
    table = Table(columns, len(columns) - 1, size, rows, account.told())
    return Recorded(task, table, {**account.counts, "lessons": dict(account.actions)})
