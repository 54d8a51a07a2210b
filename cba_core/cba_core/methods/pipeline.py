"""What a step of the chain is, and how a list of steps is run. `chain.py` has the list."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from cba_core import plugins
from cba_core.method import Lesson, Model
from cba_core.methods.schema import Schema


@dataclass(frozen=True)
class Settings:
    """Holds the name of the method that the user has chosen, with its seed and options."""

    name: str
    seed: int
    options: Mapping[str, Any]

    @property
    def factory(self) -> Any:
        """The class or function that builds the method."""
        return plugins.load("method", self.name)

    @property
    def is_whole_default(self) -> bool:
        """Whether it is `default` with its own model and gate. Only that has its own ways with objects and pictures."""
        return self.name == "default" and not self.options.keys() & {"model", "gate"}


class Step(ABC):
    """Prepares lessons for the steps after it, fits those, and wraps their model so that states are prepared alike.

    Unlike a transformer in scikit-learn, a step fits the rest itself. Some fit it twice, or to columns that they
    have chosen from the lessons. A step builds the rest once at the start, so that a wrong option shows at once.

    Args:
        schema: Describes the lessons that this step gets.
        rest: The steps after this one.
    """

    def __init__(self, schema: Schema, rest: "Pipeline") -> None:
        self.schema = schema
        self.rest = rest

    @staticmethod
    def is_needed(schema: Schema, settings: Settings) -> bool:
        """Return whether the step has anything to do for such lessons. If not, it is skipped."""
        return True

    @staticmethod
    def takes(schema: Schema, settings: Settings) -> Collection[int]:
        """Return the places of the values that this step needs as they are, so that no earlier one expands them."""
        return ()

    @abstractmethod
    def fit(self, lessons: Sequence[Lesson]) -> Model:
        """Return the model for some lessons. Earlier calls may speed this up, but must not change its result."""


@dataclass(frozen=True)
class Pipeline:
    """Runs some named steps in order. The last one must take any lessons."""

    steps: tuple[tuple[str, type[Step]], ...]
    settings: Settings

    def build(self, schema: Schema) -> Step:
        """Return the first step that such lessons need. It is given the steps after it."""
        for at, (_, step) in enumerate(self.steps):
            if step.is_needed(schema, self.settings):
                return step(schema, replace(self, steps=self.steps[at + 1 :]))
        raise ValueError(f"none of the steps {[name for name, _ in self.steps]} takes these lessons")

    def takes(self, schema: Schema) -> set[int]:
        """Return the places of the values that any of the steps needs as they are."""
        return {at for _, step in self.steps for at in step.takes(schema, self.settings)}
