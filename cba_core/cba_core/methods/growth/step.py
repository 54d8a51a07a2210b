"""The step for a task that has gained features since some of its lessons.

An earlier lesson borrows its missing values from a later one in which the teacher still did the same.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from cba_core.arrays import Array, squared_distances
from cba_core.errors import TooFewLessons
from cba_core.kinds.values import Unrecorded, is_whole, numbers
from cba_core.method import Lesson, Model
from cba_core.methods.growth.fitted import GrowthModel, select
from cba_core.methods.pipeline import Pipeline, Step
from cba_core.methods.schema import Schema
from cba_core.task.choice import Choice
from cba_core.task.feature import Feature

_REACH = 0.2  # of a feature's range


class GrowthStep(Step):
    """Completes the lessons that lack a feature. While none does, it hands them on as they are."""

    def __init__(self, schema: Schema, rest: Pipeline) -> None:
        super().__init__(schema, rest)
        self._next = rest.build(schema)
        self._earlier: dict[tuple[str, ...], tuple[list[Lesson], Model]] = {}

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        old = [lesson for lesson in lessons if not is_whole(lesson.state)]
        if not old:
            return self._next.fit(lessons)
        new = [lesson for lesson in lessons if is_whole(lesson.state)]
        kept, added = self._split_columns(old)
        before = self._before(kept, old)
        choices = before.predict([select(lesson.state, kept) for lesson in new]) if new else []
        habits = tuple(choice.action if choice else "" for choice in choices)
        values = numbers([select(lesson.state, added) for lesson in new]).reshape(len(new), len(added))
        columns = [self.schema.columns[at] for at in added.tolist()]
        reach = np.array([_reach(column, shown) for column, shown in zip(columns, values.T, strict=True)])
        grown = GrowthModel(kept, added, before, None, habits, values, reach)
        with suppress(TooFewLessons):
            if new:
                completed = self._completed(old, new, grown, choices)
                return replace(grown, model=self._next.fit([*completed, *new]))
        return grown

    def _split_columns(self, old: Sequence[Lesson]) -> tuple[Array, Array]:
        """Return the places of the older columns, and of those that were added last.

        A task that grew twice is grown by its newest features here, and by the others inside `_before`.
        """
        gaps = Counter(at for lesson in old for at, x in enumerate(lesson.state) if type(x) is Unrecorded)
        newest = np.array([gaps[at] == max(gaps.values()) for at in range(len(self.schema.columns))])
        if newest.all():
            raise TooFewLessons("some lessons have no feature at all")
        return np.flatnonzero(~newest), np.flatnonzero(newest)

    def _before(self, kept: Array, old: Sequence[Lesson]) -> Model:
        """Return the model of the earlier lessons, in the columns that they have."""
        names = tuple(self.schema.names[column] for column in kept)
        lessons = [replace(lesson, state=select(lesson.state, kept)) for lesson in old]
        if names not in self._earlier or self._earlier[names][0] != lessons:
            step = GrowthStep(self.schema.restricted(names), self.rest)
            self._earlier[names] = lessons, step.fit(lessons)
        return self._earlier[names][1]

    def _completed(
        self, old: Sequence[Lesson], new: Sequence[Lesson], grown: GrowthModel, choices: Sequence[Choice]
    ) -> Iterator[Lesson]:
        """Yield the old lessons that can borrow their missing values.

        No lesson borrows a value at which the teacher, in a state nearer to its own, did something else.
        """
        points = numbers([lesson.state for lesson in (*old, *new)])[:, grown.kept]
        points = (points - points.mean(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-12)
        distances = squared_distances(points[: len(old)], points[len(old) :])
        habits = np.array(grown.habits)
        same = np.array(
            [self.schema.agree(one.action, choice) for one, choice in zip(new, choices, strict=True)]
        )
        allowed = (np.array([lesson.action.action for lesson in old])[:, None] == habits) & same
        for lender in np.flatnonzero(same):
            alike = (np.abs(grown.values - grown.values[lender]) <= grown.reach).all(axis=1)
            against = alike & (habits == habits[lender]) & ~same
            allowed[:, lender] &= distances[:, lender] <= distances[:, against].min(axis=1, initial=np.inf)
        for number, (lesson, lenders) in enumerate(zip(old, map(np.flatnonzero, allowed), strict=True)):
            if len(lenders):
                lent = zip(lesson.state, new[lenders[number % len(lenders)]].state, strict=True)
                yield replace(lesson, state=tuple([y if type(x) is Unrecorded else x for x, y in lent]))


def _reach(feature: Feature, values: Array) -> float:
    if feature.codes or not feature.kind.numeric:
        return 0.0 if feature.codes else np.inf
    return _REACH * (feature.width or float(np.abs(values).max(initial=0)))
