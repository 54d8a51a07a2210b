"""A picture of a world as data, which any front end can draw."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from cba_core.vision.picture import Picture

_PICTURE_SIDE = 640  # pixels


@dataclass(frozen=True)
class Shape:
    """One thing seen from above, in metres: x to the right, y up, and angles anticlockwise from x.

    Args:
        id: A name that stays the same from scene to scene, so that front ends can animate it.
        kind: One of rect, circle, ring, wedge (a field of view), robot, text, dots and line.
        x, y, angle: Where it is, and how it is turned.
        length: Its size along the angle, the diameter of a circle or ring, or the reach of a wedge.
        width: Its size across the angle, the opening of a wedge in radians, or the height of text.
        color, opacity, label: How it looks, and what is written beside it.
        robot: The robot that it is, or belongs to.
        points: The x, y, x, y and so on of dots or a line, from its own x and y.
    """

    id: str
    kind: str
    x: float
    y: float
    length: float = 0.0
    width: float = 0.0
    angle: float = 0.0
    color: str = "#808080"
    opacity: float = 1.0
    label: str = ""
    robot: str = ""
    points: Sequence[float] = ()


class Reading(NamedTuple):
    """What a robot senses, where it senses it: noise and all."""

    distance: float
    bearing: float  # to its left
    opening: float = 0.0  # in radians, of a sector or a field of view; 0 for a point
    label: str = ""


Previews = Mapping[str, Sequence[float]]  # by action: metres ahead and to the left, and the turn


@dataclass(frozen=True)
class Scene:
    """A world as a teacher is shown it.

    Args:
        bounds: Its left, bottom, right and top, in metres.
        shapes: What there is, from back to front.
        caption: A line to show with it.
        previews: Where each action would take a robot, drawn from where the selected one stands.
        own_previews: The same by robot, where robots differ.
        readings: What each robot senses.
        picture: A JPEG as a data URI, which fills the bounds behind the shapes.
        marks: If its only shapes mark the robots of a picture, whether they give their `places` or their `poses`.
    """

    bounds: Sequence[float]
    shapes: Sequence[Shape]
    caption: str = ""
    previews: Previews = field(default_factory=dict)
    own_previews: Mapping[str, Previews] = field(default_factory=dict)
    readings: Mapping[str, Sequence[Reading]] = field(default_factory=dict)
    picture: str = ""
    marks: Literal["", "places", "poses"] = ""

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
            data.get("marks", ""),
        )


def scene_of_picture(pixels: Any, caption: str = "") -> Scene:
    """Return a scene that is one picture.

    Args:
        pixels: RGB bytes as height x width x 3, or anything else that `Picture.of` takes.
        caption: A line to show with it.
    """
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
