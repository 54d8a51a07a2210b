"""Which TF tree is a robot's own, and where things are in it."""

from collections.abc import Callable, Mapping
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

import numpy as np

from cba_aibo_bridge.ros.frames import Frames
from cba_aibo_bridge.ros.headers import Seen
from cba_aibo_bridge.ros.poses import Pose
from cba_aibo_bridge.ros.supplier import Supplier, clock_trouble, stamp_of
from cba_core.errors import InputError

_BASE_FRAMES = ["base_link", "base_footprint"]
_FRESH = 1.0  # seconds, for the transforms between a sensor and the base
_MOST_AHEAD = 5.0  # seconds. A transform that is dated further ahead goes by another clock.


class Trees:
    """A robot in a namespace may have a tree of its own there, or be in the common one. They are never mixed."""

    def __init__(self, address: str, options: Mapping[str, Any], supplier: Supplier) -> None:
        self._options, self._supplier = options, supplier
        self._plain = [options["base_frame"].lstrip("/")] if "base_frame" in options else _BASE_FRAMES
        self._prefixed = [base if "/" in base else f"{address.strip('/')}/{base}" for base in self._plain]
        self._roots = [options["tf"]] if "tf" in options else ["tf", "/tf"]
        self._frames = {supplier.resolve(root): Frames(supplier.now) for root in self._roots}
        self._own, self._common = (self._frames[supplier.resolve(self._roots[end])] for end in (0, -1))
        # By full name, each with its tree and whether it is static.
        self.topics = {
            supplier.resolve(root + suffix): (self._frames[supplier.resolve(root)], bool(suffix))
            for root in self._roots
            for suffix in ("", "_static")
        }
        self.places = False  # whether any source needs a place from it
        self.fixed: str = options.get("frame", "").lstrip("/")  # the frame of points and places
        # The least max_age of each frame's name or pattern, from the base and in the fixed frame.
        self._watched: dict[tuple[str, bool], float] = {}

    def hear(self, name: str, stamped: Any) -> None:
        """Take one transform from the topic of this full name."""
        frames, static = self.topics[name]
        stamp, ros_time = stamp_of(stamped), self._supplier.ros_time()
        # A localiser dates its transforms ahead on purpose.
        age = max(stamp and ros_time - stamp, 0) * self._options["check_stamps"]
        trouble = clock_trouble(stamp, ros_time) if age > self._options["patience"] else ""
        late = trouble and f"the program that says where things are ({name}) {trouble}"
        dated = self._options["check_stamps"] and stamp - ros_time < _MOST_AHEAD
        frames.hear(stamped, static, age, late, dated)

    def _published(self, *topics: str) -> set[bool | None]:
        return {self._supplier.published(self._supplier.resolve(topic)) for topic in topics}

    @property
    def frames(self) -> Frames:
        if self._own is self._common or self._own.count:
            return self._own
        if any(map(self._common.knows, self._prefixed)):
            return self._common
        # Frames with plain names are taken for this robot's only if they can be no other's.
        others = (f"/{topic}" for topic in ("odom", "scan", "cmd_vel"))
        rival = True in self._published(*(name for name in others if name not in self._absolute))
        return self._common if self._published("tf") == {False} and not rival else self._own

    @property
    def _absolute(self) -> set[str]:
        """The names outside its namespace that the session gives to this robot."""
        sources = (self._options, *self._options["features"].values())
        return {name for source in sources for name in source.values() if isinstance(name, str)}

    @property
    def bases(self) -> list[str]:
        """The names that its base has in its tree."""
        frames = self.frames
        return next(
            filter(None, (list(filter(frames.knows, names)) for names in (self._prefixed, self._plain))), []
        )

    @property
    def absent(self) -> bool:
        """Whether the robot is known to have no TF."""
        return self._published(*(f"{root}_static" for root in self._roots)) == {False}

    def rotation(self, frame: str) -> np.ndarray | None:
        return self.frames.rotation(frame, self._plain)

    def _matching(self, pattern: str) -> list[str]:
        return [name for name in self.frames.names if fnmatchcase(name, pattern.lstrip("/"))]

    def watch(self, pattern: str, max_age: float, fixed: bool = False) -> Callable[[], dict[str, Pose]]:
        """Return a function that gives the pose of each frame that fits, and is seen now.

        That is its pose from the base or, with `fixed`, in the fixed frame.
        """
        self.places = True
        self._watched[pattern, fixed] = min(max_age, self._watched.get((pattern, fixed), max_age))
        return partial(self._seen, pattern, max_age, fixed)

    def _references(self, fixed: bool) -> list[str]:
        return [self.fixed] if fixed else self.bases

    def _seen(self, pattern: str, max_age: float, fixed: bool) -> dict[str, Pose]:
        references = self._references(fixed)
        poses = {name: self.frames.pose(name, references, max_age) for name in self._matching(pattern)}
        return {name: pose for name, pose in poses.items() if pose is not None}

    @property
    def in_sight(self) -> dict[str, np.ndarray]:
        """Where every watched frame that is seen now lies from the base."""
        seen = (self._seen(pattern, max_age, False) for (pattern, _), max_age in self._watched.items())
        return {name: pose.at for poses in seen for name, pose in poses.items()}

    @property
    def never_named(self) -> list[str]:
        return sorted({pattern for pattern, _ in self._watched if not self._matching(pattern)})

    def complaint(self) -> str:
        """Why "not seen" could be false."""
        for (pattern, fixed), max_age in self._watched.items():
            if cause := self._lost_reference(fixed, max_age):
                return f"it cannot tell where things are ({cause})"
            for name in self._matching(pattern):
                if trouble := self.frames.trouble(name, self._references(fixed), max_age):
                    return trouble
        return ""

    def _lost_reference(self, fixed: bool, max_age: float) -> str:
        where = self._supplier.resolve(self._roots[0])
        bases = self.bases
        if not fixed:
            missing = f"TF has no frame {' or '.join(self._plain)} on {where}; set 'base_frame' or 'tf'"
            return "" if bases else missing
        if not self.frames.knows(self.fixed):
            return f"TF has no frame {self.fixed} on {where}; see to 'frame' and 'tf'"
        if bases and not self.frames.joins(bases[0], [self.fixed], max(max_age, _FRESH)):
            return f"TF does not place {bases[0].lstrip('/')} in {self.fixed} now"
        return ""

    def from_base(self, pose: Pose, seen: Seen, max_age: float = _FRESH) -> Pose:
        """Return a pose from the base. If there is a fixed frame, that allows for how the base has moved since."""
        frame, stamp = self._resolved(seen)
        if self.fixed and stamp:
            pose, frame, stamp = self.moved(pose, seen, ""), self.fixed, 0.0
        if not frame or frame in (*self._plain, *self._prefixed):
            return pose
        if (origin := self.frames.pose(frame, self.bases, max_age, stamp)) is None:
            when = " at its stamp" * self.frames.joins(frame, self.bases, max_age)
            raise InputError(f"it is in the frame {frame!r}, which TF does not place on the base{when}")
        return origin.carrying(pose)

    def moved(self, pose: Pose, seen: Seen, target: str) -> Pose:
        """Return a pose in a frame as that lies now. An empty name stands for the fixed frame."""
        frame, stamp = self._resolved(seen)
        fixed = self._between(pose, frame, self.fixed, stamp)
        return self._between(fixed, self.fixed, target.lstrip("/") or self.fixed, 0.0)

    def _between(self, pose: Pose, frame: str, target: str, stamp: float) -> Pose:
        if frame == target:
            return pose
        if (origin := self.frames.pose(frame, [target], _FRESH, stamp)) is None:
            when = "at the time of its stamp" if self.frames.joins(frame, [target], _FRESH) else "now"
            raise InputError(f"TF does not place the frame {frame!r} in {target!r} {when}")
        return origin.carrying(pose)

    def _resolved(self, seen: Seen) -> tuple[str, float]:
        if seen.frame is None:
            raise InputError("its frame_id is empty; have it filled in, or give the source a 'frame'")
        return seen.frame.lstrip("/") or self.fixed, seen.stamp * self._options["check_stamps"]

    def need_fixed(self) -> None:
        """Refuse a point or a place whose frame the session does not name."""
        if not self.fixed:
            raise InputError(
                "points and places need a fixed frame; add one to the driver's options, as in 'frame: map'"
            )
        self.places = True
