"""The gate that the baselines share: ask when a state is unfamiliar, or the classifier is torn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from cba_core.method import Decision
from cba_core.methods.confidence import best_two, leeway
from cba_core.methods.examples import Array, Examples, Standardiser
from cba_core.task import State

# Maps standardised states to a confidence from 0 to 1 in each action.
Classifier = Callable[[Array], Array]
Trainer = Callable[[Array, Array], Classifier]

FOLDS = 3


class Neighbours:
    """A state is unfamiliar beyond `reach` times the mean distance between neighbouring demonstrations."""

    def __init__(self, points: Array, reach: float) -> None:
        self._tree = cKDTree(points)
        gaps = self._tree.query(points, k=2)[0][:, 1] if len(points) > 1 else np.zeros(1)
        self._limit = reach * gaps.mean() + 1e-9

    def unfamiliar(self, point: Array, autonomy: float) -> bool:
        return bool(self._tree.query(point)[0] > self._limit * leeway(autonomy) ** 0.5)


@dataclass(frozen=True, eq=False)
class GatedModel:
    actions: tuple[str, ...]
    standardise: Standardiser
    classify: Classifier
    neighbours: Neighbours
    threshold: Callable[[str, str], float]  # of the boundary between the best and the second-best action

    def decide(self, state: State, autonomy: float) -> Decision:
        point = self.standardise([state])
        confidences = self.classify(point)[0]
        best, second = best_two(confidences)
        action, rival, confidence = self.actions[best], self.actions[second], float(confidences[best])
        if self.neighbours.unfamiliar(point[0], autonomy):
            reason = "unfamiliar"
        elif 1 - confidence > (1 - self.threshold(action, rival)) * leeway(autonomy):
            reason = "torn"
        else:
            reason = "confident"
        return Decision(action, confidence, reason != "confident", reason, rival if second != best else None)

    def predict(self, states: Sequence[State]) -> list[str]:
        return [self.actions[best] for best in self.classify(self.standardise(states)).argmax(axis=1)]


def train_on_any(train: Trainer, points: Array, labels: Array, actions: int) -> Classifier:
    """Train with a column for every action, though some have no examples or only one action has any."""
    present, dense = np.unique(labels, return_inverse=True)
    inner = train(points, dense) if len(present) > 1 else lambda rows: np.ones((len(rows), 1))
    if len(present) == actions:
        return inner

    def classify(rows: Array) -> Array:
        confidences = np.zeros((len(rows), actions))
        confidences[:, present] = inner(rows)
        return confidences

    return classify


def boundary_thresholds(train: Trainer, points: Array, examples: Examples) -> dict[tuple[str, str], float]:
    """For each best and second-best action, the mean confidence of held-out points misclassified there."""
    mistakes: dict[tuple[str, str], list[float]] = {}
    labels, actions = examples.labels, examples.actions
    for fold in range(FOLDS if len(points) >= FOLDS else 0):
        held = np.arange(len(points)) % FOLDS == fold
        confidences = train_on_any(train, points[~held], labels[~held], len(actions))(points[held])
        for row in confidences[confidences.argmax(axis=1) != labels[held]]:
            best, second = best_two(row)
            mistakes.setdefault((actions[best], actions[second]), []).append(row[best])
    return {boundary: float(np.mean(values)) for boundary, values in mistakes.items()}
