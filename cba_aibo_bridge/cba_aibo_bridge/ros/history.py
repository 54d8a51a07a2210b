"""What one transform has been in the last seconds, so that a late detection is placed as of its stamp."""

from bisect import bisect_left
from collections import OrderedDict
from operator import attrgetter
from typing import NamedTuple

import numpy as np

SECONDS = 10.0  # as long as tf2 keeps them
_EARLY = 0.05  # seconds for which the first transform also holds before its stamp
_LAG = 0.25  # seconds for which the last also holds after its stamp, although it was changing
_PINNED = 256


class Sample(NamedTuple):
    stamp: float
    shift: tuple[float, ...]
    turn: tuple[float, ...]  # a quaternion, which need not be valid


class History:
    """It takes samples in the order of their stamps."""

    def __init__(self) -> None:
        self._samples: list[Sample] = []
        # A detection may be in use for longer than the samples are kept.
        self._pinned: OrderedDict[float, Sample] = OrderedDict()

    @property
    def newest(self) -> Sample:
        return self._samples[-1]

    def add(self, sample: Sample) -> None:
        samples = self._samples
        samples.append(sample)
        while len(samples) > 2 and samples[1].stamp < sample.stamp - SECONDS:
            del samples[0]

    def lags_behind(self, stamp: float) -> bool:
        """Return whether it was on the move, and has not been told since well before a time."""
        before = self._samples[-2:][0]
        return stamp > self.newest.stamp + _LAG and before[1:] != self.newest[1:]

    def at(self, stamp: float) -> Sample | None:
        """Return the transform at a time, or None if that is before all that is known."""
        samples = self._samples
        if stamp >= self.newest.stamp:
            return self.newest
        if stamp not in self._pinned:
            if stamp < samples[0].stamp - _EARLY:
                return None
            after = bisect_left(samples, stamp, key=attrgetter("stamp"))
            self._pinned[stamp] = _between(samples[after - 1], samples[after], stamp) if after else samples[0]
            if len(self._pinned) > _PINNED:
                self._pinned.popitem(last=False)
        self._pinned.move_to_end(stamp)
        return self._pinned[stamp]


def _between(one: Sample, other: Sample, stamp: float) -> Sample:
    share = (stamp - one.stamp) / (other.stamp - one.stamp)
    # A quaternion and its negative are the same turn, and the way between them is to be the short one.
    sign = -1 if np.dot(one.turn, other.turn) < 0 else 1
    shift = (1 - share) * np.array(one.shift) + share * np.array(other.shift)
    turn = (1 - share) * np.array(one.turn) + share * sign * np.array(other.turn)
    return Sample(stamp, tuple(shift), tuple(turn))
