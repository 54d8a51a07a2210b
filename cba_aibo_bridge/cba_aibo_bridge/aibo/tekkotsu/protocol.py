"""Tekkotsu's monitor services on an ERS-7. Numbers are little-endian.

This follows github.com/touretzkyds/Tekkotsu at 6b7ea9a. The menu names of release 4.0 are from
github.com/cartheur-aibo/tekkotsu at dd1d658. Older releases are not supported, since their world state has no
model name. We found no remote service for the LEDs, so a robot that asks yaps. All ports are TCP, and an
address with another port shifts them all by as much. These files are in Behaviors/Mon/, unless a folder is
given:

    10020  menu                Behaviors/Controller.cc, Behaviors/Controls/BehaviorSwitchControl.cc
    10053  emergency stop      EStopController.cc
    10050  walk                WalkController.cc, walk.prm
    10052  head                HeadController.cc, Shared/ERS7Info.h
    10031  joints and battery  WorldStateSerializerBehavior.cc
    10011  camera              RawCam.cc, Vision/JPEGGenerator.cc

The camera header in our test is from camera/aibo/AiboLib.cpp of github.com/dekz/Pyro-Robotics-OSX.
"""

import math
import struct
from dataclasses import dataclass

from cba_aibo_bridge.transport.framing import Cursor, ProtocolError

CONTROLLER_PORT = 10020
# Each service's names in the controller's menu, in release 5 and in 4.0, and its port.
SERVICES = {
    "camera": (("RawCam", "Raw Cam Server"), 10011),
    "state": (("World State Serializer",), 10031),
    "walk": (("WalkController", "Walk Remote Control"), 10050),
    "head": (("HeadController", "Head Remote Control"), 10052),
    "estop": ((), 10053),  # on from the start
}
# Of the stock gait, walk.prm: m/s, rad/s, and how far it tips the body forward.
TOP_SPEED, TOP_TURN, PITCH = 0.16, 2.03, math.radians(12)
# An idle walk leaves the legs as they lie. This moves them, slowly, to the gait's stance.
STAND_UP = b'!root "File Access" "Load Posture" walk.pos\n!reset\n'
PAN_LIMIT, NOD_LIMIT = math.radians(88), math.radians(45)
PAN_OUTPUT, BATTERY_SENSOR = 13, 6
YAP = struct.pack("<cf", b"6", 0)

MOST_LINE_BYTES = 4096
MOST_JPEG_BYTES = 200_000
_MOST_NAME_BYTES, _MOST_VALUES = 64, 256


@dataclass(frozen=True)
class WorldState:
    milliseconds: int
    pan: float  # rad, positive to the left
    battery: float


@dataclass(frozen=True)
class Frame:
    milliseconds: int
    jpeg: bytes


def restart(service: str) -> bytes:
    """The menu puts # before a service that runs, and - before one that has run. Selecting toggles it."""
    names = SERVICES[service][0]  # the robot ignores one that it does not know
    return "".join(f'!select "{mark}{name}"\n' for name in names for mark in ("#", "", "-")).encode()


def walk(forward: float, turn: float) -> bytes:
    """Fractions of top speed. The robot remembers each axis, so all three are always sent."""
    return _packets(f=forward, s=0.0, r=turn)


def look(pan: float, nod: float = 0.0) -> bytes:
    return _packets(t=0.0, p=pan / PAN_LIMIT, r=nod / NOD_LIMIT)


def _packets(**axes: float) -> bytes:
    return b"".join(
        struct.pack("<cf", letter.encode(), min(max(value, -1), 1) if math.isfinite(value) else 0)
        for letter, value in axes.items()
    )


def parse_line(cursor: Cursor) -> str:
    return cursor.until(b"\n", MOST_LINE_BYTES, "a line").decode(errors="replace").strip()


def parse_estop(cursor: Cursor) -> bool:
    """Whether the emergency stop is on."""
    line = parse_line(cursor)
    if line not in ("on", "off"):
        raise ProtocolError(f"expected 'on' or 'off' from the emergency stop, got {line[:20]!r}")
    return line == "on"


def parse_state(cursor: Cursor) -> WorldState:
    model = cursor.until(b"\0", _MOST_NAME_BYTES, "the model's name")
    if model != b"ERS-7":
        raise ProtocolError(f"expected the world state of an ERS-7, got {model[:20]!r}")
    milliseconds, _frame = cursor.unpack("<II")
    outputs, sensors, _buttons, _duties = [_floats(cursor) for _ in range(4)]
    if len(outputs) <= PAN_OUTPUT or len(sensors) <= BATTERY_SENSOR:
        raise ProtocolError("the world state has too few joints or sensors")
    if not math.isfinite(outputs[PAN_OUTPUT] + sensors[BATTERY_SENSOR]):
        raise ProtocolError("the world state holds a number that is not finite")
    return WorldState(milliseconds, outputs[PAN_OUTPUT], sensors[BATTERY_SENSOR])


def _floats(cursor: Cursor) -> tuple[float, ...]:
    (count,) = cursor.unpack("<I")
    return struct.unpack(f"<{count}f", cursor.take(4 * count, 4 * _MOST_VALUES, "an array"))


def parse_frame(cursor: Cursor) -> Frame:
    _expect(cursor, b"TekkotsuImage")
    _encoding, _compression, _width, _height, milliseconds, _number = cursor.unpack("<6I")
    _expect(cursor, b"FbkImage")
    cursor.unpack("<4I")
    _expect(cursor, b"JPEGColor")
    (size,) = cursor.unpack("<I")
    return Frame(milliseconds, cursor.take(size, MOST_JPEG_BYTES, "an image"))


def _expect(cursor: Cursor, wanted: bytes) -> None:
    (size,) = cursor.unpack("<I")
    text = cursor.take(size + 1, _MOST_NAME_BYTES, "a string")
    if text == b"CloseConnection\0":
        raise ProtocolError("the robot closed its camera stream")
    if text != wanted + b"\0":
        raise ProtocolError(f"expected {wanted.decode()} in the camera stream, got {text[:20]!r}")
