"""Fits a Gaussian process to values that stop at -1 and 1.

An answer at a limit says only "at least this much". Expectation propagation (Minka, 2001) stands a noisy value in
for it, so a controller that saturates is as easy to learn as one that does not. scikit-learn's has no such values.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize
from scipy.special import log_ndtr

from cba_core.arrays import Array
from cba_core.methods.values.fitted import GaussianProcess, Kernel

_ROUNDS = 6  # of propagation
_DAMPING = 0.7  # of each round
_TURNS = 3  # of propagating and tuning, one after the other
_STEPS = 12  # of tuning, in each turn
_AT_LIMIT = 0.6  # of the tolerance: an answer this near to a limit is taken to be at it
_VAGUE = 1e-3  # the least precision of a stand-in
# The mean and deviation of the logarithm of the slopes, the scales, the height, and the noise in tolerances.
_SLOPE, _SCALE, _HEIGHT, _NOISE = (-0.7, 1.5), (-1.2, 1.0), (-0.7, 1.2), (-1.4, 0.8)


@dataclass(frozen=True)
class Hyperparameters:
    """Holds the kernel and the noise of a Gaussian process."""

    kernel: Kernel
    noise: float


class ProcessFitter:
    """Fits a Gaussian process to one parameter's values in some lessons."""

    def __init__(self, points: Array, values: Array, tolerance: float) -> None:
        self._points = points
        self._values = values
        self._tolerance = tolerance
        self._edge = max(1 - _AT_LIMIT * tolerance, 0.5)
        self._sides = np.sign(values) * (np.abs(values) >= self._edge)
        self._free = self._sides == 0

    def tuned(self) -> Hyperparameters:
        """Return the likeliest settings, given the lessons and a loose prior."""
        width = self._points.shape[1]
        centre, spread = np.repeat([_SLOPE, _SCALE, _HEIGHT, _NOISE], [width, width, 1, 1], axis=0).T
        logs = centre
        gaps = np.square(self._points[:, None] - self._points).reshape(-1, width)
        bounds = np.column_stack([centre - 4 * spread, centre + 3 * spread])
        for _ in range(1 if self._free.all() else _TURNS):
            stand_ins = self._stand_ins(self._settings(logs))
            steps = {"maxiter": _STEPS * (_TURNS if self._free.all() else 1), "ftol": 1e-4}
            given = (*stand_ins, gaps, centre, spread)
            logs = minimize(self._surprise, logs, given, "L-BFGS-B", True, bounds=bounds, options=steps).x
        return self._settings(logs)

    def curve(self, settings: Hyperparameters) -> GaussianProcess:
        targets, noises = self._stand_ins(settings)
        root = _inverse_root(settings.kernel(self._points, self._points), noises)
        return GaussianProcess(settings.kernel, root @ (root.T @ targets), root)

    def left_out(self, settings: Hyperparameters) -> tuple[Array, Array]:
        """Return, for each lesson, the mean and variance that the others give it."""
        targets, noises = self._stand_ins(settings)
        return _left_out(settings.kernel(self._points, self._points), targets, noises)

    def _settings(self, logs: Array) -> Hyperparameters:
        *sizes, height, noise = np.exp(logs).tolist()
        slopes, scales = np.reshape(sizes, (2, -1))
        return Hyperparameters(Kernel(slopes, scales, height), noise * self._tolerance)

    def _stand_ins(self, settings: Hyperparameters) -> tuple[Array, Array]:
        """Return a value and a variance that stand in for each lesson."""
        noise = settings.noise**2
        sides = self._sides
        precisions = np.where(self._free, 1 / noise, 1.0)
        shifts = precisions * np.where(self._free, self._values, 1.5 * sides)
        covariance = settings.kernel(self._points, self._points)
        for _ in range(0 if self._free.all() else _ROUNDS):
            mean, variance = _left_out(covariance, shifts / precisions, 1 / precisions)
            deviation = np.sqrt(variance + noise)
            z = (sides * mean - 1 + (1 - self._edge) / 2) / deviation
            ratio = np.exp(-z * z / 2 - log_ndtr(z)) / math.sqrt(math.tau)
            bend = ratio * (ratio + z) / deviation**2
            wanted = np.maximum(bend / np.maximum(1 - bend * variance, 1e-9), _VAGUE)
            slope = sides * ratio / deviation
            step = _DAMPING * ~self._free
            precisions += step * (wanted - precisions)
            shifts += step * ((mean + variance * slope) * wanted + slope - shifts)
        return shifts / precisions, 1 / precisions

    def _surprise(
        self, logs: Array, targets: Array, noises: Array, gaps: Array, centre: Array, spread: Array
    ) -> tuple[float, Array]:
        """Return minus the logarithm of the posterior, and its gradient."""
        settings = self._settings(logs)
        points = self._points
        kernel = settings.kernel
        bumps = kernel.height**2 * np.exp(-gaps @ kernel.scales**2 / 2).reshape(len(points), -1)
        covariance = 1 + (points * kernel.slopes**2) @ points.T + bumps
        root = _inverse_root(covariance, np.where(self._free, settings.noise**2, noises))
        inverse = root @ root.T
        weights = inverse @ targets
        pull = inverse - np.outer(weights, weights)
        gradient = [
            kernel.slopes**2 * ((pull @ points) * points).sum(axis=0),
            -((pull * bumps).ravel() @ gaps) * kernel.scales**2 / 2,
            [(pull * bumps).sum(), settings.noise**2 * pull.diagonal()[self._free].sum()],
        ]
        scores = (logs - centre) / spread
        surprise = targets @ weights / 2 - np.log(root.diagonal()).sum() + scores @ scores / 2
        return float(surprise), np.concatenate(gradient) + scores / spread


def _inverse_root(covariance: Array, noises: Array) -> Array:
    steadied = noises + 1e-9 * covariance.diagonal()
    return lapack.dtrtri(np.linalg.cholesky(covariance + np.diag(steadied)), lower=True)[0].T


def _left_out(covariance: Array, targets: Array, noises: Array) -> tuple[Array, Array]:
    root = _inverse_root(covariance, noises)
    own = np.square(root).sum(axis=1)
    return targets - root @ (root.T @ targets) / own, np.maximum(1 / own - noises, 1e-9)
