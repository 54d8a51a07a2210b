"""An L-shaped room, in metres."""

import math
from functools import lru_cache

import numpy as np

RAYS = 360  # one for each degree, anticlockwise from straight ahead
ROBOT_RADIUS = 0.1
SIDE = 2.6
# Anticlockwise, so the floor is on the left of each wall.
CORNERS = np.array([0, SIDE, SIDE + 1.6j, 1.6 + 1.6j, 1.6 + SIDE * 1j, SIDE * 1j])
WALLS = np.roll(CORNERS, -1) - CORNERS
_SIDES = list(zip(CORNERS.tolist(), WALLS.tolist(), strict=True))
_COSINES, _SINES = (ratio(np.radians(np.arange(RAYS))) for ratio in (np.cos, np.sin))


@lru_cache(maxsize=1024)  # the guard looks from where the features were just read
def cast(spot: complex, heading: float) -> np.ndarray:
    """The distance to the wall along each ray."""
    facing = complex(math.cos(heading), math.sin(heading))
    offsets, walls = (CORNERS - spot) / facing, WALLS / facing
    both = np.array([walls, offsets])[..., None]
    crossing, aside = both.imag * _COSINES - both.real * _SINES
    with np.errstate(divide="ignore", invalid="ignore"):
        distances, along = (offsets.conj() * walls).imag[:, None] / crossing, -aside / crossing
    return np.where((distances > 0) & (np.abs(along - 0.5) <= 0.5 + 1e-9), distances, math.inf).min(axis=0)


def clearance(spot: complex) -> float:
    return min(abs(at + min(max(((spot - at) / wall).real, 0), 1) * wall - spot) for at, wall in _SIDES)


def beside(wall: int, along: float, gap: float) -> complex:
    """The spot at a distance from a wall, some share of the way along it."""
    return complex(CORNERS[wall] + WALLS[wall] * (along + 1j * gap / abs(WALLS[wall])))


@lru_cache(maxsize=64)  # the guard asks at every step
def rays_between(start: float, end: float) -> np.ndarray:
    """Anticlockwise between two bearings in degrees."""
    return np.flatnonzero((np.arange(RAYS) - start) % 360 <= ((end - start) % 360 or 360))
