"""Writes out what a term says of some objects, in words and as an expression."""

from collections.abc import Sequence

import numpy as np

from cba_core.arrays import Array
from cba_core.explain.quantity import Quantity, Span, condition, is_whole, name_of, property_
from cba_core.kinds.values import State
from cba_core.methods.objects.fitted import ANY, COUNT, TIE, Lists, Selection, Term
from cba_core.methods.objects.lists import Listing
from cba_core.task import Task
from cba_core.task.expressions import written
from cba_core.task.feature import Feature


class TermWriter:
    """Writes a term in words, and as an expression."""

    def __init__(
        self, task: Task, lists: Lists, listings: Sequence[Listing], states: Sequence[State]
    ) -> None:
        self._task = task
        self._lists = lists
        self._listings = listings
        self._whole = [[is_whole(column) for column in table.T] for table in lists(states)]

    def quantity(self, term: Term, values: Array) -> Quantity:
        selection = term.selection
        read = term.read
        fallback = term.selection.otherwise
        if read == ANY and fallback:
            return self.quantity(Term(fallback, read), values)
        kind, subject = self._words(selection)
        order, loop = self._code(selection)
        parts = self._expressions(selection.source, "o")[1]
        if read in (ANY, COUNT):
            unseen = np.isfinite(self._lists.sources[selection.source].unseen).any()
            expression = f"sum(seen({order}) {loop})" if unseen else f"sum(1 {loop})"
            return Quantity(values, Feature("count"), expression, kind=kind)
        expression = f"pick([{order}, {parts[read]}] {loop})"
        if fallback:
            kind, other = self._words(fallback)
            order, other_loop = self._code(fallback)
            subject += f" (or else {other})"
            expression = f"({expression} if any(1 {loop}) else pick([{order}, {parts[read]}] {other_loop}))"
        attribute = self._listings[selection.source].attributes[read]
        return Quantity(values, attribute, expression, kind=kind, subject=subject)

    def _words(self, selection: Selection) -> tuple[str, str]:
        """Return the words for any object that passes, and those for the one that is picked."""
        listing = self._listings[selection.source]
        whole = self._whole[selection.source]
        noun = listing.title.removesuffix("s").lower() or "one"
        having = [
            property_(listing.attributes[at], Span(low, high), whole[at]) for at, low, high in selection.tests
        ]
        kind = f"{noun} with {' and '.join(having)}" if having else noun
        if selection.by == listing.own and listing.placed:
            return kind, f"the {'nearest' if selection.sign > 0 else 'furthest'} {kind}"
        extreme = (
            f"the {'least' if selection.sign > 0 else 'greatest'} {name_of(listing.attributes[selection.by])}"
        )
        return kind, f"the {noun} with {' and '.join([*having, extreme])}"

    def _code(self, selection: Selection) -> tuple[str, str]:
        """Return the expression that orders the objects, and the loop over those that pass."""
        attributes = self._listings[selection.source].attributes
        items, parts = self._expressions(selection.source, "o")
        order = parts[selection.by] if selection.sign > 0 else f"-({parts[selection.by]})"
        tie_attribute, tie_sign = selection.then
        if tie_sign:
            order += f" + {TIE * tie_sign:g} * {parts[tie_attribute]}"
        tests = [condition(attributes[at], parts[at], Span(low, high)) for at, low, high in selection.tests]
        loop = f"for o in {items}"
        return order, f"{loop} if {' and '.join(tests)}" if tests else loop

    def _expressions(self, index: int, item: str) -> tuple[str, list[str]]:
        """Return expressions for a source's objects and for each column of its table, in the order of `Lists`."""
        source = self._lists.sources[index]
        names = list(map(written, self._task.names))
        if source.place >= 0:
            items = names[source.place]
            parts = [f"{item}.{written(one.name)}" for one in self._task.features[source.place].each or ()]
        else:
            rows = [[names[at] for at in row] for row in source.members.tolist()]
            parts = [f"{item}[{at}]" for at in range(len(rows[0]))]
            if source.owner >= 0:
                owner = self._task.features[source.owner]
                rows = [
                    [*row, f"'yes' if {written(owner.name)} == {owner.decode(code)!r} else 'no'"]
                    for row, code in zip(rows, source.codes, strict=True)
                ]
            items = "[" + ", ".join(f"[{', '.join(row)}]" for row in rows) + "]"
        for at, origin in zip(source.placing, source.origin, strict=False):
            parts[at] = f"({parts[at]} - {names[origin]})"
        axes = [parts[at] for at in source.placing]
        own = len(parts)
        parts.append(distance := f"hypot({', '.join(axes)})")
        if len(axes) > 1:
            parts.append(f"abs({axes[0]}) - abs({axes[1]})")
        if source.owner >= 0:
            parts.append(f"{item}[{own}]")
        for other in self._lists.neighbours[index] if item == "o" else ():
            others, theirs = self._expressions(other, "p")
            gaps = (
                f"{a} - {theirs[at]}" for a, at in zip(axes, self._lists.sources[other].placing, strict=True)
            )
            parts.append(room := f"min(hypot({', '.join(gaps)}) for p in {others})")
            parts.append(f"{distance} - {room}")
        return items, parts
