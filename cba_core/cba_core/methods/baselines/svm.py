"""The scalability paper's method: a one-against-one RBF SVM with automatic thresholds."""

from itertools import combinations

import numpy as np
from scipy.special import expit
from sklearn.svm import SVC

from cba_core.methods.baselines.automatic import AutomaticThresholds, check_positive
from cba_core.methods.baselines.gate import Classifier
from cba_core.methods.examples import Array, squared_distances
from cba_core.task import Task


class Svm(AutomaticThresholds):
    """`c` is the SVM's penalty, and `gamma` its kernel's sharpness times the number of features."""

    def __init__(
        self, task: Task, seed: int, c: float = 100.0, gamma: float = 3.0, reach: float = 3.0
    ) -> None:
        check_positive(c=c, gamma=gamma)
        super().__init__(task, reach)
        self._c = c
        self._gamma = gamma / len(task.features)

    def train(self, points: Array, labels: Array) -> Classifier:
        return Duels(SVC(C=self._c, gamma=self._gamma).fit(points, labels))


class Duels:
    """A fitted SVC as plain arrays. An action's confidence is that of its worst duel with another."""

    def __init__(self, svc: SVC) -> None:
        self._gamma = svc.gamma
        self._vectors = svc.support_vectors_
        count = len(svc.classes_)
        owner = np.repeat(np.arange(count), svc.n_support_)
        # scikit-learn flips the sign when there are only two classes.
        sign = -1.0 if count == 2 else 1.0
        self._weights = np.zeros((len(owner), count, count))
        self._offsets = np.diag(np.full(count, np.inf))
        for (a, b), offset in zip(combinations(range(count), 2), svc.intercept_, strict=True):
            weights = sign * (svc.dual_coef_[b - 1] * (owner == a) + svc.dual_coef_[a] * (owner == b))
            self._weights[:, a, b], self._weights[:, b, a] = weights, -weights
            self._offsets[a, b], self._offsets[b, a] = sign * offset, -sign * offset

    def margins(self, points: Array) -> Array:
        kernel = np.exp(-self._gamma * squared_distances(points, self._vectors))
        flat = kernel @ self._weights.reshape(len(self._vectors), -1)
        return flat.reshape(-1, *self._offsets.shape) + self._offsets

    def __call__(self, points: Array) -> Array:
        return expit(2 * self.margins(points).min(axis=2))
