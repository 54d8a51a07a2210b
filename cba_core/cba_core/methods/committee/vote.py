"""Each pair of actions holds a duel, in which a member counts by how well it does on unseen examples.

No member wins everywhere: trees learn thresholds fast and slanted boundaries slowly, and lines the opposite.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from cba_core.methods.committee.bases import BASES
from cba_core.methods.committee.forest import Forest
from cba_core.methods.committee.probit import Boundaries
from cba_core.methods.examples import Array

MEMBERS = ("trees", *BASES)

# To bound the time of a fit, trees alone decide all but the closest duels, and those learn from a sample.
_MOST_DUELS, _MOST_ROWS = 21, 2000
_OWN_RECORD, _WHOLE_RECORD = 0.5, 0.3  # how much a member's record counts: in this duel, and in the mean
_FLOOR = 0.02  # no single example may ruin a member's record
_OPEN_MIND = 30  # how many examples the belief that all features matter counts for
_SILENT = 0.01  # a member with less say in every duel is not asked
_FURTHEST = 1e3  # standard deviations


class Committee:
    def __init__(
        self, points: Array, labels: Array, ranges: Array, actions: int, members: Sequence[str], seed: int
    ) -> None:
        self._shown, labels = np.unique(labels, return_inverse=True)
        self._actions = actions
        self.relevance = np.full(points.shape[1], 1 / points.shape[1])
        if len(self._shown) == 1:
            return
        self._centre = points.mean(axis=0)
        # A feature that has shown only noise so far must not be blown up, if its range says so.
        spread = np.clip(ranges / 4, points.std(axis=0), 10 * points.std(axis=0))
        self._spread = np.where(np.ptp(points, axis=0) > 1e-12, spread, np.inf)
        points = self._standardise(points)
        self._forest = Forest(points, labels, seed)
        self.relevance += (self._forest.relevance - self.relevance) * len(points) / (len(points) + _OPEN_MIND)
        self._first, self._second = _closest_pairs(self._forest.held_out, labels)
        rows, sides = _contestants(labels, self._first, self._second)

        boundaries = [
            Boundaries(BASES[m](points, self.relevance), points, rows, sides) for m in members if m in BASES
        ]
        by_trees = np.take_along_axis(
            self._duels(self._forest.held_out)[self._first, self._second], rows, axis=1
        )
        held_out = np.array([np.where(sides > 0, by_trees, 1 - by_trees), *(b.held_out for b in boundaries)])
        tested = (sides != 0) & self._forest.tested[rows]
        records = (np.log(_FLOOR + (1 - 2 * _FLOOR) * held_out) * tested).sum(axis=2)
        overall = records.sum(axis=1, keepdims=True) / (len(self._shown) - 1)
        scores = _OWN_RECORD * records + _WHOLE_RECORD * overall
        if "trees" not in members:
            scores[0] = -np.inf
        says = softmax(scores, axis=0)[..., None]
        self._trees_say = says[0]
        self._voices = [(say, b) for say, b in zip(says[1:], boundaries, strict=True) if say.max() > _SILENT]
        self._all_says = says[0] + sum(say for say, _ in self._voices)

    def __call__(self, points: Array) -> Array:
        """For each point, the belief in each action."""
        beliefs = np.zeros((len(points), self._actions))
        if len(self._shown) == 1:
            beliefs[:, self._shown] = 1
            return beliefs
        points = self._standardise(points)
        wins = self._duels(self._forest(points))
        if self._voices:
            votes = self._trees_say * wins[self._first, self._second]
            for say, boundaries in self._voices:
                votes += say * boundaries(points)
            votes = np.minimum(np.maximum(votes / self._all_says, 1e-4), 1 - 1e-4)
            wins[self._first, self._second], wins[self._second, self._first] = votes, 1 - votes
        # An action is as strong as the odds against it in all its duels allow.
        strengths = 1 / (1 / wins - 1).sum(axis=1)
        beliefs[:, self._shown] = (strengths / strengths.sum(axis=0)).T
        return beliefs

    def _standardise(self, points: Array) -> Array:
        return np.minimum(np.maximum((points - self._centre) / self._spread, -_FURTHEST), _FURTHEST)

    @staticmethod
    def _duels(beliefs: Array) -> Array:
        """The chance that one action beats another, for each point."""
        softened = beliefs.T + 1e-3
        return softened[:, None] / (softened[:, None] + softened)


def _closest_pairs(held_out: Array, labels: Array) -> tuple[Array, Array]:
    confusion = np.eye(held_out.shape[1])[labels].T @ held_out
    first, second = np.triu_indices(len(confusion), 1)
    closest = np.argsort(-(confusion + confusion.T)[first, second], kind="stable")[:_MOST_DUELS]
    return first[closest], second[closest]


def _contestants(labels: Array, first: Array, second: Array) -> tuple[Array, Array]:
    """For each pair, the rows of its examples and the side that each is on, padded with side 0."""
    most = _MOST_ROWS // max(len(first), 4) // 2
    samples = []
    for label in range(labels.max() + 1):
        own = np.flatnonzero(labels == label)
        samples.append(own[np.linspace(len(own) - 1, 0, min(len(own), most)).round().astype(int)])
    width = max(len(samples[a]) + len(samples[b]) for a, b in zip(first, second, strict=True))
    rows, sides = np.zeros((len(first), width), dtype=int), np.zeros((len(first), width))
    for pair, (a, b) in enumerate(zip(first, second, strict=True)):
        both = np.concatenate([samples[a], samples[b]])
        rows[pair, : len(both)], sides[pair, : len(both)] = both, np.where(labels[both] == a, 1, -1)
    return rows, sides
