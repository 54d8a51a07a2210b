"""A seat's views for pointing, in RViz: a marker to drag, things to click, and the goal and point tools."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from geometry_msgs.msg import Point, PointStamped, Pose, PoseStamped, Quaternion, Vector3
from PIL import ImageColor
from rclpy.node import Node
from std_msgs.msg import Header
from visualization_msgs.msg import InteractiveMarker, Marker, MenuEntry
from visualization_msgs.msg import InteractiveMarkerControl as Control
from visualization_msgs.msg import InteractiveMarkerFeedback as Feedback

from cba_core.kinds.point import QUATERNION
from cba_core.scene import Shape
from cba_core.teacher.seat.screen import Screen
from cba_core.teacher.seat.seat import Seat
from cba_teacher_gui.markers import shapes
from cba_teacher_gui.markers.drawing import INK, SELECTED
from cba_teacher_gui.markers.server import MarkerServer

_THINGS_ACROSS = 40  # A thing is drawn so that this many would fill the view.
_HANDLE = 5  # times the size of a thing
_HALF = math.sqrt(0.5)
# A control works along, about or across its own x axis, which these turn to each axis of the frame.
_ALONG = {"x": Quaternion(), "y": Quaternion(z=_HALF, w=_HALF), "z": Quaternion(y=-_HALF, w=_HALF)}
_PLACE = "place"


class Pointer:
    """It only sets values in the seat. They are given by a key, or from the menu of the place.

    Args:
        node: The node in whose namespace it serves.
        seat: The seat whose screen it is shown.
        send: Takes a gesture for that seat.
    """

    def __init__(self, node: Node, seat: Seat, send: Callable[[dict[str, str]], None]) -> None:
        self._seat = seat
        self._send = send
        self._markers: list[InteractiveMarker] = []
        self._keys: list[str] = []
        self._size = 0.0
        self._server = MarkerServer(node, "markers/answer", self._on_feedback)
        # Not RViz's usual /goal_pose, on which Nav2 would drive off at once.
        node.create_subscription(PoseStamped, "markers/goal", self._on_goal, 5)
        node.create_subscription(PointStamped, "markers/point", self._on_point, 5)

    @property
    def _frame(self) -> str:
        body = self._seat.view.session.get("bodies", {}).get(self._seat.focus.name, {})
        return str(body.get("fixed_frame") or body.get("frame") or "map")

    def show(self, screen: Screen) -> None:
        self._markers = list(self._draw(screen)) if screen["pointing"] else []
        self._server.show(self._markers)

    def _draw(self, screen: Screen) -> Iterator[InteractiveMarker]:
        pointing = screen["pointing"]
        corners = pointing["bounds"] or [thing["at"] for thing in pointing["things"]]
        spans = (max(along) - min(along) for along in list(zip(*corners, strict=False))[:2])
        self._size = max(*spans, 0.5, 0) / _THINGS_ACROSS
        for number, thing in enumerate(pointing["things"]):
            tint = next(filter(_is_colour, thing["tints"]), INK)
            parts = [self._ball(tint), self._label(thing["name"])]
            if thing["chosen"]:
                parts.append(self._ball(SELECTED, 1.8, 0.35))
            control = Control(interaction_mode=Control.BUTTON, always_visible=True, markers=parts)
            yield self._marker(str(number), _pose(thing["at"]), [control])
        if place := pointing["place"] or pointing["start"]:
            yield self._handle(place, screen["actions"])

    def _marker(self, part: str, pose: Pose, controls: list[Control]) -> InteractiveMarker:
        # The name holds the question, so that a drag or a menu of an old one changes nothing in the next.
        name = f"{self._seat.focus.subject} {part}"
        header = Header(frame_id=self._frame)
        return InteractiveMarker(
            header=header, name=name, pose=pose, scale=_HANDLE * self._size, controls=controls
        )

    def _handle(self, place: dict[str, Any], actions: Sequence[dict[str, Any]]) -> InteractiveMarker:
        turns = {None: "", QUATERNION: "xyz"}.get(place["orientation"], "z")
        modes = [(Control.MOVE_AXIS, axis) for axis in "xyz"[: len(place["at"])]]
        modes += [(Control.ROTATE_AXIS, axis) for axis in turns]
        controls = [self._control(Control.MOVE_PLANE, "z", [self._ball(SELECTED, 1.2, 0.7)])]
        controls += [self._control(mode, axis, self._grips(mode, axis)) for mode, axis in modes]
        marker = self._marker(_PLACE, _pose(place["at"], place["quaternion"]), controls)
        self._keys = [action["key"] for action in actions]
        # Qt reads a single ampersand as the mark of a shortcut.
        titles = (f"Do: {action['name']}".replace("&", "&&") for action in actions)
        marker.menu_entries = [MenuEntry(id=number, title=title) for number, title in enumerate(titles, 1)]
        return marker

    def _control(self, mode: int, axis: str, markers: list[Marker]) -> Control:
        return Control(
            name=f"{mode} {axis}",
            interaction_mode=mode,
            orientation=_ALONG[axis],
            orientation_mode=Control.FIXED,
            always_visible=True,
            markers=markers,
        )

    def _grips(self, mode: int, axis: str) -> list[Marker]:
        """Return an arrow to pull along an axis, or a ring to turn about it."""
        colour = {"x": "#c8202f", "y": "#17753c", "z": SELECTED}[axis]
        grip = self._ball(colour)
        grip.pose.orientation = _ALONG[axis]
        size = self._size
        if mode == Control.MOVE_AXIS:
            grip.type = Marker.ARROW
            grip.points = [Point(x=size), Point(x=_HANDLE * size)]
            grip.scale = Vector3(x=size / 2, y=size, z=size)
        else:
            angles = [math.tau * step / 36 for step in range(37)]
            grip.type = Marker.LINE_STRIP
            grip.points = [Point(y=3 * size * math.cos(one), z=3 * size * math.sin(one)) for one in angles]
            grip.scale = Vector3(x=size / 2)
        return [grip]

    def _ball(self, colour: str, times: float = 1.0, opacity: float = 1.0) -> Marker:
        size = times * self._size
        scale = Vector3(x=size, y=size, z=size)
        return Marker(type=Marker.SPHERE, scale=scale, color=shapes.colour(colour, opacity))

    def _label(self, text: str) -> Marker:
        label = shapes.marker(
            Shape("", "text", 0, -1.5 * self._size, width=self._size, color=INK, label=text)
        )
        label.frame_locked = False  # With no frame, it is placed relative to its thing.
        return label

    def _on_feedback(self, feedback: Feedback) -> None:
        subject, _, part = feedback.marker_name.rpartition(" ")
        if subject != self._seat.focus.subject:
            return
        event = feedback.event_type
        if part != _PLACE:
            if event == Feedback.BUTTON_CLICK:
                self._point(feedback.header, feedback.pose.position, self._size)
        elif event == Feedback.POSE_UPDATE:
            turn = feedback.pose.orientation
            self._point(feedback.header, feedback.pose.position, 0, (turn.x, turn.y, turn.z, turn.w))
        elif event == Feedback.MOUSE_UP:
            # The seat keeps the place within its bounds, however far the marker was dragged.
            self._server.show(self._markers, put_back=True)
        elif event == Feedback.MENU_SELECT and 0 < feedback.menu_entry_id <= len(self._keys):
            self._gesture("key", key=self._keys[feedback.menu_entry_id - 1])

    def _on_goal(self, goal: PoseStamped) -> None:
        """The goal tool knows only the ground, so the place keeps its height and its tilt."""
        turn = goal.pose.orientation
        self._point(
            goal.header, goal.pose.position, self._size, [2 * math.atan2(turn.z, turn.w)], height=False
        )

    def _on_point(self, point: PointStamped) -> None:
        self._point(point.header, point.point, self._size)

    def _point(
        self, header: Header, at: Point, near: float, turn: Sequence[float] = (), height: bool = True
    ) -> None:
        if (frame := header.frame_id.lstrip("/")) != self._frame:
            self._seat.messenger.refuse(
                f"That was in the frame {frame}. Set RViz's fixed frame to {self._frame}."
            )
            return
        coordinates = f"{at.x} {at.y} {at.z if height else '-'}"
        self._gesture("point", at=coordinates, near=str(near), turn=" ".join(map(str, turn)))

    def _gesture(self, gesture: str, **fields: str) -> None:
        self._send({"gesture": gesture, "stamp": self._seat.sights.drawn_stamp, **fields})


def _pose(at: Sequence[float], quaternion: Sequence[float] = (0, 0, 0, 1)) -> Pose:
    position = Point(**dict(zip("xyz", map(float, at), strict=False)))
    turn = Quaternion(**dict(zip("xyzw", map(float, quaternion), strict=True)))
    return Pose(position=position, orientation=turn)


def _is_colour(word: str) -> bool:
    return word.startswith("#") or word.lower() in ImageColor.colormap
