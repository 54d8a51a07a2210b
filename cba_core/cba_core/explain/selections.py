"""Writes what a term says of some objects as an expression."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from cba_core.arrays import Array
from cba_core.explain.quantity import Quantity, Span, condition, is_whole
from cba_core.methods.objects.fitted import ANY, COUNT, TIE, Lists, Selection, Term
from cba_core.methods.objects.lists import Listing
from cba_core.task import Task
from cba_core.task.expressions import written
from cba_core.task.feature import Feature


class TermWriter:
    """Writes a term as an expression, for the `tables` of the states in which its values are known."""

    def __init__(
        self, task: Task, lists: Lists, listings: Sequence[Listing], tables: Sequence[Array]
    ) -> None:
        self._task = task
        self._lists = lists
        self._listings = listings
        self._tables = tables
        self._expressions = cache(self._write_expressions)
        self._whole = [[is_whole(column) for column in table.T] for table in self._tables]

    def quantity(self, term: Term, values: Array) -> Quantity:
        selection, read = term.selection, term.read
        fallback = selection.otherwise
        if read == ANY and fallback:
            return self.quantity(Term(fallback, read), values)
        items, item, _ = self._expressions(selection.source)
        test = " and ".join(self._tests(selection, seen=True)) or "true"
        exists = f"any({test} for {item} in {items})"
        if read in (ANY, COUNT):
            count = f"sum({'1' if test == 'true' else test} for {item} in {items})"
            return Quantity(values, Feature("count"), count, exists=exists, counts=True)
        expression = self._picked(selection, read)
        if fallback:
            expression, exists = f"({expression} if {exists} else {self._picked(fallback, read)})", ""
        elif (selection.picked(self._tables[selection.source]).there == np.isnan(values)).any():
            exists = ""  # The object may be there, and yet have no such value.
        return Quantity(values, self._listings[selection.source].attributes[read], expression, exists=exists)

    def _picked(self, selection: Selection, read: int) -> str:
        items, item, parts = self._expressions(selection.source)
        order = parts[selection.by] if selection.sign > 0 else f"-({parts[selection.by]})"
        tie_attribute, tie_sign = selection.then
        if tie_sign:
            order += f" + {TIE * tie_sign:g} * ({parts[tie_attribute]})"
        tests = " and ".join(self._tests(selection, seen=False))
        return f"pick([{order}, {parts[read]}] for {item} in {items}{tests and ' if '}{tests})"

    def _tests(self, selection: Selection, seen: bool) -> list[str]:
        """Return the conditions that an object has to meet. `pick` leaves out by itself one that is not `seen`."""
        source = selection.source
        parts = self._expressions(source)[2]
        attributes = self._listings[source].attributes
        tests = [
            condition(attributes[at], parts[at], Span(low, high), self._whole[source][at])
            for at, low, high in selection.tests
        ]
        unseen = self._lists.sources[source].unseen
        placing = self._lists.sources[source].placing if selection.by >= len(unseen) else [selection.by]
        return tests + [f"seen({parts[selection.by]})"] * bool(seen and np.isfinite(unseen[[*placing]]).any())

    def _write_expressions(self, index: int, outer: str = "") -> tuple[str, str, list[str]]:
        """Return names for a source's objects and for one of them, and its columns in the order of `Lists`."""
        source, listing = self._lists.sources[index], self._listings[index]
        names = self._task.names
        items = names[source.place] if source.place >= 0 else listing.title
        letters = (
            one for one in (items[0].lower(), "o", "p", "one", "other") if one.isalpha() and one.isascii()
        )
        item = next((one for one in letters if one != outer and one not in self._task.known_names), "_")
        parts = [f"{item}.{written(one.name)}" for one in listing.attributes[: listing.own]]
        axes = [parts[at] for at in source.placing]
        if source.origin:
            axes = [f"{axis} - {written(names[at])}" for axis, at in zip(axes, source.origin, strict=True)]
            for at, axis in zip(source.placing, axes, strict=True):
                parts[at] = axis
        is_distance = not source.origin and listing.attributes[source.placing[0]].low == 0
        distance = f"hypot({', '.join(axes)})" if axes[1:] else axes[0] if is_distance else f"abs({axes[0]})"
        added = [distance, *([f"abs({axes[0]}) - abs({axes[1]})"] if axes[1:] else ())]
        if source.owner >= 0:
            added.append(f"{item}.{written(names[source.owner])}")
        for other in () if outer else self._lists.neighbours[index]:
            others, theirs, _ = self._expressions(other, item)
            named = (written(listing.attributes[at].name) for at in source.placing)
            gaps = ", ".join(f"{item}.{axis} - {theirs}.{axis}" for axis in named)
            added.append(room := f"min(hypot({gaps}) for {theirs} in {others})")
            added.append(f"{distance} - {room}")
        return written(items), item, [*parts, *added]
