"""The floor plan, what each carrier senses in it, and what a joint action does."""

import math
from functools import cache
from typing import NamedTuple

# "=" is stairs. The couch starts on "ssS" and must end on "ggG"; the capital is its front.
PLAN = (
    "########################",
    "################.......#",
    "################.Ggg...#",
    "################.......#",
    "################.......#",
    "#####################.##",
    "#####################.##",
    "#####################.##",
    "#.....##############...#",
    "#..........==..........#",
    "#.....##############...#",
    "#.....##################",
    "#.S...##################",
    "#.s...##################",
    "#.s...##################",
    "########################",
)
CELL = 0.9  # metres
SENSOR_RANGE = 3.0
SENSORS = {"front": 0, "front_left": 45, "left": 90, "back": 180, "right": -90, "front_right": -45}  # degrees
ACTIONS = ("forward", "back", "left", "right", "communicate", "stair")
FRONT, REAR = 0, 1

Joint = tuple[str, str]
Cell = complex  # x + iy, with y up; a heading is 1, 1j, -1 or -1j
FLOOR = {
    complex(x, len(PLAN) - 1 - y): mark
    for y, row in enumerate(PLAN)
    for x, mark in enumerate(row)
    if mark != "#"
}

# Joint actions that slide the couch, in its own frame, and those that turn it about its middle.
_SLIDES = {"forward": 1, "stair": 1, "back": -1, "left": 1j, "right": -1j}
_TURNS = {("left", "right"): 1j, ("right", "left"): -1j}


class Situation(NamedTuple):
    middle: Cell
    heading: Cell
    announced: tuple[bool, bool] = (False, False)  # the stair bit that each carrier last communicated

    def end(self, carrier: int) -> Cell:
        return self.middle + (self.heading if carrier == FRONT else -self.heading)

    def on_stairs(self, carrier: int) -> bool:
        return FLOOR[self.end(carrier)] == "="

    def view(self, carrier: int) -> tuple[float, ...]:
        """Return six exact distances, then the carrier's stair bit, its last word and its teammate's."""
        bits = (self.on_stairs(carrier), self.announced[carrier], self.announced[1 - carrier])
        return (*_distances(self.end(carrier), self.heading), *map(float, bits))

    @property
    def delivered(self) -> bool:
        return self[:2] == GOAL[:2]


def _marked(letter: str) -> Situation:
    [front] = (cell for cell, mark in FLOOR.items() if mark == letter.upper())
    [heading] = (step for step in (1, 1j, -1, -1j) if FLOOR.get(front - step) == letter)
    return Situation(front - heading, heading)


START, GOAL = _marked("s"), _marked("g")


@cache
def after(now: Situation, joint: Joint) -> Situation:
    """Actions that do not go together, or that would hit a wall, change nothing."""
    if "communicate" in joint:
        front, rear = (
            now.on_stairs(c) if joint[c] == "communicate" else now.announced[c] for c in (FRONT, REAR)
        )
        return now._replace(announced=(front, rear))
    if (joint == ("stair", "stair")) != (now.on_stairs(FRONT) or now.on_stairs(REAR)):
        return now
    if joint in _TURNS:
        swept = [now.middle + complex(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)]
        moved = now._replace(heading=now.heading * _TURNS[joint])
    elif joint[FRONT] == joint[REAR]:
        moved = now._replace(middle=now.middle + now.heading * _SLIDES[joint[FRONT]])
        swept = [moved.end(FRONT), moved.middle, moved.end(REAR)]
    else:
        return now
    return moved if all(cell in FLOOR for cell in swept) else now


@cache
def _distances(cell: Cell, heading: Cell) -> tuple[float, ...]:
    distances = []
    for degrees in SENSORS.values():
        ray = heading * complex(math.cos(math.radians(degrees)), math.sin(math.radians(degrees)))
        step = complex(round(ray.real), round(ray.imag))
        cells = 1
        # A diagonal ray stops at the corner of either cell that it grazes.
        while all(cell + cells * step - side in FLOOR for side in _grazed(step)):
            cells += 1
        distances.append(min((cells - 0.5) * abs(step) * CELL, SENSOR_RANGE))
    return tuple(distances)


def _grazed(step: Cell) -> tuple[Cell, ...]:
    return (0, step.real, step.imag * 1j) if step.real and step.imag else (0,)
