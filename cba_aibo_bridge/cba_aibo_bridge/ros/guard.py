"""Which motions of a base are refused, whatever the policy or the teacher says."""

import cmath
import math
from collections.abc import Mapping
from numbers import Real
from typing import Any

from cba_aibo_bridge.driver import Blocked
from cba_aibo_bridge.ros.laser import Laser
from cba_core.task.moves import Speeds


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
    speed, ahead = abs(speeds.travel), math.degrees(cmath.phase(speeds.travel or 1))
    side = ("ahead", "to the left", "behind", "to the right")[round(ahead / 90) % 4]
    nearest = laser.nearest(ahead - guard["angle"] / 2, ahead + guard["angle"] / 2)
    if nearest == 0:
        raise Blocked(
            f"something {side} is too near for the laser; if nothing is, start a new episode (and see 'rep_117')"
        )
    if speed and nearest is None:
        raise Blocked(f"the laser does not look {side}")
    if speed and nearest is not None and nearest < guard["distance"] + speed * lag:
        raise Obstacle(f"the laser sees an obstacle {nearest:.2f} m {side}")
