"""Describes the lessons that one step of the chain hands to the next."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

import numpy as np

from cba_core import limits
from cba_core.methods.grid import Grid
from cba_core.methods.transform import Transform
from cba_core.symmetry import Symmetry
from cba_core.task import Task
from cba_core.task.action import Action
from cba_core.task.choice import Choice
from cba_core.task.feature import Feature
from cba_core.task.formats import FORMAT


@dataclass(frozen=True, eq=False)
class Schema:
    """Says what each column of a state is, and which labels a lesson can have.

    A schema is not a `Task`. Nobody writes one, so it has no limits, keys or checks, and it may grow with the lessons.

    Args:
        task: The user's task, from which the first schema was made.
        columns: What each value in a state is. No two have the same name.
        actions: The names of the labels.
        valued: Those actions that take values, by name.
        symmetries: The symmetries that no earlier step has used.
        coast: The label that teleoperation sends while no key is pressed.
        format: The format of a task by whose rules the columns are read.
        sparse: Whether each step takes the robot a long way, so that its states are few and far apart.
        grid: Which of the columns describe a grid, if any do.
    """

    task: Task
    columns: tuple[Feature, ...]
    actions: tuple[str, ...]
    valued: Mapping[str, Action]
    symmetries: tuple[Symmetry, ...] = ()
    coast: str | None = None
    format: int = FORMAT
    sparse: bool = False
    grid: Grid | None = None

    @classmethod
    def of(cls, task: Task) -> "Schema":
        """Return the schema of a task's own lessons."""
        valued = {name: task.action(name) for name in task.parameters}
        features = tuple(task.features)
        actions = tuple(task.actions)
        return cls(task, features, actions, valued, tuple(task.symmetries), task.coast, task.format)

    def with_columns(self, columns: Iterable[Feature]) -> "Schema":
        """Return the same schema for states that have other columns."""
        columns = tuple(columns)
        places = {column.name: at for at, column in enumerate(columns)}
        # A term that is an angle has gone, and is no part of the grid's own columns.
        grid = self.grid and self.grid.moved(np.array([places.get(name, -1) for name in self.names]))
        return replace(self, columns=columns, grid=grid)

    def with_labels(self, labels: Iterable[str]) -> "Schema":
        """Return the schema for plain labels in place of the actions, of which nothing more is known."""
        return Schema(self.task, self.columns, tuple(labels), {}, sparse=self.sparse, grid=self.grid)

    def restricted(self, names: Collection[str]) -> "Schema":
        """Return the schema with only some columns. Like `Task.restricted`, it keeps no `coast`."""
        columns = tuple(column for column in self.columns if column.name in names)
        symmetries = (one.restricted(names, set(self.names) - set(names)) for one in self.symmetries)
        kept = tuple(symmetry for symmetry in symmetries if symmetry != Symmetry())
        return Schema(self.task, columns, self.actions, self.valued, kept)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The names of the columns."""
        return tuple(column.name for column in self.columns)

    @cached_property
    def not_numbers(self) -> tuple[int, ...]:
        """The places in a state whose values are more than a number."""
        return tuple(at for at, column in enumerate(self.columns) if not column.kind.numeric)

    @cached_property
    def transforms(self) -> tuple[Transform, ...]:
        """What each symmetry does to a state and a choice."""
        return tuple(Transform.of(symmetry, self.columns, self.actions) for symmetry in self.symmetries)

    def agree(self, wanted: Choice, done: Choice | None) -> bool:
        """Return whether two choices count as the same."""
        action = self.valued.get(wanted.action)
        return action.agrees(wanted, done) if action and done else wanted == done


class UniqueNames:
    """Names the columns or labels that a step adds, so that none is too long or clashes with a user's name."""

    def __init__(self, taken: Iterable[str]) -> None:
        self._taken = set(taken)

    def __call__(self, wanted: str) -> str:
        endings = (f" ({number})" if number > 1 else "" for number in count(1))
        names = (wanted[: limits.NAME_LENGTH - len(ending)].rstrip() + ending for ending in endings)
        name = next(name for name in names if name not in self._taken)
        self._taken.add(name)
        return name


def as_sensed(column: Feature) -> Feature:
    """Return a column without what it says about where its value comes from."""
    return replace(column, compute=None, source="private")
