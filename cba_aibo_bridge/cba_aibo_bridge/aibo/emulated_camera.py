"""What an AIBO's camera would see of the beacons. Other robots are not drawn."""

import io
import math
from collections.abc import Iterable, Mapping

import numpy as np
from PIL import Image, ImageColor
from scipy.spatial.transform import Rotation

from cba_aibo_bridge.aibo.beacons import FOCAL_LENGTH, HEIGHT, WIDTH, Look

CAMERA_HEIGHT = 0.17
_WALL, _FLOOR = (188, 186, 180), (120, 122, 116)
_NOISE, _LIGHT, _QUALITY = 3.0, (0.7, 1.0), 85
# Each pixel's ray: ahead, to the left and upwards.
_UP, _LEFT = (np.array([HEIGHT, WIDTH])[:, None, None] / 2 - 0.5 - np.indices((HEIGHT, WIDTH))) / FOCAL_LENGTH
_RAYS = np.stack([np.ones_like(_UP), _LEFT, _UP]).astype(np.float32)


class Camera:
    def __init__(self, looks: Mapping[int, Look], rng: np.random.Generator) -> None:
        self._looks, self._rng = looks, rng
        grain = rng.normal(0, _NOISE, (HEIGHT, WIDTH, 3))
        self._grain = grain.astype(np.float32)

    def jpeg(
        self,
        beacons: Iterable[tuple[int, float, float]],
        pitch: float = 0.0,
        pan: float = 0.0,
        nod: float = 0.0,
    ) -> bytes:
        """`beacons` holds each one's id, distance, and angle to the left of the body's heading."""
        head = Rotation.from_euler("YZY", [pitch, pan, -nod]).as_matrix().astype(np.float32)
        ahead, left, up = np.tensordot(head, _RAYS, 1)
        pixels = np.where(up[..., None] > -0.05, _WALL, _FLOOR).astype(np.float32)
        length = ahead**2 + left**2
        for beacon, distance, angle in sorted(beacons, key=lambda seen: -seen[1]):
            look = self._looks[beacon]
            # Where each ray first meets the cylinder.
            along = distance * (ahead * math.cos(angle) + left * math.sin(angle))
            discriminant = along**2 - length * (distance**2 - (look.diameter / 2) ** 2)
            hit = (discriminant >= 0) & (along > 0)
            if hit.any():
                level = CAMERA_HEIGHT + up * (along - np.sqrt(np.abs(discriminant))) / length
                pixels[hit & (level >= 0) & (level <= look.height)] = ImageColor.getrgb(look.color)
        lit = np.clip(pixels * np.float32(self._rng.uniform(*_LIGHT)) + self._grain, 0, 255)
        file = io.BytesIO()
        Image.fromarray(lit.astype(np.uint8)).save(file, "JPEG", quality=_QUALITY)
        return file.getvalue()
