"""The state machine of live driving, on its own."""

from itertools import product

import pytest

from cba_core.teacher.seat.drive import BRAKE_SECONDS, KEY_SECONDS, Drive, DriveMode

EVENTS = {
    "keys": lambda drive: drive.begin_with_keys("a", 0.0),
    "grip a": lambda drive: drive.grip("a", 0.0),
    "grip b": lambda drive: drive.grip("b", 0.0),
    "tap": lambda drive: drive.tap("left", 0.0),
    "end": lambda drive: drive.end(0.0),
}


def after(*events):
    drive = Drive()
    for event in events:
        EVENTS[event](drive)
    return drive


@pytest.mark.parametrize("before", ["end", "keys", "grip b"])
@pytest.mark.parametrize(
    ("event", "mode", "robot"),
    [("keys", DriveMode.KEYS, "a"), ("grip a", DriveMode.GRIPPED, "a"), ("end", DriveMode.IDLE, "")],
)
def test_a_transition_leads_to_its_mode_from_every_other(before, event, mode, robot):
    drive = after(before, event)
    assert (drive.mode, drive.robot) == (mode, robot)


def test_a_robot_that_was_gripped_is_always_either_still_gripped_or_let_go():
    for events in product(EVENTS, repeat=4):
        drive = after(*events)
        ever_gripped = {event.removeprefix("grip ") for event in events if event.startswith("grip")}
        still_gripped = {drive.robot} if drive.is_gripped else set()
        assert set(drive.let_go) == ever_gripped - still_gripped, events


def test_a_robot_that_is_let_go_has_time_to_end_its_step():
    drive = after("grip a", "end")
    assert [drive.is_overdue("a", BRAKE_SECONDS + late) for late in (-0.1, 0.1)] == [False, True]


def test_ending_again_does_not_put_off_the_stop():
    drive = after("grip a", "end")
    drive.end(BRAKE_SECONDS)
    assert drive.is_overdue("a", BRAKE_SECONDS + 0.1)


def test_a_key_is_taken_once():
    drive = after("keys", "tap")
    assert [drive.take_tap(0.1), drive.take_tap(0.1)] == ["left", ""]


def test_a_key_that_has_waited_too_long_is_dropped():
    assert after("keys", "tap").take_tap(KEY_SECONDS) == ""


@pytest.mark.parametrize("events", [("tap",), ("keys", "tap", "end", "keys"), ("keys", "tap", "grip b")])
def test_a_key_belongs_only_to_the_drive_in_which_it_was_pressed(events):
    assert after(*events).take_tap(0.1) == ""
