"""What the models that classify standardised states have in common."""

from abc import abstractmethod
from collections.abc import Callable

import numpy as np

from cba_core.arrays import Array
from cba_core.methods.baselines.fitted import StandardisedPredictor
from cba_core.methods.examples import Examples, Standardiser
from cba_core.methods.parts import ModelPart
from cba_core.methods.schema import Schema


class StandardisedModel(ModelPart):
    """Standardises the states, and leaves it to a subclass to train a classifier on them."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema

    @abstractmethod
    def train(self, points: Array, labels: Array) -> Callable[[Array], Array]:
        """Fit standardised states to the labels 0, 1, ..., of which there are at least two."""

    def fit(self, examples: Examples) -> StandardisedPredictor:
        return self.fit_some(examples, np.ones(len(examples.lessons), dtype=bool))

    def fit_some(self, examples: Examples, chosen: Array) -> StandardisedPredictor:
        standardise = Standardiser.of(self._schema, examples.states)
        known, labels = np.unique(examples.labels[chosen], return_inverse=True)
        classify = self.train(standardise(examples.states[chosen]), labels) if len(known) > 1 else None
        return StandardisedPredictor(examples.actions, standardise, known, classify)
