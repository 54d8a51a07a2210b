"""Finds a short list of clauses that imitates some labels. The first clause that fits a point gives its label."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from cba_core.arrays import Array
from cba_core.explain.quantity import Span
from cba_core.explain.tree import Clause, Conditions, Tree

FIDELITY = 0.965  # on the states that the rules are fitted to; it is reported on others
SLACK = 0.002  # the share of all decisions that a condition must be good for
_PRICE = 0.005  # and that for which one is added to a clause that is already there
_SIZES = (2, 3, 4, 6, 8, 11, 16, 24, 36, 54)  # leaves of the trees from which rules are taken
_MOST_LEAVES, _LEAVES_EACH = 24, 2  # the second is for each label, if those are many
_OMISSION = (
    0.04  # what it costs to leave a label out, however rare. This alone keeps a list from being faithful.
)
_COVERED = 0.25  # of a label's points, below which it counts as left out
_FEW_RULES, _MOST_RULES = 7, 8
_SPARE_RULES = 3  # more than there are labels, if those are many
_MOST_CONDITIONS, _PASSES = 2, 2


def best_clauses(points: Array, allowed: Sequence[bool], labels: Array) -> tuple[float, list[Clause], Array]:
    """Return the merit of the best clauses, those clauses, and how much each quantity decides."""
    found: tuple[float, list[Clause], Array] = -np.inf, [], np.zeros(0)
    count = len(np.unique(labels))
    most = max(_MOST_RULES, count + _SPARE_RULES)
    columns = np.flatnonzero(allowed)
    polisher = _Polisher(points, columns, labels)
    tree = Tree(points, columns, labels)
    # A tree with far fewer leaves than there are labels is not worth polishing.
    for size in (x for x in _SIZES if count / 4 <= x <= max(_MOST_LEAVES, _LEAVES_EACH * count)):
        tree.grow(size)
        clauses = _ordered(tree.clauses, points, labels)
        while len(clauses) > most:
            clauses = _without_least(clauses, points, labels)[1]
        clauses = _thinned(polisher.polished(clauses), points, labels)
        if (score := merit(decided(clauses, points), labels)) > found[0] + 2 * SLACK:
            found = score, clauses, tree.importances
        if found[0] >= FIDELITY:
            break
    return found


def merit(taken: Array, labels: Array) -> float:
    """Return the share of the labels that are matched, less a price for each label that mostly is not."""
    counts = np.bincount(labels)
    matched = np.bincount(labels[taken == labels], minlength=len(counts))
    omitted = (counts > SLACK * len(labels)) & (matched < _COVERED * counts)
    return float(matched.sum() / len(labels) - _OMISSION * omitted.sum())


def fitting(conditions: Conditions, points: Array) -> Array:
    fits = np.ones(len(points), dtype=bool)
    for column, span in conditions.items():
        fits &= span.holds(points[:, column])
    return fits


def decided(clauses: Sequence[Clause], points: Array) -> Array:
    return np.select([fitting(conditions, points) for conditions, _ in clauses], [x for _, x in clauses])


def _ordered(leaves: list[Clause], points: Array, labels: Array) -> list[Clause]:
    """Return a tree's leaves as a list of clauses.

    The simplest leaf comes first. What it covers need not be ruled out by those after it.
    """
    clauses = []
    slack = SLACK * len(labels)
    while len(leaves) > 1 and len(labels):
        loose = [_loosened(leaf, points, labels, slack) for leaf in leaves]
        covers = [fitting(conditions, points) for conditions, _ in loose]
        at = max(range(len(loose)), key=lambda at: covers[at].sum() / 4 ** _length(loose[at][0]))
        clauses.append(loose[at])
        points = points[~covers[at]]
        labels = labels[~covers[at]]
        leaves = [leaf for leaf in leaves[:at] + leaves[at + 1 :] if fitting(leaf[0], points).any()]
    last = leaves[0][1] if leaves else clauses.pop()[1]
    return [*clauses, ({}, last)]


def _length(conditions: Conditions) -> float:
    return sum(
        1 + (span.missing + np.isfinite(span.high - span.low)) / 2 if span.bounded else 0.5
        for span in conditions.values()
    )


def _loosened(clause: Clause, points: Array, labels: Array, slack: float) -> Clause:
    conditions, label = clause
    wrong = points[labels != label]
    right = points[labels == label]
    allowed = fitting(conditions, wrong).sum() + slack
    needed = fitting(conditions, right).sum() - slack
    for column, span in list(conditions.items())[::-1]:
        rest = {at: other for at, other in conditions.items() if at != column}
        halves = [replace(span, low=-np.inf), replace(span, high=np.inf)] if span.bounded else []
        spans = [
            replace(one, missing=missing) for missing in (False, span.missing) for one in (*halves, span)
        ]
        tries = (rest, *(conditions | {column: one} for one in spans if one.bounded or not span.bounded))
        conditions = next(
            (c for c in tries if fitting(c, wrong).sum() <= allowed and fitting(c, right).sum() >= needed),
            conditions,
        )
    return conditions, label


def _without_least(clauses: list[Clause], points: Array, labels: Array) -> tuple[float, list[Clause]]:
    """Return the clauses without the one that is missed least, and first their merit."""
    fewer = [clauses[:at] + clauses[at + 1 :] for at in range(len(clauses) - 1)]
    scores = [merit(decided(some, points), labels) for some in fewer]
    return max(scores), fewer[int(np.argmax(scores))]


def _thinned(clauses: list[Clause], points: Array, labels: Array) -> list[Clause]:
    """Return the clauses without those that are hardly missed."""
    while len(clauses) > 1:
        score, fewer = _without_least(clauses, points, labels)
        is_spare = merit(decided(clauses, points), labels) - score <= SLACK
        if not (is_spare or (len(clauses) > _FEW_RULES and score >= FIDELITY)):
            break
        clauses = fewer
    return clauses


class _Polisher:
    """Gives each clause in turn the conditions that are best in its place in the list.

    A tree's thresholds were chosen for other company, and some say in a roundabout way that a thing is not there.
    """

    def __init__(self, points: Array, columns: Array, labels: Array) -> None:
        self._points, self._labels = points, labels
        self._columns = columns.tolist()
        self._sorted = np.argsort(points.T[columns], axis=1)
        self._orders = dict(zip(self._columns, self._sorted, strict=True))

    def polished(self, clauses: list[Clause]) -> list[Clause]:
        clauses = list(clauses)
        for at in [*range(len(clauses) - 1)] * _PASSES:
            conditions, label = clauses[at]
            open_ = ~np.any(
                [np.zeros(len(self._labels)), *(fitting(x, self._points) for x, _ in clauses[:at])], axis=0
            )
            later = decided(clauses[at + 1 :], self._points)
            gains = open_ * ((self._labels == label).astype(int) - (self._labels == later))
            clauses[at] = self._best(conditions, gains), label
        return clauses

    def _best(self, conditions: Conditions, gains: Array) -> Conditions:
        """Return the conditions with one changed, dropped or added, if that gains more than it takes to read."""
        price = _PRICE * len(gains)
        tries = [(gains[fitting(conditions, self._points)].sum() - price * _length(conditions), conditions)]
        rests = [{at: x for at, x in conditions.items() if at != gone} for gone in conditions]
        for rest in [*rests, *([conditions] if len(conditions) < _MOST_CONDITIONS else ())]:
            left = gains * fitting(rest, self._points)
            if rest:
                tries.append((left.sum() - price * _length(rest), rest))
            bounds = self._bounds(left) - price * (_length(rest) + _length({0: Span()}))
            to_beat = max(score for score, _ in tries)
            for column in self._orders.keys() - rest.keys():
                for gain, span in self._spans(column, left) if bounds[column] >= to_beat else ():
                    changed = rest | {column: span}
                    tries.append((gain - price * _length(changed), changed))
                    to_beat = max(to_beat, tries[-1][0])
        return max(tries, key=lambda one: one[0])[1]

    def _bounds(self, gains: Array) -> Array:
        """Return, by column, a gain that no span exceeds: that of its best run of points, and 1 for a clear gap."""
        sums = np.cumsum(gains.astype(np.int32)[self._sorted], axis=1, dtype=np.int32)
        bounds = np.zeros(self._points.shape[1])
        bounds[self._columns] = (sums - np.minimum.accumulate(sums.clip(max=0), axis=1)).max(axis=1) + 1
        return bounds

    def _spans(self, column: int, gains: Array) -> Iterator[tuple[float, Span]]:
        """Yield the best span of each shape, and first what it gains."""
        order = self._orders[column]
        order = order[gains[order] != 0]
        values, gains = self._points[order, column], gains[order]
        seen = ~np.isnan(values)
        if not seen.all():
            yield from ((gains[seen].sum(), Span()), (gains[~seen].sum(), Span(0, 0, missing=True)))
        values, gains = values[seen], gains[seen]
        if not len(cuts := np.flatnonzero(np.diff(values) > 0)):
            return
        ends, below = ((values[cuts] + values[cuts + 1]) / 2).tolist(), np.cumsum(gains)[cuts]
        # Of cuts that gain the same, that in the widest gap is likeliest to hold in other states.
        clear = np.diff(values)[cuts] / np.ptp(values) / 2
        under, over = below + clear, gains.sum() - below + clear
        yield under.max(), Span(high=ends[under.argmax()])
        yield over.max(), Span(low=ends[over.argmax()])
        high = int((below - np.minimum.accumulate(below)).argmax())
        if (low := int(below[: high + 1].argmin())) < high:
            yield below[high] - below[low], Span(ends[low], ends[high])
