"""Lets a table give a point in one column for each of its numbers, such as `hand_x`, `hand_y` and `hand_z`."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence

from cba_core.errors import InputError
from cba_core.kinds.point import Point
from cba_core.storage.cells import meaning
from cba_core.task import Task

Points = Mapping[str, Sequence[str]]  # the parts of each point, by its name


def points_of(tasks: Collection[Task]) -> Points:
    """Return the points among the tasks' features and parameters."""
    kinds = {one.name: one.kind for task in tasks for own in task.parameters.values() for one in own}
    kinds |= {one.name: one.kind for task in tasks for one in task.features}
    return {name: kind.parts for name, kind in kinds.items() if isinstance(kind, Point)}


def part_names(points: Points) -> Iterator[str]:
    """Yield every name that a column with a part of a point may have."""
    return (one for name, parts in points.items() for part in parts for one in _spellings(name, part))


def _spellings(name: str, part: str) -> list[str]:
    return [meaning(f"{name}{joint}{part}") for joint in "._ "]


class PointColumns:
    """Joins the columns of each point into one, which takes the place of the first."""

    def __init__(self, columns: Sequence[str], points: Points) -> None:
        places = {meaning(column): at for at, column in enumerate(columns)}
        self._joined: dict[int, tuple[str, list[int]]] = {}
        for name, parts in points.items():
            found = {part: places[x] for part in parts for x in _spellings(name, part) if x in places}
            if meaning(name) in places or not found:
                continue
            if missing := [part for part in parts if part not in found]:
                raise InputError(f"it has some columns of {name!r}, but none named {name}_{missing[0]}")
            self._joined[min(found.values())] = name, [found[part] for part in parts]
        taken = {at for _, own in self._joined.values() for at in own}
        self._kept = [at for at in range(len(columns)) if at in self._joined or at not in taken]
        self.columns = [self._joined[at][0] if at in self._joined else columns[at] for at in self._kept]

    def place(self, column: int) -> int:
        """Return the index that a column had before."""
        return self._kept[column]

    def row(self, cells: list[str]) -> list[str]:
        if not self._joined:
            return cells
        return [_listed(cells, self._joined[at][1]) if at in self._joined else cells[at] for at in self._kept]


def _listed(cells: Sequence[str], places: Sequence[int]) -> str:
    own = [cells[at] for at in places]
    return json.dumps(own) if any(own) else ""
