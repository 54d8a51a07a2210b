"""Tells whether a state is far from all that has been shown, in the features that matter."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cba_core.arrays import Array, squared_distances

# All in standard deviations of the demonstrations.
_NEAR, _FAR = 0.9, 2.0  # the bounds on how far off the nearest demonstration may be
# How far beyond an action's lessons any one feature may be, even one that has not mattered yet. While an action
# is missing it is less than the 2 that part two clusters, since that feature may be what calls for the action.
_OUTSIDE, _OUTSIDE_IF_MISSING = 4.0, 1.5
_GAPS, _SAMPLE = 6.0, 64  # the limit is this many usual gaps between lessons, measured at this many of them
_LEAST_SPREAD = 0.03  # of the range, or of the value of a feature that has never changed
# A spread under this share of the declared range may be a sensor's noise, and is taken up to this much wider.
_NOISE, _MOST_WIDER = 0.12, 4
_OPEN_MIND = 0.1  # of the weight is spread evenly, since a feature may yet turn out to matter
# Lessons after which the limit has grown to its full size, if an action is missing or nothing was corrected.
_OPENING, _PROBATION = 7, 24
_ON_PROBATION = 0.35  # of the limit
_OPENED = 1.5  # the limit at the end of the opening
_SPARSE_OUTSIDE, _SPARSE_LIMIT = 2.0, 0.9  # the same two bounds, for states that are few and far apart
_DISTANCES_AT_ONCE = 500_000  # bounds the memory of many decisions


@dataclass(frozen=True, eq=False)
class Familiarity:
    """Tells whether a point is far `outside` every box from `low` to `high`, or beyond `limit` from the scaled
    `points`.
    """

    low: Array
    high: Array
    outside: Array
    centre: Array
    scale: Array
    points: Array
    limit: float

    @cached_property
    def _squares(self) -> Array:
        return np.square(self.points).sum(axis=1)

    def unfamiliar(self, points: Array, stretch: float) -> list[bool]:
        """Return whether each point is unfamiliar, with both bounds widened by the factor `stretch`."""
        beyond = np.maximum(self.low - points[:, None], points[:, None] - self.high)
        outside = (beyond > self.outside * stretch).any(axis=2).all(axis=1)
        scaled = (points - self.centre) * self.scale
        at_once = _DISTANCES_AT_ONCE // len(self.points) + 1
        nearest = np.square(scaled).sum(axis=1)
        for at in range(0, len(points), at_once):
            nearest[at : at + at_once] += (self._squares - 2 * scaled[at : at + at_once] @ self.points.T).min(
                axis=1
            )
        return (outside | (nearest > (self.limit * stretch) ** 2)).tolist()

    def near(self, point: Array, among: int, radius: float) -> Array:
        """Return, for each of the last `among` lessons, whether it is within a radius of a point."""
        return np.square(self.points[-among:] - (point - self.centre) * self.scale).sum(axis=1) < radius**2


def familiarity(
    points: Array,
    deviations: Array,
    labels: Array,
    relevance: Array,
    ranges: Array,
    all_shown: bool,
    watched: bool,
) -> Familiarity:
    """Fit the region in which a state counts as familiar.

    It is smaller while not `all_shown` of the actions have a lesson, and until a correction shows that the robot is
    `watched`.
    """
    centre = points.mean(axis=0)
    low = points.min(axis=0)
    high = points.max(axis=0)
    constant = (high - low < 1e-12) & (ranges == 0)
    floor = _LEAST_SPREAD * np.where(constant, np.maximum(np.abs(centre), 1), ranges)
    spread = np.maximum(np.clip(_NOISE * ranges, deviations, _MOST_WIDER * deviations), floor)
    weights = (1 - _OPEN_MIND) * relevance + _OPEN_MIND / len(relevance)
    # Features that have never changed must not water down those that have.
    scale = np.sqrt(weights / (weights[high > low].sum() or 1)) / spread
    scaled = (points - centre) * scale
    boxes = [points[labels == label] for label in np.unique(labels)]
    return Familiarity(
        np.array([box.min(axis=0) for box in boxes]),
        np.array([box.max(axis=0) for box in boxes]),
        (_OUTSIDE if all_shown else _OUTSIDE_IF_MISSING) * spread,
        centre,
        scale,
        scaled,
        _limit(scaled, all_shown, watched),
    )


def sparse_familiarity(points: Array, deviations: Array, labels: Array, ranges: Array) -> Familiarity:
    """Fit the region for states that are few and far apart, so that only the declared ranges give them a scale."""
    centre = points.mean(axis=0)
    measured = np.maximum(deviations, _LEAST_SPREAD * np.maximum(np.abs(centre), 1))
    spread = np.where(ranges > 0, ranges / 4, measured)
    scale = 1 / spread / len(spread) ** 0.5
    boxes = [points[labels == label] for label in np.unique(labels)]
    low, high = (np.array([end(box, axis=0) for box in boxes]) for end in (np.min, np.max))
    return Familiarity(
        low, high, _SPARSE_OUTSIDE * spread, centre, scale, (points - centre) * scale, _SPARSE_LIMIT
    )


def _limit(points: Array, all_shown: bool, watched: bool) -> float:
    limit = _NEAR
    if len(points) > 1:
        distances = squared_distances(points[:: len(points) // _SAMPLE + 1], points)
        gaps = np.sqrt(np.partition(distances, 1, axis=1)[:, 1])
        limit = min(max(_GAPS * float(gaps.mean()), _NEAR), _FAR)
    if not watched:
        limit *= min(max((len(points) / _PROBATION) ** 2, _ON_PROBATION), 1)
    # No model can be torn about an action that it has never seen. Without this, a robot shown two turns
    # would turn to and fro for ever, and never ask about walking.
    return limit if all_shown else min(limit, _OPENED * (len(points) / _OPENING) ** 3)
