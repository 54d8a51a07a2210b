"""Sources of lists of objects: a set of TF frames, or an array in a message."""

from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from types import SimpleNamespace
from typing import Any, cast

from cba_aibo_bridge.option_schemas import POSITIVE, TEXT, record, table
from cba_aibo_bridge.ros.feeds import Feeds
from cba_aibo_bridge.ros.fields import Field, follow
from cba_aibo_bridge.ros.headers import FIXED, Seen, along, seen_in
from cba_aibo_bridge.ros.interfaces import example, fields_of
from cba_aibo_bridge.ros.poses import ORIGIN, Pose
from cba_aibo_bridge.ros.source import PLACE, Source, measure
from cba_core.errors import InputError, about, unknown
from cba_core.kinds.objects import Objects
from cba_core.kinds.point import AXES, YAW
from cba_core.task.feature import Feature


@dataclass(frozen=True)
class Sighting:
    """One object as its source reports it.

    Args:
        row: Its attributes.
        item: Its own part of the message, which may hold more, such as an id.
        pose: Its pose, if the source gives one.
        seen: The frame and the time of that pose.
    """

    row: Sequence[Any]
    item: Any = None
    pose: Pose | None = None
    seen: Seen = FIXED


class ListSource(Source):
    gives = "list"
    example: Sighting  # shows which details its objects have

    def __init__(self, feature: Feature, options: Mapping[str, Any], feeds: Feeds) -> None:
        self._kind = cast(Objects, feature.kind)
        self._each = feature.each or ()
        self._trees = feeds.trees

    @abstractmethod
    def _sightings(self) -> Iterable[Sighting] | None: ...

    def sightings(self) -> list[Sighting] | None:
        """Return every object that is seen now, with its row as a state holds it."""
        if (seen := self._sightings()) is None:
            return None
        return [replace(one, row=self._kind.check([one.row])[0]) for one in seen]

    def read(self) -> Any:
        """Return the nearest objects, as many as the feature holds."""
        if (seen := self.sightings()) is None:
            return None
        return self._kind.decode(self._kind.nearest_first(tuple(one.row) for one in seen)[: self._kind.most])

    def _placed(self, attribute: Feature, fixed: Callable[[], Pose], from_base: Callable[[], Pose]) -> float:
        """Coordinates are in the fixed frame, if the session names one. Distances and bearings never are."""
        pose = fixed() if self._trees.fixed and attribute.name in (*AXES, YAW) else from_base()
        return pose.yaw if attribute.name == YAW else measure(attribute.name, attribute, pose.at)


class FrameSet(ListSource):
    key, origin = "frames", "TF"
    schema = record(frames={"type": ["string", "array"], "items": TEXT, "minItems": 1}, max_age=POSITIVE)
    example = Sighting((), SimpleNamespace(frame=""), ORIGIN)

    def __init__(self, feature: Feature, options: Mapping[str, Any], feeds: Feeds) -> None:
        super().__init__(feature, options, feeds)
        patterns = [options["frames"]] if isinstance(options["frames"], str) else options["frames"]
        self._max_age = options.get("max_age", 1.0)
        self._watches = [self._trees.watch(one, self._max_age, bool(self._trees.fixed)) for one in patterns]
        for one in self._each:
            if one.name not in (*PLACE, YAW) and not (one.name == "frame" and one.categories):
                raise InputError(
                    f"{one.name!r}: a frame has only {', '.join(PLACE)}, {YAW}, and the category 'frame'"
                )

    def _sightings(self) -> Iterable[Sighting]:
        seen = {name: pose for watch in self._watches for name, pose in watch().items()}
        return [self._sighting(name, pose) for name, pose in seen.items()]

    def _sighting(self, name: str, pose: Pose) -> Sighting:
        from_base = partial(self._trees.from_base, ORIGIN, Seen(name), self._max_age)
        row = [name if a.name == "frame" else self._placed(a, lambda: pose, from_base) for a in self._each]
        return Sighting(row, SimpleNamespace(frame=name), pose)


class Array(ListSource):
    """A list of messages, or of numbers that are taken a row at a time."""

    key = "list"
    schema = record(
        "topic",
        "type",
        topic=TEXT,
        type=TEXT,
        list=TEXT,
        each=table(TEXT),
        position=TEXT,
        frame=TEXT,
        max_age=POSITIVE,
    )

    def __init__(self, feature: Feature, options: Mapping[str, Any], feeds: Feeds) -> None:
        super().__init__(feature, options, feeds)
        self._list = Field({**options, "field": options["list"]}, lists=True)
        self._feed = feeds.topic(options["topic"], self._list.kind, options.get("max_age"))
        self.origin = self._feed.name
        self._frame: str | None = options.get("frame")
        position = options.get("position")
        self._position = None if position is None else list(filter(None, position.split(".")))
        given, names = options.get("each", {}), [one.name for one in self._each]
        if strangers := [name for name in given if name not in names]:
            raise InputError(f"each: {unknown('attribute', strangers[0], names)}")
        if not isinstance(items := self._list.read(example(self._list.kind)), list):
            raise InputError(f"list: {options['list']!r} is not a list")
        item = next(filter(fields_of, items), None)
        self.example = Sighting((), item, self._pose(item) if item else None)
        is_turned = self.example.pose is not None and self.example.pose.rotation is not None
        placed = {*PLACE, *[YAW] * is_turned} - given.keys() if position is not None else set()
        self._paths = {name: given.get(name, name).split(".") for name in names if name not in placed}
        self._trees.places |= bool(placed)
        for name, path in self._paths.items() if item else ():
            # An example's lists of numbers are empty.
            with about(f"each.{name}"), suppress(IndexError):
                if not isinstance(follow(item, path), Real | str):
                    raise InputError(f"{'.'.join(path)!r} is no number or word")

    def _pose(self, item: Any) -> Pose | None:
        with about("position"):
            return None if self._position is None else Pose.of_message(follow(item, self._position))

    def _sightings(self) -> Iterable[Sighting] | None:
        message, width = self._feed.message, len(self._each)
        if (items := self._list.read(message)) is None:
            return None
        if all(map(fields_of, items)):
            try:
                return [self._sighting(item, message) for item in items]
            except IndexError:
                raise InputError("an object lacks one of its values") from None
        if len(items) % width:
            raise InputError(f"its {len(items)} values make no rows of {width}")
        return [Sighting(items[at : at + width]) for at in range(0, len(items), width)]

    def _sighting(self, item: Any, message: Any) -> Sighting:
        around = along(message, self._list.path)
        seen = seen_in([*along(item, self._position or []), *around], self._frame)
        pose = self._pose(item)
        fixed = partial(self._trees.moved, pose or ORIGIN, seen, "")
        from_base = partial(self._trees.from_base, pose or ORIGIN, seen)
        row = [
            follow(item, self._paths[a.name]) if a.name in self._paths else self._placed(a, fixed, from_base)
            for a in self._each
        ]
        return Sighting(row, item, pose, seen)
