"""The baselines for real values once fitted: plain arrays that need only numpy, so that a frozen file can hold them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from cba_core.arrays import Array, squared_distances
from cba_core.enums import Reason
from cba_core.kinds.values import State
from cba_core.method import NO_CONTEXT, Context, Decision, Model, Wrapper
from cba_core.methods.baselines.fitted import Trees
from cba_core.methods.examples import Standardiser
from cba_core.methods.gated import leeway
from cba_core.task.action import Action
from cba_core.task.choice import Choice

# Takes standardised points. Returns the values of each, from -1 to 1, and the doubt about each.
Regressor = Callable[[Array], tuple[Array, Array]]


@dataclass(frozen=True, eq=False)
class ProcessRegressor:
    """A Gaussian process with an RBF kernel. Its doubt is its standard deviation, in tolerances."""

    height: float
    lengths: Array
    points: Array
    weights: Array
    whiten: Array  # the inverse of the Cholesky factor of the lessons' covariance
    tolerances: Array

    def __call__(self, points: Array) -> tuple[Array, Array]:
        # Differences keep their digits near a lesson, where the variance is itself a small difference.
        columns = zip((points / self.lengths).T, (self.points / self.lengths).T, strict=True)
        distances = sum(np.square(own[:, None] - shown) for own, shown in columns)
        alike = self.height * np.exp(-0.5 * distances)
        variances = self.height - np.square(alike @ self.whiten.T).sum(axis=1)
        return alike @ self.weights, np.sqrt(variances.clip(0)) / self.tolerances.min()


@dataclass(frozen=True, eq=False)
class TreeRegressor:
    """Regression trees. Their doubt is the spread of their votes, in tolerances."""

    trees: Trees
    tolerances: Array
    has_few_lessons: bool  # such trees agree everywhere, so their agreement means nothing

    def __call__(self, points: Array) -> tuple[Array, Array]:
        leaves = self.trees.leaves(points.astype(np.float32))
        votes = np.ascontiguousarray(self.trees.values[leaves.T])
        doubts = (votes.std(axis=0) / self.tolerances).max(axis=1)
        return votes.mean(axis=0), np.full(len(points), np.inf) if self.has_few_lessons else doubts


@dataclass(frozen=True, eq=False)
class NetworkRegressor:
    """A network of rectified units. Its doubt is the distance to the nearest lesson, in standard deviations."""

    weights: tuple[Array, ...]
    biases: tuple[Array, ...]
    points: Array

    def __call__(self, points: Array) -> tuple[Array, Array]:
        values = points @ self.weights[0] + self.biases[0]
        for weights, biases in zip(self.weights[1:], self.biases[1:], strict=True):
            values = np.maximum(values, 0) @ weights + biases
        nearest = squared_distances(points, self.points).min(axis=1).clip(0)
        return values, np.sqrt(nearest / self.points.shape[1])


@dataclass(frozen=True, eq=False)
class RegressionModel(Model):
    """Gives the values of one action, and asks where the regressor's doubt is over the threshold."""

    action: Action
    standardise: Standardiser
    regressor: Regressor
    threshold: float

    def decide_all(
        self, states: Sequence[State], autonomy: float, contexts: Sequence[Context]
    ) -> list[Decision]:
        bar = self.threshold * leeway(autonomy) ** 0.5
        values, doubts = self.regressor(self.standardise(states))
        decisions = []
        for row, doubt in zip(values.tolist(), doubts.tolist(), strict=True):
            pairs = zip(self.action.parameters, row, strict=True)
            named = {p.name: p.held((p.low + p.high + x * (p.high - p.low)) / 2) for p, x in pairs}
            reason = Reason.TORN if doubt > bar else Reason.CONFIDENT
            decisions.append(Decision(self.action.name, 1 / (1 + doubt), doubt > bar, reason, None, named))
        return decisions

    def predict(self, states: Sequence[State]) -> list[Choice]:
        decisions = self.decide_all(states, 1.0, [NO_CONTEXT] * len(states))
        return [Choice(self.action.name, decision.parameters) for decision in decisions]


@dataclass(frozen=True, eq=False)
class BinModel(Wrapper):
    """Turns each label of `model`, which is the number of a bin, into that bin's choice."""

    model: Model
    choices: tuple[Choice, ...]

    beliefs = Model.beliefs  # those of `model` are in bins, and not in choices

    def decide_all(
        self, states: Sequence[State], autonomy: float, contexts: Sequence[Context]
    ) -> list[Decision]:
        decisions = self.model.decide_all(states, autonomy, [NO_CONTEXT] * len(states))
        return [
            Decision.of(self.choices[int(one.action or 0)], one.confidence, one.ask, one.reason)
            for one in decisions
        ]

    def predict(self, states: Sequence[State]) -> list[Choice]:
        return [self.choices[int(label)] for label in self.model.predict(states)]
