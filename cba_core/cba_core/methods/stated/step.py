"""The step that applies what a teacher has stated, so that only what the rules leave open is learned."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache, partial
from typing import NamedTuple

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
_REMEMBERED = 20_000  # states whose expressions need not be worked out again


class _Evaluated(NamedTuple):
    """Holds what a task's statements come to in one state."""

    defined: dict[str, float]
    rules: ActiveRules


class RuleStep(Step):
    """Leaves out the lessons that rules decide or forbid, and appends a column for each defined feature."""

    def __init__(self, schema: Schema, rest: Pipeline) -> None:
        super().__init__(schema, rest)
        self._task = schema.task
        self._evaluated = lru_cache(_REMEMBERED)(partial(_evaluate, schema.task))
        self._broken_in = lru_cache(_REMEMBERED)(self._find_broken)
        self._next_without = cache(self._build_next)
        self._next_without(frozenset())

    @staticmethod
    def is_needed(schema: Schema, settings: Settings) -> bool:
        return bool(schema.task.rules or schema.task.define or _warnings(schema.task))

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        left, findings = self._left_open(lessons)
        broken = self._broken_symmetries(left)
        if broken:
            left = with_images(left, [self.schema.transforms[at] for at in sorted(broken)])
        defined = [self._evaluated(lesson.state).defined for lesson in left]
        ends = np.array([_ends([values[name] for values in defined]) for name in self._task.define])
        ruled = RuleModel(self._task, None, ends.reshape(-1, 2), (*_warnings(self._task), *findings))
        extended = [
            replace(lesson, state=ruled.extended(lesson.state, values))
            for lesson, values in zip(left, defined, strict=True)
        ]
        with suppress(TooFewLessons):
            if extended:
                return replace(ruled, model=self._next_without(broken).fit(extended))
        return ruled

    def _left_open(self, lessons: Sequence[Lesson]) -> tuple[list[Lesson], list[str]]:
        """Return the lessons that the rules leave open, and a sentence on each rule that overrules some."""
        left = []
        overruled: Counter[Rule] = Counter()
        for lesson in lessons:
            rules = self._evaluated(lesson.state).rules
            if rule := rules.against(self._task, lesson.action):
                overruled[rule] += 1
            elif not rules.command:
                left.append(lesson)
        return left, [
            f"A rule overrules {count} of the lessons. {self._task.words.of(rule)}"
            for rule, count in overruled.items()
        ]

    def _broken_symmetries(self, lessons: Sequence[Lesson]) -> frozenset[int]:
        """Return the indices of the symmetries that change a defined feature in some lesson.

        The later steps would take that feature to stay as it is, so this step uses those symmetries up.
        """
        if not (self._task.define and self.schema.symmetries):
            return frozenset()
        return frozenset(at for lesson in lessons for at in self._broken_in(lesson.state))

    def _find_broken(self, state: State) -> set[int]:
        states = [state, *(transform.state(state) for transform in self.schema.transforms)]
        own, *images = (list(self._evaluated(one).defined.values()) for one in states)
        return {at for at, image in enumerate(images) if not np.allclose(own, image, equal_nan=True)}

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


def _evaluate(task: Task, state: State) -> _Evaluated:
    names = task.known(state)
    return _Evaluated({name: names[name] for name in task.define}, ActiveRules.of(task, names))


def _ends(values: Sequence[float]) -> tuple[float, float]:
    """Return a number under all finite values, and one over them."""
    finite = [value for value in values if abs(value) < 1e30] or [0.0]
    margin = _BEYOND * (max(finite) - min(finite) or abs(finite[0]) or 1)
    return min(finite) - margin, max(finite) + margin
