"""Where a robot's sensors and its targets are, from TF."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from cba_aibo_bridge.ros.history import History, Sample
from cba_aibo_bridge.ros.poses import Pose, turn
from cba_aibo_bridge.ros.supplier import stamp_of

# A stamp that is older than the last by more than these seconds is of a clock that was set back.
_OVERTAKEN = 1.0


@dataclass
class _Link:
    parent: str
    history: History
    dated: bool  # its stamps say when it was true
    stamp: float
    heard: float
    true_at: float
    late: str  # why it was already old when it came, if it was


_Test = Callable[[_Link], bool]
_Pick = Callable[[_Link], Sample | None]


def _newest(link: _Link) -> Sample:
    return link.history.newest


def _as_of(stamp: float) -> _Pick:
    """Pick each transform as it was at a stamp. With none, that is the stamp of the first transform that has one."""
    time = stamp

    def pick(link: _Link) -> Sample | None:
        nonlocal time
        if not link.dated:
            return link.history.newest
        time = time or link.stamp
        return None if stamp and link.history.lags_behind(stamp) else link.history.at(time)

    return pick


class Frames:
    """The transforms to each frame of one tree. tf2_ros has no wheel."""

    def __init__(self, clock: Callable[[], float]) -> None:
        self.count = 0  # of the transforms that were news
        self._clock = clock
        self._to: dict[str, _Link] = {}
        self._names: set[str] = set()

    @property
    def names(self) -> list[str]:
        return sorted(self._names)

    def knows(self, frame: str) -> bool:
        return frame.lstrip("/") in self._names

    def hear(
        self, stamped: Any, static: bool = False, age: float = 0.0, late: str = "", dated: bool = True
    ) -> None:
        """Take a transform. One that is not `dated` has a stamp by some other clock."""
        child, parent = stamped.child_frame_id.lstrip("/"), stamped.header.frame_id.lstrip("/")
        known, stamp, now = self._to.get(child), stamp_of(stamped), self._clock()
        # Some detectors go on repeating the last that they saw, which shows that no clock is to blame for its age.
        if known and stamp and not static and 0 <= known.stamp - stamp < _OVERTAKEN:
            known.late = ""
            return
        dated = dated and bool(stamp) and not static
        goes_on = known and dated and known.dated and known.parent == parent and stamp > known.stamp
        history = known.history if known and goes_on else History()
        at, q = stamped.transform.translation, stamped.transform.rotation
        history.add(Sample(stamp, (at.x, at.y, at.z), (q.x, q.y, q.z, q.w)))
        self._to[child] = _Link(parent, history, dated, stamp, now, math.inf if static else now - age, late)
        self._names |= {child, parent}
        self.count += 1

    def _ancestors(
        self, frame: str, fresh: _Test, pick: _Pick = _newest
    ) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
        """The frame's rotation and position in itself, and in each frame above it by fresh transforms."""
        frame, rotation, at = frame.lstrip("/"), np.eye(3), np.zeros(3)
        for _ in range(len(self._to) + 1):
            yield frame, rotation, at
            link = self._to.get(frame)
            sample = pick(link) if link and fresh(link) else None
            if not (link and sample and 0 < math.hypot(*sample.turn) < math.inf):
                return
            step = turn(*sample.turn)
            frame, rotation, at = link.parent, step @ rotation, step @ at + sample.shift

    def rotation(self, frame: str, bases: Collection[str]) -> np.ndarray | None:
        """Return how a frame is turned in the first of these above it. A prefix such as `tb1/` is allowed for."""
        above = self._ancestors(frame, lambda _: True)
        return next((r for name, r, _ in above if name in bases or name.rpartition("/")[2] in bases), None)

    def pose(self, frame: str, bases: Sequence[str], max_age: float, stamp: float = 0.0) -> Pose | None:
        """Return a frame's pose in the first of these that fresh transforms join it to.

        That is its pose at `stamp`. With none, it is where the frame was last seen, from where the base is now.
        """
        picks = _as_of(stamp), _as_of(stamp) if stamp else _newest
        return self._place(frame, bases, partial(self._is_fresh, max_age), *picks)

    def _is_fresh(self, max_age: float, link: _Link) -> bool:
        return self._clock() - link.true_at <= max_age

    def joins(self, frame: str, bases: Sequence[str], max_age: float) -> bool:
        """Return whether fresh transforms join a frame to one of these, whatever their stamps."""
        return self._place(frame, bases, partial(self._is_fresh, max_age)) is not None

    def locate(self, frame: str, bases: Sequence[str], max_age: float) -> np.ndarray | None:
        pose = self.pose(frame, bases, max_age)
        return None if pose is None else pose.at

    def trouble(self, frame: str, bases: Sequence[str], max_age: float) -> str:
        """Why a frame cannot be located although its transforms keep coming, if that is so."""
        excuses = []

        def coming(link: _Link) -> bool:
            if self._is_fresh(max_age, link):
                return True
            excuses.append(link.late * (self._clock() - link.heard <= max_age))
            return bool(excuses[-1])

        if self.locate(frame, bases, max_age) is None and self._place(frame, bases, coming) is not None:
            return next(filter(None, excuses), f"TF does not reach back to when {frame} was seen")
        return ""

    def _place(
        self, frame: str, bases: Sequence[str], fresh: _Test, pick: _Pick = _newest, for_base: _Pick = _newest
    ) -> Pose | None:
        poses = {name: Pose(at, rotation) for name, rotation, at in self._ancestors(frame, fresh, pick)}
        for base in bases:
            for name, rotation, at in self._ancestors(base, fresh, for_base):
                if name in poses:
                    return Pose(at, rotation).inverse().carrying(poses[name])
        return None
