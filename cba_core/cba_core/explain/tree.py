"""Grows a decision tree leaf by leaf. Importing scikit-learn's would take as long as the rest of an explanation."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cba_core.arrays import Array
from cba_core.explain.quantity import Span
from cba_core.methods.objects.splits import edges, gains

Conditions = dict[int, Span]  # by quantity
Clause = tuple[Conditions, int]  # with the action's place in the task
_BINS = 256


@dataclass(frozen=True, eq=False)
class _Leaf:
    """Holds a leaf's points, and the split that would tell their labels apart best."""

    conditions: Conditions
    rows: Array
    gain: float  # in nats, and negative if no split is needed or possible
    column: int
    goes_left: Array


class Tree:
    """Splits the leaf that gains most first, and only on the given `columns`. A value that is not seen is NaN."""

    def __init__(self, points: Array, columns: Array, labels: Array) -> None:
        self._points = points
        self._labels = labels
        binned = [(int(column), bins) for column in columns for bins in _binnings(points[:, column])]
        self._columns = [column for column, _ in binned]
        self._bins = np.array([bins for _, bins in binned])
        self._gains = np.zeros(points.shape[1])
        self._leaves = [self._leaf({}, np.arange(len(labels)))]

    @property
    def clauses(self) -> list[Clause]:
        """Each leaf's conditions, with its commonest label."""
        return [(one.conditions, int(np.bincount(self._labels[one.rows]).argmax())) for one in self._leaves]

    @property
    def importances(self) -> Array:
        """Each column's share of what the splits have gained."""
        return self._gains / (self._gains.sum() or 1)

    def grow(self, size: int) -> None:
        """Split until there are `size` leaves, or none can be split."""
        while len(self._leaves) < size:
            leaf = max(self._leaves, key=lambda one: one.gain)
            if leaf.gain < 0:
                return
            at = self._leaves.index(leaf)
            self._leaves[at : at + 1] = self._children(leaf)
            self._gains[leaf.column] += leaf.gain

    def _leaf(self, conditions: Conditions, rows: Array) -> _Leaf:
        bins = self._bins[:, rows]
        labels = self._labels[rows]
        places = np.arange(_BINS)
        divides = (bins.min(axis=1)[:, None] <= places) & (places < bins.max(axis=1)[:, None])
        # A split that gains nothing is still made, since two conditions may matter only together.
        explained = np.where(divides & (np.ptp(labels) > 0), gains(bins, labels, _BINS).T.clip(0), -1)
        # Of columns that do equally well, the first is the plainest.
        binning, after = np.unravel_index(explained.argmax(), explained.shape)
        goes_left = bins[binning] <= after
        return _Leaf(conditions, rows, float(explained[binning, after]), self._columns[binning], goes_left)

    def _children(self, leaf: _Leaf) -> list[_Leaf]:
        values = self._points[leaf.rows, leaf.column]
        left = values[leaf.goes_left]
        right = values[~leaf.goes_left]
        threshold = float(np.nanmax(left, initial=-np.inf) + np.nanmin(right, initial=np.inf)) / 2
        span = leaf.conditions.get(leaf.column, Span())
        below = Span(span.low, min(threshold, span.high), bool(np.isnan(left).any()))
        above = Span(max(threshold, span.low), span.high, bool(np.isnan(right).any()))
        return [
            self._leaf(leaf.conditions | {leaf.column: below}, leaf.rows[leaf.goes_left]),
            self._leaf(leaf.conditions | {leaf.column: above}, leaf.rows[~leaf.goes_left]),
        ]


def _binnings(values: Array) -> Iterator[Array]:
    """Yield each value's bin. Those that are not seen are in the last, and then again in the first."""
    seen = ~np.isnan(values)
    bins = np.where(seen, np.searchsorted(edges(np.sort(values[seen]), _BINS), values), _BINS - 1)
    yield bins
    if not seen.all():
        yield (bins + 1) % _BINS
