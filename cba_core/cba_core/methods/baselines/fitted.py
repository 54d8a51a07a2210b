"""The baselines once fitted: plain arrays that need only numpy, so that a frozen file can hold them.

They are also quicker: with 200 lessons, `PairwiseSvm` decides in 0.06 ms and `SVC.decision_function` in 0.6 ms.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from cba_core.arrays import Array, squared_distances
from cba_core.enums import Reason
from cba_core.kinds.values import State
from cba_core.method import Context
from cba_core.methods.examples import Standardiser
from cba_core.methods.gated import best_two, leeway


@dataclass(frozen=True, eq=False)
class StandardisedPredictor:
    """A classifier of standardised states, which knows the actions at `known`. With one, there is none."""

    actions: tuple[str, ...]
    standardise: Standardiser
    known: Array
    classify: Callable[[Array], Array] | None

    def __call__(self, states: Sequence[State]) -> Array:
        beliefs = np.zeros((len(states), len(self.actions)))
        beliefs[:, self.known] = self.classify(self.standardise(states)) if self.classify else 1
        return beliefs


@dataclass(frozen=True, eq=False)
class PairwiseSvm:
    """A one-against-one SVM. An action's confidence is that of its worst duel with another."""

    gamma: float
    vectors: Array
    weights: Array
    offsets: Array

    def margins(self, points: Array) -> Array:
        kernel = np.exp(-self.gamma * squared_distances(points, self.vectors))
        flat = kernel @ self.weights.reshape(len(self.vectors), -1)
        return flat.reshape(-1, *self.offsets.shape) + self.offsets

    def __call__(self, points: Array) -> Array:
        return np.exp(-np.logaddexp(0, -2 * self.margins(points).min(axis=2)))


@dataclass(frozen=True, eq=False)
class Trees:
    """Holds the nodes of all trees in one row. A leaf is its own child, so that all paths are followed side by side."""

    roots: Array
    depth: int
    features: Array
    thresholds: Array
    children: Array
    values: Array  # for each node, the share of each label or the mean of each value

    def __call__(self, points: Array) -> Array:
        return self.values[self.leaves(points)].mean(axis=1)

    def leaves(self, points: Array) -> Array:
        """Return the node at which each point ends in each tree."""
        flat = points.ravel()
        starts = np.arange(0, points.size, points.shape[1])[:, None]
        nodes = np.tile(self.roots, (len(points), 1))
        children = self.children.ravel()
        for _ in range(self.depth):
            nodes = children[2 * nodes + (flat[starts + self.features[nodes]] > self.thresholds[nodes])]
        return nodes


@dataclass(frozen=True, eq=False)
class Mixture:
    """Gives the density of a mixture of Gaussians."""

    means: Array
    whiten: Array
    peaks: Array

    def log_joint(self, points: Array) -> Array:
        whitened = (points - self.means) @ self.whiten
        return self.peaks - np.einsum("knd,knd->kn", whitened, whitened) / 2

    def log_density(self, points: Array) -> Array:
        return np.logaddexp.reduce(self.log_joint(points), axis=0)


@dataclass(frozen=True, eq=False)
class Mixtures:
    """Holds a mixture for each action.

    Confidence is a likelihood as a share of all, among them that of a state drawn at random.
    """

    actions: tuple[str, ...]
    spread: Array
    mixtures: tuple[Mixture, ...]

    def __call__(self, states: Sequence[State]) -> Array:
        points = np.array(states) / self.spread
        likelihoods = np.array([mixture.log_density(points) for mixture in self.mixtures]).T
        # Far from every mixture the likelihoods are raised together, or all would round to 0.
        best = likelihoods.max(axis=1, keepdims=True)
        likelihoods = likelihoods - best + np.maximum(best, -500)
        at_random = -points.shape[1] * math.log(12) / 2
        return np.exp(
            likelihoods - np.logaddexp(np.logaddexp.reduce(likelihoods, axis=1), at_random)[:, None]
        )


@dataclass(frozen=True, eq=False)
class DistanceGate:
    """Asks beyond `limit` from every demonstration, or under the threshold of the best and second-best action."""

    standardise: Standardiser
    points: Array
    limit: float
    thresholds: Array

    def __call__(
        self, states: Sequence[State], beliefs: Array, autonomy: float, contexts: Sequence[Context]
    ) -> list[str]:
        rows = zip(self.standardise(states), beliefs, strict=True)
        return [self._reason(point, belief, leeway(autonomy)) for point, belief in rows]

    def _reason(self, point: Array, belief: Array, slack: float) -> str:
        offsets = self.points - point
        if np.einsum("nd,nd->n", offsets, offsets).min() > self.limit**2 * slack:
            return Reason.UNFAMILIAR
        best, second = best_two(belief)
        return (
            Reason.TORN
            if 1 - belief[best] > (1 - self.thresholds[best, second]) * slack
            else Reason.CONFIDENT
        )


@dataclass(frozen=True, eq=False)
class ConfidenceGate:
    """Asks under a confidence. A state is unfamiliar if most of the doubt is in no action at all."""

    threshold: float

    def __call__(
        self, states: Sequence[State], beliefs: Array, autonomy: float, contexts: Sequence[Context]
    ) -> list[str]:
        odds = self.threshold / (1 - self.threshold) / leeway(autonomy) ** 3
        reasons: list[str] = []
        for best, total in zip(beliefs.max(axis=1), beliefs.sum(axis=1), strict=True):
            if best >= odds / (1 + odds):
                reasons.append(Reason.CONFIDENT)
            elif total - best > 1 - total:
                reasons.append(Reason.TORN)
            else:
                reasons.append(Reason.UNFAMILIAR)
        return reasons
