"""The decisions of a policy that rules are to imitate, and what those rules may speak of."""

from collections.abc import Sequence

import numpy as np

from cba_core.explain.deciding import terms_of
from cba_core.explain.pointing import Pointing
from cba_core.explain.quantities import quantities
from cba_core.explain.quantity import Quantity
from cba_core.kinds.values import State
from cba_core.method import Model
from cba_core.methods.places.fitted import place_model
from cba_core.methods.schema import Schema
from cba_core.methods.values.grouping import classes
from cba_core.task import Task


class Cases:
    """Holds states, and a label for what the policy chose in each. Rules are fitted to the first `count` alone."""

    def __init__(
        self, task: Task, states: Sequence[State], choices: Sequence[str], count: int, model: Model | None
    ) -> None:
        self.task, self._states = task, states
        self.chosen = [task.choice(choice) for choice in choices]
        self.fit, self.test = np.split(np.arange(len(states)), [count])
        self.labels = np.array([task.place(choice) for choice in self.chosen])
        self.outcomes = list(task.actions)  # the words for each label
        self.vocabulary = task.words.vocabulary
        self._terms = terms_of(model) if model else ()
        self._of_pointing: Sequence[Quantity] = ()
        pointer, converted = place_model(model, states) if model and task.points_at_things else (None, states)
        self.is_pointing = bool(pointer)
        if pointer:
            pointing = Pointing(task, pointer, converted)
            self.labels, self.outcomes = pointing.labels, pointing.phrases
            self._of_pointing = pointing.quantities()
            self.vocabulary = {**self.vocabulary, **pointing.vocabulary}
        self._alike = self.labels if task.points_at_things else classes(Schema.of(task), self.chosen)

    def quantities(self, searching: bool) -> list[Quantity]:
        """Return all that rules may speak of. If it is `searching`, that includes terms that the policy lacks."""
        return [*self._of_pointing, *quantities(self.task, self._states, self._alike, self._terms, searching)]
