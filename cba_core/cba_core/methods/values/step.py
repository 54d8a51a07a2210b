"""The step for actions with real values."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from cba_core.arrays import Array
from cba_core.method import Lesson, Model
from cba_core.methods.examples import Standardiser, spans
from cba_core.methods.pipeline import Pipeline, Settings, Step
from cba_core.methods.schema import Schema, UniqueNames, as_sensed
from cba_core.methods.values.fitted import Mode, ValueModel
from cba_core.methods.values.headway import HeadwayCheck
from cba_core.task.choice import Choice

_LOOP_LESSONS = 2000  # bounds the size of a frozen file
_BAR = 1.0  # it asks where its doubt exceeds the tolerance


class ValueStep(Step):
    """Hands on each mode of an action as a plain label, and adds the values to the label that the rest chooses."""

    def __init__(self, schema: Schema, rest: Pipeline) -> None:
        # Fitting needs scipy, which a robot that only runs a frozen policy need not have.
        from cba_core.methods.values.mode_fitter import ModeFitter

        super().__init__(schema, rest)
        seed = rest.settings.seed
        self._fitters = {name: ModeFitter(schema, action, seed) for name, action in schema.valued.items()}
        self._next_for = lru_cache(2)(self._build_next)
        self._next_for(schema.actions)

    @staticmethod
    def is_needed(schema: Schema, settings: Settings) -> bool:
        return bool(schema.valued) and not getattr(settings.factory, "takes_values", False)

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        states = np.array([lesson.state for lesson in lessons], dtype=float)
        standardise = Standardiser.of(self.schema, states)
        modes, labels = self._modes(lessons, standardise(states))
        replaced = {mode.action for mode in modes}
        actions = (
            *(name for name in self.schema.actions if name not in replaced),
            *(mode.label for mode in modes),
        )
        taught = [replace(one, action=Choice(label)) for one, label in zip(lessons, labels, strict=True)]
        valued = ValueModel(self._next_for(actions).fit(taught), standardise, tuple(modes), _BAR)
        choices = tuple(lesson.action for lesson in lessons[-_LOOP_LESSONS:])
        return HeadwayCheck(valued, spans(self.schema, states), states[-_LOOP_LESSONS:], choices)

    def _modes(self, lessons: Sequence[Lesson], points: Array) -> tuple[list[Mode], list[str]]:
        """Return the modes of all actions, and each lesson's label: that of its mode, or its plain action."""
        modes = []
        labels = [lesson.action.action for lesson in lessons]
        unique = UniqueNames(self.schema.actions)
        for action, fitter in self._fitters.items():
            if rows := [row for row, label in enumerate(labels) if label == action]:
                own_modes, own_labels = fitter.fit([lessons[row] for row in rows], points[rows], unique)
                modes += own_modes
                for row, label in zip(rows, own_labels, strict=True):
                    labels[row] = label
        return modes, labels

    def _build_next(self, labels: Sequence[str]) -> Step:
        sensed = self.schema.with_columns(map(as_sensed, self.schema.columns))
        return self.rest.build(sensed.with_labels(labels))
