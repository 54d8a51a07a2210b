"""Rules made of thresholds: the Bayesian average of all the decision trees that a search finds (Buntine, 1992).

A tree is the likelier the fewer splits it needs, and the wider the gaps in which their thresholds may lie.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import gammaln, xlogy

from cba_core.arrays import Array
from cba_core.methods.default.committee.expectation import SLIP, SMALL_RULE, VAGUE, Expectation
from cba_core.methods.default.committee.fitted import Depth, TreeAverage
from cba_core.methods.default.committee.search import Splits, search

_MOST_TRIES, _WORK = 48, 60_000  # tries times examples times about the columns: it bounds the time of a fit
_LOOSE = 0.5  # the Dirichlet prior of a vague leaf
_HEED, _MOST_HEED = 3.0, 0.7  # under 1, so that the splits which the search found do not get all the credit
_NEGLIGIBLE = 0.002  # a split that is less likely is dropped, unless it is its node's best
_SMOOTHING = 0.2  # how many examples a node's parents count for


class _Arcs(NamedTuple):
    """Holds the ways down to the nodes of one depth, in the order of the children."""

    parents: Array
    children: Array
    columns: Array
    middles: Array
    slopes: Array
    weights: Array


class Forest:
    """Searches for trees, and averages them by their evidence."""

    def __init__(
        self, points: Array, labels: Array, chances: Array, seed: int, expected: Expectation = SMALL_RULE
    ) -> None:
        """`chances` says how likely each column is to be split. Half of all nodes are taken to be leaves."""
        tries = min(max(_WORK // (len(points) * (points.shape[1] + 10)), 1), _MOST_TRIES)
        counts, levels = search(points, labels, chances / 2, expected, tries, np.random.default_rng(seed))
        self._counts = counts
        self._levels = levels
        as_leaf = _as_leaf(counts[:, None], np.ones((1, counts.shape[1])), np.array([expected.vague, VAGUE]))
        evidence, if_vague = self._with_splits(as_leaf).T
        self.evidence = if_vague[0]
        self.gain = self.evidence - as_leaf[0, 1]  # over having no split
        self.usefulness = np.zeros(points.shape[1])  # of each column
        self._descend(evidence, stops=np.exp(_heed(evidence) * (as_leaf[:, 0] - evidence)))

    def _descend(self, evidence: Array, stops: Array) -> None:
        """Work out, from the root down, the chance that a tree reaches each node, and the belief at each."""
        counts = self._counts
        reach = np.zeros(len(counts))
        beliefs = np.zeros(counts.shape)
        sizes = counts.sum(axis=1, keepdims=True)
        reach[0], beliefs[0] = 1, (counts[0] + _SMOOTHING / counts.shape[1]) / (sizes[0] + _SMOOTHING)
        entropies = -xlogy(counts, counts / sizes).sum(axis=1)
        ends = np.ones(len(counts))
        descents = []
        for level in self._levels:
            splits, weights = _likely(level, evidence, stops, reach)
            if not len(weights):
                break
            ends -= np.bincount(splits.parents, weights, len(counts))
            gains = entropies[splits.parents] - entropies[splits.lefts] - entropies[splits.rights]
            np.add.at(self.usefulness, splits.columns, reach[splits.parents] * weights * gains.clip(0))
            arcs = _both_ways(splits, weights)
            children, firsts = np.unique(arcs.children, return_index=True)
            flows = reach[arcs.parents] * arcs.weights
            reach[children] = np.add.reduceat(flows, firsts)
            # A node's belief leans on its parents', so that a leaf with one example stays in doubt.
            above = np.add.reduceat(flows[:, None] * beliefs[arcs.parents], firsts) / reach[children, None]
            beliefs[children] = (counts[children] + _SMOOTHING * above) / (sizes[children] + _SMOOTHING)
            descents.append((arcs, firsts))

        together = np.sqrt(reach[:, None] * counts / sizes)
        self.confusion = together.T @ together  # how deep into the trees each pair of labels stays together
        self.average = _lay_out(
            descents, np.cumsum(reach > 0) - 1, (ends.clip(0)[:, None] * beliefs)[reach > 0]
        )

    def evidence_between(self, first: Array, second: Array) -> Array:
        """Return, for each pair of labels, the log likelihood of which examples have which, given all the rest."""
        pairs = np.arange(len(first))
        merged = np.repeat(self._counts[:, None], len(first), axis=1)
        widths = np.ones(merged.shape[1:])
        merged[:, pairs, first] += merged[:, pairs, second]
        merged[:, pairs, second] = 0
        widths[pairs, first], widths[pairs, second] = 2, 0
        return self.evidence - self._with_splits(_as_leaf(merged, widths))[0]

    def _with_splits(self, as_leaf: Array) -> Array:
        """Return the log likelihood of each node's labels, over all the trees below it."""
        total = as_leaf.copy()
        for splits in reversed(self._levels):
            parents, firsts = np.unique(splits.parents, return_index=True)
            below = splits.priors[:, None] + total[splits.lefts] + total[splits.rights]
            total[parents] = np.logaddexp(total[parents], np.logaddexp.reduceat(below, firsts))
        return total


def _lay_out(descents: list[tuple[_Arcs, Array]], numbers: Array, endings: Array) -> TreeAverage:
    none = _Arcs(*[np.zeros(0, dtype=int)] * len(_Arcs._fields))
    every = _Arcs(*map(np.concatenate, zip(none, *(arcs for arcs, _ in descents), strict=True)))
    depths = tuple(Depth(numbers[arcs.parents], firsts) for arcs, firsts in descents)
    middles, slopes, weights = (x[:, None] for x in (every.middles, every.slopes, every.weights))
    return TreeAverage(every.columns, middles, slopes, weights, depths, endings)


def _as_leaf(counts: Array, widths: Array, vagueness: Array | float = VAGUE) -> Array:
    """Return the log likelihood of nodes' labels if they are leaves.

    A label stands for as many actions as its width. `vagueness` is the chance that a leaf is vague.
    """
    sizes = counts.sum(axis=2)
    actions = counts.shape[2]
    slip = SLIP / (actions - 1)
    with np.errstate(divide="ignore"):
        right = np.log(1 - SLIP + (widths - 1) * slip)
        wrong = np.log(np.maximum(widths, 1) * slip)
        firm = np.logaddexp.reduce(np.log(widths / actions) + counts * (right - wrong), axis=2)
    firm += (counts * wrong).sum(axis=2)
    loose = _LOOSE * np.maximum(widths, 1)
    vague = (gammaln(counts + loose) - gammaln(loose)).sum(axis=2)
    vague += gammaln(_LOOSE * actions) - gammaln(sizes + _LOOSE * actions)
    return np.logaddexp(firm + np.log((1 - vagueness) / 2), vague + np.log(vagueness / 2))


def _heed(evidence: Array) -> Array:
    """Return the power to which the odds between splits are raised.

    The larger the trees, the more the search missed.
    """
    return np.minimum(_HEED / np.sqrt(-evidence), _MOST_HEED)


def _likely(splits: Splits, evidence: Array, stops: Array, reach: Array) -> tuple[Splits, Array]:
    """Return the splits that matter, and the chance of each if its parent is reached."""
    splits = splits.only(reach[splits.parents] > 0)
    parents = splits.parents
    weights = np.exp(
        _heed(evidence[parents])
        * (splits.priors + evidence[splits.lefts] + evidence[splits.rights] - evidence[parents])
    )
    best = np.zeros(len(reach))
    np.maximum.at(best, parents, weights)
    shares = weights / (stops + np.bincount(parents, weights, len(reach)))[parents]
    kept = (reach[parents] * shares > _NEGLIGIBLE) | (
        (weights == best[parents]) & (weights > stops[parents] / 100)
    )
    parents = parents[kept]
    weights = weights[kept]
    return splits.only(kept), weights / (stops + np.bincount(parents, weights, len(reach)))[parents]


def _both_ways(splits: Splits, weights: Array) -> _Arcs:
    middles = splits.low + splits.gap / 2
    left = _Arcs(splits.parents, splits.lefts, splits.columns, middles, -1 / splits.gap, weights)
    right = left._replace(children=splits.rights, slopes=-left.slopes)
    order = np.argsort(np.concatenate([left.children, right.children]), kind="stable")
    return _Arcs(*(np.concatenate(pair)[order] for pair in zip(left, right, strict=True)))
