"""An orientation as the three angles that a person sets: roll, pitch and yaw, about the fixed x, y and z."""

import math
from collections.abc import Mapping, Sequence

from cba_core.kinds.angle import short_way
from cba_core.kinds.point import QUATERNION

ANGLES = ("yaw", "pitch", "roll")
_UPRIGHT = 1 - 1e-9  # the sine of a pitch at which roll and yaw turn about the same axis


def angles_of(orientation: Sequence[float]) -> dict[str, float]:
    """Return the angles of a quaternion, of a yaw alone, or of no orientation."""
    if len(orientation) < 4:
        return {"yaw": short_way(sum(orientation), math.tau), "pitch": 0.0, "roll": 0.0}
    x, y, z, w = (part / math.hypot(*orientation) for part in orientation)
    sine = 2 * (w * y - z * x)
    if abs(sine) > _UPRIGHT:
        yaw = short_way(2 * math.atan2(z, w), math.tau)
        return {"yaw": yaw, "pitch": math.copysign(math.pi / 2, sine), "roll": 0.0}
    return {
        "yaw": math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z)),
        "pitch": math.asin(sine),
        "roll": math.atan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y)),
    }


def orientation_of(angles: Mapping[str, float], form: str | None) -> tuple[float, ...]:
    """Return the numbers that follow the coordinates of a point whose orientation has this form."""
    if form != QUATERNION:
        return (angles["yaw"],) if form else ()
    (cy, sy), (cp, sp), (cr, sr) = ((math.cos(angles[one] / 2), math.sin(angles[one] / 2)) for one in ANGLES)
    return (
        sr * cp * cy - cr * sp * sy,
        cr * sp * cy + sr * cp * sy,
        cr * cp * sy - sr * sp * cy,
        cr * cp * cy + sr * sp * sy,
    )
