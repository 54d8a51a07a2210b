"""Into how many modes an action's answers fall. The number is that which best foretells lessons that are left out."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr

from cba_core.arrays import Array
from cba_core.methods.default.committee import USUAL_MEMBERS
from cba_core.methods.default.committee.vote import fit_committee
from cba_core.methods.values.curves import Hyperparameters, ProcessFitter
from cba_core.methods.values.grouping import centres, nearest

_TUNED_ON = 100  # lessons; tuning takes their cube
_MOST_MODES, _FOLDS = 3, 4
_FEW = 6  # lessons, which say nothing about modes
_SMOOTH = 0.93  # the share of left-out answers that one curve must foretell for no more to be tried
_LEAST = 0.02  # the chance of an answer that nothing foretold
_PRICE = 2.0  # nats, for each further mode


@dataclass(frozen=True)
class Modes:
    """Holds one way to group an action's answers, and how well it foretells them."""

    centres: Array
    settings: list[list[Hyperparameters]]  # by mode and parameter
    chances: Array  # for each lesson, that the others would have come near its values


def find_modes(points: Array, values: Array, tolerances: Array, seed: int) -> Modes:
    """Return the grouping into one, two or three modes that best foretells lessons that are left out."""
    rows = spread_out(points, _TUNED_ON)
    points = points[rows]
    values = values[rows]
    tried = [_modes(points, values, tolerances, centres(values, 1), seed)]
    if len(points) >= _FEW and np.mean(tried[0].chances > 0.5) < _SMOOTH:
        groupings = {len(found): found for found in (centres(values, n) for n in range(2, _MOST_MODES + 1))}
        tried += [_modes(points, values, tolerances, one, seed) for one in groupings.values() if len(one) > 1]
    return max(tried, key=lambda one: np.log(one.chances + _LEAST).sum() - _PRICE * len(one.centres))


def _modes(points: Array, values: Array, tolerances: Array, found: Array, seed: int) -> Modes:
    groups = nearest(values, found)
    settings = []
    near = np.ones((len(points), len(found)))
    for group in range(len(found)):
        own = groups == group
        tuned = []
        for column, tolerance in zip(values.T, tolerances.tolist(), strict=True):
            lessons = ProcessFitter(points[own], column[own], tolerance)
            tuned.append(lessons.tuned())
            curve = lessons.curve(tuned[-1])
            alike = curve.kernel(points, points[own])
            mean = alike @ curve.weights
            variance = curve.kernel.own(points) - np.square(alike @ curve.root).sum(axis=1)
            mean[own], variance[own] = lessons.left_out(tuned[-1])
            near[:, group] *= _within(
                column, 1.5 * tolerance, mean, np.sqrt(variance.clip(0) + tuned[-1].noise ** 2)
            )
        settings.append(tuned)
    return Modes(found, settings, (near * _left_out_groups(points, groups, len(found), seed)).sum(axis=1))


def _within(values: Array, reach: float, mean: Array, deviation: Array) -> Array:
    """Return the chance of coming that near, where all beyond a limit counts as the limit."""
    low = np.where(values - reach <= -1, -np.inf, values - reach)
    high = np.where(values + reach >= 1, np.inf, values + reach)
    return ndtr((high - mean) / deviation) - ndtr((low - mean) / deviation)


def _left_out_groups(points: Array, groups: Array, count: int, seed: int) -> Array:
    beliefs = np.ones((len(points), count))
    ranges = np.zeros(points.shape[1])
    for fold in range(_FOLDS if count > 1 else 0):
        out = np.arange(len(points)) % _FOLDS == fold
        committee, _ = fit_committee(points[~out], groups[~out], ranges, count, USUAL_MEMBERS, seed, True)
        beliefs[out] = committee(points[out])
    return beliefs


def spread_out(points: Array, most: int) -> Array:
    """Return the rows of the newest points, and then of older ones that are furthest from all that are taken."""
    if len(points) <= most:
        return np.arange(len(points))
    taken = list(range(len(points) - most // 3, len(points)))
    squares = np.square(points).sum(axis=1)
    gaps = (squares[:, None] + squares[taken] - 2 * points @ points[taken].T).min(axis=1)
    gaps[taken] = -1
    while len(taken) < most:
        taken.append(far := int(gaps.argmax()))
        gaps = np.minimum(gaps, squares + squares[far] - 2 * points @ points[far])
        gaps[far] = -1
    return np.sort(taken)
