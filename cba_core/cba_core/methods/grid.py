"""Says which columns describe a grid, and what each move on it would do. It needs only numpy."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from cba_core.arrays import Array

MOVES = np.array([(1, 0), (-1, 0), (0, 1), (0, -1)])  # in squares


@dataclass(frozen=True, eq=False)
class Grid:
    """Says where some objects are, from the robot, and which of the squares beside it are taken.

    Args:
        objects: For each object, the columns of its two coordinates.
        steps: For each object, the size of a square in each coordinate.
        taken: For each of `MOVES`, the columns that say whether something is on that square.
        terms: All the columns that are about objects.
    """

    objects: Array
    steps: Array
    taken: Array
    terms: Array

    def moved(self, columns: Array) -> "Grid":
        """Return the same grid for states in which each column has gone to the place that `columns` gives."""
        return Grid(columns[self.objects], self.steps, columns[self.taken], columns[self.terms])

    def moves(self, points: Array) -> Array:
        """Return some facts about each move in each state, such as whether it leads towards each object."""
        places = self._places(points)
        along = (places @ MOVES.T).transpose(0, 2, 1)
        straightest = along == along.max(axis=1, keepdims=True)
        ends_beside = np.abs(places[:, None] - MOVES[:, None]).sum(axis=3) <= 1
        blocked = points[:, self.taken].max(axis=2, keepdims=True)
        kinds = np.broadcast_to([(1, abs(first)) for first, _ in MOVES], (len(points), len(MOVES), 2))
        return np.concatenate([kinds, blocked, along > 0, along < 0, straightest, ends_beside], axis=2)

    def situations(self, points: Array) -> Array:
        """Return the yes-or-no facts about each state: on which side each object is, and what is beside what."""
        places = self._places(points)
        steps = np.abs(places).sum(axis=2)
        pairs = combinations(places.transpose(1, 0, 2), 2)
        together = (np.abs(one - other).sum(axis=1) <= 1 for one, other in pairs)
        return np.column_stack([(places < 0).reshape(len(points), -1), steps == 0, steps == 1, *together])

    def _places(self, points: Array) -> Array:
        return np.round(points[:, self.objects] / self.steps)
