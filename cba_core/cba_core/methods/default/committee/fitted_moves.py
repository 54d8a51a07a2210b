"""The rules for moving on a grid once fitted: plain arrays that need only numpy."""

from dataclasses import dataclass

import numpy as np

from cba_core.arrays import Array
from cba_core.methods.default.committee.fitted import DerivedColumns, TreeAverage
from cba_core.methods.grid import Grid

_HUNCH = 0.01  # what is left of a belief in which nothing can be trusted, so that it still gives a suggestion


@dataclass(frozen=True, eq=False)
class MoveScores:
    """Scores each label on a grid. All moves share their weights, and any other label has its own.

    Args:
        grid: Says what each move would do.
        directions: For each label, its place among the grid's moves, or -1.
        switches: The columns that count as situations too, where they are over their `middles`.
        weights: A column for each draw of likely weights.
    """

    grid: Grid
    directions: Array
    switches: Array
    middles: Array
    weights: Array

    def describe(self, points: Array) -> tuple[Array, Array]:
        """Return the facts about each label at each point, and each point's situations, of which the first is 1."""
        is_move = self.directions >= 0
        others = np.tile(np.eye(len(is_move))[:, ~is_move], (len(points), 1, 1))
        moves = self.grid.moves(points)[:, self.directions] * is_move[:, None]
        switched = points[:, self.switches] > self.middles
        situations = np.column_stack([np.ones(len(points)), self.grid.situations(points), switched])
        return np.concatenate([moves, others], axis=2), situations

    def beliefs(self, facts: Array, situations: Array) -> Array:
        """Return, for each point that is described, the belief in each label."""
        scores = design(facts, situations) @ self.weights
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return (odds / odds.sum(axis=1, keepdims=True)).mean(axis=2)


def design(facts: Array, situations: Array) -> Array:
    """Return, by point and label, each fact times each situation."""
    return (facts[..., None] * situations[:, None, None]).reshape(*facts.shape[:2], -1)


def circumstances(facts: Array, situations: Array, labels: Array) -> Array:
    """Return all that is so at each point, if the label that is given for it is chosen."""
    return np.column_stack([facts[np.arange(len(labels)), labels], situations])


@dataclass(frozen=True, eq=False)
class GridVote:
    """Goes by the scores, except where trees have learned that the teacher does not.

    Args:
        scores: They know only of the grid.
        low: For each label, the least that each of its `circumstances` has been in a lesson.
        high: The same for the greatest.
        derived: Gives the trees their columns.
        exceptions: Gives a belief in each label, and last the belief that the scores are right.
    """

    scores: MoveScores
    low: Array
    high: Array
    derived: DerivedColumns
    exceptions: TreeAverage

    def __call__(self, points: Array) -> Array:
        """Return, for each point, the belief in each label."""
        described = self.scores.describe(points)
        beliefs = self.scores.beliefs(*described)
        best = beliefs.argmax(axis=1)
        # Some label scores highest even where none will do, as when every square around is taken.
        there = circumstances(*described, best)
        untried = ((there < self.low[best]) | (there > self.high[best])).any(axis=1)
        beliefs[untried] = _HUNCH * beliefs[untried] + (1 - _HUNCH) / beliefs.shape[1]
        exceptions = self.exceptions(self.derived(points))
        return exceptions[:, :-1] + exceptions[:, -1:] * beliefs
