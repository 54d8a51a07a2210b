"""Finds the selections that explain which objects a teacher has named: up to two tests, and an order."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from typing import NamedTuple

import numpy as np

from cba_core.arrays import Array
from cba_core.kinds import units
from cba_core.kinds.objects import Objects
from cba_core.kinds.values import State
from cba_core.methods.objects.fitted import Selection, Test, passes
from cba_core.methods.objects.lists import find_lists
from cba_core.methods.places.anchors import Anchor
from cba_core.methods.places.selector import Comparison, Named, Selector, Table
from cba_core.methods.schema import Schema
from cba_core.task.feature import Feature
from cba_core.task.parameter import Parameter

_MOST_POINTS, _MOST_COMPARISONS, _MOST_CATEGORIES = 4, 8, 16
_SLIP = 0.04  # the chance that a teacher names an object at random
_VOTERS = 64
_SEARCHED = 150  # the newest lessons, which bounds the time of a search
_CUTS = 5  # thresholds that are tried in the gap beside the named objects
_MOST_TESTS = 48  # that are tried in pairs
# The prior odds of a further test, and of one on a category or an order by distance against any other.
_ANOTHER_TEST, _CATEGORY, _NEAREST = 0.7, 3.0, 6.0
_DERIVED = 0.3
ANY_ORDER = "any order"


class Column(NamedTuple):
    """Describes a column of a `Table`, and how likely a teacher is to go by it."""

    feature: Feature
    weight: float = 1.0
    is_distance: bool = False
    category: str = ""  # what an object is said to be if this column is 1


def table_of(schema: Schema, column: int, earlier: Sequence[Parameter]) -> tuple[Table, list[Column]]:
    """Return the table for a list, and what its columns are. The `earlier` parameters name objects before this one."""
    kind = schema.columns[column].kind
    assert isinstance(kind, Objects)
    lists, listings = find_lists(schema)
    sources = [at for at, source in enumerate(lists.sources) if source.place == column][
        : 2 if kind.placing else 1
    ]
    own = Anchor.of(column, schema.columns[column], _unit(kind))
    points = _points(schema, earlier, _unit(kind)) if own else ()
    columns = []
    for source in sources:
        listing = listings[source]
        for at, one in enumerate(listing.attributes):
            # With a point for the robot, the distance from the origin is not "nearest".
            is_distance = at == listing.own and listing.placed and source == sources[0] and not points
            is_own = at < listing.own and (source == sources[-1] or at in kind.placing)
            weight = 0 if len(one.codes) > 2 and any(isinstance(x, str) for x in one.codes) else 1
            columns.append(
                Column(
                    one,
                    weight * (1 if is_own or is_distance else _DERIVED * (at >= listing.own)),
                    is_distance,
                )
            )
    flags = [
        (at, code)
        for at, one in enumerate(kind.attributes)
        if 2 < len(one.codes) <= _MOST_CATEGORIES
        for code in one.codes.values()
    ]
    for at, code in flags:
        attribute = kind.attributes[at]
        columns.append(
            Column(
                Feature("flag", categories=[0, 1]), category=f"{attribute.title} {attribute.describe(code)}"
            )
        )
    for one in points:
        columns.append(
            Column(Feature("distance", unit=_unit(kind), label=f"distance from the {one.title}"), 1, True)
        )
    compared = list(_comparisons(schema, kind, earlier))[:_MOST_COMPARISONS]
    columns += [described for _, described in compared]
    columns.append(Column(Feature(ANY_ORDER)))
    comparisons = tuple(one for one, _ in compared)
    return Table(column, lists, tuple(sources), tuple(flags), own, points, comparisons), columns


def _unit(kind: Objects) -> str:
    return (kind.attributes[kind.axes[0]].unit if kind.axes else "") or "m"


def _points(schema: Schema, earlier: Sequence[Parameter], unit: str) -> tuple[Anchor, ...]:
    anchors = [
        anchor for at, feature in enumerate(schema.columns) if (anchor := Anchor.of(at, feature, unit))
    ]
    named = [
        replace(x, title=one.name, parameter=one.name) for one in earlier for x in anchors if x.name == one.of
    ]
    return tuple([*named, *(one for one in anchors if not one.listed)][:_MOST_POINTS])


def _comparisons(
    schema: Schema, kind: Objects, earlier: Sequence[Parameter]
) -> Iterator[tuple[Comparison, Column]]:
    """Yield a comparison for each attribute and other number that have categories, a unit or a name in common."""
    others = [(at, "", one, one.title) for at, one in enumerate(schema.columns) if one.kind.numeric]
    for parameter in earlier:
        attributes = schema.columns[schema.names.index(parameter.of or "")].each or ()
        others += [(at, parameter.name, one, f"the {parameter.name}'s") for at, one in enumerate(attributes)]
    for place, attribute in enumerate(kind.attributes):
        for at, parameter, other, title in others:
            shared = [word for word in attribute.codes if word in other.codes]
            is_alike = attribute.name in other.name or bool(
                attribute.unit and units.factor(attribute.unit, other.unit) == 1
            )
            if len(shared) > 1 and (
                is_alike or any(isinstance(word, str) for word in shared) or len(shared) > 2
            ):
                codes = tuple((other.codes[word], attribute.codes[word]) for word in shared)
                same = Column(
                    Feature("same", categories=[0, 1]), category=f"the same {attribute.title} as {title}"
                )
                yield Comparison(place, at, parameter, codes), same
            elif is_alike and not (attribute.codes or other.codes or place in kind.axes):
                difference = Feature(
                    "difference", unit=attribute.unit, label=f"{attribute.title} minus {title}"
                )
                yield Comparison(place, at, parameter), Column(difference)


class Naming(NamedTuple):
    """One lesson, in which the teacher meant the object with this `row`."""

    state: State
    named: Named
    row: tuple[float, ...]


def fit_selector(table: Table, columns: Sequence[Column], lessons: Sequence[Naming]) -> Selector:
    """Weigh every selection by its prior and by the lessons that it explains, and keep the likeliest."""
    lessons = lessons[-_SEARCHED:]
    cells = table([one.state for one in lessons], [one.named for one in lessons])
    meant = np.array([_index(one.state[table.column], one.row) for one in lessons])
    own = cells[np.arange(len(cells)), meant]
    tests, test_priors = _tests(cells, own, columns)
    orders = [
        (at, sign) for at, one in enumerate(columns) if one.weight and not one.category for sign in (1, -1)
    ]
    order_priors = np.array(
        [
            columns[at].weight * (_NEAREST if columns[at].is_distance and sign > 0 else 1)
            for at, sign in orders
        ]
    )
    subsets = [(), *((at,) for at in range(len(tests))), *combinations(range(len(tests)), 2)]
    padded = np.array([(*subset, -1, -1)[:2] for subset in subsets])
    passing = np.array([*(passes(test, cells) for test in tests), ~np.isnan(cells).all(axis=2)])
    scores = _likelihoods(cells, own, meant, passing[padded].all(axis=1), orders)
    scores += np.append(test_priors, 0)[padded].sum(axis=1)[:, None] + np.log(order_priors)
    best = np.argsort(-scores, axis=None, kind="stable")[:_VOTERS]
    selections = tuple(
        Selection(0, tuple(tests[at] for at in subsets[subset]), *orders[order])
        for subset, order in zip(*np.unravel_index(best, scores.shape), strict=True)
    )
    weights = np.exp(scores.ravel()[best] - scores.max())
    return Selector(table, selections, weights / weights.sum())


def _index(rows: Sequence[tuple[float, ...]], row: tuple[float, ...]) -> int:
    """A choice holds fewer digits than its state."""
    return min(range(len(rows)), key=lambda at: math.dist(rows[at], row))


def _likelihoods(
    cells: Array, own: Array, meant: Array, passing: Array, orders: Sequence[tuple[int, int]]
) -> Array:
    """Return the log likelihood of the lessons, by set of tests and order. `passing` is by set, lesson and object."""
    by, signs = np.array(orders).T
    leads = (cells[:, :, by] - own[:, None, by]) * signs
    counted = passing.transpose(1, 0, 2).astype(np.float32)
    better, equal = (counted @ marks.astype(np.float32) for marks in (leads < 0, leads == 0))
    right = (better == 0) & (equal > 0) & (counted[np.arange(len(meant)), :, meant] > 0)[..., None]
    at_random = _SLIP / (~np.isnan(cells).all(axis=2)).sum(axis=1).astype(np.float32)
    return np.log((1 - _SLIP) * right / np.maximum(equal, 1) + at_random[:, None, None]).sum(
        axis=0, dtype=float
    )


def _tests(cells: Array, own: Array, columns: Sequence[Column]) -> tuple[list[Test], Array]:
    """Return the tests that nearly all of the named objects pass and some others fail, with their log priors."""
    found: dict[Test, float] = {}
    slips = math.ceil(2 * _SLIP * len(own)) if len(own) > 3 else 0
    for at, column in enumerate(columns):
        for sign in (1, -1) if column.weight else ():
            values = np.sort(sign * cells[:, :, at][np.abs(cells[:, :, at]) < np.inf])
            named = np.sort(sign * own[:, at][np.abs(own[:, at]) < np.inf])
            for cut, share in _cuts(values, named[: slips + 1], bool(column.feature.codes)):
                test = (at, cut, math.inf) if sign > 0 else (at, -math.inf, -cut)
                found[test] = column.weight * share * (_CATEGORY if column.feature.codes else 1)
    total = 2 * sum(one.weight * (_CATEGORY if one.feature.codes else 1) for one in columns)
    # A test is the more promising the more of the other objects it excludes, unless it excludes named ones too.
    objects = (~np.isnan(cells).all(axis=2)).sum(axis=1)

    def promise(test: Test) -> float:
        shares = np.maximum(passes(test, cells).sum(axis=1), 1) / objects
        return math.log(found[test]) + float(
            np.where(passes(test, own[:, None])[:, 0], -np.log(shares), math.log(_SLIP)).sum()
        )

    tests = sorted(found, key=promise, reverse=True)[:_MOST_TESTS]
    return tests, np.log([_ANOTHER_TEST * found[test] / total for test in tests])


def _cuts(values: Array, lowest: Array, is_category: bool) -> Iterator[tuple[float, float]]:
    """Yield thresholds under the `lowest` values of the named objects, each with the share of all that it stands for."""
    distinct = np.unique(values)
    middles = (distinct[1:] + distinct[:-1]) / 2
    start = 0
    for end in sorted(set(np.searchsorted(middles, lowest).tolist())):
        gap = middles[start:end]
        # Most thresholds far down the gap exclude too little to matter, so more are tried near its top.
        edges = (
            np.unique(np.geomspace(1, len(gap) + 1, (_CUTS if start == 0 else 1) + 1).round().astype(int)) - 1
        )
        for near, far in zip(edges, edges[1:], strict=False):
            yield float(gap[::-1][(near + far - 1) // 2]), 1.0 if is_category else (far - near) / len(middles)
        start = end
