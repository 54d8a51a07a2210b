"""What an AIBO's camera would see of the beacons. Other robots are not drawn."""

import io
from collections.abc import Iterable, Mapping

import numpy as np
from PIL import Image, ImageColor

from cba_aibo_bridge.aibo.beacons import FOCAL_LENGTH, HEIGHT, WIDTH, Look

CAMERA_HEIGHT = 0.17
_WALL, _FLOOR = (188, 186, 180), (120, 122, 116)
_NOISE, _LIGHT, _QUALITY = 3.0, (0.7, 1.0), 85
# Each pixel's ray, in metres to the left and upwards for each metre ahead.
_LEFT = (WIDTH / 2 - 0.5 - np.arange(WIDTH)) / FOCAL_LENGTH
_UP = (HEIGHT / 2 - 0.5 - np.arange(HEIGHT))[:, None] / FOCAL_LENGTH


class Camera:
    def __init__(self, looks: Mapping[int, Look], rng: np.random.Generator) -> None:
        self._looks, self._rng = looks, rng
        grain = rng.normal(0, _NOISE, (HEIGHT, WIDTH, 3))
        self._grain = grain.astype(np.float32)
        self._room = np.where(_UP[..., None] > -0.05, _WALL, _FLOOR).repeat(WIDTH, axis=1).astype(np.float32)

    def jpeg(self, beacons: Iterable[tuple[int, float, float]]) -> bytes:
        """`beacons` holds each one's id, distance, and angle to the left of the camera's axis."""
        pixels = self._room.copy()
        for beacon, distance, angle in sorted(beacons, key=lambda seen: -seen[1]):
            look = self._looks[beacon]
            # Where each column's ray first meets the cylinder.
            along, length = distance * (np.cos(angle) + _LEFT * np.sin(angle)), 1 + _LEFT**2
            discriminant = along**2 - length * (distance**2 - (look.diameter / 2) ** 2)
            hit = (discriminant >= 0) & (along > 0)
            if hit.any():
                level = CAMERA_HEIGHT + _UP * (along - np.sqrt(np.abs(discriminant))) / length
                pixels[hit & (level >= 0) & (level <= look.height)] = ImageColor.getrgb(look.color)
        lit = np.clip(pixels * np.float32(self._rng.uniform(*_LIGHT)) + self._grain, 0, 255)
        file = io.BytesIO()
        Image.fromarray(lit.astype(np.uint8)).save(file, "JPEG", quality=_QUALITY)
        return file.getvalue()
