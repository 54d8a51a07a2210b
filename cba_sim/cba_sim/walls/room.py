"""An L-shaped room, in metres."""

import math

import numpy as np

RAYS = 360  # one for each degree, anticlockwise from straight ahead
ROBOT_RADIUS = 0.1
SIDE = 2.6
# Anticlockwise, so the floor is on the left of each wall.
CORNERS = np.array([0, SIDE, SIDE + 1.6j, 1.6 + 1.6j, 1.6 + SIDE * 1j, SIDE * 1j])
WALLS = np.roll(CORNERS, -1) - CORNERS
_DIRECTIONS = np.exp(1j * np.radians(np.arange(RAYS)))


def cast(spot: complex, heading: float) -> np.ndarray:
    """The distance to the wall along each ray."""
    rays, offsets = (
        (_DIRECTIONS * complex(math.cos(heading), math.sin(heading))).conj()[:, None],
        CORNERS - spot,
    )
    with np.errstate(divide="ignore", invalid="ignore"):
        crossing = (rays * WALLS).imag
        distances, along = (offsets.conj() * WALLS).imag / crossing, -(rays * offsets).imag / crossing
    return np.where((distances > 0) & (along >= -1e-9) & (along <= 1 + 1e-9), distances, math.inf).min(axis=1)


def clearance(spot: complex) -> float:
    along = np.clip(((spot - CORNERS) / WALLS).real, 0, 1)
    return float(np.abs(CORNERS + along * WALLS - spot).min())


def beside(wall: int, along: float, gap: float) -> complex:
    """The spot at a distance from a wall, some share of the way along it."""
    return complex(CORNERS[wall] + WALLS[wall] * (along + 1j * gap / abs(WALLS[wall])))
