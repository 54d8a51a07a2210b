"""Distances from LaserScans. Real lasers send one value, 0, NaN or inf, for too far and too near alike.

The LDS-01 and LDS-02 send 0 or NaN for no return (ROBOTIS-GIT's hls_lfcd_lds_driver at 5bf13c1, and
ld08_driver at c54a8f3). An RPLIDAR sends inf (Slamtec/sllidar_ros2 at 3430009).
"""

import math
from typing import Any

import numpy as np

_LEAST_RANGE = 0.16  # m, for a laser that states none, as the LDS-02
_MARGIN = 0.03  # m
_FADING = 0.8  # of range_max, past which returns come and go
# In degrees. A hand against the laser hides more than the first, and less than the second is noise.
_SUDDEN, _LASTING = 30, 10


def is_empty(scan: Any) -> bool:
    """Return whether a scan has no rays, or none that points anywhere."""
    return not len(scan.ranges) or not math.isfinite(scan.angle_min + scan.angle_increment)


class Laser:
    """A ray with no return means open space, unless its neighbours or the scan before show something too near."""

    def __init__(self, rep_117: bool = False, zero_is_far: bool = False) -> None:
        self._rep_117 = rep_117  # it can be trusted to send +inf only for open space
        self._zero_is_far = zero_is_far  # it can be trusted from the start to be blank only in open space
        self._returned = np.zeros(360, dtype=bool)  # by whole degrees from ahead: a ray there has worked
        self._approved = np.zeros(360, dtype=bool)  # likewise: a teacher has driven the base that way
        self._measured = np.empty(0)
        self._rays = (
            np.empty(0),
            np.empty(0),
        )  # degrees and ranges, in one piece since a drawing reads them too
        self._covered = np.empty(0, dtype=bool)
        self.blank = 1.0  # the share of rays that are taken for open space without proof
        self.has_seen = False  # any return at all, or one marked as REP 117 asks

    def update(self, message: Any, mounting: np.ndarray) -> None:
        if is_empty(message):
            self._rays = np.empty(0), np.empty(0)
            return
        measured = np.array(message.ranges, dtype=float)
        angles = message.angle_min + message.angle_increment * np.arange(len(measured))
        x, y, _ = mounting[:, :2] @ np.array([np.cos(angles), np.sin(angles)])
        self.has_seen |= bool(np.any((measured > 0) | np.isinf(measured)))
        under = (measured > 0) & (measured < message.range_min)
        near, far = (measured == -math.inf) | (under & (not self._rep_117)), measured == math.inf
        doubtful = ~(far & self._rep_117)
        measured[under | ~((measured > 0) & (measured <= message.range_max))] = math.inf
        measured[near] = 0.0
        self._covered = self._hidden(measured, message) & doubtful
        closing_in = _beside(measured, (message.range_min or _LEAST_RANGE) + _MARGIN, message) & doubtful
        ranges = np.where(self._covered | closing_in, 0.0, measured)
        self._rays, self._measured = (np.degrees(np.arctan2(y, x)), ranges), measured
        self.blank = float((np.isinf(ranges) & doubtful).mean())
        # What is too near may be the very thing that covers the laser.
        working = ((np.isfinite(measured) & ~near) | ~doubtful) & np.isfinite(self._rays[0])
        self._returned[np.round(self._rays[0][working]).astype(int) % 360] = True

    def is_proven(self, bearing: float, width: float) -> bool:
        """Return whether blank rays in the sector around a bearing, in degrees, can be taken for open space."""
        has_returned = self._returned[_degrees_around(bearing, width)].any()
        return bool(self._zero_is_far or has_returned or self._approved[round(bearing) % 360])

    def approve(self, bearing: float, width: float) -> None:
        """Take a person's word that nothing covers the sector around a bearing."""
        self._approved[_degrees_around(bearing, width)] = True

    def distrust(self) -> None:
        """Drop all proof, since the laser may have been covered while it was not heard."""
        self._returned[:] = False
        self._approved[:] = False

    def _hidden(self, measured: np.ndarray, message: Any) -> np.ndarray:
        """Returns do not vanish many at a time, unless something covers them. That holds until they are back."""
        blank, width = np.isinf(measured), abs(math.degrees(message.angle_increment))
        if not len(self._measured):
            return np.zeros_like(blank)
        # Some lasers send another number of rays at each turn.
        same = np.arange(len(measured)) * len(self._measured) // len(measured)
        before, covered = self._measured[same], self._covered[same] & blank
        vanished = blank & (before < _FADING * message.range_max)
        # Turning moves the blank rays about, but makes no more of them.
        if min(vanished.sum(), blank.sum() - np.isinf(before).sum()) * width >= _SUDDEN:
            covered |= vanished
        return covered & (covered.sum() * width >= _LASTING)

    @property
    def blind(self) -> bool:
        """Every return has vanished at once, as when a laser fails."""
        return bool(self._covered.any() and np.isinf(self._measured).all())

    def forget(self) -> None:
        """Someone has looked, and nothing covers the laser."""
        self._covered = np.zeros_like(self._covered)

    @property
    def returns(self) -> np.ndarray:
        """Where its rays ended, as complex numbers: ahead, and to the left."""
        degrees, ranges = self._rays
        return ranges[hit := np.isfinite(ranges)] * np.exp(1j * np.radians(degrees[hit]))

    def nearest(self, start: float, end: float) -> float | None:
        """The least range going anticlockwise between two bearings in degrees; None if no ray points there."""
        width, (degrees, ranges) = (end - start) % 360 or 360, self._rays
        # The margin keeps a ray on either edge in, whatever float32 did to its angle.
        ranges = ranges[(degrees - start + 0.01) % 360 <= width + 0.02]
        return float(ranges.min()) if len(ranges) else None


def _degrees_around(bearing: float, width: float) -> np.ndarray:
    return np.arange(round(bearing - width / 2), round(bearing + width / 2) + 1) % 360


def _beside(measured: np.ndarray, least: float, message: Any) -> np.ndarray:
    """Blank rays within a right angle of a return at the laser's least range: the surface goes on, nearer still."""
    returns = np.flatnonzero(np.isfinite(measured))
    if not len(returns):
        return np.zeros(len(measured), dtype=bool)
    rays, step = np.arange(len(measured)), abs(message.angle_increment)
    following = np.searchsorted(returns, rays)
    full_circle = step * (len(measured) + 2) >= math.tau
    sides = returns.take([following - 1, following], mode="wrap" if full_circle else "clip")
    apart = np.array([rays - sides[0], sides[1] - rays]) % len(measured)
    flanks = (measured[sides] > 0) & (measured[sides] <= least) & (apart * step <= math.pi / 2)
    # A single blank ray is a dropout.
    return np.isinf(measured) & flanks.any(axis=0) & (apart.max(axis=0) > 1)
