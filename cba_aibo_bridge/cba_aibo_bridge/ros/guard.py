"""Which motions of a base are refused, whatever the policy or the teacher says."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

from cba_aibo_bridge.driver import Blocked
from cba_aibo_bridge.ros.laser import Laser


class Obstacle(Blocked):
    """The laser sees something in the way."""


def check_bumper(value: Any, linear: float, angular: float) -> None:
    """`value` is a number or a list of hazards; None, from a message that lacks it, counts as pressed."""
    hazards = [] if value is None or isinstance(value, Real) else list(value)
    # A Create 3 lists its limit on reversing among its hazards.
    limits = [h for h in hazards if hasattr(h, "BACKUP_LIMIT") and h.type == h.BACKUP_LIMIT]
    pressed = len(hazards) > len(limits) if hazards else value is None or bool(value)
    if limits and linear < 0:
        raise Blocked("the base is at its limit on reversing")
    # Backing away is the one motion that a pressed bumper allows. If that is ruled out, turning is.
    if pressed and (linear > 0 or (angular and not linear and not limits)):
        raise Blocked("the bumper is pressed")


def check_laser(laser: Laser, guard: Mapping[str, Any], lag: float, linear: float, angular: float) -> None:
    """`lag` is the seconds for which the base may travel on before the next scan."""
    if not (linear or angular):
        return
    ahead, side = (180, "behind") if linear < 0 else (0, "ahead")
    nearest = laser.nearest(ahead - guard["angle"] / 2, ahead + guard["angle"] / 2)
    if nearest == 0:
        raise Blocked(
            f"something {side} is too near for the laser; if nothing is, start a new episode, and see 'rep_117'"
        )
    if linear and nearest is None:
        raise Blocked(f"the laser does not look {side}")
    if linear and nearest is not None and nearest < guard["distance"] + abs(linear) * lag:
        raise Obstacle(f"the laser sees an obstacle {nearest:.2f} m {side}")
