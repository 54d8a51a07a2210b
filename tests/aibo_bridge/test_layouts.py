"""Bytes written out from the upstream sources that each driver's protocol.py names. No emulator takes part."""

import math

import pytest

from cba_aibo_bridge.aibo.tekkotsu import protocol as tekkotsu
from cba_aibo_bridge.aibo.urbi import protocol as urbi
from cba_aibo_bridge.transport.framing import Framer, ProtocolError

ZERO, HALF, ONE, MINUS_ONE = "00000000", "0000003f", "0000803f", "000080bf"  # little-endian float32


def parse(parser, data):
    return list(Framer(parser).feed(data))


def test_a_walk_is_three_packets_of_a_letter_and_a_clamped_fraction():
    assert tekkotsu.walk(0.5, -7).hex() == f"66{HALF}73{ZERO}72{MINUS_ONE}"
    assert tekkotsu.walk(math.nan, math.inf).hex() == f"66{ZERO}73{ZERO}72{ZERO}"
    assert tekkotsu.YAP.hex() == f"36{ZERO}"


def test_the_head_pans_by_a_fraction_of_88_degrees():
    assert tekkotsu.look(math.radians(44), math.radians(22.5)).hex() == f"74{ZERO}70{HALF}72{HALF}"


def test_the_gait_is_that_of_walk_prm():
    assert pytest.approx((0.16, 2.03, 0.20943951)) == (tekkotsu.TOP_SPEED, tekkotsu.TOP_TURN, tekkotsu.PITCH)


def test_services_have_their_menu_names_and_ports():
    assert tekkotsu.restart("walk") == (
        b'!select "#WalkController"\n!select "WalkController"\n!select "-WalkController"\n'
        b'!select "#Walk Remote Control"\n!select "Walk Remote Control"\n!select "-Walk Remote Control"\n'
    )
    ports = {service: port for service, (_, port) in tekkotsu.SERVICES.items()}
    assert ports == {"camera": 10011, "state": 10031, "walk": 10050, "head": 10052, "estop": 10053}
    assert parse(tekkotsu.parse_estop, b"on\noff\n") == [True, False]


def test_the_world_state_has_the_pan_at_13_and_the_battery_at_6():
    outputs = "2f000000" + ONE * 13 + MINUS_ONE + ONE * 33
    sensors = "0b000000" + ONE * 6 + HALF + ONE * 4
    rest = "0a000000" + ZERO * 10 + "12000000" + ZERO * 18
    data = b"ERS-7\0" + bytes.fromhex("e8030000" + "07000000" + outputs + sensors + rest)
    assert parse(tekkotsu.parse_state, data * 2) == [tekkotsu.WorldState(1000, -1.0, 0.5)] * 2


def test_the_camera_header_that_pyro_recorded_is_read():
    # Colour, JPEG, 104 by 80, at 121465 ms, frame 3185; layer 3, channel 0; 2547 bytes.
    data = (
        b"\x0d\0\0\0TekkotsuImage\0"
        + bytes.fromhex("00000000 01000000 68000000 50000000 79da0100 710c0000")
        + b"\x08\0\0\0FbkImage\0"
        + bytes.fromhex("68000000 50000000 03000000 00000000")
        + b"\x09\0\0\0JPEGColor\0\xf3\x09\0\0"
        + b"j" * 2547
    )
    assert parse(tekkotsu.parse_frame, data) == [tekkotsu.Frame(121465, b"j" * 2547)]
    with pytest.raises(ProtocolError, match="closed its camera"):
        parse(tekkotsu.parse_frame, b"\x0f\0\0\0CloseConnection\0")


def test_urbi_gaits_take_signed_milliseconds_and_the_head_degrees():
    assert urbi.burst("turn", -0.45) == b"stop walk; stop turn;\nrobot.turn(-450),\n"
    assert urbi.look(math.pi / 4).endswith(b"headPan.val = 45.0;\n")
    # Ein's estimates: 12 s for a metre, and 10 s for a revolution.
    assert pytest.approx((1, 2 * math.pi)) == (12 * urbi.TOP_SPEED, 10 * urbi.TOP_TURN)


def test_urbi_replies_are_told_apart():
    text = b"[00000010:start] *** hello\n[1234567890:a] -12.500000\n[00000012] 1\n[00000013:error] !!! no\n"
    notice, number, untagged, error = parse(urbi.parse_reply, text)
    assert (notice.is_notice, notice.is_error, error.is_error) == (True, False, True)
    assert (number.tag, number.number(), untagged.tag) == ("a", -12.5, "")


def test_an_urbi_binary_has_no_terminator_and_may_hold_anything():
    pixels = b"\n[0] x\n!" * 12480
    image, after = parse(urbi.parse_reply, b"[00012345:c] BIN 99840 YCbCr 208 160\n" + pixels + b"[9:d] 2\n")
    assert (image.binary, after.tag) == (pixels, "d")
