"""Each pair of actions holds a duel, in which a member counts by how likely it makes the teacher's labels.

No member wins everywhere: trees learn thresholds fast and slanted boundaries slowly, and lines the opposite.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from cba_core.methods.default.committee.bases import BASES
from cba_core.methods.default.committee.derived import Derived
from cba_core.methods.default.committee.forest import Forest
from cba_core.methods.default.committee.probit import Boundaries
from cba_core.methods.examples import Array

MEMBERS = ("trees", *BASES)

# To bound the time of a fit, trees alone decide all but the closest duels, and those learn from a sample.
_MOST_DUELS, _MOST_ROWS = 21, 2000
_OWN_EVIDENCE = 0.7  # how much a member's evidence in one duel counts, beside that in all of them
_FEW_ACTIONS = 5
_OPEN_MIND = 30  # how many examples the belief that all features matter counts for
_SILENT = 0.01  # a member with less say in every duel is not asked
_FURTHEST = 1e3  # standard deviations


class Committee:
    def __init__(
        self,
        points: Array,
        labels: Array,
        ranges: Array,
        actions: int,
        members: Sequence[str],
        seed: int,
        derive: bool,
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
        self._derived = Derived(points, labels, derive)
        self._forest = Forest(self._derived(points), labels, self._derived.chances, seed)
        useful = self._forest.usefulness @ self._derived.sources + 1e-9
        self.relevance += (useful / useful.sum() - self.relevance) * len(points) / (len(points) + _OPEN_MIND)
        self._first, self._second = _closest_pairs(self._forest.confusion)
        rows, sides = _contestants(labels, self._first, self._second)
        points = self._standardise(points)
        boundaries = [
            Boundaries(BASES[m](points, self.relevance), points, rows, sides) for m in members if m in BASES
        ]
        scores = self._scores(boundaries, labels, sides)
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
        wins = self._duels(self._forest(self._derived(points)))
        if self._voices:
            points = self._standardise(points)
            votes = self._trees_say * wins[self._first, self._second]
            for say, boundaries in self._voices:
                votes += say * boundaries(points)
            votes = np.minimum(np.maximum(votes / self._all_says, 1e-4), 1 - 1e-4)
            wins[self._first, self._second], wins[self._second, self._first] = votes, 1 - votes
        # An action is as strong as the odds against it in all its duels allow.
        strengths = 1 / (1 / wins - 1).sum(axis=1)
        beliefs[:, self._shown] = (strengths / strengths.sum(axis=0)).T
        return beliefs

    def _scores(self, boundaries: Sequence[Boundaries], labels: Array, sides: Array) -> Array:
        """For the trees and then each other member, the logarithm of its say in each duel."""
        # The trees have explained all of a pair's examples, and the others only a sample.
        counts = np.bincount(labels)
        shrink = (np.count_nonzero(sides, axis=1) / (counts[self._first] + counts[self._second])) ** 0.7
        by_trees = self._forest.evidence_between(self._first, self._second) * shrink
        evidence = np.array([by_trees, *(member.evidence for member in boundaries)])
        rivals = len(self._shown) - 1
        overall = evidence.sum(axis=1, keepdims=True) / rivals
        # Among many actions most pairs cost the trees nothing, however large they are. So their size counts too.
        whole = self._forest.evidence * shrink.sum() / rivals**2
        overall[0] += max(1 - _FEW_ACTIONS / len(self._shown), 0) / 2 * (whole - overall[0])
        return _OWN_EVIDENCE * evidence + overall

    def _standardise(self, points: Array) -> Array:
        return np.minimum(np.maximum((points - self._centre) / self._spread, -_FURTHEST), _FURTHEST)

    @staticmethod
    def _duels(beliefs: Array) -> Array:
        """The chance that one action beats another, for each point."""
        softened = beliefs.T + 1e-3
        return softened[:, None] / (softened[:, None] + softened)


def _closest_pairs(confusion: Array) -> tuple[Array, Array]:
    first, second = np.triu_indices(len(confusion), 1)
    closest = np.argsort(-confusion[first, second], kind="stable")[:_MOST_DUELS]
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
