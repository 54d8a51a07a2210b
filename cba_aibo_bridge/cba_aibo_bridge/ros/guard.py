"""Which motions of a base are refused, whatever the policy or the teacher says.

A Create 3 lists BACKUP_LIMIT among its hazards (iRobotEducation/irobot_create_msgs). That one forbids only
reversing.
"""

import cmath
import math
from collections.abc import Iterable, Iterator, Mapping
from itertools import product
from numbers import Real
from typing import Any

from cba_aibo_bridge.driver import Blocked
from cba_aibo_bridge.ros.laser import Laser
from cba_core.task.moves import Move, Speeds


class Obstacle(Blocked):
    """The laser sees something in the way."""


def check_bumper(value: Any, speeds: Speeds) -> None:
    """`value` is a number or a list of hazards; None, from a message that lacks it, counts as pressed."""
    linear, angular, sideways = speeds
    hazards = [] if value is None or isinstance(value, Real) else list(value)
    # A Create 3 lists its limit on reversing among its hazards.
    limits = [h for h in hazards if hasattr(h, "BACKUP_LIMIT") and h.type == h.BACKUP_LIMIT]
    pressed = len(hazards) > len(limits) if hazards else value is None or bool(value)
    if limits and linear < 0:
        raise Blocked("the base is at its limit on reversing")
    # Backing away is the one motion that a pressed bumper allows. If that is ruled out, turning is.
    if pressed and (linear > 0 or sideways or (angular and not linear and not limits)):
        raise Blocked("the bumper is pressed")


def check_laser(laser: Laser, guard: Mapping[str, Any], lag: float, speeds: Speeds) -> None:
    """`lag` is the seconds for which the base may travel on before the next scan."""
    if not any(speeds):
        return
    speed = abs(speeds.travel)
    ahead = _bearing(speeds)
    side = _side(ahead)
    nearest = laser.nearest(ahead - guard["angle"] / 2, ahead + guard["angle"] / 2)
    if nearest == 0:
        raise Blocked(
            f"something {side} is too near for the laser; if nothing is, start a new episode (and see 'rep_117')"
        )
    if speed and nearest is None:
        raise Blocked(f"the laser does not look {side}")
    if speed and nearest is not None and nearest < _reach(guard, lag, speed):
        raise Obstacle(f"the laser sees an obstacle {nearest:.2f} m {side}")
    if speed and not laser.is_proven(ahead, guard["angle"]):
        raise Blocked(
            f"the laser has seen nothing {side} since it connected, so it may be covered; "
            "it drives that way once a teacher has chosen to (or see 'rep_117' and 'zero_is_far')"
        )


def approve_direction(laser: Laser, guard: Mapping[str, Any], speeds: Speeds) -> None:
    """Take a teacher's choice of these speeds as proof that blank rays in their direction are open space."""
    if speeds.travel:
        laser.approve(_bearing(speeds), guard["angle"])


def unproven_sides(laser: Laser, guard: Mapping[str, Any], moves: Iterable[Move]) -> list[str]:
    """Name the directions in which the primitives can drive and the laser has shown nothing."""
    bearings = (_bearing(speeds) for move in moves for speeds in _extremes(move))
    return sorted({_side(bearing) for bearing in bearings if not laser.is_proven(bearing, guard["angle"])})


def guarded_sectors(guard: Mapping[str, Any], lag: float, moves: Iterable[Move]) -> list[tuple[float, float]]:
    """Return the bearing and the reach of each sector in which an obstacle blocks a primitive.

    One with values has the sectors of its highest speeds, and within them those that block it at any speed.
    """
    sectors = set()
    for move in moves:
        for speeds in _extremes(move):
            sectors.add((_bearing(speeds), _reach(guard, lag, abs(speeds.travel))))
            if isinstance(move.axes[0], str) or isinstance(move.axes[2], str):
                sectors.add((_bearing(speeds), _reach(guard, lag, 0)))
    return sorted(sectors)


def _reach(guard: Mapping[str, Any], lag: float, speed: float) -> float:
    return float(guard["distance"] + speed * lag)


def _extremes(move: Move) -> Iterator[Speeds]:
    """Yield the speeds at which a primitive travels when its values are at the ends of their ranges."""
    for ends in product(*((one.low, one.high) for one in move.action.parameters)):
        speeds = move.speeds({one.name: end for one, end in zip(move.action.parameters, ends, strict=True)})
        if speeds.travel:
            yield speeds


def _bearing(speeds: Speeds) -> float:
    return math.degrees(cmath.phase(speeds.travel or 1))


def _side(bearing: float) -> str:
    return ("ahead", "to the left", "behind", "to the right")[round(bearing / 90) % 4]
