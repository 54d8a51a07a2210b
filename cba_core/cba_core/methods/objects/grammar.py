"""The selections that are considered, each with its price: the nats that it must explain to be believed."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import combinations, pairwise, product

import numpy as np

from cba_core.arrays import Array
from cba_core.methods.objects.fitted import ANY, COUNT, FAR, Selection, Test
from cba_core.methods.objects.lists import SLANT, Listing
from cba_core.methods.objects.thresholds import cuts, spacing

# A test that needs no number, such as "ahead" or "in this lane"; one with a rough number; one with an exact number.
_PLAIN, _MEASURED, _EXACT = 2.0, 3.5, 5.5
_AGAIN = 1.0  # a test whose like another selection has paid for
_IN_THE_WAY = 2.0  # what is taken off for "ahead and in line", which people say as one thing
_SELECTION, _ORDER, _TIE_BREAK, _OTHERWISE = 1.0, 3.0, 1.0, 2.0
_ODD = 2.0  # choosing by the slant, or among those far off. Among few objects, that may well fit by chance
_READING = 0.5  # anything of an object but where it is
_COUNTING = 1.5  # a count would not carry over to more objects if it were chosen by chance
# Between each two of these shares of an attribute's span lies one threshold.
_WIDTHS = (0.08, 0.18, 0.36, 0.7)  # of "about zero"
_LEVELS = (0.1, 0.3, 0.55, 0.8)
_FINE = np.linspace(0.02, 1, 24)
_MOST_KINDS, _MOST_PLAIN, _MOST_PAIRS = 4, 12, 500  # bound the time of a search


class Grammar:
    """Lists the selections for one source. The numbers in their tests come from the objects in the lessons."""

    def __init__(self, source: int, listing: Listing, table: Array, placing: tuple[int, ...]) -> None:
        self._listing = listing
        self.placing = placing
        self.distance = listing.own
        self._axes = [at for at in placing if at not in listing.mirrored]
        self.nearest = Selection(source, (), self.distance)
        self.values = [np.sort(x[np.abs(x) < FAR / 2]) for x in table.reshape(-1, table.shape[2]).T]
        # With one axis that is never negative, the distance is that axis again.
        twice = len(placing) == 1 and not (self.values[placing[0]] < 0).any()
        self.varying = [
            at
            for at, x in enumerate(self.values)
            if len(x) and x[0] < x[-1] and not (twice and at == self.distance)
        ]
        # For each axis along which the objects keep to lanes or squares: the robot's own, and that on each side.
        self._lanes: dict[int, list[Test]] = {
            at: [(at, (step - 0.5) * width, (step + 0.5) * width) for step in (0, -1, 1)]
            for at in self._axes
            if (width := spacing(self.values[at]))
        }
        self._tests = {test: price for at in self.varying for test, price in self._tests_of(at)}
        self._in_the_way = [
            ((first, 0.0, math.inf), test)
            for first, second in pairwise(self._axes[:2])
            for test in self._tests
            if test[0] == second and test[1] == -test[2] and (first, 0.0, math.inf) in self._tests
        ]

    def price(self, selection: Selection, paid: Collection[tuple[int, float]] = ()) -> float:
        """Return the price of a selection. `paid` has the `likeness` of each test that is in use already."""
        tests = selection.tests
        price = sum(_AGAIN if likeness(test) in paid else self._tests.get(test, _EXACT) for test in tests)
        price -= _IN_THE_WAY * (tests[:2] in self._in_the_way)
        price += _ORDER * ((selection.by, selection.sign) != (self.distance, 1))
        used = (selection.by, *(at for at, _, _ in tests))
        price += _ODD * sum(self._listing.attributes[at].name == SLANT for at in used)
        price += _TIE_BREAK * bool(selection.then[1])
        return price + (_OTHERWISE + self.price(selection.otherwise) if selection.otherwise else _SELECTION)

    def reading(self, read: int) -> float:
        """Return the price of reading an attribute of an object, or ANY or COUNT."""
        return _COUNTING if read == COUNT else _READING * (read not in (ANY, self.distance, *self.placing))

    def selections(self) -> Iterator[Selection]:
        tests = self._tests
        listing = self._listing
        pairs = [self._passing(a, b) for a, b in combinations(tests, 2) if a[0] != b[0]]
        within = [(self.distance, -math.inf, cut) for cut in cuts(self.values[self.distance], _FINE)]
        yield self.nearest
        yield from (self._passing(test) for test in (*tests, *within))
        yield from sorted(pairs, key=self.price)[:_MOST_PAIRS]
        for by in self.varying:
            if not listing.attributes[by].codes and by not in listing.mirrored:
                for some in ((), *((test,) for test in tests if tests[test] == _PLAIN)):
                    yield from (replace(self.nearest, tests=some, by=by, sign=sign) for sign in (1, -1))

    def openings(self) -> list[list[Selection]]:
        """Return what is tried in any case: the nearest of each kind, and the nearest in the way."""
        kinds = defaultdict(list)
        for test in self._tests:
            if self._listing.attributes[test[0]].codes:
                kinds[test[0]].append(self._passing(test))
        in_the_way = [[self._passing(*tests)] for tests in self._in_the_way]
        return [*(some for some in kinds.values() if len(some) <= _MOST_KINDS), *in_the_way]

    def around(self) -> list[tuple[Selection, int]]:
        """Return the selections that anyone looks at, each with what is read of it.

        On a grid they are the eight squares round the robot, and the nearest object. Among lanes they are the nearest
        object ahead, and the nearest in the lane on each side.
        """
        if len(self._axes) != 2 or not self._lanes:
            return []
        if len(self._lanes) == 2:
            squares = [(self._passing(*tests), ANY) for tests in product(*self._lanes.values())][1:]
            return [*squares, *((self.nearest, axis) for axis in self._axes)]
        ((own, *beside),) = self._lanes.values()
        (along,) = set(self._axes) - {own[0]}
        sides = [(self._passing(lane), read) for lane in beside for read in (along, self.distance)]
        return [(self._passing((along, 0.0, math.inf), own), along), *sides]

    def _passing(self, *tests: Test) -> Selection:
        return replace(self.nearest, tests=tuple(sorted(tests)))

    def plainest(self) -> Iterator[Selection]:
        """Yield the selections of the nearest object that pass at most one test, which needs no number."""
        plain = [test for test, price in self._tests.items() if price == _PLAIN and test[0] not in self._axes]
        # Of a yes or no, such as having room, people name one side.
        for some in [(), *((test,) for test in plain if not self._is_denial(test))][:_MOST_PLAIN]:
            yield self._passing(*some)

    def _is_denial(self, test: Test) -> bool:
        attribute = self._listing.attributes[test[0]]
        return (
            attribute.decode(test[2]) == "no"
            if attribute.codes
            else attribute.capacity is not None and test[1] > 0
        )

    def variations(self, selection: Selection) -> Iterator[Selection]:
        """Yield a selection, and then the same with a way to settle ties, one test more or less, or a number moved."""

        def with_tests(*tests: Test) -> Selection:
            return replace(
                selection, tests=tuple(sorted(tests)), otherwise=selection.otherwise if tests else None
            )

        yield selection
        yield from (replace(selection, then=then) for then in product(self._axes, (1, -1)))
        if len(selection.tests) < 3:
            yield from (with_tests(*selection.tests, test) for test in self._tests)
        for test in selection.tests:
            rest = [other for other in selection.tests if other != test]
            yield with_tests(*rest)
            yield from (with_tests(*rest, moved) for moved in self._moved(test) if moved[1] < moved[2])

    def _moved(self, test: Test) -> list[Test]:
        at, low, high = test
        if self._listing.attributes[at].codes:
            return []
        if low == -high:
            return [(at, -width, width) for width in cuts(np.abs(self.values[at]), _FINE)]
        return [moved for cut in cuts(self.values[at], _FINE) for moved in ((at, cut, high), (at, low, cut))]

    def _tests_of(self, at: int) -> Iterator[tuple[Test, float]]:
        attribute = self._listing.attributes[at]
        values = self.values[at]
        if attribute.codes:
            yield from (((at, code - 1e-9, code), _PLAIN) for code in np.unique(values).tolist())
        elif attribute.capacity is not None and attribute.compute:
            room = (attribute.capacity if attribute.is_count else 1) - 0.5
            yield from (((at, -math.inf, room), _PLAIN), ((at, room, math.inf), _PLAIN))
        elif values[0] < 0 < values[-1]:
            yield from self._signed_tests(at, values)
        else:
            price = _PLAIN if len(np.unique(values)) == 2 else _MEASURED
            for cut in cuts(values, _LEVELS):
                far_off = price + _ODD * (at == self.distance)
                yield from (((at, cut, math.inf), far_off), ((at, -math.inf, cut), price))

    def _signed_tests(self, at: int, values: Array) -> Iterator[tuple[Test, float]]:
        """Yield the tests for being about zero and to either side of it, each with its price."""
        lanes = self._lanes.get(at, [])
        widths = cuts(np.abs(values), _WIDTHS)
        yield from (((at, -width, width), _MEASURED) for width in widths)
        if at not in self._listing.mirrored:
            yield from (((at, 0.0, math.inf), _PLAIN), ((at, -math.inf, 0.0), _PLAIN))
            for width in widths if at < self._listing.own else ():
                yield from (((at, width, math.inf), _MEASURED), ((at, -math.inf, -width), _MEASURED))
        yield from ((lane, _PLAIN) for lane in lanes)


def likeness(test: Test) -> tuple[int, float]:
    """Return a key that is the same for "ahead" and "behind", and for a lane and those on each side of it."""
    return test[0], min(abs(test[1]), abs(test[2]))
