"""Finds all that the rules for a task may speak of."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from cba_core.arrays import Array
from cba_core.explain.quantity import Quantity
from cba_core.explain.selections import TermWriter
from cba_core.kinds.values import State, numbers
from cba_core.methods.objects.fitted import Lists, Term, Terms
from cba_core.methods.objects.lists import Listing, find_lists
from cba_core.methods.objects.search import Search
from cba_core.methods.schema import Schema
from cba_core.task import Task
from cba_core.task.expressions import written
from cba_core.task.feature import Feature

_MOST_PAIRS = 30


def quantities(
    task: Task, states: Sequence[State], labels: Array, known: Sequence[Term], searching: bool
) -> list[Quantity]:
    """Return the features, their differences, the defined features and the objects' terms, with their values.

    The objects' terms are those that the policy is `known` to use, the plainest and, if it is `searching`, those
    that best explain the `labels`.
    """
    lists, listings = find_lists(Schema.of(task))
    grouped = {int(at) for source in lists.sources for at in source.members.ravel()}
    plain = [
        Quantity(np.where(x == feature.unseen, np.nan, x), feature, written(feature.name), (feature.name,))
        for at, (feature, x) in enumerate(zip(task.features, numbers(states).T, strict=True))
        if feature.kind.numeric and at not in grouped
    ]
    found = [*plain, *_differences(plain)]
    if task.define:
        named = list(map(task.known, states))
        found += [
            Quantity(np.array([x[name] for x in named]).clip(-1e29, 1e29), Feature(name), written(name))
            for name in task.define
        ]
    if listings:
        search = Search(lists, listings, states, labels)
        plainest = search.plainest()
        tables = lists(states)
        writer = TermWriter(task, lists, listings, tables)
        used = [Term(term.selection, read) for term in known for read in _reads(term, lists, listings)]
        best = search.terms() if searching else ()
        chosen = tuple(dict.fromkeys(replace(one, missing=0.0) for one in (*used, *plainest, *best)))
        columns = Terms(lists, chosen).in_tables(tables, filled=False).T
        found += [
            replace(writer.quantity(term, x), plain=term in plainest, used=term in used)
            for term, x in zip(chosen, columns, strict=True)
        ]
    return found


def _reads(term: Term, lists: Lists, listings: Sequence[Listing]) -> list[int]:
    """Return what rules may read of a term's object.

    A committee can work out the distance and the slant from the axes. A rule must be given them.
    """
    axes = lists.sources[term.selection.source].placing
    distance = listings[term.selection.source].own
    return [term.read, *([distance, distance + 1] if term.read in axes and len(axes) > 1 else ())]


def _difference(one: Quantity, other: Quantity) -> Array:
    """Return what the expression `one - other` gives, which wraps only between two angles."""
    straight = one if not one.feature.kind.period else other
    difference: Array = straight.feature.kind.difference(one.values, other.values)
    return difference


def _differences(plain: Sequence[Quantity]) -> Iterator[Quantity]:
    """Yield the difference of each pair of quantities that are measured alike."""
    varying = (one for one in plain if (one.values != one.values[0]).any())
    measured = [one for one in varying if one.feature.kind.continuous and not one.feature.compute]
    pairs = [
        (a, b)
        for a, b in combinations(measured, 2)
        if (a.feature.unit, a.feature.range) == (b.feature.unit, b.feature.range)
    ]
    for a, b in pairs if len(pairs) <= _MOST_PAIRS else ():
        gap = Feature("gap", unit=a.feature.unit)
        yield Quantity(_difference(a, b), gap, f"{a.expression} - {b.expression}", a.sources + b.sources)
