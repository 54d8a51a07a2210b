"""The sorting table from above."""

import cmath
import math
from collections.abc import Iterable, Mapping, Sequence

from cba_core.scene import Scene, Shape
from cba_sim.sorting.task import BALLS, BINS

Balls = Mapping[str, Iterable[tuple[int, str]]]

_BALL, _PITCH = 0.07, 0.08
_BINS = dict(zip(BALLS, (-0.42, 0.0, 0.42), strict=True))


def _paint(rgb: Sequence[float]) -> str:
    return "#{:02x}{:02x}{:02x}".format(*map(round, rgb))


_PAINT = {colour: _paint(rgb) for colour, rgb in BALLS.items()}


def draw(queues: Balls, bins: Balls, seen: Mapping[str, Sequence[float]], caption: str) -> Scene:
    """`seen` is the colour that each robot's camera last gave."""
    shapes = [Shape("table", "rect", 0.0, 0.0, 2.2, 1.5, color="#f1e8d8")]
    balls, previews = [], {}
    for side, (robot, queue) in zip((-1, 1), queues.items(), strict=False):
        x, facing = 0.85 * side, math.pi / 2 * (1 + side)
        shapes += [
            Shape(f"{robot}-ramp", "rect", x, 0.17, 0.12, 1.02, color="#c3c7cc"),
            Shape(robot, "robot", x, -0.52, 0.2, 0.26, facing, "#46505c", label=robot, robot=robot),
        ]
        if robot in seen:
            shapes += [
                Shape(f"{robot}-sees", "rect", 0.72 * x, 0.0, 0.14, 0.14, color=_paint(seen[robot])),
                Shape(f"{robot}-camera", "text", 0.72 * x, 0.14, width=0.05, color="#46505c", label="camera"),
            ]
        places = {action: complex(_BINS[colour], -0.3) for action, colour in BINS.items()} | {
            "pass": complex(-x, 0.6)
        }
        ways = {a: (place - complex(x, -0.52)) * cmath.rect(1, -facing) for a, place in places.items()}
        previews[robot] = {action: (way.real, way.imag, 0.0) for action, way in ways.items()}
        balls += [(ball, x, -0.28 + place * _PITCH) for place, ball in enumerate(queue)]
    for x, (colour, sorted_balls) in zip(_BINS.values(), bins.items(), strict=True):
        shapes += [
            Shape(f"{colour}-bin", "rect", x, -0.42, 0.34, 0.42, color=_PAINT[colour]),
            Shape(f"{colour}-inside", "rect", x, -0.42, 0.29, 0.37, color="#ffffff", opacity=0.8),
            Shape(f"{colour}-name", "text", x, -0.13, width=0.07, color="#46505c", label=f"{colour} bin"),
        ]
        balls += [
            (ball, x + (n % 3 - 1) * _PITCH, -0.54 + n // 3 * _PITCH) for n, ball in enumerate(sorted_balls)
        ]
    shapes += [Shape(f"ball-{n}", "circle", x, y, _BALL, color=_PAINT[colour]) for (n, colour), x, y in balls]
    return Scene((-1.15, -0.8, 1.15, 0.8), shapes, caption, own_previews=previews)
