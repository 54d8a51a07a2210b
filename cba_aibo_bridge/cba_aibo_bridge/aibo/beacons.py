"""Finds upright cylinders of known colour and size in an AIBO's camera image."""

import cmath
import colorsys
import io
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from PIL import Image, ImageColor
from scipy import ndimage

from cba_aibo_bridge.transport.framing import ProtocolError
from cba_core.errors import Failure

WIDTH, HEIGHT, FOCAL_LENGTH = 208, 160, 198.8  # pixels
HALF_VIEW = math.radians(56.9) / 2
HUE_TOLERANCE = 15 / 360
LEAST_SATURATION = 0.25  # of a beacon; anything paler is too like a wall
_DARKEST, _FEWEST_PIXELS = 40, 20


@dataclass(frozen=True)
class Look:
    """How a beacon looks. Sizes are in metres."""

    color: str
    diameter: float
    height: float

    @property
    def hsv(self) -> tuple[float, float, float]:
        return colorsys.rgb_to_hsv(*(value / 255 for value in ImageColor.getrgb(self.color)[:3]))


@dataclass(frozen=True)
class Sighting:
    distance: float  # m, to the beacon's axis
    bearing: float  # rad, positive to the left


@dataclass(frozen=True)
class _Blob:
    left: float  # the bearings of its edges
    right: float
    rows: float
    cut_left: bool
    cut_right: bool
    cut_top_or_bottom: bool


def decode(jpeg: bytes) -> Image.Image:
    try:
        image = Image.open(io.BytesIO(jpeg), formats=["JPEG"])
        if image.width > 2 * WIDTH or image.height > 2 * HEIGHT:
            raise ValueError(f"{image.width} by {image.height} pixels is too large")
        return image.convert("RGB").resize((WIDTH, HEIGHT))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise ProtocolError(f"the camera sent no usable JPEG image: {error}") from None


def level(pan: float, pitch: float) -> tuple[float, float, float]:
    """Return the nod that looks at the horizon from a tipped body, and the camera's bearing and roll then."""
    nod = math.atan(math.tan(pitch) * math.cos(pan))
    bearing = math.atan2(math.sin(pan) * math.cos(pitch), math.cos(pan))
    return nod, bearing, math.asin(math.sin(pitch) * math.sin(pan))


def find(
    views: Iterable[tuple[float, Image.Image]], looks: Mapping[int, Look], pitch: float = 0.0
) -> dict[int, Sighting]:
    """`views` are images from one spot, each with the pan of a head that nods as `level` says."""
    images = [(*level(pan, pitch)[1:], np.asarray(image.convert("HSV"))) for pan, image in views]
    sightings = {}
    for beacon, look in looks.items():
        if blobs := [(pan, blob) for pan, roll, hsv in images if (blob := _largest_blob(hsv, look, roll))]:
            sightings[beacon] = _locate(blobs, look)
    return sightings


def calibrate(image: Image.Image, distance: float) -> Look:
    """The look of the beacon in the middle of the image, whose axis is `distance` from the camera."""
    middle = np.asarray(image)[HEIGHT // 2 - 3 : HEIGHT // 2 + 3, WIDTH // 2 - 3 : WIDTH // 2 + 3]
    color = "#{:02x}{:02x}{:02x}".format(*np.median(middle, axis=(0, 1)).astype(int))
    look = Look(color, 0, 0)
    blob = _largest_blob(np.asarray(image.convert("HSV")), look)
    if look.hsv[1] < LEAST_SATURATION or blob is None or not blob.right < 0 < blob.left:
        raise Failure(f"the middle of the image ({color}) is no strongly coloured beacon; aim at one")
    if blob.cut_left or blob.cut_right or blob.cut_top_or_bottom:
        raise Failure("the beacon's colour reaches the edge of the image; move the beacon further away")
    radius = distance * math.sin((blob.left - blob.right) / 2)
    depth = distance * math.cos((blob.left + blob.right) / 2) - radius
    return Look(color, round(2 * radius, 3), round(blob.rows * depth / FOCAL_LENGTH, 3))


def hue_gap(first: float, second: float) -> float:
    return abs(math.remainder(first - second, 1))


def _largest_blob(hsv: np.ndarray, look: Look, roll: float = 0.0) -> _Blob | None:
    hue, saturation, _ = look.hsv
    near_hue = np.array([hue_gap(level / 255, hue) <= HUE_TOLERANCE for level in range(256)])
    mask = near_hue[hsv[..., 0]] & (hsv[..., 1] > 128 * saturation) & (hsv[..., 2] >= _DARKEST)
    if np.count_nonzero(mask) < _FEWEST_PIXELS:
        return None
    labels, _ = ndimage.label(mask)
    areas = np.bincount(labels.ravel())[1:]
    if areas.max() < _FEWEST_PIXELS:
        return None
    # JPEG smears colour outwards. The true edge is where it has fallen to half its strength.
    chroma = np.where(labels == areas.argmax() + 1, hsv[..., 1].astype(int) * hsv[..., 2], 0)
    core = chroma >= np.percentile(chroma[chroma > 0], 80) / 2
    rows, columns = np.nonzero(core)
    # Pixels to the left and upwards, as an upright camera would have seen them.
    upright = (WIDTH / 2 - 0.5 - columns + 1j * (HEIGHT / 2 - 0.5 - rows)) * cmath.rect(1, roll)
    height = float(np.ptp(upright.imag)) + 1
    # An upright edge lies half a pixel past the last centre. A slanted one passes through some.
    margin = max(1 - abs(roll) * height, 0) / 2
    left, right = (
        math.atan2(x, FOCAL_LENGTH) for x in (upright.real.max() + margin, upright.real.min() - margin)
    )
    cuts = core[:, 0].any(), core[:, -1].any(), core[0].any() or core[-1].any()
    return _Blob(left, right, height, *map(bool, cuts))


def _locate(blobs: list[tuple[float, _Blob]], look: Look) -> Sighting:
    # A near beacon spreads over neighbouring images. A patch of its colour elsewhere is something else.
    pan, main = max(blobs, key=lambda seen: seen[1].rows * (seen[1].left - seen[1].right))
    parts = [(p, b) for p, b in blobs if b.right + p < main.left + pan and b.left + p > main.right + pan]
    left, cut_left = max((blob.left + pan, blob.cut_left) for pan, blob in parts)
    right, cut_right = min((blob.right + pan, blob.cut_right) for pan, blob in parts)
    radius = look.diameter / 2
    by_height = (FOCAL_LENGTH * look.height / main.rows + radius) / math.cos((main.left + main.right) / 2)
    # Whatever hides a part of the beacon can only make it look further off.
    distance = min(radius / math.sin((left - right) / 2), by_height)
    half = math.asin(min(radius / distance, 1))
    if cut_left == cut_right:
        return Sighting(distance, (left + right) / 2)
    return Sighting(distance, right + half if cut_left else left - half)
