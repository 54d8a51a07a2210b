"""Earlier lessons borrow their missing values from later ones in which the teacher still did the same."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from cba_core.arrays import Array, squared_distances
from cba_core.errors import TooFewLessons
from cba_core.kinds.values import Unrecorded, is_whole, numbers
from cba_core.method import Build, Lesson, Model
from cba_core.methods.growth.fitted import GrowthModel, select
from cba_core.task import Task
from cba_core.task.feature import Feature

_REACH = 0.2  # of a feature's range


class Growing:
    """While every lesson has every feature, this is the method that `build` gives."""

    def __init__(self, task: Task, build: Build) -> None:
        self._task, self._build, self._method = task, build, build(task)
        self._earlier: dict[tuple[str, ...], tuple[list[Lesson], Model]] = {}

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        partial = [not is_whole(lesson.state) for lesson in lessons]
        if not any(partial):
            return self._method.fit(lessons)
        old = [lesson for lesson, lacks in zip(lessons, partial, strict=True) if lacks]
        new = [lesson for lesson, lacks in zip(lessons, partial, strict=True) if not lacks]
        # A task that grew twice is grown by its newest features here, and by the others inside `before`.
        gaps = Counter(i for lesson in old for i, x in enumerate(lesson.state) if type(x) is Unrecorded)
        newest = np.array([gaps[i] == max(gaps.values()) for i in range(len(self._task.features))])
        if newest.all():
            raise TooFewLessons("some lessons have no feature at all")
        kept, added = np.flatnonzero(~newest), np.flatnonzero(newest)
        before = self._before(kept, old)
        choices = before.predict([select(lesson.state, kept) for lesson in new]) if new else []
        habits = tuple(choice.action for choice in choices)
        values = numbers([select(lesson.state, added) for lesson in new]).reshape(len(new), len(added))
        reach = np.array(
            [_reach(self._task.features[i], x) for i, x in zip(added.tolist(), values.T, strict=True)]
        )
        grown = GrowthModel(kept, added, before, None, habits, values, reach)
        with suppress(TooFewLessons):
            if new:
                return replace(
                    grown, model=self._method.fit([*self._completed(old, new, grown, choices), *new])
                )
        return grown

    def _before(self, kept: Array, old: Sequence[Lesson]) -> Model:
        names = tuple(self._task.names[column] for column in kept)
        lessons = [replace(lesson, state=select(lesson.state, kept)) for lesson in old]
        if names not in self._earlier or self._earlier[names][0] != lessons:
            method = Growing(self._task.restricted(names, self._task.actions), self._build)
            self._earlier[names] = lessons, method.fit(lessons)
        return self._earlier[names][1]

    def _completed(
        self, old: Sequence[Lesson], new: Sequence[Lesson], grown: GrowthModel, choices: Sequence[str]
    ) -> Iterator[Lesson]:
        """No lesson borrows a value at which the teacher, in a state nearer to its own, did something else."""
        points = numbers([lesson.state for lesson in (*old, *new)])[:, grown.kept]
        points = (points - points.mean(axis=0)) / np.maximum(np.ptp(points, axis=0), 1e-12)
        distances = squared_distances(points[: len(old)], points[len(old) :])
        habits = np.array(grown.habits)
        same = np.array(
            [self._task.agree(one.action, choice) for one, choice in zip(new, choices, strict=True)]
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
