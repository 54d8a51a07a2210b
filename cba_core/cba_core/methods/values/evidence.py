"""Finds the lessons that a mode's curves do not explain."""

import numpy as np
from scipy.spatial import cKDTree

from cba_core.arrays import Array
from cba_core.methods.values.fitted import Evidence, Mode, agree

_NEIGHBOURS = 4  # among which a lesson must have one that agrees, or else it may be a slip
# So many tolerances are more than an unsteady hand, so the lesson that agrees may be further away.
_FAR_OFF, _WIDER_NEIGHBOURS = 3, 24
_BEYOND_SCATTER = 3  # times the scatter, which is about one deviation of the answers' noise
_BATCH = 2000  # lessons at a time, which bounds the memory of a fit
_FEW = 6  # lessons, which say nothing about slots
_MOST_SLOTS = 100
_UNEXPLAINED = 0.25  # the share of left-out answers that a curve must miss for them to be slots


def find_evidence(mode: Mode, points: Array, values: Array, left_out: Array) -> Evidence | None:
    """Return what overrules a mode's curves, or None if they explain all of its lessons.

    Args:
        mode: The mode, which was fitted to some of the lessons.
        points: The states of all of its lessons.
        values: Their values.
        left_out: For each lesson that it was fitted to, the values that the others foretell.
    """
    exceptions = _exceptions(mode, points, values)
    missed = ~agree(left_out.clip(-1, 1), mode.values, mode.tolerances)
    has_no_curve = len(missed) >= _FEW and missed.mean() > _UNEXPLAINED
    slots = _slots(values, mode.tolerances) if has_no_curve else values[:0]
    return Evidence(points, values, exceptions, slots) if len(exceptions) or len(slots) else None


def _exceptions(mode: Mode, points: Array, values: Array) -> Array:
    batches = np.array_split(points, len(points) // _BATCH + 1)
    fitted = np.vstack(
        [np.transpose([curve(batch, mode.points)[0] for curve in mode.curves]) for batch in batches]
    )
    is_wrong = ~agree(fitted, values, mode.tolerances)
    wrong = np.flatnonzero(is_wrong)
    if len(wrong) < 2:
        return wrong[:0]
    tree = cKDTree(points)
    _, near = tree.query(points[wrong], min(_WIDER_NEIGHBOURS + 1, len(points)))
    is_other = near != wrong[:, None]
    stands_out = ~agree(fitted[wrong], values[wrong], _BEYOND_SCATTER * _scatter(tree, values - fitted, near))
    backs = is_wrong[near] & is_other & agree(values[near], values[wrong, None], mode.tolerances)
    is_far_off = ~agree(fitted[wrong], values[wrong], _FAR_OFF * mode.tolerances)
    is_backed = backs[:, : _NEIGHBOURS + 1].any(axis=1) | (is_far_off & backs.any(axis=1))
    return wrong[stands_out & is_backed]


def _scatter(tree: cKDTree, errors: Array, groups: Array) -> Array:
    """Return, for each group of lessons, by how much one's error usually differs from that of its nearest neighbour.

    Where the curve is at fault, neighbours are off alike. Where the teacher's eye or hand is, they are not.
    """
    members = np.unique(groups)
    _, pairs = tree.query(tree.data[members], 2)
    differences = np.zeros_like(errors)
    differences[members] = np.abs(errors[pairs[:, 0]] - errors[pairs[:, 1]])
    return np.median(differences[groups], axis=1)


def _slots(values: Array, tolerances: Array) -> Array:
    """Return the values to which the answers keep, or none if they are spread out."""
    slots: list[Array] = []
    left = values
    while len(left) and len(slots) <= _MOST_SLOTS:
        same = agree(left, left[0], tolerances)
        slots.append(left[same].mean(axis=0))
        left = left[~same]
    found = np.array(slots)
    # Answers along a curve also fall into groups, but those touch each other.
    touching = agree(found[:, None], found, 1.2 * tolerances).sum(axis=1) > 1
    is_tight = agree(values[:, None], found, tolerances / 2).any(axis=1).mean() > 0.9
    are_repeated = 2 * len(found) <= len(values)
    return found if not len(left) and are_repeated and is_tight and not touching.any() else values[:0]
