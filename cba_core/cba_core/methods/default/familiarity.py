"""Whether a state is far from all that has been shown, in the features that matter."""

import numpy as np

from cba_core.arrays import Array, squared_distances
from cba_core.methods.default.fitted import Familiarity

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


def familiarity(
    points: Array, labels: Array, relevance: Array, ranges: Array, all_shown: bool, watched: bool
) -> Familiarity:
    centre, low, high = points.mean(axis=0), points.min(axis=0), points.max(axis=0)
    constant = (high - low < 1e-12) & (ranges == 0)
    floor = _LEAST_SPREAD * np.where(constant, np.maximum(np.abs(centre), 1), ranges)
    deviations = points.std(axis=0)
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
