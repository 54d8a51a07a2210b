"""Which TF tree is a robot's own, and where things are in it."""

from collections.abc import Callable, Mapping
from fnmatch import fnmatchcase
from functools import partial
from typing import Any

import numpy as np

from cba_aibo_bridge.ros.frames import Frames
from cba_aibo_bridge.ros.supplier import Supplier, clock_trouble, stamp_of
from cba_core.errors import InputError

_BASE_FRAMES = ["base_link", "base_footprint"]
_FRESH = 1.0  # seconds, for the transforms between a sensor and the base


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
        self._watched: dict[str, float] = {}  # frames, by name or pattern, and their least max_age

    def hear(self, name: str, stamped: Any) -> None:
        """Take one transform from the topic of this full name."""
        frames, static = self.topics[name]
        stamp, ros_time = stamp_of(stamped), self._supplier.ros_time()
        # A localiser dates its transforms ahead on purpose.
        age = max(stamp and ros_time - stamp, 0) * self._options["check_stamps"]
        trouble = clock_trouble(stamp, ros_time) if age > self._options["patience"] else ""
        late = trouble and f"the program that says where things are ({name}) {trouble}"
        frames.hear(stamped, static, age, late)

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

    def watch(self, pattern: str, max_age: float) -> Callable[[], dict[str, np.ndarray]]:
        """A function that gives the place from the base of each frame that fits, and is seen now."""
        self.places, self._watched[pattern] = True, min(max_age, self._watched.get(pattern, max_age))
        return partial(self._seen, pattern, max_age)

    def _seen(self, pattern: str, max_age: float) -> dict[str, np.ndarray]:
        places = {name: self.frames.locate(name, self.bases, max_age) for name in self._matching(pattern)}
        return {name: at for name, at in places.items() if at is not None}

    @property
    def in_sight(self) -> dict[str, np.ndarray]:
        """Every watched frame that is seen now."""
        return {name: at for watched in self._watched.items() for name, at in self._seen(*watched).items()}

    @property
    def never_named(self) -> list[str]:
        return sorted(pattern for pattern in self._watched if not self._matching(pattern))

    def complaint(self) -> str:
        """Why "not seen" could be false."""
        if self._watched and not self.bases:
            where = self._supplier.resolve(self._roots[0])
            cause = f"TF has no frame {' or '.join(self._plain)} on {where}; set 'base_frame' or 'tf'"
            return f"it cannot tell where things are ({cause})"
        watched = ((name, age) for pattern, age in self._watched.items() for name in self._matching(pattern))
        return next(filter(None, (self.frames.trouble(name, self.bases, age) for name, age in watched)), "")

    def place(self, frame: str, point: Any) -> np.ndarray:
        """Return where a point lies from the base, when a sensor gives it in a frame of its own."""
        if not frame or frame.lstrip("/") in (*self._plain, *self._prefixed):
            return np.array(point)
        if (at := self.frames.locate(frame, self.bases, _FRESH, point)) is None:
            raise InputError(f"it is in the frame {frame!r}, which TF does not place on the base")
        return at
