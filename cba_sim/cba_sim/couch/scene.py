"""The house from above."""

import cmath
import re
from collections.abc import Sequence
from functools import cache

from cba_core.scene import Scene, Shape
from cba_sim.couch.house import CELL, FLOOR, GOAL, PLAN, Cell, Situation

_WIDTH, _HEIGHT = len(PLAN[0]), len(PLAN)
_CARRIERS = ("#2f6bff", "#ff7a1a")


def _box(
    name: str, at: Cell, length: float, width: float, color: str, heading: Cell = 1, opacity: float = 1.0
) -> Shape:
    x, y = at.real * CELL, at.imag * CELL
    return Shape(name, "rect", x, y, length * CELL, width * CELL, cmath.phase(heading), color, opacity)


@cache
def _house() -> tuple[Shape, ...]:
    rows = [
        (complex((run.start() + run.end() - 1) / 2, _HEIGHT - 1 - y), len(run.group()))
        for y, row in enumerate(PLAN)
        for run in re.finditer("[^#]+", row)
    ]
    treads = [cell + third / 3 for cell, mark in FLOOR.items() if mark == "=" for third in (-1, 0, 1)]
    return (
        *(_box(f"wall-{n}", at, length + 0.4, 1.4, "#59616b") for n, (at, length) in enumerate(rows)),
        # Rows overlap a little, or seams would show between them.
        *(_box(f"floor-{n}", at, length, 1.04, "#f1e8d8") for n, (at, length) in enumerate(rows)),
        *(_box(f"tread-{n}", at, 0.26, 1, "#b08d5b") for n, at in enumerate(treads)),
        _box("goal", GOAL.middle, 3, 0.9, "#22b14c", GOAL.heading, opacity=0.3),
    )


def draw(now: Situation, robots: Sequence[str], caption: str) -> Scene:
    shapes = [
        *_house(),
        _box("couch", now.middle, 1.6, 0.76, "#8c3b4a", now.heading),
        _box("cushions", now.middle - 0.08j * now.heading, 1.3, 0.5, "#c0606f", now.heading),
    ]
    for carrier, robot in enumerate(robots):
        at, size = now.end(carrier) * CELL, 0.6 * CELL
        angle, color = cmath.phase(now.heading), _CARRIERS[carrier]
        shapes.append(
            Shape(robot, "robot", at.real, at.imag, size, size, angle, color, label=robot, robot=robot)
        )
    return Scene((0.0, 0.0, (_WIDTH - 1) * CELL, (_HEIGHT - 1) * CELL), shapes, caption)
