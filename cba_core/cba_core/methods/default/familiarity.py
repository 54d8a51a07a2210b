"""Whether a state is far from all that has been shown, in the features that matter."""

import numpy as np

from cba_core.methods.confidence import leeway
from cba_core.methods.examples import Array, squared_distances

# All in standard deviations of the demonstrations.
_NEAR, _FAR = 0.9, 2.0  # the bounds on how far off the nearest demonstration may be
_OUTSIDE = 4.0  # how far beyond all values shown any one feature may be, even one that has not mattered yet
_GAPS = 6.0
_SAMPLE = 64
# Lessons after which the limit has grown to its full size, if an action is missing or nothing was corrected.
_OPENING, _PROBATION = 7, 24
_ON_PROBATION = 0.35  # of the limit


class Familiarity:
    def __init__(
        self, points: Array, relevance: Array, ranges: Array, all_shown: bool, watched: bool
    ) -> None:
        self._centre = points.mean(axis=0)
        self._low, self._high = points.min(axis=0), points.max(axis=0)
        constant = (self._high - self._low < 1e-12) & (ranges == 0)
        floor = 0.03 * np.where(constant, np.maximum(np.abs(self._centre), 1), ranges)
        # A spread that is small for the declared range may be no more than a sensor's noise.
        deviations = points.std(axis=0)
        self._spread = np.maximum(np.clip(0.12 * ranges, deviations, 4 * deviations), floor)
        weights = 0.9 * relevance + 0.1 / len(relevance)
        # Features that have never changed must not water down those that have.
        self._scale = np.sqrt(weights / (weights[self._high > self._low].sum() or 1)) / self._spread
        self._points = (points - self._centre) * self._scale
        self._squares = np.square(self._points).sum(axis=1)
        self._limit = _NEAR
        if len(points) > 1:
            distances = squared_distances(self._points[:: len(points) // _SAMPLE + 1], self._points)
            gaps = np.sqrt(np.partition(distances, 1, axis=1)[:, 1])
            self._limit = min(max(_GAPS * gaps.mean(), _NEAR), _FAR)
        if not watched:
            self._limit *= min(max((len(points) / _PROBATION) ** 2, _ON_PROBATION), 1)
        # No model can be torn about an action that it has never seen. Without this, a robot shown two turns
        # would turn to and fro for ever, and never ask about walking.
        if not all_shown:
            self._limit = min(self._limit, 1.5 * (len(points) / _OPENING) ** 3)

    def unfamiliar(self, point: Array, autonomy: float) -> bool:
        stretch = leeway(autonomy) ** 0.5
        if (np.maximum(self._low - point, point - self._high) / self._spread).max() > _OUTSIDE * stretch:
            return True
        scaled = (point - self._centre) * self._scale
        nearest = (self._squares - self._points @ (2 * scaled)).min() + scaled @ scaled
        return bool(nearest > (self._limit * stretch) ** 2)
