"""Learns only what the rules leave open."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import Any

import numpy as np

from cba_core.errors import TooFewLessons
from cba_core.kinds.objects import Objects
from cba_core.kinds.values import State
from cba_core.method import Build, Lesson, Model
from cba_core.methods.mirroring import mirrored, with_images
from cba_core.methods.stated.fitted import ActiveRules, RuleModel
from cba_core.task import Task
from cba_core.task.feature import Feature
from cba_core.task.statements import Statement

_BEYOND = 0.25  # of a defined feature's span: where "infinite" and "none" are put
_REMEMBERED = 20_000  # states whose expressions need not be worked out again


class Stating:
    """The first link of the chain. With no rule and no defined feature, it is the method that `build` gives."""

    def __init__(self, task: Task, build: Build) -> None:
        self.task, self._build = task, build
        self._latest = _Told(task, (), build)

    def fit(self, lessons: Sequence[Lesson], said: Iterable[Statement] = ()) -> Model:
        """`said` is what the teacher has stated since the task was written. With a rule, no lesson is needed."""
        if (told := self._latest).said != (now := tuple(said)):
            told = self._latest = _Told(self.task, now, self._build)
        return told.fit(lessons)

    def __reduce__(self) -> Any:
        return Stating, (self.task, self._build)


class _Told:
    def __init__(self, task: Task, said: tuple[Statement, ...], build: Build) -> None:
        self.said, self._task = said, (task := task.told(said))
        plain = replace(task, features=[*task.features, *map(Feature, task.define)], define={}, rules=())
        self._method = cache(
            lambda kept: build(replace(plain, symmetries=[task.symmetries[at] for at in kept]))
        )
        self._method(self._every)  # so that a wrong option shows at once
        self._judged = lru_cache(_REMEMBERED)(partial(_judged, task))
        self._broken = lru_cache(_REMEMBERED)(self._broken_in)

    @property
    def _every(self) -> tuple[int, ...]:
        return tuple(range(len(self._task.symmetries)))

    def _broken_in(self, state: State) -> set[int]:
        """The symmetries that change a defined feature. A method would take it to stay as it is."""
        task = self._task
        own, *images = (
            list(self._judged(one)[0].values())
            for one in (state, *(mirrored(task, symmetry, state) for symmetry in task.symmetries))
        )
        return {at for at, image in enumerate(images) if not np.allclose(own, image, equal_nan=True)}

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        task = self._task
        doubts = _doubts(task)
        if not task.rules and not ((task.define or doubts) and lessons):
            if not lessons:
                raise TooFewLessons("nothing has been taught")
            return self._method(self._every).fit(lessons)
        rows = [(lesson, *self._judged(lesson.state)) for lesson in lessons]
        against = [verdict.against(task, lesson.action) for lesson, _, verdict in rows]
        findings = tuple(
            f"The rule “{rule}” overrules {against.count(rule)} of the lessons."
            for rule in dict.fromkeys(filter(None, against))
        )
        left = [row[0] for row, rule in zip(rows, against, strict=True) if not rule and not row[2].command]
        broken = (
            {at for one in left for at in self._broken(one.state)} if task.define and task.symmetries else ()
        )
        if broken:
            left = with_images(task, [task.symmetries[at] for at in sorted(broken)], left)
        method = self._method(tuple(at for at in self._every if at not in broken))
        taught = [(lesson, self._judged(lesson.state)[0]) for lesson in left]
        ends = np.array([_ends([names[name] for _, names in taught]) for name in task.define]).reshape(-1, 2)
        ruled = RuleModel(task, None, ends, (*doubts, *findings))
        with suppress(TooFewLessons):
            if extended := [replace(one, state=ruled.extended(one.state, names)) for one, names in taught]:
                return replace(ruled, model=method.fit(extended))
        return ruled


def _doubts(task: Task) -> list[str]:
    """Return what the teacher should know about the task itself."""
    faulty = [f"“{said}” may not mean what it seems to: {fault}." for said, fault in task.faults.items()]
    unplaced = [
        f"Nothing says where the objects of {feature.name!r} are, so it has to learn that too. "
        "Name their distance or their axes under 'position', or write 'position: []' if they have none."
        for feature in task.features
        if isinstance(feature.kind, Objects) and feature.position is None and not feature.kind.placing
    ]
    return faulty + unplaced


def _judged(task: Task, state: State) -> tuple[dict[str, float], ActiveRules]:
    names = task.known(state)
    return {name: names[name] for name in task.define}, ActiveRules.of(task, names)


def _ends(values: Sequence[float]) -> tuple[float, float]:
    finite = [value for value in values if abs(value) < 1e30] or [0.0]
    margin = _BEYOND * (max(finite) - min(finite) or abs(finite[0]) or 1)
    return min(finite) - margin, max(finite) + margin
