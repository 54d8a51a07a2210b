"""How well one threshold on a column tells labels apart, for thousands of columns at once."""

from collections.abc import Iterator

import numpy as np
from scipy.special import xlogy

from cba_core.arrays import Array

BINS = 12
_MOST_CELLS = 1_000_000  # that are counted at once, which bounds the memory
_LEAST_GAIN = 2.5  # nats, for a split to be worth its threshold


def edges(ordered: Array, count: int = BINS) -> Array:
    """Return the edges of `count` bins that hold about as many values each.

    Zero is always one, and the last bin stays empty.
    """
    distinct = np.unique(ordered)
    if len(distinct) >= count - 2:
        distinct = ordered[np.linspace(0, len(ordered) - 1, count - 1).astype(int)[1:-1]]
    return np.unique([*distinct, 0.0])


def gains(bins: Array, labels: Array, count: int = BINS) -> Array:
    """Return, by bin and column, the nats of the labels that a split after that bin explains.

    `bins` has a row for each column, and its values are under `count`.
    """
    if len(bins) > 1 and bins.size > _MOST_CELLS:
        return np.hstack([gains(half, labels, count) for half in np.array_split(bins, 2)])
    labels = np.unique(labels, return_inverse=True)[1]
    width = len(bins)
    cells = (labels * count + bins) * width + np.arange(width)[:, None]
    below = np.bincount(cells.ravel(), minlength=(labels.max() + 1) * count * width).reshape(-1, count, width)
    for at in range(1, count):  # several times faster than cumsum
        below[:, at] += below[:, at - 1]

    def entropy(on_left: Array) -> Array:
        """Return the entropy of the side that each lesson is on."""
        counts = np.arange(on_left[-1, 0] + 1)
        n_log_n = xlogy(counts, counts).astype(np.float32)
        return (n_log_n[-1] - n_log_n - n_log_n[::-1])[on_left]

    return entropy(below.sum(axis=0)) - sum(map(entropy, below))


def mixed_nodes(bins: Array, labels: Array) -> Iterator[Array]:
    """Yield the lessons in each node of a greedy decision tree in which the labels still differ, the largest first."""
    nodes = [np.arange(len(labels))]
    while nodes := sorted((rows for rows in nodes if np.ptp(labels[rows])), key=len):
        yield (rows := nodes.pop())
        explained = gains(bins[:, rows], labels[rows])
        if explained.max() > _LEAST_GAIN:
            after, column = np.unravel_index(explained.argmax(), explained.shape)
            left = bins[column, rows] <= after
            nodes += [rows[left], rows[~left]]
