"""The imitation paper's method: a Gaussian mixture for each action, and a threshold that the teacher sets."""

import math
from functools import lru_cache

import numpy as np

from cba_core.arrays import Array
from cba_core.kinds.values import State
from cba_core.methods.baselines.fitted import Mixture, Mixtures
from cba_core.methods.baselines.gates import FOLDS
from cba_core.methods.examples import Examples, Standardiser, check_positive, milestone
from cba_core.methods.parts import ModelAndGate, ModelPart
from cba_core.methods.schema import Schema

_POINTS_PER_COMPONENT = 3
_MOST_ROUNDS, _SMALLEST_GAIN = 50, 0.01
_COMPONENT_COUNTS = (1, 2, 3, 4, 6, 8, 11, 15, 20)


class Gmm(ModelAndGate):
    """Fits a mixture of Gaussians to each action, and asks under a threshold."""

    model = "gmm"
    gate = "threshold"


class GmmModel(ModelPart):
    """Fits a mixture of Gaussians to each action's states.

    `smoothing` is added to each Gaussian's variance, in units of the features' own variance.
    """

    def __init__(self, schema: Schema, seed: int, smoothing: float = 0.03) -> None:
        check_positive(smoothing=smoothing)
        self._schema = schema
        self._seed = seed
        self._smoothing = smoothing
        # An input changes the data of one action only.
        self._mixture = lru_cache(maxsize=2 * len(schema.actions))(self._fit_mixture)
        self._components = lru_cache(maxsize=2 * len(schema.actions))(self._count_components)

    def fit(self, examples: Examples) -> Mixtures:
        lessons = examples.lessons
        spread = tuple(Standardiser.of(self._schema, examples.states[: milestone(len(lessons), 2)]).spread)
        mixtures = [
            self._mixture(tuple(lesson.state for lesson in lessons if lesson.action == action), spread)
            for action in examples.actions
        ]
        return Mixtures(examples.actions, np.array(spread), tuple(mixtures))

    def _fit_mixture(self, states: tuple[State, ...], spread: State) -> Mixture:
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

    def _em(self, points: Array, components: int) -> Mixture:
        """Fit a mixture by EM. This takes 6 ms for 200 points and 6 components, and scikit-learn's `GaussianMixture` 21
        ms.

        Choosing the number of components runs it up to 27 times, while a robot waits for its answer to count.
        """
        owners = _first_owners(points, components, np.random.default_rng(self._seed))
        shares = (owners == np.unique(owners)[:, None]).astype(float)
        fit = -math.inf
        for _ in range(_MOST_ROUNDS):
            sizes = shares.sum(axis=1) + 1e-9
            means = shares @ points / sizes[:, None]
            offsets = points - means[:, None]
            covariances = (offsets.transpose(0, 2, 1) * shares[:, None]) @ offsets / sizes[:, None, None]
            mixture = _mixture(
                sizes / len(points), means, covariances + self._smoothing * np.eye(points.shape[1])
            )
            if len(sizes) == 1:
                break
            joint = mixture.log_joint(points)
            densities = np.logaddexp.reduce(joint, axis=0)
            if densities.mean() - fit < _SMALLEST_GAIN:
                break
            shares = np.exp(joint - densities)
            fit = densities.mean()
        return mixture


def _first_owners(points: Array, components: int, rng: np.random.Generator) -> Array:
    """Return each point's nearest centre, among centres that are drawn as in k-means++."""
    distances = [np.square(points - points[rng.integers(len(points))]).sum(axis=1)]
    gaps = distances[0]
    while len(distances) < components and gaps.any():
        distances.append(np.square(points - points[rng.choice(len(points), p=gaps / gaps.sum())]).sum(axis=1))
        gaps = np.minimum(gaps, distances[-1])
    return np.argmin(distances, axis=0)


def _mixture(weights: Array, means: Array, covariances: Array) -> Mixture:
    variances, axes = np.linalg.eigh(covariances)
    variances = np.maximum(variances, 1e-9)
    peaks = np.log(weights) - np.log(math.tau * variances).sum(axis=1) / 2
    return Mixture(means[:, None, :], axes / np.sqrt(variances)[:, None, :], peaks[:, None])
