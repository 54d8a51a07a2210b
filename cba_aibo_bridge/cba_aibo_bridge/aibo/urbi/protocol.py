"""URBI 1.x on an AIBO.

This follows the robot's scripts in MS_URBI/ of github.com/Diamg/AiboRosPackages at 6b313d5: motion.u for
walking and stopping, and ers7.ini and CLIENT.INI for the head, the signal and the battery. The framing of
replies follows sdk-remote/src/liburbi/uabstractclient.cpp of github.com/aldebaran/urbi at 014b554. The speeds
are the estimates of a client, src/ein_aibo.cpp of github.com/h2r/ein at 07c2ce9.

The sources leave some things open. We take a positive headPan to be to the left, as it is in Tekkotsu, and
camera format 1 to be JPEG, which `cba doctor` checks. Ein's source doubts that `stop` ends a walk.
"""

import math
import re
from dataclasses import dataclass

from cba_aibo_bridge.transport.framing import Cursor, ProtocolError

PORT = 54000
TOP_SPEED, TOP_TURN = 1 / 12, math.tau / 10  # m/s and rad/s of the stock gaits
# Older servers take the first form, newer ones the second.
QUERIES = ("{tag}: {expression};\n", "{tag} << {expression};\n")
STOP = b"stop walk; stop turn;\n"

MOST_LINE_BYTES = 4096
MOST_BINARY_BYTES = 200_000
_HEADER = re.compile(r"\[\d{1,20}(?::(?P<tag>[\w.]{1,64}))?\] ?(?P<text>.*)", re.ASCII | re.DOTALL)
_BINARY = re.compile(r"BIN (\d{1,10})\b", re.ASCII)


@dataclass(frozen=True)
class Reply:
    tag: str
    text: str
    binary: bytes = b""

    @property
    def is_notice(self) -> bool:
        return self.text.startswith("***")

    @property
    def is_error(self) -> bool:
        return self.text.startswith("!!!")

    def number(self) -> float:
        try:
            number = float(self.text)
        except ValueError:
            number = math.nan
        if not math.isfinite(number):
            raise ProtocolError(f"expected a number, got {self.text[:80]!r}")
        return number


def burst(gait: str, seconds: float) -> bytes:
    """Walk or turn for a time, backwards or clockwise if it is negative. Gaits that overlap would blend."""
    return STOP + f"robot.{gait}({round(1000 * seconds)}),\n".encode()


def look(pan: float) -> bytes:
    return f"neck.val = 0 & headTilt.val = 0 & headPan.val = {math.degrees(pan):.1f};\n".encode()


def parse_reply(cursor: Cursor) -> Reply:
    line = cursor.until(b"\n", MOST_LINE_BYTES, "a line").decode(errors="replace").strip()
    if not line:
        return Reply("", "")
    header = _HEADER.fullmatch(line)
    if header is None:
        raise ProtocolError(f"expected an URBI reply, got {line[:20]!r}")
    size = _BINARY.match(header["text"])
    binary = cursor.take(int(size[1]), MOST_BINARY_BYTES, "a binary value") if size else b""
    return Reply(header["tag"] or "", header["text"], binary)
