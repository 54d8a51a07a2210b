"""Whatever arrives, a parser gives messages or a ProtocolError, the same however it is split, in bounded memory."""

import json
import math
import struct
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cba_aibo_bridge import qrio_server
from cba_aibo_bridge.aibo import beacons
from cba_aibo_bridge.aibo.emulated_camera import Camera
from cba_aibo_bridge.aibo.tekkotsu import protocol as tekkotsu
from cba_aibo_bridge.aibo.urbi import protocol as urbi
from cba_aibo_bridge.qrio import protocol as qrio
from cba_aibo_bridge.ros.laser import Laser
from cba_aibo_bridge.transport.framing import Framer, ProtocolError

seeded = settings(
    derandomize=True, database=None, deadline=None, max_examples=120, suppress_health_check=["too_slow"]
)
FRAME_HEADER = (
    b"\x0d\0\0\0TekkotsuImage\0" + bytes(24) + b"\x08\0\0\0FbkImage\0" + bytes(16) + b"\x09\0\0\0JPEGColor\0"
)
SAMPLES = {
    "menu": (tekkotsu.parse_line, b"hello\n1\n"),
    "estop": (tekkotsu.parse_estop, b"on\noff\n"),
    "state": (tekkotsu.parse_state, b"ERS-7\0" + bytes(8) + (b"\x0e\0\0\0" + bytes(56)) * 2 + bytes(8)),
    "frame": (tekkotsu.parse_frame, FRAME_HEADER + b"\3\0\0\0abc"),
    "urbi": (urbi.parse_reply, b"[00000001:a] BIN 3 jpeg 1 1\nabc[2:b] 0.5\n"),
    "qrio": (qrio.parse_reply, b'{"id": 1, "time": 2, "features": {"x": 1}}\n'),
}
LOOKS = {1: beacons.Look("#ff7a1a", 0.2, 0.3)}
JPEG = Camera(LOOKS, np.random.default_rng(0)).jpeg([(1, 1.0, 0.0)])


@st.composite
def damaged(draw, sample, reach=None):
    data = bytearray(sample)
    for _ in range(draw(st.integers(0, 3))):
        at = draw(st.integers(0, reach or len(data)))
        data[at : at + draw(st.integers(0, 4))] = draw(st.binary(max_size=4))
    return bytes(data)


def outcome(parser, pieces):
    framer, messages = Framer(parser), []
    try:
        for piece in pieces:
            for message in framer.feed(piece):
                messages.append(repr(message))
    except ProtocolError:
        messages.append("error")
    return messages


@pytest.mark.parametrize("name", SAMPLES)
@seeded
@given(data=st.data())
def test_splitting_changes_nothing_and_damage_is_a_protocol_error(name, data):
    parser, sample = SAMPLES[name]
    assert "error" not in outcome(parser, [sample]) != []
    stream = data.draw(damaged(sample * 2) | st.binary())
    size = data.draw(st.integers(1, 20))
    assert outcome(parser, [stream[at : at + size] for at in range(0, len(stream), size)]) == outcome(
        parser, [stream]
    )


@pytest.mark.parametrize(
    ("parser", "data"),
    [
        *((parser, b"x" * 20_000) for parser, _ in SAMPLES.values()),
        (tekkotsu.parse_frame, FRAME_HEADER + struct.pack("<I", tekkotsu.MOST_JPEG_BYTES + 1)),
        (tekkotsu.parse_state, b"ERS-7\0" + bytes(8) + b"\xff" * 4),
        (urbi.parse_reply, b"[1:a] BIN 9999999999 jpeg\n"),
        (qrio.parse_reply, b"[" * 16_000 + b"\n"),
    ],
    ids=lambda value: getattr(value, "__name__", "data"),
)
def test_an_oversized_frame_is_refused_before_it_has_arrived(parser, data):
    assert outcome(parser, [data]) == ["error"]


@seeded
@given(damaged(JPEG, reach=650))
def test_a_damaged_jpeg_is_an_image_or_a_protocol_error(jpeg):
    try:
        sightings = beacons.find([(0.0, beacons.decode(jpeg))], LOOKS)
    except ProtocolError:
        return
    assert all(seen.distance > 0 and abs(seen.bearing) < math.pi for seen in sightings.values())


@seeded
@given(damaged(b'{"id": 1, "op": "do", "primitive": "wave", "not_after": 9000}\n') | st.binary())
def test_the_reference_server_starts_only_what_it_was_plainly_asked_to(line):
    robot = Mock(primitives=["wave"], features=[], busy=lambda: False)
    try:
        reply = json.loads(qrio_server.Server(robot, clock=lambda: 5.0).answer(line, "peer"))
    except ValueError:
        reply = {"error": "hung up"}
    assert robot.start.called == ("error" not in reply)
    assert not robot.start.called or (b'"wave"' in line and b'"do"' in line)


@pytest.mark.filterwarnings("error::RuntimeWarning")
@seeded
@given(st.lists(st.floats(width=32), max_size=20), *[st.floats(width=32)] * 4)
def test_any_scan_gives_a_distance_or_none(ranges, first, step, low, high):
    message = SimpleNamespace(
        ranges=ranges, angle_min=first, angle_increment=step, range_min=low, range_max=high
    )
    laser = Laser()
    laser.update(message, np.eye(3))
    nearest = laser.nearest(-30, 30)
    assert nearest is None or nearest >= 0
