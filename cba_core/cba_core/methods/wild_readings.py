"""Draws in readings such as 65,535 or 1e30, which sensors give when they fail.

Spreads and the chances of thresholds are measured over a column's whole extent. Beside one such reading, all of the
real ones would look alike.
"""

from collections.abc import Sequence

import numpy as np

from cba_core.arrays import Array

Usual = tuple[int, float, float]  # a column, and the least and greatest of its readings that are not wild

# A wild reading lies this many times further out than all the others. The distance itself must be large as well,
# because the first real movement of something that has only trembled so far is as many times further.
_TIMES_FURTHER, _LEAST_DISTANCE = 100.0, 1000.0


def usual_spans(points: Array, ranges: Array) -> tuple[Usual, ...]:
    """Return the usual span of each column that has wild readings. None within a declared range is wild."""
    spans = []
    for column in np.flatnonzero(np.ptp(points, axis=0) > np.maximum(ranges, _LEAST_DISTANCE)).tolist():
        # Each value counts once, since a sensor may well fail most of the time.
        values = np.unique(points[:, column])
        distances = np.abs(values - values[len(values) // 2])
        ordered = np.sort(distances)[len(values) // 2 :]
        least = max(_LEAST_DISTANCE, ranges[column])
        before_gap = ordered[:-1][ordered[1:] > np.maximum(_TIMES_FURTHER * ordered[:-1], least)]
        if len(before_gap):
            usual = values[distances <= before_gap[0]]
            spans.append((column, float(usual[0]), float(usual[-1])))
    return tuple(spans)


def tamed(points: Array, spans: Sequence[Usual]) -> Array:
    """Return the points with a logarithmic scale outside each usual span, which keeps their order."""
    points = points.copy() if spans else points
    for column, low, high in spans:
        inside = points[:, column].clip(low, high)
        beyond, width = points[:, column] - inside, high - low
        points[:, column] = inside + np.sign(beyond) * width * (
            np.log(np.abs(beyond) + width) - np.log(width)
        )
    return points


def usual_deviations(points: Array, spans: Sequence[Usual]) -> Array:
    """Return each column's standard deviation without its wild readings, which would make far states seem near."""
    deviations = points.std(axis=0)
    for column, low, high in spans:
        deviations[column] = points[:, column].clip(low, high).std()
    return deviations
