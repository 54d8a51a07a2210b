"""The imitation paper's method: a Gaussian mixture for each action, and a threshold that the teacher sets."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy.special import expit, logit

from cba_core.errors import InputError
from cba_core.method import Decision, Lesson, Model
from cba_core.methods.baselines.automatic import check_positive
from cba_core.methods.baselines.gate import FOLDS
from cba_core.methods.confidence import best_two, leeway
from cba_core.methods.examples import Array, Examples, Standardiser, milestone
from cba_core.task import State, Task

_POINTS_PER_COMPONENT = 3
_MOST_ROUNDS, _SMALLEST_GAIN = 50, 0.01
_COMPONENT_COUNTS = (1, 2, 3, 4, 6, 8, 11, 15, 20)


class Gmm:
    """Asks below a confidence of `threshold`, which the autonomy setting moves while a session runs.

    `smoothing` is added to each Gaussian's variance, in units of the features' own variance.
    """

    def __init__(self, task: Task, seed: int, threshold: float = 0.5, smoothing: float = 0.03) -> None:
        check_positive(smoothing=smoothing)
        if not 0 < threshold < 1:
            raise InputError(f"threshold: expected a number between 0 and 1, got {threshold!r}")
        self._task = task
        self._seed = seed
        self._threshold = threshold
        self._smoothing = smoothing
        # An input changes the data of one action only.
        self._mixture = lru_cache(maxsize=2 * len(task.actions))(self._fit_mixture)
        self._components = lru_cache(maxsize=2 * len(task.actions))(self._count_components)

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        examples = Examples.of(self._task, lessons)
        spread = tuple(Standardiser(self._task, examples.states[: milestone(len(lessons), 2)]).spread)
        mixtures = [
            self._mixture(tuple(lesson.state for lesson in lessons if lesson.action == action), spread)
            for action in examples.actions
        ]
        return Mixtures(examples.actions, np.array(spread), mixtures, self._threshold)

    def _fit_mixture(self, states: tuple[State, ...], spread: State) -> "Mixture":
        components = self._components(states[: milestone(len(states), 1.3)], spread)
        return self._em(np.array(states) / spread, components)

    def _count_components(self, states: tuple[State, ...], spread: State) -> int:
        points = np.array(states) / spread
        folds = [np.arange(len(points)) % FOLDS == fold for fold in range(FOLDS)]
        if len(points) < 2 * _POINTS_PER_COMPONENT:
            return 1
        scores: list[float] = []
        for count in _COMPONENT_COUNTS:
            if count * _POINTS_PER_COMPONENT > len(points) or (
                scores and np.argmax(scores) < len(scores) - 2
            ):
                break
            scores.append(
                sum(self._em(points[~held], count).log_density(points[held]).sum() for held in folds)
            )
        return _COMPONENT_COUNTS[np.argmax(scores)]

    def _em(self, points: Array, components: int) -> "Mixture":
        """scikit-learn's own EM loops over the components, which is too slow to run after each input."""
        owners = _first_owners(points, components, np.random.default_rng(self._seed))
        shares = (owners == np.unique(owners)[:, None]).astype(float)
        fit = -math.inf
        for _ in range(_MOST_ROUNDS):
            sizes = shares.sum(axis=1) + 1e-9
            means = shares @ points / sizes[:, None]
            offsets = points - means[:, None]
            covariances = (offsets.transpose(0, 2, 1) * shares[:, None]) @ offsets / sizes[:, None, None]
            mixture = Mixture(
                sizes / len(points), means, covariances + self._smoothing * np.eye(points.shape[1])
            )
            if len(sizes) == 1:
                break
            joint = mixture.log_joint(points)
            densities = np.logaddexp.reduce(joint, axis=0)
            if densities.mean() - fit < _SMALLEST_GAIN:
                break
            shares, fit = np.exp(joint - densities), densities.mean()
        return mixture


def _first_owners(points: Array, components: int, rng: np.random.Generator) -> Array:
    """Each point's nearest centre, of centres drawn as in k-means++."""
    distances = [np.square(points - points[rng.integers(len(points))]).sum(axis=1)]
    gaps = distances[0]
    while len(distances) < components and gaps.any():
        distances.append(np.square(points - points[rng.choice(len(points), p=gaps / gaps.sum())]).sum(axis=1))
        gaps = np.minimum(gaps, distances[-1])
    return np.argmin(distances, axis=0)


class Mixture:
    def __init__(self, weights: Array, means: Array, covariances: Array) -> None:
        variances, axes = np.linalg.eigh(covariances)
        variances = np.maximum(variances, 1e-9)
        self._means = means[:, None, :]
        self._whiten = axes / np.sqrt(variances)[:, None, :]
        self._peaks = (np.log(weights) - np.log(math.tau * variances).sum(axis=1) / 2)[:, None]

    def log_joint(self, points: Array) -> Array:
        whitened = (points - self._means) @ self._whiten
        return self._peaks - np.einsum("knd,knd->kn", whitened, whitened) / 2

    def log_density(self, points: Array) -> Array:
        return np.logaddexp.reduce(self.log_joint(points), axis=0)


@dataclass(frozen=True, eq=False)
class Mixtures:
    """Confidence is the best likelihood as a share of all, among them that of a state drawn at random."""

    actions: tuple[str, ...]
    spread: Array
    mixtures: Sequence[Mixture]
    threshold: float

    def _log_likelihoods(self, states: Sequence[State]) -> Array:
        points = np.array(states) / self.spread
        return np.array([mixture.log_density(points) for mixture in self.mixtures]).T

    def decide(self, state: State, autonomy: float) -> Decision:
        likelihoods = self._log_likelihoods([state])[0]
        best, second = best_two(likelihoods)
        at_random = -len(state) * math.log(12) / 2
        rivals = np.logaddexp.reduce(np.delete(likelihoods, best))
        odds = likelihoods[best] - np.logaddexp(rivals, at_random)
        ask = bool(odds < logit(self.threshold) - 3 * math.log(leeway(autonomy)))
        reason = "confident" if not ask else "torn" if rivals > at_random else "unfamiliar"
        rival = self.actions[second] if second != best else None
        return Decision(self.actions[best], float(expit(odds)), ask, reason, rival)

    def predict(self, states: Sequence[State]) -> list[str]:
        return [self.actions[best] for best in self._log_likelihoods(states).argmax(axis=1)]
