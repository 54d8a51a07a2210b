"""A small JPEG, made from whatever a camera or a simulator gives."""

from __future__ import annotations

import base64
import hashlib
import io
from dataclasses import dataclass
from typing import Any

import numpy as np

from cba_core.arrays import Array
from cba_core.errors import InputError

URI = "data:image/jpeg;base64,"
_SIDE, _QUALITY = 320, 85  # more than encoders take, in about 10 KiB
_BRIGHT = 2**14  # a 16-bit picture with a pixel above this uses all of its bits


@dataclass(frozen=True)
class Picture:
    """A picture is a small JPEG, which is kept as text."""

    uri: str  # the picture as text, which a state holds and a browser can show

    @classmethod
    def of(cls, value: Any, bits: int | None = None, side: int = _SIDE) -> Picture:
        """Make a picture from RGB bytes as height x width x 3, a Pillow image, the bytes of an image file, or a `uri`.

        `bits` is how many of a 16-bit picture's are used.
        """
        from PIL import Image

        try:
            if isinstance(value, str) and value.startswith(URI):
                image = _opened(cls(value).jpeg)
                if image.format == "JPEG" and max(image.size) <= side:
                    return cls(value)
            elif isinstance(value, bytes):
                image = _opened(value)
                _check_deep_colour(value, image)
            else:
                image = value if isinstance(value, Image.Image) else Image.fromarray(_rgb(value))
            image = _in_bytes(image, bits).convert("RGB")
            file = io.BytesIO()
            image.thumbnail((side, side), Image.Resampling.BILINEAR, reducing_gap=1.0)
            image.save(file, "JPEG", quality=_QUALITY)
        except InputError:
            raise
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
            raise InputError("the picture is damaged, or is no JPEG or PNG") from None
        return cls(URI + base64.b64encode(file.getvalue()).decode())

    @property
    def jpeg(self) -> bytes:
        return base64.b64decode(self.uri.removeprefix(URI))

    @property
    def digest(self) -> int:
        """A short name for it. Frozen files hold these."""
        return int.from_bytes(hashlib.sha256(self.jpeg).digest()[:6], "big")

    @property
    def pixels(self) -> Array:
        return np.asarray(_opened(self.jpeg).convert("RGB"))

    def resized(self, width: int, height: int) -> Array:
        """Return its pixels at another size, as RGB from 0 to 1."""
        return np.asarray(_opened(self.jpeg).convert("RGB").resize((width, height)), dtype=np.float32) / 255


def _opened(content: bytes) -> Any:
    from PIL import Image

    image = Image.open(io.BytesIO(content), formats=("JPEG", "PNG"))
    image.load()
    return image


def _in_bytes(image: Any, bits: int | None) -> Any:
    """Return an image with 8 bits to a pixel.

    Pillow would clip a 16-bit picture to white. Nothing in one says how many of its bits the camera uses.
    """
    from PIL import Image

    if image.mode == "F":
        raise InputError("a picture of real numbers, such as depths, is not read")
    if not image.mode.startswith("I"):
        return image
    grey = np.asarray(image)
    if not (0 <= grey.max() < 2**bits if bits else _BRIGHT <= grey.max() < 2**16):
        raise InputError(
            f"the brightest pixel of this 16-bit picture is {grey.max()}; "
            "if it is no depth picture, give its source the 'bits' that the camera uses, from 8 to 16"
        )
    return Image.fromarray((grey >> (bits or 16) - 8).astype(np.uint8))


def _check_deep_colour(file: bytes, image: Any) -> None:
    """Refuse a 16-bit PNG in colour that would be nearly black, since Pillow keeps only the upper bytes."""
    deep = image.format == "PNG" and file[24] == 16 and not image.mode.startswith("I")
    if deep and np.asarray(image.convert("RGB")).max() < _BRIGHT >> 8:
        raise InputError(
            "this 16-bit colour picture uses too few of its bits; have the camera send 8-bit ones"
        )


def _rgb(value: Any) -> Array:
    try:
        array = np.asarray(value)
    except ValueError:  # ragged
        array = np.asarray(None)
    whole = array.dtype.kind in "iu" and array.size and 0 <= array.min() <= array.max() <= 255
    if array.ndim != 3 or array.shape[2] != 3 or not whole:
        got = f"{array.dtype} of shape {array.shape}" if array.ndim else f"{value!r:.40}"
        raise InputError(f"expected a picture as height x width x 3 bytes (RGB), got {got}")
    return array.astype(np.uint8, copy=False)
