"""The way from lessons to a decision, as a list of steps.

Lessons go down the list, and so does each state that the fitted model is asked about. A step that a task does not
need is skipped. At the end a model says how likely each action is, and a gate says whether to ask:
`gated.GatedModel.decide_all` joins the two, and `default.fitted.FittedDoubtGate` is the default gate.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from cba_core.errors import TooFewLessons
from cba_core.method import Lesson, Model
from cba_core.methods.chosen import MethodStep
from cba_core.methods.circles import AngleStep
from cba_core.methods.columns import ColumnStep
from cba_core.methods.growth.step import GrowthStep
from cba_core.methods.mirroring import MirrorStep
from cba_core.methods.objects.step import ObjectStep
from cba_core.methods.pipeline import Pipeline, Settings, Step
from cba_core.methods.places.step import PlaceStep
from cba_core.methods.schema import Schema
from cba_core.methods.sight.step import PictureStep
from cba_core.methods.stated.step import RuleStep
from cba_core.methods.thinning import ThinningStep
from cba_core.methods.values.step import ValueStep
from cba_core.task import Task
from cba_core.task.statements import Statement

STEPS: tuple[tuple[str, type[Step]], ...] = (
    ("rules", RuleStep),  # leaves out what rules decide, and adds the defined features
    ("growth", GrowthStep),  # completes the lessons from before the task gained a feature
    ("mirroring", MirrorStep),  # adds each lesson's images, if its symmetries cannot be folded
    ("thinning", ThinningStep),  # keeps a few hundred lessons, if they are slow to learn from
    (
        "places",
        PlaceStep,
    ),  # learns what an action points at, and turns each way of pointing into a plain label
    ("objects", ObjectStep),  # replaces each list by the terms that best explain the lessons
    ("angles", AngleStep),  # turns each angle into a point on a circle
    ("columns", ColumnStep),  # turns any other value into numbers, unless a later step takes it
    ("values", ValueStep),  # turns an action with values into a few plain ones, and adds the values
    ("pictures", PictureStep),  # fits a model and a gate that look at pictures, if any are left
    ("method", MethodStep),  # or else fits the chosen model and gate, or a user's own method
)


class Chain:
    """Fits a task's lessons through all of the steps."""

    def __init__(self, task: Task, settings: Settings) -> None:
        self.task = task
        self._pipeline = Pipeline(STEPS, settings)
        self._latest = self._built(())

    def fit(self, lessons: Sequence[Lesson], said: Iterable[Statement] = ()) -> Model:
        """Return the policy.

        Args:
            lessons: All that has been taught, oldest first. With a rule, no lesson is needed.
            said: The rules and definitions that the teacher has stated since the task was written.
        """
        said = tuple(said)
        built_for, first = self._latest
        if built_for != said:
            _, first = self._latest = self._built(said)
        if not lessons and not first.schema.task.rules:
            raise TooFewLessons("nothing has been taught")
        return first.fit(lessons)

    def _built(self, said: tuple[Statement, ...]) -> tuple[tuple[Statement, ...], Step]:
        return said, self._pipeline.build(Schema.of(self.task.told(said)))

    def __reduce__(self) -> Any:
        """Leave the steps out of a pickle. They hold caches, which cannot be pickled and need not be."""
        return Chain, (self.task, self._pipeline.settings)


def make_method(name: str, task: Task, seed: int, options: Mapping[str, Any] | None = None) -> Chain:
    """Return what fits a task's lessons.

    Args:
        name: The name of a method, such as `default` or `svm`.
        task: The task.
        seed: The seed of all that is random in a fit.
        options: The method's options. A wrong one raises `InputError` here.
    """
    return Chain(task, Settings(name, seed, options or {}))
