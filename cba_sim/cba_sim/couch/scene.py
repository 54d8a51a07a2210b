"""The house from above."""

import cmath
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from cba_core.scene import Previews, Scene, Shape
from cba_sim.couch.house import ACTIONS, CELL, FLOOR, FRONT, GOAL, PLAN, Cell, Situation, after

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
        replace(_box("goal", GOAL.middle, 3, 0.9, "#22b14c", GOAL.heading, opacity=0.3), label="goal"),
    )


def previews(now: Situation, carrier: int, teammates: str | None) -> Previews:
    """Where each action takes a carrier, with its teammate's action or, until that is chosen, with any that fits."""
    ends = {}
    for action in ACTIONS:
        others = [teammates] if teammates else [action, *ACTIONS]
        moves = (after(now, (action, other) if carrier == FRONT else (other, action)) for other in others)
        steps = ((moved.end(carrier) - now.end(carrier)) / now.heading * CELL for moved in moves)
        if step := next(filter(None, steps), None):
            ends[action] = step.real, step.imag, 0.0
    return ends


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
            Shape(
                robot,
                "robot",
                at.real,
                at.imag,
                size,
                size,
                angle,
                color,
                label=f"{robot} ({'front' if carrier == FRONT else 'rear'})",
                robot=robot,
            )
        )
    return Scene((0.0, 0.0, (_WIDTH - 1) * CELL, (_HEIGHT - 1) * CELL), shapes, caption)
