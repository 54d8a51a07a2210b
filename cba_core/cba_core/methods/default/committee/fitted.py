"""The committee once fitted: plain arrays that need only numpy, so that a frozen file can hold it."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from cba_core.arrays import Array, squared_distances

_FURTHEST = 1e3  # standard deviations, so that products of features stay finite
_SCORES = np.linspace(-8, 8, 8193)
_NORMAL_CDF = np.array([math.erfc(-score / 2**0.5) / 2 for score in _SCORES.tolist()])


def signed(points: Array) -> Array:
    """Return the features, their negatives and a zero. The least of the negatives stands for the greatest feature."""
    return np.concatenate([points, -points, np.zeros((len(points), 1))], axis=1)


@dataclass(frozen=True, eq=False)
class DerivedColumns:
    """Appends to the features some comparisons of two signed columns, and then the least of each window of them."""

    compared: Array
    windows: Array

    def __call__(self, points: Array) -> Array:
        columns = signed(points)
        compared = columns[:, self.compared[:, 0]] > columns[:, self.compared[:, 1]]
        return np.concatenate([points, compared, columns[:, self.windows].min(axis=2)], axis=1)


@dataclass(frozen=True, eq=False)
class Depth:
    """Holds the arcs that lead to the nodes of one depth: their parents, and where each child's begin."""

    parents: Array
    firsts: Array


@dataclass(frozen=True, eq=False)
class TreeAverage:
    """Arcs and nodes are in order of depth, so that a decision costs a few array operations for each depth."""

    columns: Array
    middles: Array
    slopes: Array
    weights: Array
    depths: tuple[Depth, ...]
    endings: Array  # for each node, what is believed there times the chance that a tree ends there

    def __call__(self, points: Array) -> Array:
        """Return, for each point, the belief in each label. Inside a split's gap, a point goes partly both ways."""
        gates = (points.T[self.columns] - self.middles) * self.slopes + 0.5
        gates = np.minimum(np.maximum(gates, 0), 1) * self.weights
        flows = np.ones((len(self.endings), len(points)))
        arc = 0
        node = 1
        for depth in self.depths:
            arriving = flows[depth.parents] * gates[arc : (arc := arc + len(depth.parents))]
            flows[node : (node := node + len(depth.firsts))] = np.add.reduceat(arriving, depth.firsts)
        return flows.T @ self.endings


@dataclass(frozen=True, eq=False)
class Polynomial:
    """Gives some columns, and the products of some pairs."""

    columns: Array
    first: Array
    second: Array

    def __call__(self, rows: Array) -> Array:
        return np.concatenate([rows[:, self.columns], rows[:, self.first] * rows[:, self.second]], axis=1)


@dataclass(frozen=True, eq=False)
class Bumps:
    """Gives the whitened heights of Gaussian bumps around some centres."""

    scale: Array
    centres: Array
    whiten: Array

    def __call__(self, rows: Array) -> Array:
        return np.exp(-squared_distances(rows * self.scale, self.centres) / 2) @ self.whiten


def design(terms: Callable[[Array], Array], points: Array) -> Array:
    """Return the design matrix, which is a constant and then the terms."""
    return np.concatenate([np.ones((len(points), 1)), terms(points)], axis=1)


@dataclass(frozen=True, eq=False)
class Boundaries:
    """A probit model for each pair of actions."""

    terms: Callable[[Array], Array]
    means: Array
    covariances: Array
    unexplained: float  # the variance of a point that is far from every term, if they are only a sample

    def __call__(self, points: Array) -> Array:
        """Return, for each pair and point, the belief that the point is on side 1."""
        terms = design(self.terms, points)
        variances = ((terms @ self.covariances) * terms).sum(axis=2)
        if self.unexplained:
            variances += self.unexplained * (1 - np.square(terms[:, 1:]).sum(axis=1))
        return np.interp(self.means @ terms.T / np.sqrt(1 + np.abs(variances)), _SCORES, _NORMAL_CDF)


def standardised(points: Array, centre: Array, spread: Array) -> Array:
    """Return the points in standard deviations from the centre, within finite bounds."""
    return np.minimum(np.maximum((points - centre) / spread, -_FURTHEST), _FURTHEST)


@dataclass(frozen=True, eq=False)
class Vote:
    """Joins the members' beliefs, in a duel for each pair of labels.

    The duels are between the labels `first` and `second`. `says` has the trees' say in each, then the others'.
    """

    derived: DerivedColumns
    trees: TreeAverage
    centre: Array
    spread: Array
    boundaries: tuple[Boundaries, ...]
    first: Array
    second: Array
    says: Array

    def __call__(self, points: Array) -> Array:
        """Return, for each point, the belief in each label."""
        softened = self.trees(self.derived(points)).T + 1e-3
        wins = softened[:, None] / (softened[:, None] + softened)  # the chance that one label beats another
        if self.boundaries:
            points = standardised(points, self.centre, self.spread)
            votes = self.says[0] * wins[self.first, self.second]
            for say, boundaries in zip(self.says[1:], self.boundaries, strict=True):
                votes += say * boundaries(points)
            votes = np.minimum(np.maximum(votes / self.says.sum(axis=0), 1e-4), 1 - 1e-4)
            wins[self.first, self.second], wins[self.second, self.first] = votes, 1 - votes
        # A label is as strong as the odds against it in all its duels allow (Price et al., 1995).
        strengths = 1 / (1 / wins - 1).sum(axis=1)
        return (strengths / strengths.sum(axis=0)).T


@dataclass(frozen=True, eq=False)
class Committee:
    """Gives a belief in each of `labels` labels. Only those at `shown` have examples, and with one there is no vote."""

    labels: int
    shown: Array
    vote: Callable[[Array], Array] | None  # a `Vote`, or on a grid perhaps a `GridVote`
    relevance: Array  # of each column

    def __call__(self, points: Array) -> Array:
        beliefs = np.zeros((len(points), self.labels))
        beliefs[:, self.shown] = self.vote(points) if self.vote else 1
        return beliefs
