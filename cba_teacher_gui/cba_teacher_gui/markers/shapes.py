"""A scene's shapes as RViz markers, in metres."""

import math
import unicodedata
from functools import lru_cache
from itertools import pairwise

from geometry_msgs.msg import Point, Pose, Quaternion, Vector3
from PIL import ImageColor
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker

from cba_core.scene import Shape

NAMESPACE = "scene"
LAYER = 0.01  # shapes are stacked this far apart, back to front
_THINNEST = 0.001
_STROKE = 0.02


def pose(x: float, y: float, z: float, angle: float = 0.0) -> Pose:
    turn = Quaternion(z=math.sin(angle / 2), w=math.cos(angle / 2))
    return Pose(position=Point(x=float(x), y=float(y), z=float(z)), orientation=turn)


def colour(name: str, opacity: float) -> ColorRGBA:
    red, green, blue = ImageColor.getrgb(name)[:3]
    return ColorRGBA(r=red / 255, g=green / 255, b=blue / 255, a=float(opacity))


@lru_cache
def _arc(radius: float, opening: float) -> list[Point]:
    angles = (opening * (step / 48 - 0.5) for step in range(49))
    return [Point(x=radius * math.cos(angle), y=radius * math.sin(angle)) for angle in angles]


def _fan(rim: list[Point]) -> list[Point]:
    return [point for pair in pairwise(rim) for point in (Point(), *pair)]


@lru_cache
def _sector(opening: float) -> list[Point]:
    return _fan(_arc(1.0, opening))


def marker(shape: Shape, frame: str = "", layer: int = 0) -> Marker:
    """Return a marker that is locked to its frame, so it moves as fast as TF. A ring's `width` is its line's."""
    result = Marker(header=Header(frame_id=frame), ns=NAMESPACE, frame_locked=True)
    result.pose = pose(shape.x, shape.y, LAYER * layer, shape.angle)
    result.color = colour(shape.color, shape.opacity)
    length = max(float(shape.length), _THINNEST)
    width = max(float(shape.width), _THINNEST)
    scale = (1.0, 1.0, 1.0)
    if shape.kind == "rect":
        result.type = Marker.CUBE
        scale = (length, width, LAYER / 2)
    elif shape.kind == "circle":
        result.type = Marker.TRIANGLE_LIST
        result.points = _sector(math.tau)
        scale = (length / 2, length / 2, 1.0)
    elif shape.kind == "ring":
        result.type = Marker.LINE_STRIP
        result.points = _arc(length / 2, math.tau)
        scale = (float(shape.width) or length / 200, 0.0, 0.0)
    elif shape.kind == "wedge":
        result.type = Marker.TRIANGLE_LIST
        result.points = _sector(width)
        scale = (length, length, 1.0)
    elif shape.kind in ("dots", "line"):
        pairs = zip(shape.points[::2], shape.points[1::2], strict=False)
        result.type = Marker.POINTS if shape.kind == "dots" else Marker.LINE_STRIP
        result.points = [Point(x=float(x), y=float(y)) for x, y in pairs]
        scale = (_STROKE, _STROKE, 0.0)
    elif shape.kind == "robot":
        x = length / 2
        y = (shape.width or length) / 2
        nose = x - min(x, y)
        rim = [(-x, -y), (nose, -y), (x, 0.0), (nose, y), (-x, y), (-x, -y)]
        result.type = Marker.TRIANGLE_LIST
        result.points = _fan([Point(x=x, y=y) for x, y in rim])
    else:
        # RViz draws text a byte at a time, and takes the width of a space from the scale's x.
        plain = unicodedata.normalize("NFKD", shape.label.replace("·", "-")).encode("ascii", "ignore")
        result.type = Marker.TEXT_VIEW_FACING
        result.text = plain.decode()
        scale = (width / 3, 0.0, width)
    result.scale = Vector3(x=scale[0], y=scale[1], z=scale[2])
    return result
