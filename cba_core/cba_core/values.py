"""Two kinds of number in a state that stand for more. Whatever needs only a number may treat them as one."""

from __future__ import annotations

import base64
import hashlib
import io
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from cba_core.errors import InputError

UNRECORDED = "unrecorded"
_URI = "data:image/jpeg;base64,"
_SIDE, _QUALITY = 320, 85  # more than encoders take, in about 10 KiB


class Unrecorded(float):
    """A stand-in for a feature that the task gained after this state was met."""


class Picture(float):
    """A small JPEG. Its number is made from its bytes, so equal pictures are equal values."""

    jpeg: bytes

    def __new__(cls, jpeg: bytes) -> Picture:
        picture = super().__new__(cls, int.from_bytes(hashlib.sha256(jpeg).digest()[:6]))
        picture.jpeg = jpeg
        return picture

    def __reduce__(self) -> Any:
        return Picture, (self.jpeg,)

    @classmethod
    def of(cls, value: Any) -> Picture:
        """From RGB bytes as height x width x 3, a Pillow image, the bytes of an image file, or a `uri`."""
        from PIL import Image

        try:
            if isinstance(value, str) and value.startswith(_URI):
                image = _opened(jpeg := base64.b64decode(value.removeprefix(_URI)))
                if image.format == "JPEG" and max(image.size) <= _SIDE:
                    return cls(jpeg)
            elif isinstance(value, bytes):
                image = _opened(value)
            else:
                image = value if isinstance(value, Image.Image) else Image.fromarray(_rgb(value))
            image, file = image.convert("RGB"), io.BytesIO()
            image.thumbnail((_SIDE, _SIDE), Image.Resampling.BILINEAR, reducing_gap=1.0)
            image.save(file, "JPEG", quality=_QUALITY)
        except InputError:
            raise
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
            raise InputError("the picture is damaged, or is no JPEG or PNG") from None
        return cls(file.getvalue())

    @property
    def uri(self) -> str:
        """The picture as text, which a browser can show."""
        return _URI + base64.b64encode(self.jpeg).decode()

    @property
    def pixels(self) -> np.ndarray:
        return np.asarray(_opened(self.jpeg).convert("RGB"))

    def resized(self, width: int, height: int) -> np.ndarray:
        """RGB from 0 to 1."""
        return np.asarray(_opened(self.jpeg).convert("RGB").resize((width, height)), dtype=np.float32) / 255

    def differs(self, other: Picture) -> float:
        """From 0 to 1, by the colour of the part that has changed most."""
        return float(np.abs(self._parts - other._parts).max())

    @cached_property
    def _parts(self) -> np.ndarray:
        return self.resized(8, 6)


def _opened(content: bytes) -> Any:
    from PIL import Image

    image = Image.open(io.BytesIO(content), formats=("JPEG", "PNG"))
    image.load()
    return image


def _rgb(value: Any) -> np.ndarray:
    try:
        array = np.asarray(value)
    except ValueError:  # ragged
        array = np.asarray(None)
    whole = array.dtype.kind in "iu" and array.size and 0 <= array.min() <= array.max() <= 255
    if array.ndim != 3 or array.shape[2] != 3 or not whole:
        got = f"{array.dtype} of shape {array.shape}" if array.ndim else f"{value!r:.40}"
        raise InputError(f"expected a picture as height x width x 3 bytes (RGB), got {got}")
    return array.astype(np.uint8, copy=False)


def state_to_plain(state: Sequence[float]) -> list[Any]:
    """For JSON."""
    return [
        x.uri if isinstance(x, Picture) else {UNRECORDED: float(x)} if isinstance(x, Unrecorded) else x
        for x in state
    ]


def state_from_plain(plain: Sequence[Any]) -> tuple[float, ...]:
    return tuple([x if type(x) is float else _from_plain(x) for x in plain])


def _from_plain(value: Any) -> Any:
    if isinstance(value, str) and value.startswith(_URI):
        return Picture(base64.b64decode(value.removeprefix(_URI)))
    return Unrecorded(value[UNRECORDED]) if isinstance(value, dict) else value
