"""Rules for moving on a grid. Each move gets a score from the same weights, so a lesson about one teaches all four.

This is a conditional logit model (McFadden, 1974), with Laplace's approximation for its doubt and its evidence.
"""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from cba_core.arrays import Array
from cba_core.methods.default.committee.derived import Derived
from cba_core.methods.default.committee.expectation import SLIP
from cba_core.methods.default.committee.fitted_moves import GridVote, MoveScores, circumstances, design
from cba_core.methods.default.committee.forest import Forest
from cba_core.methods.grid import MOVES, Grid

_ALWAYS, _SOMETIMES = 9.0, 2.0  # the prior variance of a weight, and of what one situation adds to it
_FEWEST_MOVES = 2
# If more labels than this head for an object, with this mean cosine, some must be diagonals, which have no score.
_MOST_AIMED, _AIMED = 6, 0.4
_MOST_SWITCHES, _MOST_ROWS, _ROUNDS = 6, 400, 10  # bound the time of a fit
_WARM_UP, _STEP = 3, 0.6  # rounds before any label may pass for a slip, and the damping after them
_SPARSE_ROUNDS, _STUBBORN = 8, 0.3  # how many weights a prior variance counts for, once the lessons revise it
_SAMPLES = 12  # pairs of weights that are drawn to stand for the doubt
# Of their spread. It is the same on both sides of a weight, though lessons that all agree bound only one.
_NARROWER = 0.5


def fit_moves(
    grid: Grid, points: Array, labels: Array, usual: Array, seed: int
) -> tuple[MoveScores | None, float]:
    """Return the scores, unless the labels do not look like moves, and the log likelihood of the labels.

    Those of the `usual` columns that have two values may switch the rule.
    """
    directions = _directions(grid, points, labels)
    if np.count_nonzero(directions >= 0) < _FEWEST_MOVES:
        return None, -np.inf
    low, high = points.min(axis=0), points.max(axis=0)
    is_switch = usual & (low < high) & ((points == low) | (points == high)).all(axis=0)
    switches = np.setdiff1d(np.flatnonzero(is_switch), grid.terms)[:_MOST_SWITCHES]
    scores = MoveScores(grid, directions, switches, (low + high)[switches] / 2, np.zeros(0))
    facts, situations = scores.describe(points[-_MOST_ROWS:])
    variances = np.full((facts.shape[2], situations.shape[1]), _SOMETIMES)
    variances[:, 0] = _ALWAYS
    weights, evidence = _posterior(design(facts, situations), labels[-_MOST_ROWS:], variances.ravel(), seed)
    scores = replace(scores, weights=weights)
    if older := len(labels[:-_MOST_ROWS]):
        beliefs = _with_slips(scores.beliefs(*scores.describe(points[:older])))
        evidence += np.log(beliefs[np.arange(older), labels[:older]]).sum()
    return scores, evidence


def with_exceptions(
    scores: MoveScores, points: Array, labels: Array, derived: Derived, seed: int
) -> tuple[GridVote, Forest]:
    """Let trees learn where the teacher departs from the scores, as for a low battery. Return those trees too."""
    described = scores.describe(points)
    is_foreseen = scores.beliefs(*described).argmax(axis=1) == labels
    outcomes = np.where(is_foreseen, len(scores.directions), labels)
    forest = Forest(derived.columns(points), outcomes, derived.chances, seed)
    there = circumstances(*described, labels)
    is_move = scores.directions >= 0
    alike = [there[is_move[labels] if moves else labels == label] for label, moves in enumerate(is_move)]
    low, high = (np.array([end(own, axis=0) for own in alike]) for end in (np.min, np.max))
    return GridVote(scores, low, high, derived.columns, forest.average), forest


def _directions(grid: Grid, points: Array, labels: Array) -> Array:
    """Return the move that each label is, or -1. They are those by which the lessons best head for one object."""
    places = points[:, grid.objects] / grid.steps
    cosines = places @ MOVES.T / np.linalg.norm(places, axis=2, keepdims=True).clip(1)
    is_label = labels[:, None] == np.arange(labels.max() + 1)
    totals = np.einsum("nl,nom->olm", is_label, cosines).clip(0)
    totals = totals[totals.max(axis=1).sum(axis=1).argmax()]
    directions = np.full(len(totals), -1)
    if np.count_nonzero(totals.max(axis=1) > _AIMED * is_label.sum(axis=0)) > _MOST_AIMED:
        return directions
    while totals.any():
        label, move = np.unravel_index(totals.argmax(), totals.shape)
        directions[label] = move
        totals[label] = totals[:, move] = 0
    return directions


def _with_slips(beliefs: Array) -> Array:
    return (1 - SLIP) * beliefs + SLIP / beliefs.shape[1]


def _posterior(terms: Array, labels: Array, priors: Array, seed: int) -> tuple[Array, float]:
    """Return some likely weights, with a column for each draw, and the evidence."""
    used = terms.any(axis=(0, 1))
    terms, variances = terms[..., used], priors[used]
    weights = np.zeros(len(variances))
    for round_ in range(_ROUNDS):
        weights, precision, likelihood = _improved(terms, labels, weights, variances, round_ >= _WARM_UP)
    penalty = (weights**2 / variances).sum() + np.linalg.slogdet(precision * variances)[1]
    # Few weights matter. This comes after the evidence, which it would flatter.
    for _ in range(_SPARSE_ROUNDS):
        squares = weights**2 + np.diag(np.linalg.inv(precision))
        variances = (squares + _STUBBORN * priors[used]) / (1 + _STUBBORN)
        weights, precision, _ = _improved(terms, labels, weights, variances, True)
    noise = np.random.default_rng(seed).normal(size=(len(priors), _SAMPLES))
    means, spreads = np.zeros((len(priors), 1)), noise * np.sqrt(priors)[:, None]
    means[used, 0], spreads[used] = weights, np.linalg.solve(np.linalg.cholesky(precision).T, noise[used])
    return means + _NARROWER * np.hstack([spreads, -spreads]), likelihood - penalty / 2


def _improved(
    terms: Array, labels: Array, weights: Array, variances: Array, allows_slips: bool
) -> tuple[Array, Array, float]:
    """Take one Newton step. Return the new weights, and the precision and log likelihood of the old ones."""
    every = np.arange(len(labels))
    beliefs = softmax(terms @ weights, axis=1)
    likelihoods = _with_slips(beliefs)[every, labels]
    meant = (1 - SLIP) * beliefs[every, labels] / likelihoods if allows_slips else np.ones(len(labels))
    centred = terms - beliefs[:, None] @ terms
    roots = (centred * np.sqrt(beliefs * meant[:, None])[..., None]).reshape(-1, len(weights))
    precision = roots.T @ roots + np.diag(1 / variances)
    step = np.linalg.solve(precision, meant @ centred[every, labels] - weights / variances)
    return weights + (_STEP if allows_slips else 1) * step, precision, float(np.log(likelihoods).sum())
