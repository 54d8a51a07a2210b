"""Looks for the splits that could begin a small decision tree, then for those that could follow, and so on.

A node is a set of examples. However many splits lead to the same set, it is searched once, so the result is
a graph that holds far more trees than were tried. All nodes of one depth are searched together.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import xlogy

from cba_core.arrays import Array
from cba_core.methods.default.committee.expectation import Expectation

_DEEPEST = 20  # bounds the time of a decision
# A guess at the log likelihood of the trees below a split, from what it leaves to be told apart.
_PER_ENTROPY, _PER_LABEL = 0.7, 1.0
_TEMPERATURE = 2.0  # the guess is rough, so splits that look worse are tried too
_HOPELESS = 12.0  # how far behind a node's best split another may be
_ON_CASES = 3.0  # tries at splits between cases for each other try, since their worth shows only further down
_NO_GAP = 1e-100
_LEAST_WEIGHT = 1e-200


class Splits(NamedTuple):
    """Holds the splits of one depth, in the order of their parents. A threshold lies from `low` to `low + gap`."""

    parents: Array
    lefts: Array
    rights: Array
    columns: Array
    low: Array
    gap: Array
    priors: Array  # the log chance that a split drawn at random is this one

    def only(self, kept: Array) -> "Splits":
        return Splits(*(field[kept] for field in self))


@dataclass(frozen=True)
class _Nodes:
    """Holds the nodes of one depth."""

    rows: Array  # the examples of the first node, then those of the second, and so on
    counts: Array  # of each label in each node
    tries: Array  # how many of its splits each node may follow
    numbers: Array  # in the whole graph

    def mixed(self) -> "_Nodes":
        sizes = self.counts.sum(axis=1)
        kept = self.counts.max(axis=1) < sizes
        return _Nodes(
            self.rows[np.repeat(kept, sizes)], self.counts[kept], self.tries[kept], self.numbers[kept]
        )


def search(
    points: Array, labels: Array, chances: Array, expected: Expectation, tries: int, rng: np.random.Generator
) -> tuple[Array, list[Splits]]:
    """Return each node's count of each label, and the splits. `chances` says how likely each column is to be split."""
    table = _Table(points, labels, chances, expected, rng)
    nodes = _Nodes(np.arange(len(labels)), np.bincount(labels)[None], np.array([tries]), np.array([0]))
    counts = [nodes.counts]
    levels: list[Splits] = []
    while len(levels) < _DEEPEST and len(nodes.rows) and (found := table.split(nodes, sum(map(len, counts)))):
        splits, children = found
        levels.append(splits)
        counts.append(children.counts)
        nodes = children.mixed()
    return np.concatenate(counts), levels


class _Table:
    """Holds the examples, sorted once by each column."""

    def __init__(
        self, points: Array, labels: Array, chances: Array, expected: Expectation, rng: np.random.Generator
    ) -> None:
        self._labels = labels
        self._rng = rng
        self._order = np.argsort(points.T, axis=1, kind="stable")
        self._ranks = np.argsort(self._order, axis=1)
        self._values = np.take_along_axis(points.T, self._order, axis=1)
        self._least_gaps = expected.least_gap * np.ptp(points, axis=0)[:, None]
        self._is_case = np.isin(np.arange(len(chances)), expected.cases)
        self._density = (chances / np.maximum(np.ptp(points, axis=0), _NO_GAP))[:, None]
        # The sum of its examples' tags names a set.
        self._tags = rng.integers(2**63, size=len(labels), dtype=np.uint64)
        self._n_log_n = xlogy(np.arange(len(labels) + 1), np.arange(len(labels) + 1))
        self._worth = _PER_ENTROPY * np.diff(self._n_log_n)  # of one more example of a label, on one side
        self._worth[0] -= _PER_LABEL

    def split(self, nodes: _Nodes, first_number: int) -> tuple[Splits, _Nodes] | None:
        """Return the splits worth following from some nodes and the children that they make, or None if there are none.

        Arrays here have a row for each column, and a place for the split after each example of each node.
        """
        sizes = nodes.counts.sum(axis=1)
        ends = np.cumsum(sizes)
        owners = np.repeat(np.arange(len(sizes)), sizes)
        starts = ends - sizes
        offsets = owners * len(self._labels)
        places = np.sort(self._ranks[:, nodes.rows] + offsets, axis=1) - offsets
        rows, values = (np.take_along_axis(table, places, axis=1) for table in (self._order, self._values))
        gaps = np.diff(values, axis=1, append=values[:, -1:])
        gaps[:, ends - 1] = gaps[gaps < _NO_GAP] = 0
        with np.errstate(divide="ignore"):
            priors = np.log(np.maximum(gaps, self._least_gaps) * (gaps > 0) * self._density)
        on_left = np.arange(len(owners)) - starts[owners] + 1
        scores = priors + self._purity(self._labels[rows], owners, nodes.counts)
        scores -= _PER_ENTROPY * (self._n_log_n[on_left] + self._n_log_n[sizes[owners] - on_left])

        best = np.maximum.reduceat(scores.max(axis=0), starts)
        hopeful = scores > best[owners] - _HOPELESS
        hopeful[self._is_case] = gaps[self._is_case] > 0
        at, columns = np.nonzero(hopeful.T)
        if not len(at):
            return None
        parents = owners[at]
        sums = np.zeros((len(rows), len(owners) + 1), dtype=np.uint64)
        np.cumsum(self._tags[rows], axis=1, out=sums[:, 1:])
        middles = sums[columns, at + 1]
        sides = np.array([middles - sums[0, starts[parents]], sums[0, ends[parents]] - middles])

        shortfalls = scores[columns, at] - best[parents]
        picks = _pick(shortfalls, self._is_case[columns], parents, nodes.tries, self._rng)
        names, first, tries = np.unique(sides[:, picks], return_index=True, return_counts=True)
        is_right, which = np.divmod(first, len(picks))
        source = picks[which]
        begins = np.where(is_right, at[source] + 1, starts[parents[source]])
        lengths = np.where(is_right, ends[parents[source]], at[source] + 1) - begins
        members = rows.ravel()[_runs(columns[source] * len(owners) + begins, lengths)]
        kinds = nodes.counts.shape[1]
        cells = np.repeat(np.arange(len(names)), lengths) * kinds + self._labels[members]
        counts = np.bincount(cells, minlength=len(names) * kinds).reshape(-1, kinds)
        children = _Nodes(members, counts, tries, first_number + np.arange(len(names)))

        # Any split that parts the examples as a picked one does comes free.
        found = np.searchsorted(names, sides).clip(max=len(names) - 1)
        lefts, rights = first_number + found
        cell = columns, at
        splits = Splits(
            nodes.numbers[parents], lefts, rights, columns, values[cell], gaps[cell], priors[cell]
        )
        return splits.only((names[found] == sides).all(axis=0)), children

    def _purity(self, labels: Array, owners: Array, counts: Array) -> Array:
        """Return what moving examples to the left, one by one, has gained. Over a whole node it sums to nothing."""
        groups = owners * counts.shape[1] + labels
        sizes = counts.ravel()
        grouped = np.argsort(groups.astype(np.min_scalar_type(sizes.size)), axis=1, kind="stable")
        before = _runs(np.zeros_like(sizes), sizes)
        after = np.repeat(sizes, sizes) - before - 1
        gains = np.empty(groups.shape)
        np.put_along_axis(gains, grouped, self._worth[before] - self._worth[after], axis=1)
        return gains.cumsum(axis=1)


def _pick(shortfalls: Array, on_case: Array, parents: Array, tries: Array, rng: np.random.Generator) -> Array:
    """Return each parent's best split and, for its other tries, splits drawn evenly by how good they look."""
    best = np.flatnonzero(shortfalls == 0)
    owners, first = np.unique(parents[best], return_index=True)
    weights = np.maximum(np.exp(shortfalls / _TEMPERATURE), _LEAST_WEIGHT)
    totals = np.bincount(parents, weights)[parents[on_case]]
    weights[on_case] += _ON_CASES * totals * _shares(weights[on_case], parents[on_case])
    shares = np.cumsum(_shares(weights, parents))
    more = tries[owners] - 1
    draws = (_runs(np.zeros_like(more), more) + rng.random(more.sum())) / np.repeat(more, more)
    drawn = np.searchsorted(shares, np.repeat(np.arange(len(owners)), more) + draws)
    return np.concatenate([best[first], drawn.clip(max=len(shares) - 1)])


def _shares(weights: Array, parents: Array) -> Array:
    """Return each weight as a share of all those with the same parent."""
    return weights / np.bincount(parents, weights)[parents]


def _runs(starts: Array, lengths: Array) -> Array:
    """Return the ranges with these starts and lengths, end to end."""
    return np.repeat(starts - np.cumsum(lengths) + lengths, lengths) + np.arange(lengths.sum())
