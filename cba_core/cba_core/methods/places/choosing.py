"""Finds the selections that explain which objects a teacher has named: a few tests, and then an order."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np

from cba_core.arrays import Array
from cba_core.kinds.values import State
from cba_core.methods.objects.fitted import Selection, Test, passes
from cba_core.methods.places.selector import MOST_TESTS, Named, Selector, Table
from cba_core.methods.places.table_columns import Column, Role
from cba_core.methods.places.wording import selection_in_words

SEARCHED = 100  # the newest lessons, which bounds the time of a search
_SLIP = 0.04  # the chance that a teacher names an object at random
_VOTERS = 64
_CUTS = 5  # thresholds that are tried in the gap beside the named objects
_PAIRED = 32  # tests, that are tried in pairs
_EXTENDED = 8  # of the best pairs, that are tried with a third test
# The prior odds of a further test, and of one on a category or an order by distance against any other.
_ANOTHER_TEST, _CATEGORY, _NEAREST = 0.7, 3.0, 6.0

Subset = tuple[int, ...]  # of the tests


class Naming(NamedTuple):
    """One lesson, in which the teacher meant the object with this `row`."""

    state: State
    named: Named
    row: tuple[float, ...]


def fit_selector(table: Table, columns: Sequence[Column], noun: str, lessons: Sequence[Naming]) -> Selector:
    """Weigh the selections by their priors and by the lessons that they explain, and keep the likeliest."""
    search = _Search(table, columns, lessons)
    tests = range(len(search.tests))
    subsets: list[Subset] = [(), *combinations(tests, 1), *combinations(tests, 2)]
    scores = search.scores(subsets)
    ranked = (subsets[at] for at in np.argsort(-scores.max(axis=1), kind="stable"))
    pairs = [subset for subset in ranked if len(subset) == 2][:_EXTENDED]
    if triples := sorted({tuple(sorted((*pair, at))) for pair in pairs for at in tests if at not in pair}):
        subsets += triples
        scores = np.vstack([scores, search.scores(triples)])
    best = np.argsort(-scores, axis=None, kind="stable")[:_VOTERS]
    selections = tuple(
        Selection(0, tuple(search.tests[at] for at in subsets[subset]), *search.orders[order])
        for subset, order in zip(*np.unravel_index(best, scores.shape), strict=True)
    )
    weights = np.exp(scores.ravel()[best] - scores.max())
    return Selector(
        table, selections, weights / weights.sum(), selection_in_words(noun, selections[0], columns)
    )


class _Search:
    """Holds the tests and the orders that are worth trying on some lessons, and scores them."""

    def __init__(self, table: Table, columns: Sequence[Column], lessons: Sequence[Naming]) -> None:
        self._columns = columns
        self._cells = table([one.state for one in lessons], [one.named for one in lessons])
        self._meant = np.array([_index(one.state[table.column], one.row) for one in lessons])
        self._own = self._cells[np.arange(len(lessons)), self._meant]
        self._there = ~np.isnan(self._cells).all(axis=2)

        priors = self._test_priors()
        self.tests = sorted(priors, key=lambda test: -priors[test] - self._promise(test))[:_PAIRED]
        # The last stands for no test, with which a smaller subset is filled up.
        self._priors = np.array([*map(priors.get, self.tests), 0.0])
        self._passing = np.array([*(passes(test, self._cells) for test in self.tests), self._there])

        ordered = [at for at, one in enumerate(columns) if one.weight and one.role is not Role.FLAG]
        self.orders = [(at, sign) for at in ordered for sign in (1, -1)]
        self._order_priors = np.log([_order_prior(columns[at], sign) for at, sign in self.orders])
        by, signs = np.array(self.orders).T
        leads = (self._cells[:, :, by] - self._own[:, None, by]) * signs
        self._before, self._level = (leads < 0).astype(np.float32), (leads == 0).astype(np.float32)

    def scores(self, subsets: Sequence[Subset]) -> Array:
        """Return, by subset of the tests and order, the log probability of that selection and the lessons."""
        filled = np.array([(*subset, *[-1] * MOST_TESTS)[:MOST_TESTS] for subset in subsets])
        passing = self._passing[filled].all(axis=1).swapaxes(0, 1).astype(np.float32)
        lessons = np.arange(len(self._meant))
        before, level = passing @ self._before, passing @ self._level
        is_picked = (before == 0) & (level > 0) & (passing[lessons, :, self._meant] > 0)[..., None]
        at_random = (_SLIP / self._there.sum(axis=1)).astype(np.float32)[:, None, None]
        chances = np.float32(1 - _SLIP) * is_picked / np.maximum(level, 1) + at_random
        priors = self._priors[filled].sum(axis=1)[:, None] + self._order_priors
        return np.log(chances).sum(axis=0) + priors

    def _test_priors(self) -> dict[Test, float]:
        """Return the tests that nearly all of the named objects pass and some others fail, with their log priors."""
        slips = math.ceil(2 * _SLIP * len(self._own)) if len(self._own) > 3 else 0
        weights = [one.weight * (_CATEGORY if one.feature.codes else 1) for one in self._columns]
        priors: dict[Test, float] = {}
        for at in np.flatnonzero(weights).tolist():
            for sign in (1, -1):
                values, named = (_known(sign * x[..., at]) for x in (self._cells, self._own))
                for cut, share in _cuts(values, named[: slips + 1]):
                    test = (at, cut, math.inf) if sign > 0 else (at, -math.inf, -cut)
                    priors[test] = math.log(_ANOTHER_TEST * share * weights[at] / (2 * sum(weights)))
        return priors

    def _promise(self, test: Test) -> float:
        """Return how well a test alone explains the lessons: it should exclude other objects, and no named one."""
        shares = np.maximum(passes(test, self._cells).sum(axis=1), 1) / self._there.sum(axis=1)
        return float(np.where(passes(test, self._own[:, None])[:, 0], -np.log(shares), math.log(_SLIP)).sum())


def _order_prior(column: Column, sign: int) -> float:
    return column.weight * (_NEAREST if column.role is Role.DISTANCE and sign > 0 else 1)


def _index(rows: Sequence[tuple[float, ...]], row: tuple[float, ...]) -> int:
    """A choice holds fewer digits than its state."""
    return min(range(len(rows)), key=lambda at: math.dist(rows[at], row))


def _known(values: Array) -> Array:
    return np.sort(values[np.isfinite(values)])


def _cuts(values: Array, lowest: Array) -> Iterator[tuple[float, float]]:
    """Yield thresholds under the `lowest` values of the named objects, each with its share of all thresholds."""
    distinct = np.unique(values)
    middles = (distinct[1:] + distinct[:-1]) / 2
    ends = sorted({0, *np.searchsorted(middles, lowest).tolist()})
    for start, end in pairwise(ends):
        # Thresholds far down the gap exclude too little to matter, so more are tried near its top.
        edges = np.geomspace(1, end - start + 1, 2 if start else _CUTS + 1).round().astype(int) - 1
        for near, far in pairwise(np.unique(edges).tolist()):
            yield float(middles[end - 1 - (near + far - 1) // 2]), (far - near) / len(middles)
