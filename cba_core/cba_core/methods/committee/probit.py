"""Bayesian boundaries, for many pairs of actions at once.

This is probit regression by expectation propagation, with a spike-and-slab prior that lets most terms drop
out, and a small chance that any label is a slip. Each example's cavity distribution is the posterior without
it, so a leave-one-out test of every boundary comes free.
"""

import math

import numpy as np
from scipy.special import expit, logit, ndtr

from cba_core.methods.committee.bases import Basis
from cba_core.methods.examples import Array

_SLIP = 0.01
_SLAB = 300.0  # the prior variance of a weight: a teacher's boundaries are sharp
_ROUNDS = 11
_TINY = 1e-9


class Boundaries:
    def __init__(self, basis: Basis, points: Array, rows: Array, sides: Array) -> None:
        """Each pair learns from its `rows` of `points`, whose `sides` are 1 or -1, or 0 for padding."""
        self._basis = basis
        chances = np.concatenate([[1.0], basis.chances])
        slabs = _SLAB * np.concatenate([[2.0], np.full(len(basis.chances), basis.size)])
        design = self._design(points[rows.ravel()]).reshape(*rows.shape, -1) * sides[..., None]
        self._means, self._covariances, self.held_out = _propagate(design, sides != 0, chances, slabs)

    def _design(self, points: Array) -> Array:
        return np.concatenate([np.ones((len(points), 1)), self._basis.terms(points)], axis=1)

    def __call__(self, points: Array) -> Array:
        """For each pair and point, the belief that the point is on side 1."""
        design = self._design(points)
        variances = ((design @ self._covariances) * design).sum(axis=2)
        return ndtr(self._means @ design.T / np.sqrt(1 + np.abs(variances)))


def _propagate(design: Array, real: Array, chances: Array, slabs: Array) -> tuple[Array, Array, Array]:
    transposed, diagonal = design.transpose(0, 2, 1), np.arange(design.shape[2])
    # Gaussian stand-ins, as precision and precision times mean: one for each example and each weight's prior.
    examples = np.zeros((2, *real.shape))
    priors = np.zeros((2, len(design), len(diagonal)))
    priors[0] = 1 / (chances * slabs)
    log_odds = logit(np.minimum(chances, 1 - _TINY))
    for round_ in range(_ROUNDS + 1):
        precision = (transposed * examples[0][:, None]) @ design
        precision[:, diagonal, diagonal] += priors[0]
        covariances = np.linalg.inv(precision)
        means = covariances @ (transposed @ examples[1][..., None] + priors[1][..., None])
        variances = np.einsum("pnd,pnd->pn", design @ covariances, design)
        wanted, held_out = _match_examples(*_cavity((design @ means)[..., 0], variances, examples))
        step = 0.6 - 0.3 * round_ / _ROUNDS
        examples += step * (wanted * real - examples)
        if round_ >= 2 and chances.min() < 1:
            cavity = _cavity(means[..., 0], covariances[:, diagonal, diagonal], priors)
            priors += step * (_match_priors(*cavity, log_odds, slabs) - priors)
    return means[..., 0], covariances, held_out


def _cavity(means: Array, variances: Array, own: Array) -> tuple[Array, Array]:
    precisions = 1 / np.maximum(variances, _TINY)
    return np.maximum(precisions - own[0], _TINY), means * precisions - own[1]


def _match_examples(precision: Array, shift: Array) -> tuple[Array, Array]:
    variance = 1 / precision
    mean, deviation = shift * variance, np.sqrt(variance + 1)
    z = mean / deviation
    likelihood = _SLIP + (1 - 2 * _SLIP) * ndtr(z)
    slope = (1 - 2 * _SLIP) / math.sqrt(math.tau) * np.exp(-z * z / 2) / (likelihood * deviation)
    curvature = np.maximum(slope * (slope + z / deviation), 0)
    wanted = curvature / np.maximum(1 - curvature * variance, _TINY)
    return np.array([wanted, (mean + variance * slope) * wanted + slope]), likelihood


def _match_priors(precision: Array, shift: Array, log_odds: Array, slabs: Array) -> Array:
    variance = 1 / (precision + 1 / slabs)
    mean = variance * shift
    included = expit(log_odds + (np.log(variance / slabs) + mean * shift) / 2)
    mixed = included * (variance + (1 - included) * mean * mean) + _TINY
    wanted = np.minimum(np.maximum(1 / mixed - precision, 0.3 / slabs), 1e3)
    return np.array([wanted, included * mean * (wanted + precision) - shift])
