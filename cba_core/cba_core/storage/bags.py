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
from cba_core.storage.csv_layout import Row
from cba_core.storage.exporting import capacity_column, has_capacity
from cba_core.storage.tables import PREFIX, Table
from cba_core.task import Task
from cba_core.values import State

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


@dataclass(frozen=True)
class Recorded:
    task: Task
    table: Table
    counts: Mapping[str, int]  # of the commands, and of those that became no lesson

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
        task, given, counts = (
            tasks[robots[robot]],
            drivers[robot],
            Counter(dict.fromkeys(("commands", *_FATES), 0)),
        )
        driver = plugins.load("driver", given["driver"])
        most, size = limits.PICTURES if task.heavy else limits.DEMONSTRATIONS, 0
        capacities = {capacity_column(f.name): f.capacity for f in task.features if has_capacity(f)}
        spool = tempfile.TemporaryFile("w+")  # noqa: SIM115
        for size, (state, action) in enumerate(
            driver.read_bag(bag, task, given["address"], given["options"], counts), 1
        ):
            if size > most:
                raise InputError(
                    f"more than the limit of {most:,} lessons; thin them out with --every SECONDS"
                )
            cells = *(f.write(x) for f, x in zip(task.features, state, strict=True)), *capacities.values()
            print(json.dumps([*map(str, cells), task.name, action]), file=spool)

    def rows() -> Iterator[Row]:
        spool.seek(0)
        yield from enumerate(map(json.loads, spool), 1)

    weakref.finalize(rows, spool.close)
    columns = [*task.names, *capacities, f"{PREFIX}policy", f"{PREFIX}action"]
    fates = ", ".join(f"{counts[key]:,} {words}" for key, words in _FATES.items())
    note = f"Of {counts['commands']:,} commands, {size:,} became lessons: {fates}."
    return Recorded(task, Table(columns, len(columns) - 1, size, rows, [note]), counts)
