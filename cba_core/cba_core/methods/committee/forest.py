"""Greedy trees, which learn rules made of thresholds from very few examples."""

import numpy as np
from scipy.special import softmax, xlogy
from sklearn.tree import DecisionTreeClassifier

from cba_core.methods.examples import Array
from cba_core.methods.trees import Trees, single_precision

_MOST_TREES, _FEWEST_TREES, _ROWS = 24, 8, 10_000  # trees times examples, which bounds the time of a fit
_KEPT = 0.85  # of the examples, for each tree; the rest test it
_SMOOTHING = 0.3  # how many examples a node's parent counts for


class Forest:
    def __init__(self, points: Array, labels: Array, seed: int) -> None:
        random = np.random.RandomState(seed % 2**32)
        shape = (min(max(_ROWS // len(points), _FEWEST_TREES), _MOST_TREES), len(points))
        weights = (random.random_sample(shape) < _KEPT) * random.gamma(4, 0.25, shape)
        weights[:, np.bincount(labels)[labels] == 1] = 1
        weights[~weights.any(axis=1)] = 1
        features = int(np.ceil(0.6 * points.shape[1]))
        template = DecisionTreeClassifier(criterion="entropy", max_features=features, random_state=random)
        trees = self._trees = Trees(template, points, labels, weights)
        counts, below, above = _census(trees, single_precision(points), labels, weights > 0)

        # A threshold may lie anywhere between the examples on either side, so each tree takes its own guess.
        splits = ~trees.is_leaf
        trees.thresholds[splits] = below[splits] + (above[splits] - below[splits]) * random.rand(splits.sum())
        self._beliefs = _smoothed(trees, counts)
        # Of trees that all fit, the smaller are likelier to be right.
        sizes = trees.sizes / 2 / (weights > 0).mean(axis=1)
        self._say = softmax(-sizes / np.sqrt(sizes.mean()))

        entropies = -xlogy(counts, counts / counts.sum(axis=1, keepdims=True)).sum(axis=1)
        gains = (
            (entropies - entropies[trees.children].sum(axis=1)) * splits * np.repeat(self._say, trees.sizes)
        )
        relevance = np.bincount(trees.features, gains.clip(0), points.shape[1]) + 1e-9
        self.relevance = relevance / relevance.sum()

        says = (weights.T == 0) * self._say
        self.tested = says.any(axis=1)
        # For each example, the belief of the trees that did not see it.
        self.held_out = np.einsum("nt,ntk->nk", says, self._beliefs[trees.leaves(points)])
        self.held_out /= np.maximum(says.sum(axis=1, keepdims=True), 1e-300)

    def __call__(self, points: Array) -> Array:
        return self._say @ self._beliefs[self._trees.leaves(points)]


def _census(trees: Trees, points: Array, labels: Array, kept: Array) -> tuple[Array, Array, Array]:
    """For each node: its examples by label, and the nearest of them below and above its threshold."""
    size, classes = trees.shares.shape
    counts, below, above = np.zeros(size * classes), np.full(size, -np.inf), np.full(size, np.inf)
    owners, rows = np.nonzero(kept)
    nodes = trees.roots[owners]
    while len(nodes):
        counts += np.bincount(nodes * classes + labels[rows], minlength=len(counts))
        onwards = ~trees.is_leaf[nodes]
        nodes, rows = nodes[onwards], rows[onwards]
        values = points[rows, trees.features[nodes]].astype(float)
        right = values > trees.thresholds[nodes]
        np.maximum.at(below, nodes[~right], values[~right])
        np.minimum.at(above, nodes[right], values[right])
        nodes = trees.children.ravel()[2 * nodes + right]
    return counts.reshape(size, classes), below, above


def _smoothed(trees: Trees, counts: Array) -> Array:
    """Each node's belief leans on its parent's, so that a leaf with one example stays in doubt."""
    beliefs = np.full(counts.shape, 1 / counts.shape[1])
    for nodes in trees.levels():
        evidence = counts[nodes] + _SMOOTHING * beliefs[nodes]
        beliefs[nodes] = evidence / evidence.sum(axis=1, keepdims=True)
        beliefs[trees.children[nodes]] = beliefs[nodes][:, None]
    return beliefs
