"""The selections that are considered, each with its price: the nats that it must explain to be believed."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, product

import numpy as np

from cba_core.arrays import Array
from cba_core.methods.objects.fitted import FAR, Selection, Test
from cba_core.methods.objects.lists import Listing

_PLAIN, _MEASURED = 2.0, 3.5  # a test that needs no number, such as "ahead"; one that does
_ORDER = 3.0  # choosing by anything but the distance
_TIE_BREAK = 1.0
_FAR_OFF = 2.0  # people count what is near. Among few objects, counting the others would fit as well
_WIDTHS = (0.15, 0.35, 0.6)  # "about zero" takes in this share of the objects
_LEVELS = (0.25, 0.5, 0.75)
_FINE = np.linspace(0.03, 0.97, 24)
_MOST_PLAIN = 12
_MOST_PAIRS = 700  # bounds the time of a search


class Grammar:
    """Of one source. Its numbers come from the objects in the lessons."""

    def __init__(self, source: int, listing: Listing, table: Array, placing: tuple[int, ...]) -> None:
        self._source, self._listing = source, listing
        self._placing = [at for at in placing if at not in listing.mirrored]
        self.nearest = Selection(source, (), listing.own)
        self.values = [np.sort(x[np.abs(x) < FAR / 2]) for x in table.reshape(-1, table.shape[2]).T]
        # With one axis that is never negative, the distance is that axis again.
        twice = len(placing) == 1 and not (self.values[placing[0]] < 0).any()
        self.varying = [
            at
            for at, x in enumerate(self.values)
            if len(x) and x[0] < x[-1] and not (twice and at == listing.own)
        ]
        self._tests = {test: price for at in self.varying for test, price in self._tests_of(at)}

    def selections(self) -> Iterator[tuple[Selection, float]]:
        tests, listing = self._tests, self._listing
        pairs = [(a, b) for a, b in combinations(tests, 2) if a[0] != b[0]]
        pairs.sort(key=lambda pair: (tests[pair[0]] + tests[pair[1]], pair[1][0]))
        for some in ((), *((test,) for test in tests), *pairs[:_MOST_PAIRS]):
            yield Selection(self._source, some, listing.own), sum(map(tests.__getitem__, some))
        for by in self.varying:
            if not listing.attributes[by].codes and by not in listing.mirrored:
                for some in ((), *((test,) for test in tests if tests[test] == _PLAIN)):
                    for sign in (1, -1):
                        yield Selection(self._source, some, by, sign), _ORDER + _PLAIN * len(some)

    def plainest(self) -> Iterator[Selection]:
        """The nearest of those that pass at most one test which needs no number."""
        plain = [
            test for test, price in self._tests.items() if price == _PLAIN and test[0] not in self._placing
        ]
        # Of a yes or no, such as having room, people name one side.
        for some in [(), *((test,) for test in plain if not self._is_denial(test))][:_MOST_PLAIN]:
            yield replace(self.nearest, tests=some)

    def _is_denial(self, test: Test) -> bool:
        attribute = self._listing.attributes[test[0]]
        return (
            attribute.decode(test[2]) == "no"
            if attribute.codes
            else attribute.capacity is not None and test[1] > 0
        )

    def variations(self, selection: Selection) -> Iterator[tuple[Selection, float]]:
        """With a way to settle ties, one more test, or one's number moved; each with what that adds to the price."""

        def with_tests(*tests: Test) -> Selection:
            return replace(selection, tests=tuple(sorted(tests)))

        for then in product(self._placing, (1, -1)) if not selection.then[1] else ():
            yield replace(selection, then=then), _TIE_BREAK
        if len(selection.tests) < 3:
            yield from ((with_tests(*selection.tests, test), price) for test, price in self._tests.items())
        for test in selection.tests:
            at, low, high = test
            if self._tests.get(test) == _PLAIN and 0 not in (low, high):
                continue
            rest = [other for other in selection.tests if other != test]
            if low == -high:
                moved = [(-width, width) for width in _cuts(np.abs(self.values[at]), _FINE)]
            else:
                cuts = _cuts(self.values[at], _FINE)
                moved = [(cut, high) for cut in cuts if low > -math.inf] + [
                    (low, cut) for cut in cuts if high < math.inf
                ]
            yield from ((with_tests(*rest, (at, *span)), 2.0) for span in moved if span[0] < span[1])

    def _tests_of(self, at: int) -> Iterator[tuple[Test, float]]:
        attribute, values = self._listing.attributes[at], self.values[at]
        if attribute.codes:
            yield from (((at, code - 1e-9, code), _PLAIN) for code in np.unique(values).tolist())
        elif attribute.capacity is not None and attribute.compute:
            room = (attribute.capacity if attribute.is_count else 1) - 0.5
            yield from (((at, -math.inf, room), _PLAIN), ((at, room, math.inf), _PLAIN))
        elif values[0] < 0 < values[-1]:
            widths = _cuts(np.abs(values), _WIDTHS)
            yield from (((at, -width, width), _MEASURED) for width in widths)
            if at not in self._listing.mirrored:
                yield from (((at, 0.0, math.inf), _PLAIN), ((at, -math.inf, 0.0), _PLAIN))
                for width in widths if at < self._listing.own else ():
                    yield from (((at, width, math.inf), _MEASURED), ((at, -math.inf, -width), _MEASURED))
        else:
            cuts = _cuts(values, _LEVELS)
            price = _PLAIN if len(np.unique(values)) == 2 else _MEASURED
            far = _FAR_OFF * (at == self._listing.own)
            for cut in cuts:
                yield from (((at, cut, math.inf), price + far), ((at, -math.inf, cut), price))


def _cuts(values: Array, shares: tuple[float, ...] | Array) -> list[float]:
    """Near each share of the values, the middle of the widest gap. Lanes and grids are then cut between them."""
    ordered = np.sort(values)
    gaps, reach = np.diff(ordered), max(len(ordered) // (4 * len(shares)), 1)
    cuts = []
    for share in shares:
        # A value that is repeated is taken in whole.
        at = np.searchsorted(ordered, ordered[int(share * (len(ordered) - 1))], side="right") - 1
        first = max(min(at, len(gaps) - 1) - reach, 0)
        if (near := gaps[first : at + reach + 1]).any():
            widest = first + int(near.argmax())
            cuts.append(float(ordered[widest] + gaps[widest] / 2))
    return sorted(set(cuts))
