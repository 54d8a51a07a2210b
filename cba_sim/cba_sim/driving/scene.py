"""The road from above, heading up the page."""

import math

from cba_core.scene import Reading, Scene, Shape
from cba_sim.driving.road import CAR_LENGTH, LANES, MIDDLE, SHIFTS, SIGHT, Road

_LANE_WIDTH, _CAR_WIDTH = 3.7, 1.9
_BEHIND, _AHEAD = 14.0, SIGHT + 9
_DASHES = 12.0  # from one to the next
_DASH_DRIFT = 4.0  # per step; at the true speed they would seem to run backwards
_UP = math.pi / 2
_PAINT = ("#d9a441", "#8fb8de", "#b8c4a8", "#d98f7a", "#c9c3d9")


def draw(road: Road, robot: str) -> Scene:
    def strip(name: str, x: float, width: float, color: str) -> Shape:
        return Shape(name, "rect", x, (_AHEAD - _BEHIND) / 2, _AHEAD + _BEHIND, width, _UP, color)

    def across(lane: float) -> float:
        return (lane - MIDDLE) * _LANE_WIDTH

    half = across(len(LANES) + 1)
    shapes = [
        strip("grass", 0.0, 2 * half, "#b9d3a0"),
        strip("shoulders", 0.0, len(LANES) * _LANE_WIDTH, "#8a8d91"),
        strip("lanes", 0.0, 3 * _LANE_WIDTH, "#55595f"),
        strip("left-edge", across(0.5), 0.2, "#f2c94c"),
        strip("right-edge", across(3.5), 0.2, "#ffffff"),
    ]
    travelled = road.steps * _DASH_DRIFT
    first, last = math.ceil((travelled - _BEHIND + 1.5) / _DASHES), int((travelled + _AHEAD - 1.5) / _DASHES)
    shapes += [
        Shape(f"dash-{line}-{n}", "rect", across(line), n * _DASHES - travelled, 3.0, 0.16, _UP, "#ffffff")
        for line in (1.5, 2.5)
        for n in range(first, last + 1)
    ]
    for lane, n, y in road.cars(_BEHIND - CAR_LENGTH / 2, _AHEAD - CAR_LENGTH / 2):
        name, paint = f"car-{lane}-{n}", _PAINT[(2 * n + lane) % len(_PAINT)]
        shapes += [
            Shape(name, "rect", across(lane), y, CAR_LENGTH, _CAR_WIDTH, _UP, paint),
            Shape(f"{name}-glass", "rect", across(lane), y + 0.7, 0.8, 1.5, _UP, "#2b3138", 0.7),
        ]
    color = "#e5484d" if road.touching else "#2f6bff"
    shapes.append(
        Shape(
            robot,
            "robot",
            across(road.lane),
            0.0,
            CAR_LENGTH,
            _CAR_WIDTH,
            _UP,
            color,
            label=robot,
            robot=robot,
        )
    )
    seen = (
        (ahead, (road.lane - lane) * _LANE_WIDTH)
        for lane, ahead in enumerate(road.state[1:], 1)
        if ahead != SIGHT
    )
    readings = [Reading(math.hypot(x, y), math.atan2(y, x)) for x, y in seen]
    return Scene(
        (-half, -_BEHIND, half, _AHEAD),
        shapes,
        f"Step {road.steps}" + ", after a collision" * bool(road.collisions),
        {action: (CAR_LENGTH, -shift * _LANE_WIDTH, 0.0) for action, shift in SHIFTS.items()},
        readings={robot: readings},
    )
