"""Columns that a teacher may have in mind though no sensor gives them, for the trees to split on.

One kind compares two features, or one with zero: "more room on the left". The other is the least or greatest
of features that are listed next to each other, as range sensors are: "the nearest thing ahead". There are too
many to offer them all, so those are kept that best tell some two actions apart.
"""

import numpy as np
from scipy.special import xlogy

from cba_core.arrays import Array
from cba_core.methods.default.committee.fitted import DerivedColumns, signed

_COMPARISONS, _EXTREMES = 6, 6  # how many are kept, since each widens the search
_CHANCE = 0.3  # of a split on any column of one kind, against 1 for a split on a feature
_WIDTHS = (2, 3, 4, 5, 7, 10, 15)  # of the runs of features; those between differ little from these
_MOST_FEATURES, _MOST_ROWS, _MOST_LABELS = 64, 200, 6  # bound the time of the choice
_BETTER = 0.5  # how much more an extreme must part two actions than any one feature does


class Derived:
    """Chooses the derived columns, and how likely a tree is to split on each."""

    def __init__(self, points: Array, labels: Array, wanted: bool, priors: Array) -> None:
        width = points.shape[1]
        varying = int(np.count_nonzero(np.ptp(points, axis=0) * (priors == 1))) or 1
        common = np.argsort(-np.bincount(labels), kind="stable")[:_MOST_LABELS]
        rows = np.flatnonzero(np.isin(labels, common))
        rows = rows[:: (len(rows) - 1) // _MOST_ROWS + 1]
        points = points[rows]
        is_label = labels[rows, None] == common
        graded = np.count_nonzero(np.diff(np.sort(points, axis=0), axis=0), axis=0) > 1
        graded &= wanted & (priors == 1) & (np.cumsum(graded) <= _MOST_FEATURES)
        compared, comparisons = _best_comparisons(signed(points), is_label, graded)
        windows, extremes = _best_extremes(signed(points), is_label, graded)
        self.columns = DerivedColumns(compared, windows)
        self.chances = np.repeat(
            [1 / varying, _CHANCE / max(comparisons, varying), _CHANCE / max(extremes, varying)],
            [width, len(compared), len(windows)],
        )
        self.chances[:width] *= priors
        # Which features each column is made of.
        self.sources = np.zeros((len(self.chances), 2 * width + 1))
        for row, columns in enumerate([*np.arange(width)[:, None], *compared, *windows]):
            self.sources[row, columns] = 1
        self.sources = self.sources[:, :width] + self.sources[:, width:-1]


def _best_comparisons(signed: Array, is_label: Array, graded: Array) -> tuple[Array, int]:
    """Return the best pairs of columns to compare, and how many there were to choose from."""
    columns = np.append(np.flatnonzero(graded), signed.shape[1] - 1)
    pairs = columns[np.column_stack(np.triu_indices(len(columns), 1))]
    above = signed[:, pairs[:, 0]] > signed[:, pairs[:, 1]]
    varies = above.any(axis=0) & ~above.all(axis=0)
    yes = is_label.T.astype(float) @ above[:, varies]
    totals = is_label.sum(axis=0)[:, None]
    one, other = np.triu_indices(len(totals), 1)
    left_over = _entropy(yes, totals)
    # What is left over counts threefold: a comparison that is the teacher's own leaves nothing.
    gains = _entropy(yes[one] + yes[other], totals[one] + totals[other]) - 3 * (
        left_over[one] + left_over[other]
    )
    return pairs[varies][_best(gains.max(axis=0) - 1, _COMPARISONS)], int(varies.sum())


def _best_extremes(signed: Array, is_label: Array, graded: Array) -> tuple[Array, int]:
    """Return the best runs of columns, padded with their last, and how many there were to choose from."""
    features = len(graded)
    steps = np.arange(max(_WIDTHS))
    runs = [
        start + np.minimum(steps, width - 1)
        for width in _WIDTHS
        for start in range(features - width + 1)
        if width <= features // 2 and graded[start : start + width].all()
    ]
    if not runs:
        return np.zeros((0, 1), dtype=int), 0
    windows = np.concatenate([runs, np.add(runs, features)])
    merit = _separation(
        np.concatenate([signed[:, :features], signed[:, windows].min(axis=2)], axis=1), is_label
    )
    gains = merit[features:] - merit[:features].max(axis=0)
    return windows[_best(gains.max(axis=1) - _BETTER, _EXTREMES)], len(windows)


def _separation(columns: Array, is_label: Array) -> Array:
    """Return, for each column and pair of labels, how well one threshold parts them (Kolmogorov-Smirnov)."""
    order = np.argsort(columns.T, axis=1, kind="stable")
    is_gap = np.diff(np.take_along_axis(columns.T, order, axis=1), axis=1) > 0
    totals = np.maximum(is_label.sum(axis=0), 1)
    below = (is_label / totals).T.astype(np.float32)[:, order[:, :-1]].cumsum(axis=2) * is_gap
    one, other = np.triu_indices(len(totals), 1)
    apart = np.abs(below[one] - below[other]).max(axis=2).T
    return 2 * apart**2 * totals[one] * totals[other] / (totals[one] + totals[other])


def _entropy(yes: Array, totals: Array) -> Array:
    return xlogy(totals, totals) - xlogy(yes, yes) - xlogy(totals - yes, totals - yes)


def _best(gains: Array, most: int) -> Array:
    best = np.argsort(-gains, kind="stable")[:most]
    return best[gains[best] > 0]
