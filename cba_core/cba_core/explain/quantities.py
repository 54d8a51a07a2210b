"""What a rule may speak of. Each quantity has its values, its words, and an expression that gives it."""

import keyword
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from cba_core.arrays import Array
from cba_core.feature import Feature
from cba_core.methods.objects.fitted import ANY, COUNT, TIE, Lists, Selection, Term, Terms
from cba_core.methods.objects.lists import OWN, Listing, find_lists
from cba_core.methods.objects.search import Search
from cba_core.task import Task
from cba_core.values import State, numbers

_MOST_PAIRS = 30


@dataclass(frozen=True)
class Span:
    """Over `low` and at most `high`, or else `missing`."""

    low: float = -math.inf
    high: float = math.inf
    missing: bool = False

    def holds(self, values: Array) -> Array:
        return np.where(np.isnan(values), self.missing, (values > self.low) & (values <= self.high))

    @property
    def bounded(self) -> bool:
        return self.low < self.high and (self.low, self.high) != (-math.inf, math.inf)


@dataclass(frozen=True, eq=False)
class Quantity:
    values: Array  # NaN where it is not seen
    feature: Feature  # says how to describe a value
    expression: str  # empty if it cannot be written as one
    sources: tuple[str, ...] = ()  # the task's plain features that it comes from
    subject: str = ""  # the object that it is of, if any
    counted: str = ""  # the objects that it counts, if it does
    plain: bool = True  # it takes few words

    def words(self, span: Span, after: "Quantity | None" = None) -> str:
        """An object that has just been named is not named again."""
        if np.array_equal(self.values, self.values.round(), equal_nan=True) and not self.feature.codes:
            span = replace(span, low=np.floor(span.low), high=np.floor(span.high))
        if self.counted:
            least, most = max(np.floor(span.low) + 1, 0), np.floor(span.high)
            if most == 0 or (least, most) == (1, math.inf):
                return _there_is(bool(least), self.counted)
            amount = f"at least {least:g}" if most == math.inf else f"{least:g} to {most:g}"
            return f"the count of each {self.counted} is {amount}"
        if not self.subject:
            return f"{_name(self.feature)} is {_amount(self.feature, span)}"
        if not span.bounded:
            return _there_is(not span.missing, self.subject.split(" ", 2)[2])
        owner = "" if after and after.subject == self.subject else f"{self.subject} has "
        return (
            owner
            + _property(self.feature, replace(span, missing=False))
            + " (or there is none)" * span.missing
        )

    def condition(self, span: Span) -> str:
        return self.expression and _condition(self.feature, self.expression, span)


def _there_is(some: bool, kind: str) -> str:
    if kind.split()[0] == "one":
        return f"there is {'' if some else 'n'}{kind}"
    return f"there is {'a' if some else 'no'} {kind}"


def _name(feature: Feature) -> str:
    return f"“{feature.signed.label}”" if feature.signed.label else feature.name


def _inside(feature: Feature, span: Span) -> list[float]:
    return [
        code for code in feature.codes.values() if span.low < code <= span.high and code != feature.unseen
    ]


def _amount(feature: Feature, span: Span) -> str:
    feature = feature.signed
    if not span.bounded:
        return "not seen" if span.missing else "seen"
    if feature.codes:
        amount = " or ".join(map(feature.describe, _inside(feature, span)))
    elif math.isinf(span.low):
        amount = f"at most {feature.describe(span.high)}"
    elif math.isinf(span.high):
        amount = f"over {feature.describe(span.low)}"
    elif span.low == -span.high:
        amount = f"within {feature.describe(span.high)}"
    else:
        amount = f"between {feature.describe(span.low)} and {feature.describe(span.high)}"
    return amount + " or not seen" * span.missing


def _property(feature: Feature, span: Span) -> str:
    """As it goes on after "with" or "has"."""
    if feature.name == OWN:
        return f"{_name(feature)} {'not ' * (span.high < 1)}set to it"
    if feature.compute and feature.capacity is not None:
        last = feature.capacity - 1 if feature.is_count else 0
        if (span.low < 0 and last <= span.high < last + 1) or (
            last <= span.low < last + 1 and span.high == math.inf
        ):
            return "room" if span.low < 0 else "no room"
    return f"{_name(feature)} {_amount(feature, span)}".replace(" to it”", "”").replace(" of it", "")


def _condition(feature: Feature, value: str, span: Span) -> str:
    there = f"{value} in {list(feature.codes)}" if feature.codes else f"{value} < 1e30"
    if not span.bounded:
        return f"not {there}" if span.missing else there
    if feature.codes:
        test = f"{value} in {[feature.decode(code) for code in _inside(feature, span)]}"
    elif math.isinf(span.low) or math.isinf(span.high):
        test = f"{value} <= {span.high:.4g}" if math.isinf(span.low) else f"{value} > {span.low:.4g}"
    else:
        test = f"{span.low:.4g} < {value} <= {span.high:.4g}"
    return f"({test} or not {there})" if span.missing else test


def quantities(
    task: Task, states: Sequence[State], labels: Array, known: Sequence[Term] = ()
) -> list[Quantity]:
    """The objects' terms are those that the policy is `known` to use, and those that best explain the `labels`."""
    lists, listings = find_lists(task)
    grouped = {int(at) for source in lists.sources for at in source.members.ravel()}
    plain = [
        Quantity(np.where(x == feature.unseen, np.nan, x), feature, _variable(feature.name), (feature.name,))
        for at, (feature, x) in enumerate(zip(task.features, numbers(states).T, strict=True))
        if feature.kind.numeric and at not in grouped
    ]
    found = [*plain, *_differences(plain)]
    if task.define:
        named = list(map(task.known, states))
        found += [
            Quantity(np.array([x[name] for x in named]).clip(-1e29, 1e29), Feature(name), name)
            for name in task.define
        ]
    if listings:
        search = Search(lists, listings, states, labels)
        plainest = search.plainest()
        chosen = tuple(
            dict.fromkeys(replace(one, missing=0.0) for one in (*plainest, *search.terms(), *known))
        )
        columns = Terms(lists, chosen)(states, filled=False).T
        found += [
            replace(
                _Objects(task, lists, listings, term.selection).quantity(term.read, x), plain=term in plainest
            )
            for term, x in zip(chosen, columns, strict=True)
        ]
    return found


def _variable(name: str) -> str:
    return name if name.isidentifier() and not keyword.iskeyword(name) else ""


def _differences(plain: Sequence[Quantity]) -> Iterator[Quantity]:
    """Of each pair that is measured alike."""
    measured = [one for one in plain if one.feature.kind.continuous and not one.feature.compute]
    pairs = [
        (a, b)
        for a, b in combinations(measured, 2)
        if (a.feature.unit, a.feature.range) == (b.feature.unit, b.feature.range)
    ]
    for a, b in pairs if len(pairs) <= _MOST_PAIRS else ():
        gap = Feature("gap", unit=a.feature.unit, label=f"{a.feature.title} minus {b.feature.title}")
        expression = a.expression and b.expression and f"{a.expression} - {b.expression}"
        yield Quantity(a.values - b.values, gap, expression, a.sources + b.sources)


class _Objects:
    """Spells out one selection."""

    def __init__(self, task: Task, lists: Lists, listings: Sequence[Listing], selection: Selection) -> None:
        self._task, self._lists, self._selection = task, lists, selection
        self._listings, self._listing = listings, listings[selection.source]

    def quantity(self, read: int, values: Array) -> Quantity:
        selection, fallback = self._selection, self._selection.otherwise
        kind, which, order, loop = self._phrases(selection)
        items, parts = self._spelt(selection.source, "o")
        if read == ANY and fallback:
            return _Objects(self._task, self._lists, self._listings, fallback).quantity(read, values)
        if read in (ANY, COUNT):
            unseen = np.isfinite(self._lists.sources[selection.source].unseen).any()
            expression = f"sum({order} < 1e30 {loop})" if unseen else f"sum(1 {loop})"
            return Quantity(values, Feature("count"), expression * bool(items), counted=kind)
        subject, expression = f"the {which} {kind}", f"pick([{order}, {parts[read]}] {loop})"
        if fallback:
            other_kind, other, other_order, other_loop = self._phrases(fallback)
            subject += f" (or else the {other} {other_kind})"
            expression = (
                f"({expression} if any(1 {loop}) else pick([{other_order}, {parts[read]}] {other_loop}))"
            )
        return Quantity(values, self._listing.attributes[read], expression * bool(items), subject=subject)

    def _phrases(self, selection: Selection) -> tuple[str, str, str, str]:
        """In words, its kind of object and which of them; and as parts of an expression, their order and the loop."""
        listing = self._listing
        attributes, items, parts = listing.attributes, *self._spelt(selection.source, "o")
        tests = [(at, Span(low, high)) for at, low, high in selection.tests]
        having = " and ".join(_property(attributes[at], span) for at, span in tests)
        kind = (listing.title.removesuffix("s").lower() or "one") + f" with {having}" * bool(tests)
        if selection.by == listing.own:
            which = "nearest" if selection.sign > 0 else "furthest"
        else:
            which = f"{'least' if selection.sign > 0 else 'greatest'}-{attributes[selection.by].name}"
        order = parts[selection.by] if selection.sign > 0 else f"-({parts[selection.by]})"
        order += f" + {TIE * selection.then[1]:g} * {parts[selection.then[0]]}" * bool(selection.then[1])
        conditions = [_condition(attributes[at], parts[at], span) for at, span in tests]
        return kind, which, order, f"for o in {items}" + f" if {' and '.join(conditions)}" * bool(tests)

    def _spelt(self, index: int, item: str) -> tuple[str, list[str]]:
        """A source's objects, and each column of its table for one of them, in the order of `Lists`."""
        source, names = self._lists.sources[index], self._task.names
        if source.place >= 0:
            used = [names[source.place], *(one.name for one in self._task.features[source.place].each or ())]
            items, parts = used[0], [f"{item}.{name}" for name in used[1:]]
        else:
            rows = [[names[at] for at in row] for row in source.members.tolist()]
            used, parts = (
                [name for row in rows for name in row],
                [f"{item}[{at}]" for at in range(len(rows[0]))],
            )
            if source.owner >= 0:
                owner = self._task.features[source.owner]
                rows = [
                    [*row, f"'yes' if {owner.name} == {owner.decode(code)!r} else 'no'"]
                    for row, code in zip(rows, source.codes, strict=True)
                ]
            items = "[" + ", ".join(f"[{', '.join(row)}]" for row in rows) + "]"
        for at, origin in zip(source.placing, source.origin, strict=False):
            parts[at] = f"({parts[at]} - {names[origin]})"
        axes, own = [parts[at] for at in source.placing], len(parts)
        parts.append(distance := f"hypot({', '.join(axes)})")
        parts += [f"abs({axes[0]}) - abs({axes[1]})"] if len(axes) > 1 else []
        parts += [f"{item}[{own}]"] * (source.owner >= 0)
        for other in self._lists.neighbours[index] if item == "o" else ():
            others, theirs = self._spelt(other, "p")
            gaps = (
                f"{a} - {theirs[at]}" for a, at in zip(axes, self._lists.sources[other].placing, strict=True)
            )
            parts.append(room := f"min(hypot({', '.join(gaps)}) for p in {others})")
            parts.append(f"{distance} - {room}")
        return items * all(map(_variable, used)), parts
