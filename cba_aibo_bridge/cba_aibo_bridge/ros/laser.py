"""Distances from a LaserScan, with the special values of REP 117."""

import math
from typing import Any

import numpy as np


class Scan:
    """`yaw` is where the laser's zero points, in degrees to the left of the robot's front."""

    def __init__(self, message: Any, yaw: float = 0.0, zero_is_far: bool = False) -> None:
        ranges = np.array(message.ranges, dtype=float)
        with np.errstate(invalid="ignore"):
            turns = message.angle_min + message.angle_increment * np.arange(len(ranges))
            self._degrees = np.degrees(turns) + yaw
        far = (ranges > message.range_max) | ((ranges == 0) & zero_is_far)
        near = (ranges == -math.inf) | ((ranges > 0) & (ranges < message.range_min))
        ranges[~(ranges > 0)] = math.nan
        ranges[far], ranges[near] = math.inf, 0.0
        self._ranges = ranges

    def nearest(self, start: float, end: float) -> float | None:
        """The least range going anticlockwise between two bearings in degrees; None with no valid ray."""
        width = (end - start) % 360 or 360
        with np.errstate(invalid="ignore"):
            # The margin keeps a ray on either edge in, whatever float32 did to its angle.
            inside = (self._degrees - start + 0.01) % 360 <= width + 0.02
        ranges = self._ranges[inside & ~np.isnan(self._ranges)]
        return float(ranges.min()) if len(ranges) else None
