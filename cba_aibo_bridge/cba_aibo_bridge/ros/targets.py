"""What the values of a choice stand for on the robot, at the moment when a goal is sent."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

from cba_aibo_bridge.driver import NoReading
from cba_aibo_bridge.ros.fields import follow
from cba_aibo_bridge.ros.headers import FIXED
from cba_aibo_bridge.ros.interfaces import fields_of
from cba_aibo_bridge.ros.list_sources import Sighting
from cba_aibo_bridge.ros.poses import Pose
from cba_aibo_bridge.ros.sensors import Sensors
from cba_core.errors import InputError, unknown
from cba_core.kinds.member import Member
from cba_core.kinds.point import Point
from cba_core.task import Task
from cba_core.task.parameter import Parameter


@dataclass(frozen=True)
class Target:
    """A place or an object.

    Args:
        pose_in: Gives its pose in a frame. An empty name stands for the fixed frame.
        detail: Gives one of an object's attributes, or a field of the message that reported it.
        may_face_ahead: Whether a pose with no orientation may be sent as one that is not turned.
    """

    pose_in: Callable[[str], Pose]
    detail: Callable[[str], Any] | None = None
    may_face_ahead: bool = True


class Targets:
    def __init__(self, task: Task, sensors: Sensors) -> None:
        self._task = task
        self._sensors = sensors
        self._trees = sensors.feeds.trees

    @property
    def frame(self) -> str:
        return self._trees.fixed

    def now(self, parameter: Parameter, value: Any) -> Target:
        """Return a place, or an object as it is seen now. Raise InputError if it is no longer there."""
        if isinstance(kind := parameter.kind, Point):
            return self._place(kind, value)
        member = cast(Member, kind)
        seen = self._sensors.sightings(str(parameter.of))
        found = member.find(value, tuple(tuple(one.row) for one in seen))
        if found is None:
            raise InputError(f"the {parameter.label or parameter.name} that was chosen is no longer there")
        return self._object(member, seen[found])

    def example(self, parameter: Parameter) -> Target:
        """Return a made-up place or object that needs no TF, against which a primitive is checked."""
        if isinstance(kind := parameter.kind, Point):
            if kind.metres != 1:
                raise InputError(f"ROS takes places in metres, but {parameter.name!r} is in {kind.unit}")
            target = self._place(kind, parameter.sample)
        else:
            sighting = self._sensors.example(str(parameter.of))
            target = self._object(cast(Member, kind), replace(sighting, row=parameter.sample))

        def unmoved(_: str) -> Pose:
            self._trees.need_fixed()
            return target.pose_in("")

        return replace(target, pose_in=unmoved)

    def position(self, parameter: Parameter) -> Pose | None:
        """Return where the point is that an action brings to its place, or None if that is not known now."""
        name = str(parameter.moves)
        try:
            value = self._sensors.value(name)
        except NoReading:
            return None
        return Pose.of_value(value, cast(Point, self._task.features[self._task.index(name)].kind).size)

    def _place(self, kind: Point, value: Any) -> Target:
        # To make up an orientation for an arm would twist its wrist.
        return Target(
            partial(self._trees.moved, Pose.of_value(value, kind.size), FIXED), None, kind.size == 2
        )

    def _object(self, kind: Member, sighting: Sighting) -> Target:
        def pose_in(frame: str) -> Pose:
            if sighting.pose is not None:
                return self._trees.moved(sighting.pose, sighting.seen, frame)
            if not (axes := kind.objects.axes):
                raise InputError("its objects have no place; give them the attributes x and y")
            return self._trees.moved(
                Pose.of_value([sighting.row[at] for at in axes], len(axes)), FIXED, frame
            )

        return Target(pose_in, partial(_detail, kind.decode(tuple(sighting.row)), sighting.item))


def _detail(attributes: Mapping[str, Any], item: Any, path: str) -> Any:
    if path in attributes:
        return attributes[path]
    own = fields_of(item) or getattr(item, "__dict__", {})
    head, *rest = path.split(".")
    if head not in own:
        raise InputError(unknown("attribute or field", head, [*attributes, *own]))
    try:
        return follow(getattr(item, head), rest)
    except IndexError:
        raise InputError(f"the object has no {path}") from None
