"""Picks one object of a list, by the votes of the selections that fit the lessons."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cba_core.arrays import Array
from cba_core.kinds.values import State
from cba_core.methods.gated import best_two
from cba_core.methods.objects.fitted import Lists, Selection
from cba_core.methods.places.anchors import Anchor

Named = Mapping[str, Any]  # the objects that the action has named already, by parameter
MOST_TESTS = 3


@dataclass(frozen=True)
class Comparison:
    """Compares an attribute of each object with a number of the state, or of an object that is already named.

    Args:
        attribute: The attribute's index.
        column: The index of the number, in the state or in the named object's row.
        parameter: That object's parameter, if it is one.
        codes: For categories, the other's code and the attribute's for each that they share. Then it gives 1 for
            the same category and else 0. With none it gives the difference.
    """

    attribute: int
    column: int
    parameter: str = ""
    codes: tuple[tuple[float, float], ...] = ()

    def __call__(self, rows: Array, states: Sequence[State], named: Sequence[Named]) -> Array:
        owners = [objects.get(self.parameter) for objects in named] if self.parameter else states
        others = [owner[self.column] if owner else np.nan for owner in owners]
        own = rows[:, :, [self.attribute]]
        if not self.codes:
            return own - np.array(others)[:, None, None]
        return own == np.array([dict(self.codes).get(other, np.nan) for other in others])[:, None, None]


@dataclass(frozen=True, eq=False)
class Table:
    """Gives a row of numbers for each object of one list. `table_columns.py` names them.

    Args:
        column: The list's place in a state.
        lists, sources: The columns that terms use, and which of their sources are this list.
        flags: An attribute and a code for each column that says whether an object is of one category.
        own, points: How to read an object's position, and the things from which its distance is taken.
        comparisons: The further columns. After them comes a zero, by which all objects are equally good.
    """

    column: int
    lists: Lists
    sources: tuple[int, ...]
    flags: tuple[tuple[int, float], ...]
    own: Anchor | None
    points: tuple[Anchor, ...]
    comparisons: tuple[Comparison, ...]

    def __call__(self, states: Sequence[State], named: Sequence[Named]) -> Array:
        """Return the table by state, object and column. It is NaN where there is no object."""
        tables = self.lists(states)
        parts = [tables[source] for source in self.sources]
        rows = parts[-1]
        zero = np.where(np.isnan(rows).all(axis=2, keepdims=True), np.nan, 0)
        if self.flags:
            attributes, codes = zip(*self.flags, strict=True)
            parts.append((rows[:, :, attributes] == codes) + zero)
        if self.own and self.points:
            parts.append(self._distances(self.own, rows, states, named))
        parts += [one(rows, states, named) + zero for one in self.comparisons]
        return np.concatenate([*parts, zero], axis=2)

    def _distances(self, own: Anchor, rows: Array, states: Sequence[State], named: Sequence[Named]) -> Array:
        """Return each object's distance from each of the points, on the axes that both have."""
        size = len(own.axes)
        positions = rows[:, :, own.axes] * own.factors[:size]
        poses = [
            [one.pose(one.thing(*pair)) for one in self.points] for pair in zip(states, named, strict=True)
        ]
        gaps = positions[:, :, None] - np.array(poses)[:, None, :, :size]
        shared = [[axis < len(one.axes) for axis in range(size)] for one in self.points]
        return np.sqrt(np.square(gaps * shared).sum(axis=3))


class Pick(NamedTuple):
    """Holds the object with the most votes, or None, the runner-up, and the odds against the winner."""

    row: tuple[float, ...] | None
    confidence: float
    rival: tuple[float, ...] | None
    doubt: float


@dataclass(frozen=True, eq=False)
class Selector:
    """Lets some selections vote, each with its weight. One that no object passes votes for none."""

    table: Table
    selections: tuple[Selection, ...]  # the likeliest first
    weights: Array
    words: str  # what the likeliest picks, as in "the nearest ball with colour red"

    @cached_property
    def _arrays(self) -> tuple[Array, ...]:
        """Each selection gets the same number of tests, by testing that its order is known."""
        padded = [
            (*one.tests, *[(one.by, -np.inf, np.inf)] * MOST_TESTS)[:MOST_TESTS] for one in self.selections
        ]
        columns, lows, highs = np.array(padded).transpose(2, 0, 1)
        orders = np.array([(one.by, one.sign) for one in self.selections]).T
        return columns.astype(int), lows, highs, *orders

    def __call__(self, states: Sequence[State], cells: Array) -> list[Pick]:
        """Return what it picks in each state. `cells` is what its table gives for them."""
        columns, lows, highs, by, signs = self._arrays
        tested = cells[:, :, columns]
        keys = cells[:, :, by] * signs
        keys = np.where(((tested > lows) & (tested <= highs)).all(axis=3) & (keys == keys), keys, np.inf)
        none = cells.shape[1]
        votes = np.where(keys.min(axis=1) < np.inf, keys.argmin(axis=1), none)
        totals = self.weights @ (votes[..., None] == np.arange(none + 1))
        picks = []
        for state, total, ranked in zip(states, totals.tolist(), best_two(totals).tolist(), strict=True):
            objects = state[self.table.column]
            best, second = (objects[at] if total[at] and at < none else None for at in ranked)
            picks.append(Pick(best, total[ranked[0]], second, (1 - total[ranked[0]]) / total[ranked[0]]))
        return picks
