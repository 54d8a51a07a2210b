"""The picture in an Image or a CompressedImage."""

import re
from typing import Any

import numpy as np
from PIL import Image

from cba_core.errors import InputError
from cba_core.vision.picture import Picture

# Each encoding's bytes in a pixel, and which of them make up its colour.
_RGB = {
    **dict.fromkeys(("bgr8", "8UC3"), (3, [2, 1, 0])),
    **dict.fromkeys(("mono8", "8UC1"), (1, [0, 0, 0])),
    "rgb8": (3, [0, 1, 2]),
    "rgba8": (4, [0, 1, 2]),
    "bgra8": (4, [2, 1, 0]),
    "mono16": (2, []),
}
# Two pixels share four bytes: the places of the first one's Y, and of U and V.
_YUV = {**dict.fromkeys(("yuv422", "uyvy"), (1, 0, 2)), **dict.fromkeys(("yuv422_yuy2", "yuyv"), (0, 1, 3))}
# In a compressed picture's format, which begins with the encoding that it was made from.
_NO_SCENE = re.compile(r"depth|^(16[US]|32[FS]|64F)C|^bayer[^;]*(;(?!.*(bgr|rgb)\d)|$)", re.IGNORECASE)


def picture_in(message: Any, bits: int | None = None) -> Picture:
    """`bits` is how many of a 16-bit picture's are used."""
    if hasattr(message, "format"):
        if _NO_SCENE.search(message.format):
            raise InputError(
                f"the format {message.format!r} is of a depth or Bayer picture, which is not read"
            )
        return Picture.of(bytes(message.data), bits)
    encoding, height, width = message.encoding, message.height, message.width
    if encoding not in _RGB and encoding not in _YUV:
        raise InputError(f"the encoding {encoding!r} is not read; expected one of: {', '.join(_RGB | _YUV)}")
    size, channels = _RGB.get(encoding, (2, []))
    data = np.frombuffer(message.data, np.uint8)
    if not (0 < width * size <= message.step and 0 < height * message.step <= len(data)) or (
        encoding in _YUV and width % 2
    ):
        raise InputError(
            f"{len(data)} bytes in rows of {message.step} are no {encoding} picture of {width}x{height}"
        )
    rows = data[: height * message.step].reshape(height, -1)[:, : width * size]
    if encoding == "mono16":
        grey = np.ascontiguousarray(rows).view(">u2" if message.is_bigendian else "<u2")
        return Picture.of(Image.fromarray(grey.astype(np.uint16)), bits)
    if encoding in _RGB:
        return Picture.of(rows.reshape(height, width, size).take(channels, 2))
    y, u, v = _YUV[encoding]
    planes = np.dstack([rows[:, y::2], rows[:, u::4].repeat(2, axis=1), rows[:, v::4].repeat(2, axis=1)])
    return Picture.of(Image.frombytes("YCbCr", (width, height), planes.tobytes()))
