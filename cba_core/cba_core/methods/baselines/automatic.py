"""Any classifier under the automatic thresholds of Confidence-Based Autonomy."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import lru_cache

from cba_core.errors import InputError
from cba_core.method import Lesson, Model
from cba_core.methods.baselines.gate import (
    Classifier,
    GatedModel,
    Neighbours,
    boundary_thresholds,
    train_on_any,
)
from cba_core.methods.examples import Array, Examples, Standardiser, milestone
from cba_core.task import Task


def check_positive(**options: float) -> None:
    for name, value in options.items():
        if not 0 < value < float("inf"):
            raise InputError(f"{name}: expected a number above 0, got {value!r}")


class AutomaticThresholds(ABC):
    def __init__(self, task: Task, reach: float) -> None:
        check_positive(reach=reach)
        self._task = task
        self._reach = reach
        self._thresholds = lru_cache(maxsize=2)(self._cross_validate)

    @abstractmethod
    def train(self, points: Array, labels: Array) -> Classifier:
        """Fit standardised states to the labels 0, 1, ..., of which there are at least two."""

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        examples = Examples.of(self._task, lessons)
        standardise = Standardiser(self._task, examples.states)
        points = standardise(examples.states)
        thresholds = self._thresholds(tuple(lessons[: milestone(len(lessons))]))
        return GatedModel(
            examples.actions,
            standardise,
            train_on_any(self.train, points, examples.labels, len(examples.actions)),
            Neighbours(points, self._reach),
            lambda best, second: thresholds.get((best, second), 0.0),
        )

    def _cross_validate(self, lessons: Sequence[Lesson]) -> dict[tuple[str, str], float]:
        examples = Examples.of(self._task, lessons)
        points = Standardiser(self._task, examples.states)(examples.states)
        return boundary_thresholds(self.train, points, examples)
