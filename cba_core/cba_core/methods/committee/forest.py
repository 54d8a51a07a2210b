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
        counts, lows, highs = _census(trees, single_precision(points), labels, weights > 0)
        _redraw_splits(trees, lows, highs, random)
        self._beliefs = _smoothed(trees, counts)
        # Of trees that all fit, the smaller are likelier to be right.
        sizes = trees.sizes / 2 / (weights > 0).mean(axis=1)
        self._say = softmax(-sizes / np.sqrt(sizes.mean()))

        entropies = -xlogy(counts, counts / counts.sum(axis=1, keepdims=True)).sum(axis=1)
        gains = (
            (entropies - entropies[trees.children].sum(axis=1))
            * ~trees.is_leaf
            * np.repeat(self._say, trees.sizes)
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
    """For each node: its examples by label, and their lowest and highest value of each feature."""
    size, classes = trees.shares.shape
    owners, rows = np.nonzero(kept)
    leaves = trees.leaves(points)[rows, owners]
    counts = np.bincount(leaves * classes + labels[rows], minlength=size * classes).reshape(size, classes)
    order = np.argsort(leaves, kind="stable")
    filled, starts = np.unique(leaves[order], return_index=True)
    values = points[rows[order]]
    lows, highs = np.zeros((2, size, points.shape[1]))
    lows[filled], highs[filled] = np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
    for nodes in reversed(list(trees.levels())):
        splits = nodes[~trees.is_leaf[nodes]]
        children = trees.children[splits]
        counts[splits] = counts[children].sum(axis=1)
        lows[splits], highs[splits] = lows[children].min(axis=1), highs[children].max(axis=1)
    return counts, lows, highs


def _redraw_splits(trees: Trees, lows: Array, highs: Array, random: np.random.RandomState) -> None:
    """Give each split a fresh guess among all that part its examples in the same way, wide gaps first.

    With few examples many features part them by luck, and a threshold may lie anywhere in its gap.
    """
    splits = np.flatnonzero(~trees.is_leaf)
    left, right = trees.children[splits].T
    below, above = np.hstack([highs[left], highs[right]]), np.hstack([lows[right], lows[left]])
    gaps = (above - below).clip(0)
    chosen = (gaps**2 / random.exponential(size=gaps.shape)).argmax(axis=1)
    drawn = np.arange(len(splits)), chosen
    backwards, trees.features[splits] = np.divmod(chosen, lows.shape[1])
    trees.thresholds[splits] = below[drawn] + gaps[drawn] * random.beta(2, 2, len(splits))
    trees.children[splits] = np.where(backwards, (right, left), (left, right)).T


def _smoothed(trees: Trees, counts: Array) -> Array:
    """Each node's belief leans on its parent's, so that a leaf with one example stays in doubt."""
    beliefs = np.full(counts.shape, 1 / counts.shape[1])
    for nodes in trees.levels():
        evidence = counts[nodes] + _SMOOTHING * beliefs[nodes]
        beliefs[nodes] = evidence / evidence.sum(axis=1, keepdims=True)
        beliefs[trees.children[nodes]] = beliefs[nodes][:, None]
    return beliefs
