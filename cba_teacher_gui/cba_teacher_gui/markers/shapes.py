"""A scene and its robots' status as RViz markers."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise

from geometry_msgs.msg import Point, Pose, Quaternion, Vector3
from PIL import ImageColor
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker

from cba_core.scene import Scene, Shape
from cba_core.teacher.seat import wording
from cba_core.teacher.seat.view import View

FRAME = "map"
NAMESPACE = "scene"
# Every scene is scaled to this, so that one camera fits all domains. It is large because RViz draws a space
# half a unit wide, whatever the height of the text.
SIZE = 70.0
LAYER = 0.01  # shapes are stacked this far apart, back to front
CROWD = 12  # with more robots than this, only the selected one is named
TEXT_HEIGHT = 1.6
LINE_WIDTH = 0.3
ASKING, SELECTED, INK, STOPPED = "#ffb020", "#1f5fd1", "#1c2430", "#c8202f"


def fitted(view: View) -> Scene:
    """The scene, centred and scaled. A task with no scene gets its robots in rows."""
    scene = Scene.from_json(view.scene) if view.scene else _line_up(view)
    left, bottom, right, top = scene.bounds
    scale = SIZE / (max(right - left, top - bottom) or 1)
    shapes = [
        replace(
            shape,
            x=(shape.x - (left + right) / 2) * scale,
            y=(shape.y - (bottom + top) / 2) * scale,
            length=shape.length * scale,
            width=shape.width * (1 if shape.kind == "wedge" else scale),
        )
        for shape in scene.shapes
    ]
    x, y = (right - left) * scale / 2, (top - bottom) * scale / 2
    return Scene((-x, -y, x, y), shapes, scene.caption)


def _line_up(view: View) -> Scene:
    names = [robot.name for robot in view.fleet.robots]
    columns = max(4, math.ceil(math.sqrt(len(names))))
    shapes = [
        Shape(name, "robot", index % columns, -(index // columns), 0.3, 0.2, color="#46505c", robot=name)
        for index, name in enumerate(names)
    ]
    return Scene((-0.5, -(len(names) // columns) - 0.5, columns - 0.5, 0.5), shapes)


def bodies(scene: Scene) -> dict[str, Shape]:
    return {shape.robot: shape for shape in scene.shapes if shape.kind == "robot" and shape.robot}


def girth(body: Shape) -> float:
    """The diameter of a circle that goes round a robot."""
    return max(TEXT_HEIGHT, math.hypot(body.length, body.width) * 1.15)


def pose(x: float, y: float, z: float, angle: float = 0.0) -> Pose:
    turn = Quaternion(z=math.sin(angle / 2), w=math.cos(angle / 2))
    return Pose(position=Point(x=float(x), y=float(y), z=float(z)), orientation=turn)


@lru_cache
def _arc(radius: float, opening: float) -> list[Point]:
    angles = (opening * (step / 48 - 0.5) for step in range(49))
    return [Point(x=radius * math.cos(angle), y=radius * math.sin(angle)) for angle in angles]


def _fan(rim: list[Point]) -> list[Point]:
    return [point for pair in pairwise(rim) for point in (Point(), *pair)]


@lru_cache
def _sector(opening: float) -> list[Point]:
    return _fan(_arc(1.0, opening))


def marker(shape: Shape, layer: int = 0) -> Marker:
    red, green, blue = ImageColor.getrgb(shape.color)[:3]
    result = Marker(header=Header(frame_id=FRAME), ns=NAMESPACE, id=layer)
    result.pose = pose(shape.x, shape.y, LAYER * layer, shape.angle)
    result.color = ColorRGBA(r=red / 255, g=green / 255, b=blue / 255, a=float(shape.opacity))
    length, width = max(float(shape.length), LAYER), max(float(shape.width), LAYER)
    scale = (1.0, 1.0, 1.0)
    if shape.kind == "rect":
        result.type, scale = Marker.CUBE, (length, width, LAYER / 2)
    elif shape.kind == "circle":
        result.type, result.points = Marker.TRIANGLE_LIST, _sector(math.tau)
        scale = (length / 2, length / 2, 1.0)
    elif shape.kind == "ring":
        result.type, result.points, scale = (
            Marker.LINE_STRIP,
            _arc(length / 2, math.tau),
            (LINE_WIDTH, 0.0, 0.0),
        )
    elif shape.kind == "wedge":
        result.type, result.points = Marker.TRIANGLE_LIST, _sector(width)
        scale = (length, length, 1.0)
    elif shape.kind == "robot":
        x, y = length / 2, (shape.width or length) / 2
        nose = x - min(x, y)
        rim = [(-x, -y), (nose, -y), (x, 0.0), (nose, y), (-x, y), (-x, -y)]
        result.type, result.points = Marker.TRIANGLE_LIST, _fan([Point(x=x, y=y) for x, y in rim])
    else:
        result.type, result.text = Marker.TEXT_VIEW_FACING, shape.label
        scale = (0.0, 0.0, min(1.5 * TEXT_HEIGHT, max(width, TEXT_HEIGHT)))
    result.scale = Vector3(x=scale[0], y=scale[1], z=scale[2])
    return result


def _text(x: float, y: float, label: str, color: str = INK) -> Shape:
    return Shape("", "text", x, y, width=TEXT_HEIGHT, color=color, label=label)


def _name_plate(body: Shape, others: Iterable[Shape], status: str) -> Iterator[Shape]:
    """Below the robot, or above if it has a neighbour there. The plate keeps it legible on a dark floor."""
    reach = girth(body) / 2 + 1.5 * TEXT_HEIGHT
    covers = any(o.y < body.y and math.hypot(o.x - body.x, o.y - body.y) < 2 * reach for o in others)
    y = body.y + (reach if covers else -reach)
    length = (max(len(body.robot), len(status)) + 1) * TEXT_HEIGHT / 2
    yield Shape("", "rect", body.x, y, length, 2.3 * TEXT_HEIGHT, color="#ffffff", opacity=0.8)
    yield _text(body.x, y, f"{body.robot}\n{status}")


def _annotations(view: View, scene: Scene, selected: str) -> Iterator[Shape]:
    for shape in scene.shapes:
        if shape.label and shape.kind not in ("text", "robot"):
            yield _text(shape.x, shape.y, shape.label)
    asking = {item.request.robot for item in view.queue}
    placed = bodies(scene)
    for name, body in placed.items():
        size, robot = girth(body), view.robot(name)
        if name in asking:
            yield Shape("", "ring", body.x, body.y, size, color=ASKING)
        if name == selected:
            yield Shape("", "ring", body.x, body.y, size + 3 * LINE_WIDTH, color=SELECTED)
        status = "asking" if name in asking else wording.doing(robot) if robot else "offline"
        if len(placed) <= CROWD or name == selected:
            yield from _name_plate(body, placed.values(), status)
        elif name in asking:
            yield _text(body.x + size / 2, body.y + size / 2, "?")
    warning = wording.hold(view.control) if view.connected else "No connection to the teacher node."
    if warning or scene.caption:
        yield _text(0.0, scene.bounds[3] + TEXT_HEIGHT, warning or scene.caption, STOPPED if warning else INK)


def markers(view: View, scene: Scene, selected: str) -> list[Marker]:
    shapes = [*scene.shapes, *_annotations(view, scene, selected)]
    return [marker(shape, layer) for layer, shape in enumerate(shapes)]
