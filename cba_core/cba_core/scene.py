"""A picture of a world as data, which any front end can draw."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Shape:
    """One thing seen from above, in metres: x to the right, y up, angle anticlockwise from x."""

    id: str  # stable from scene to scene, so that front ends can animate it
    kind: str  # rect, circle, ring, wedge (a field of view), robot or text
    x: float
    y: float
    length: float = 0.0  # along the angle; the diameter of a circle or ring; the reach of a wedge
    width: float = 0.0  # across the angle; the opening of a wedge in radians; the height of text
    angle: float = 0.0
    color: str = "#808080"
    opacity: float = 1.0
    label: str = ""
    robot: str = ""  # the robot that this shape is, or belongs to


@dataclass(frozen=True)
class Scene:
    bounds: Sequence[float]  # left, bottom, right, top
    shapes: Sequence[Shape]  # back to front
    caption: str = ""
    # Where each action would take a robot: metres ahead and to its left, and its turn.
    previews: Mapping[str, Sequence[float]] = field(default_factory=dict)

    def to_json(self) -> str:
        shapes = [
            {
                key: round(value, 3) if isinstance(value, float) else value
                for key, value in vars(shape).items()
            }
            for shape in self.shapes
        ]
        return json.dumps(
            {
                "bounds": list(self.bounds),
                "shapes": shapes,
                "caption": self.caption,
                "previews": self.previews,
            }
        )

    @classmethod
    def from_json(cls, text: str) -> "Scene":
        data = json.loads(text)
        return cls(
            data["bounds"],
            [Shape(**shape) for shape in data["shapes"]],
            data["caption"],
            data.get("previews", {}),
        )
