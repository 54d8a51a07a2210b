"""Where a robot's sensors and its targets are, from TF."""

import math
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cba_aibo_bridge.ros.poses import Pose, turn
from cba_aibo_bridge.ros.supplier import stamp_of

# A stamp that is older than the last by more than these seconds is of a clock that was set back.
_OVERTAKEN = 1.0


@dataclass
class _Link:
    parent: str
    transform: Any
    stamp: float
    heard: float
    true_at: float
    late: str  # why it was already old when it came, if it was


_Test = Callable[[_Link], bool]


class Frames:
    """The newest transform to each frame of one tree. tf2_ros has no wheel, and nothing here needs its history."""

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

    def hear(self, stamped: Any, static: bool = False, age: float = 0.0, late: str = "") -> None:
        child, parent = stamped.child_frame_id.lstrip("/"), stamped.header.frame_id.lstrip("/")
        known, stamp, now = self._to.get(child), stamp_of(stamped), self._clock()
        # Some detectors go on repeating the last that they saw, which shows that no clock is to blame for its age.
        if known and stamp and not static and 0 <= known.stamp - stamp < _OVERTAKEN:
            known.late = ""
            return
        self._to[child] = _Link(
            parent, stamped.transform, stamp, now, math.inf if static else now - age, late
        )
        self._names |= {child, parent}
        self.count += 1

    def _ancestors(self, frame: str, fresh: _Test) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
        """The frame's rotation and position in itself, and in each frame above it by fresh transforms."""
        frame, rotation, at = frame.lstrip("/"), np.eye(3), np.zeros(3)
        for _ in range(len(self._to) + 1):
            yield frame, rotation, at
            if (link := self._to.get(frame)) is None:
                return
            frame, q, shift = link.parent, link.transform.rotation, link.transform.translation
            if not fresh(link) or not 0 < math.hypot(q.x, q.y, q.z, q.w) < math.inf:
                return
            step = turn(q.x, q.y, q.z, q.w)
            rotation, at = step @ rotation, step @ at + (shift.x, shift.y, shift.z)

    def rotation(self, frame: str, bases: Collection[str]) -> np.ndarray | None:
        """Return how a frame is turned in the first of these above it. A prefix such as `tb1/` is allowed for."""
        above = self._ancestors(frame, lambda _: True)
        return next((r for name, r, _ in above if name in bases or name.rpartition("/")[2] in bases), None)

    def pose(self, frame: str, bases: Sequence[str], max_age: float) -> Pose | None:
        """Return a frame's pose in the first of these that fresh transforms join it to."""
        return self._place(frame, bases, lambda link: self._clock() - link.true_at <= max_age)

    def locate(self, frame: str, bases: Sequence[str], max_age: float) -> np.ndarray | None:
        pose = self.pose(frame, bases, max_age)
        return None if pose is None else pose.at

    def trouble(self, frame: str, bases: Sequence[str], max_age: float) -> str:
        """Why a frame cannot be located although its transforms keep coming, if that is so."""
        excuses = []

        def coming(link: _Link) -> bool:
            if self._clock() - link.true_at <= max_age:
                return True
            excuses.append(link.late * (self._clock() - link.heard <= max_age))
            return bool(excuses[-1])

        if self.locate(frame, bases, max_age) is None and self._place(frame, bases, coming) is not None:
            return next(filter(None, excuses), "")
        return ""

    def _place(self, frame: str, bases: Sequence[str], fresh: _Test) -> Pose | None:
        poses = {name: Pose(at, rotation) for name, rotation, at in self._ancestors(frame, fresh)}
        for base in bases:
            for name, rotation, at in self._ancestors(base, fresh):
                if name in poses:
                    return Pose(at, rotation).inverse().carrying(poses[name])
        return None
