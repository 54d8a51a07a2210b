"""Gives a method that takes only numbers the terms that best explain the lessons, in place of the lists."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from cba_core.method import Build, Lesson, Method, Model, with_states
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
from cba_core.methods.objects.search import Search
from cba_core.methods.values.grouping import classes
from cba_core.task import Task
from cba_core.task.feature import Feature


def _start(angle: Feature) -> float:
    return -angle.kind.period / 2 if angle.low is None else angle.low


def _wrapping(source: Source, listing: Listing) -> Source:
    attributes = enumerate(listing.attributes)
    angles = tuple((at, _start(one), one.kind.period) for at, one in attributes if one.kind.period)
    return replace(source, angles=angles)


class FindingTerms:
    def __init__(self, task: Task, seed: int, build: Build) -> None:
        self._task, self._seed, self._build = task, seed, build
        lists, self._listings = find_lists(task)
        self._lists = replace(lists, sources=tuple(map(_wrapping, lists.sources, self._listings)))
        self._kept = tuple(at for at, feature in enumerate(task.features) if not feature.each)
        self._chosen = lru_cache(2)(self._choose)
        self._method = lru_cache(2)(self._method_for)
        self._method((Term(Selection(0, (), 0), ANY),))  # so that a wrong option shows at once

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        inputs = np.cumsum([lesson.share for lesson in lessons])
        searched = int(inputs.searchsorted(milestone(round(inputs[-1])) + 1e-6))
        chosen = self._chosen(tuple(lessons[:searched]))
        terms = Terms(self._lists, chosen)
        taught = with_states(lessons, partial(to_columns, self._kept, terms))
        return TermModel(self._kept, terms, self._method(chosen).fit(taught))

    def _choose(self, lessons: Sequence[Lesson]) -> tuple[Term, ...]:
        labels = classes(self._task, [lesson.action for lesson in lessons])
        states, inputs = [lesson.state for lesson in lessons], round(sum(lesson.share for lesson in lessons))
        terms = Search(self._lists, self._listings, states, labels, self._seed, inputs).terms()
        return tuple(map(self._with_unseen_angle, terms))

    def _with_unseen_angle(self, term: Term) -> Term:
        """No angle is like a missing object, so that is marked by a value which no wrapped angle can have."""
        attributes = self._listings[term.selection.source].attributes
        if term.read < 0 or not attributes[term.read].kind.period:
            return term
        angle = attributes[term.read]
        return replace(term, missing=_start(angle) - angle.kind.period / 2)

    def _method_for(self, terms: Sequence[Term]) -> Method:
        task, added, mirrored = self._task, [], []
        for number, term in enumerate(terms):
            listing, name = self._listings[term.selection.source], f"term {number}"
            read = Feature(name, 0, 1) if term.read == ANY else Feature(name)
            if term.read >= 0:
                like = listing.attributes[term.read]
                codes = [*like.codes.values(), term.missing] if like.codes else None
                read = Feature(
                    name, *like.range, categories=codes and list(dict.fromkeys(codes)), wraps=False
                )
                if like.kind.period:
                    read = replace(read, wraps=True, unit=like.unit, unseen=term.missing)
            added.append(read)
            mirrored += [name] * (term.read in listing.mirrored)
        symmetries = [
            replace(one, negate=[*one.negate, *mirrored]) if one.negate else one for one in task.symmetries
        ]
        features = [*(task.features[at] for at in self._kept), *added]
        return self._build(replace(task, features=features, symmetries=symmetries))

    def __reduce__(self) -> Any:
        return FindingTerms, (self._task, self._seed, self._build)
