"""Bayesian boundaries, for many pairs of actions at once.

This is probit regression by expectation propagation (Minka, 2001), with a spike-and-slab prior that lets most
terms drop out (Hernández-Lobato et al., 2010), and a small chance that any label is a slip. It also gives the
evidence: how likely the labels were, before they were seen, if the boundary has this shape.
"""

import math

import numpy as np
from scipy.special import expit, logit, ndtr

from cba_core.arrays import Array
from cba_core.methods.default.committee.bases import Basis
from cba_core.methods.default.committee.fitted import Boundaries, design

_SLIP = 0.01  # that a label is wrong far from the boundary; near it, the probit allows for more
_SLAB = 1500.0  # the prior variance of a weight: a teacher's boundaries are sharp
_ROUNDS = 11  # bounds the time of a fit
_FIRST_STEP, _SLOWING = 0.6, 0.3  # all examples are updated at once, which swings unless it is damped
_WARM_UP = 2  # rounds before any term may drop out
_TINY = 1e-9


def fit_boundaries(basis: Basis, points: Array, rows: Array, sides: Array) -> tuple[Boundaries, Array]:
    """Fit a boundary for each pair of labels.

    Each pair learns from its `rows` of `points`, whose `sides` are 1 or -1, or 0 for padding. The evidence for each
    pair is returned too.
    """
    chances = np.concatenate([[1.0], basis.chances])
    slabs = _SLAB * np.concatenate([[2.0], np.full(len(basis.chances), basis.size)])
    terms = design(basis.terms, points[rows.ravel()]).reshape(*rows.shape, -1) * sides[..., None]
    means, covariances, evidence = _propagate(terms, sides != 0, chances, slabs)
    return Boundaries(basis.terms, means, covariances, _SLAB * basis.size * basis.partial), evidence


def _propagate(design: Array, real: Array, chances: Array, slabs: Array) -> tuple[Array, Array, Array]:
    transposed = design.transpose(0, 2, 1)
    diagonal = np.arange(design.shape[2])
    # Gaussian stand-ins, as precision and precision times mean: one for each example and each weight's prior.
    examples = np.zeros((2, *real.shape))
    priors = np.zeros((2, len(design), len(diagonal)))
    priors[0] = 1 / (chances * slabs)
    for round_ in range(_ROUNDS + 1):
        precision = (transposed * examples[0][:, None]) @ design
        precision[:, diagonal, diagonal] += priors[0]
        covariances = np.linalg.inv(precision)
        means = covariances @ (transposed @ examples[1][..., None] + priors[1][..., None])
        variances = np.einsum("pnd,pnd->pn", design @ covariances, design)
        without_example = _cavity((design @ means)[..., 0], variances, examples)
        without_prior = _cavity(means[..., 0], covariances[:, diagonal, diagonal], priors)
        wanted, likelihoods = _match_examples(*without_example)
        if round_ == _ROUNDS:
            break
        step = _FIRST_STEP - _SLOWING * round_ / _ROUNDS
        examples += step * (wanted * real - examples)
        if round_ >= _WARM_UP and chances.min() < 1:
            priors += step * (_match_priors(without_prior, chances, slabs) - priors)

    evidence = ((means * (precision @ means)).sum(axis=(1, 2)) - np.linalg.slogdet(precision)[1]) / 2
    of_examples = np.log(likelihoods) + _log_area(without_example) - _log_area(without_example + examples)
    of_priors = np.log(chances) + np.logaddexp(_gain(without_prior, slabs), -logit(chances))
    of_priors -= _log_area(without_prior + priors)
    return means[..., 0], covariances, evidence + (of_examples * real).sum(axis=1) + of_priors.sum(axis=1)


def _cavity(means: Array, variances: Array, own: Array) -> Array:
    """Return what is believed without each one's own stand-in."""
    precisions = 1 / np.maximum(variances, _TINY)
    return np.array([np.maximum(precisions - own[0], _TINY), means * precisions - own[1]])


def _log_area(gaussian: Array) -> Array:
    precision, shift = gaussian
    return (shift * shift / precision - np.log(precision)) / 2


def _gain(cavity: Array, slabs: Array) -> Array:
    """Return how much likelier, as a logarithm, the examples are with each term than without it."""
    return _log_area(np.array([cavity[0] + 1 / slabs, cavity[1]])) - np.log(slabs) / 2


def _match_examples(precision: Array, shift: Array) -> tuple[Array, Array]:
    variance = 1 / precision
    mean = shift * variance
    deviation = np.sqrt(variance + 1)
    z = mean / deviation
    likelihood = _SLIP + (1 - 2 * _SLIP) * ndtr(z)
    slope = (1 - 2 * _SLIP) / math.sqrt(math.tau) * np.exp(-z * z / 2) / (likelihood * deviation)
    curvature = np.maximum(slope * (slope + z / deviation), 0)
    wanted = curvature / np.maximum(1 - curvature * variance, _TINY)
    return np.array([wanted, (mean + variance * slope) * wanted + slope]), likelihood


def _match_priors(cavity: Array, chances: Array, slabs: Array) -> Array:
    precision, shift = cavity
    gain = _gain(cavity, slabs)
    # A term that matters between other actions is likelier to matter between these.
    alone = expit(logit(chances) + gain)
    shared = ((chances + alone.sum(axis=0) - alone) / len(alone)).clip(0.01, 0.99)
    included = np.where(chances < 1, expit(logit(shared) + gain), 1)
    variance = 1 / (precision + 1 / slabs)
    mean = variance * shift
    mixed = included * (variance + (1 - included) * mean * mean) + _TINY
    wanted = np.minimum(np.maximum(1 / mixed - precision, 0.3 / slabs), 1e3)
    return np.array([wanted, included * mean * (wanted + precision) - shift])
