"""The step that replaces lists of objects by a few numbers about them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from cba_core.method import Lesson, Model, with_states
from cba_core.methods.costly import CostlyChoice
from cba_core.methods.examples import milestone
from cba_core.methods.objects.fitted import (
    ANY,
    Selection,
    Source,
    Term,
    TermModel,
    Terms,
    to_columns,
)
from cba_core.methods.objects.lists import Listing, find_lists
from cba_core.methods.objects.squares import find_grid
from cba_core.methods.pipeline import Pipeline, Settings, Step
from cba_core.methods.schema import Schema, UniqueNames
from cba_core.methods.values.grouping import classes
from cba_core.task.feature import Feature

# The terms of a search take effect one input later for each so many that it had, but from 1 to so many later.
_FOR_EACH_DELAY, _MOST_DELAY = 25, 5


def _in_force(inputs: int) -> int:
    """Return how many of the inputs the terms are chosen from.

    A search can go on behind the next answers, since the log and not the clock says when it takes effect.
    """
    newest = milestone(inputs)
    delay = min(max(newest // _FOR_EACH_DELAY, 1), _MOST_DELAY)
    return newest if inputs >= newest + delay else milestone(newest - 1)


def _start(angle: Feature) -> float:
    return -angle.kind.period / 2 if angle.low is None else angle.low


def _wrapping(source: Source, listing: Listing) -> Source:
    attributes = enumerate(listing.attributes)
    angles = tuple((at, _start(one), one.kind.period) for at, one in attributes if one.kind.period)
    return replace(source, angles=angles)


class ObjectStep(Step):
    """Searches for the terms that best explain the lessons, and hands those on in place of the lists."""

    def __init__(self, schema: Schema, rest: Pipeline) -> None:
        # The search needs scipy, which a robot that only runs a frozen policy need not have.
        from cba_core.methods.objects.search import Search

        super().__init__(schema, rest)
        lists, self._listings = find_lists(schema)
        self._lists = replace(lists, sources=tuple(map(_wrapping, lists.sources, self._listings)))
        self._search = partial(Search, self._lists, self._listings, seed=rest.settings.seed)
        self._kept = tuple(at for at, column in enumerate(schema.columns) if not column.each)
        self._chosen = CostlyChoice(self._choose)
        self._fitted_to = 0  # inputs, the last time
        self._next_for = lru_cache(2)(self._build_next)
        self._next_for((Term(Selection(0, (), 0), ANY),))

    @staticmethod
    def is_needed(schema: Schema, settings: Settings) -> bool:
        return settings.is_whole_default and bool(find_lists(schema)[1])

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        inputs = np.cumsum([lesson.share for lesson in lessons])
        count = round(inputs[-1])

        def first(count: int) -> Sequence[Lesson]:
            return lessons[: int(inputs.searchsorted(count + 1e-6))]

        chosen = self._chosen(first(_in_force(count)))
        terms = Terms(self._lists, chosen)
        taught = with_states(lessons, partial(to_columns, self._kept, terms))
        model = TermModel(self._kept, terms, self._next_for(chosen).fit(taught))
        # Only a policy that is being taught will need the next terms.
        if 0 < self._fitted_to < count and milestone(count) > _in_force(count):
            self._chosen.begin(first(milestone(count)))
        self._fitted_to = count
        return model

    def _choose(self, lessons: Sequence[Lesson]) -> tuple[Term, ...]:
        states = [lesson.state for lesson in lessons]
        labels = classes(self.schema, [lesson.action for lesson in lessons])
        inputs = round(sum(lesson.share for lesson in lessons))
        terms = self._search(states, labels, inputs=inputs).terms()
        return tuple(map(self._with_unseen_angle, terms))

    def _with_unseen_angle(self, term: Term) -> Term:
        """Mark a missing object by a value that no wrapped angle can have, since no angle is like it."""
        attributes = self._listings[term.selection.source].attributes
        if term.read < 0 or not attributes[term.read].kind.period:
            return term
        angle = attributes[term.read]
        return replace(term, missing=_start(angle) - angle.kind.period / 2)

    def _build_next(self, terms: Sequence[Term]) -> Step:
        columns = [self.schema.columns[at] for at in self._kept]
        unique = UniqueNames(self.schema.names)
        mirrored = []
        for number, term in enumerate(terms):
            listing = self._listings[term.selection.source]
            columns.append(_column(unique(f"term {number}"), term, listing))
            if term.read in listing.mirrored:
                mirrored.append(columns[-1].name)
        symmetries = tuple(
            replace(one, negate=[*one.negate, *mirrored]) if one.negate else one
            for one in self.schema.symmetries
        )
        grid = find_grid([*[None] * len(self._kept), *terms], self._lists.sources)
        return self.rest.build(replace(self.schema, columns=tuple(columns), symmetries=symmetries, grid=grid))


def _column(name: str, term: Term, listing: Listing) -> Feature:
    """Return the column for a term, which is like the attribute that the term reads."""
    if term.read < 0:
        return Feature(name, 0, 1) if term.read == ANY else Feature(name)
    like = listing.attributes[term.read]
    categories = list(dict.fromkeys([*like.codes.values(), term.missing])) if like.codes else None
    column = Feature(name, *like.range, categories=categories, wraps=False)
    return replace(column, wraps=True, unit=like.unit, unseen=term.missing) if like.kind.period else column
