"""A picture of a world as data, which any front end can draw."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from cba_core.vision.picture import Picture

_PICTURE_SIDE = 640  # pixels


@dataclass(frozen=True)
class Shape:
    """One thing seen from above, in metres: x to the right, y up, angle anticlockwise from x."""

    id: str  # stable from scene to scene, so that front ends can animate it
    kind: str  # rect, circle, ring, wedge (a field of view), robot, text, dots or line
    x: float
    y: float
    length: float = 0.0  # along the angle; the diameter of a circle or ring; the reach of a wedge
    width: float = 0.0  # across the angle; the opening of a wedge in radians; the height of text
    angle: float = 0.0
    color: str = "#808080"
    opacity: float = 1.0
    label: str = ""
    robot: str = ""  # the robot that this shape is, or belongs to
    points: Sequence[float] = ()  # of dots or a line: x, y, x, y and so on, from its own x and y


class Reading(NamedTuple):
    """What a robot senses, where it senses it: noise and all."""

    distance: float
    bearing: float  # to its left
    opening: float = 0.0  # in radians, of a sector or a field of view; 0 for a point
    label: str = ""


Previews = Mapping[str, Sequence[float]]  # by action: metres ahead and to the left, and the turn


@dataclass(frozen=True)
class Scene:
    bounds: Sequence[float]  # left, bottom, right, top
    shapes: Sequence[Shape]  # back to front
    caption: str = ""
    # These are drawn for the selected robot, from where it stands.
    previews: Previews = field(default_factory=dict)  # where each action would take any robot...
    own_previews: Mapping[str, Previews] = field(default_factory=dict)  # ...or one robot, or what it holds
    readings: Mapping[str, Sequence[Reading]] = field(default_factory=dict)  # by robot
    picture: str = ""  # a JPEG as a data URI, which fills the bounds behind the shapes

    def to_json(self) -> str:
        shapes = [{key: _rounded(x) for key, x in vars(shape).items() if x != ()} for shape in self.shapes]
        readings = {robot: [list(map(_rounded, one)) for one in own] for robot, own in self.readings.items()}
        return json.dumps(vars(self) | {"bounds": list(self.bounds), "shapes": shapes, "readings": readings})

    @classmethod
    def from_json(cls, text: str) -> "Scene":
        data = json.loads(text)
        return cls(
            data["bounds"],
            [Shape(**shape) for shape in data["shapes"]],
            data["caption"],
            data.get("previews", {}),
            data.get("own_previews", {}),
            {robot: [Reading(*one) for one in own] for robot, own in data.get("readings", {}).items()},
            data.get("picture", ""),
        )


def scene_of_picture(pixels: Any, caption: str = "") -> Scene:
    """From whatever `Picture.of` takes, such as RGB bytes as height x width x 3."""
    picture = Picture.of(pixels, side=_PICTURE_SIDE)
    height, width, _ = picture.pixels.shape
    return Scene((0, 0, width / 100, height / 100), (), caption, picture=picture.uri)


def _rounded(value: object) -> object:
    return round(value, 3) if isinstance(value, float) else value


def arc(linear: float, angular: float, seconds: float) -> tuple[float, float, float]:
    """The preview of a step at steady speeds."""
    turn = angular * seconds
    if not turn:
        return linear * seconds, 0.0, 0.0
    return linear / angular * math.sin(turn), linear / angular * (1 - math.cos(turn)), turn


def sector(bearings: Sequence[float], distance: float, label: str = "") -> Reading:
    """The reading of a laser sector, anticlockwise between two bearings in degrees."""
    start, end = bearings
    opening = (end - start) % 360 or 360
    return Reading(distance, math.radians(start + opening / 2), math.radians(opening), label)
