"""The step that applies what a teacher has stated, so that only what the rules leave open is learned."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from cba_core.errors import TooFewLessons
from cba_core.kinds.objects import Objects
from cba_core.kinds.values import State
from cba_core.method import Lesson, Model
from cba_core.methods.mirroring import with_images
from cba_core.methods.pipeline import Pipeline, Settings, Step
from cba_core.methods.schema import Schema
from cba_core.methods.stated.fitted import ActiveRules, RuleModel
from cba_core.task import Task
from cba_core.task.feature import Feature
from cba_core.task.statements import Rule

_BEYOND = 0.25  # of a defined feature's span: where "infinite" and "none" are put
_Given = TypeVar("_Given")
_Result = TypeVar("_Result")


class _Judged(NamedTuple):
    """Holds what a task's statements come to in one lesson."""

    defined: dict[str, float]
    overruled_by: Rule | None
    is_open: bool  # No rule decides or forbids it.
    broken: frozenset[int]  # the symmetries that change a defined feature in it, if it is open


class _Remembered(Generic[_Given, _Result]):
    """Applies a function to many values. It keeps the results of its last call, which are most of those of the next."""

    def __init__(self, function: Callable[[_Given], _Result]) -> None:
        self._function = function
        self._results: dict[_Given, _Result] = {}

    def __call__(self, values: Sequence[_Given]) -> list[_Result]:
        results = [self._results.get(value) or self._function(value) for value in values]
        self._results = dict(zip(values, results, strict=True))
        return results


class RuleStep(Step):
    """Leaves out the lessons that rules decide or forbid, and appends a column for each defined feature."""

    def __init__(self, schema: Schema, rest: Pipeline) -> None:
        super().__init__(schema, rest)
        self._task = schema.task
        self._judge_all = _Remembered(self._judge)
        self._define_all = _Remembered(partial(_defined, schema.task))
        self._next_without = cache(self._build_next)
        self._next_without(frozenset())

    @staticmethod
    def is_needed(schema: Schema, settings: Settings) -> bool:
        return bool(schema.task.rules or schema.task.define or _warnings(schema.task))

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        judged = self._judge_all(lessons)
        left = [lesson for lesson, one in zip(lessons, judged, strict=True) if one.is_open]
        defined = [one.defined for one in judged if one.is_open]
        # Later steps would take a defined feature to stay as it is, so this one uses up symmetries that change it.
        if broken := frozenset().union(*{one.broken for one in judged}):
            left = with_images(left, [self.schema.transforms[at] for at in sorted(broken)])
            defined = self._define_all([lesson.state for lesson in left])
        ends = np.array([_ends([values[name] for values in defined]) for name in self._task.define])
        findings = [
            f"A rule overrules {count} of the lessons. {self._task.words.of(rule)}"
            for rule, count in Counter(one.overruled_by for one in judged if one.overruled_by).items()
        ]
        ruled = RuleModel(self._task, None, ends.reshape(-1, 2), (*_warnings(self._task), *findings))
        if self._task.define:
            left = [
                replace(lesson, state=ruled.extended(lesson.state, values))
                for lesson, values in zip(left, defined, strict=True)
            ]
        with suppress(TooFewLessons):
            if left:
                return replace(ruled, model=self._next_without(broken).fit(left))
        return ruled

    def _judge(self, lesson: Lesson) -> _Judged:
        task = self._task
        names = task.known(lesson.state)
        defined = {name: names[name] for name in task.define}
        rules = ActiveRules.of(task, names)
        overruled_by = rules.against(task, lesson.action)
        is_open = not (overruled_by or rules.command)
        transforms = self.schema.transforms if defined and is_open else ()
        images = (_defined(task, transform.state(lesson.state)) for transform in transforms)
        broken = (
            at
            for at, image in enumerate(images)
            if not np.allclose([*defined.values()], [*image.values()], equal_nan=True)
        )
        return _Judged(defined, overruled_by, is_open, frozenset(broken))

    def _build_next(self, broken: frozenset[int]) -> Step:
        schema = self.schema.with_columns([*self.schema.columns, *map(Feature, self._task.define)])
        kept = tuple(symmetry for at, symmetry in enumerate(schema.symmetries) if at not in broken)
        return self.rest.build(replace(schema, symmetries=kept))


def _warnings(task: Task) -> list[str]:
    """Return what the teacher should know about the task itself."""
    faulty = [f"“{said}” may not mean what it seems to: {fault}." for said, fault in task.faults.items()]
    unplaced = [
        f"Nothing says where the objects of {feature.name!r} are, so it has to learn that too. "
        "Name their distance or their axes under 'position', or write 'position: []' if they have none."
        for feature in task.features
        if isinstance(feature.kind, Objects) and feature.position is None and not feature.kind.placing
    ]
    return faulty + unplaced


def _defined(task: Task, state: State) -> dict[str, float]:
    names = task.known(state)
    return {name: names[name] for name in task.define}


def _ends(values: Sequence[float]) -> tuple[float, float]:
    """Return a number under all finite values, and one over them."""
    finite = [value for value in values if abs(value) < 1e30] or [0.0]
    margin = _BEYOND * (max(finite) - min(finite) or abs(finite[0]) or 1)
    return min(finite) - margin, max(finite) + margin
