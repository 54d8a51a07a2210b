"""Lessons are found by what the screen shows of them."""

import math

import pytest

from cba_core.storage.entries.lessons import Demonstration
from cba_core.teacher.seat.lessons import listing
from cba_sim.beacon.task import UNSEEN_ANGLE, UNSEEN_DISTANCE, make_task
from support.seats import Bench

SIGHTS = {
    "near": (500, math.radians(30), -1),
    "far": (2000, math.radians(-10), 1),
    "blind": (UNSEEN_DISTANCE, UNSEEN_ANGLE, -1),
}


def search(text):
    view = Bench(make_task(1, 2, 4000, "count")).view
    for revision, (ref, (far, angle, parked)) in enumerate(SIGHTS.items(), 1):
        state = (far, angle, 1, 0, 1, 0, parked, 0, 0, 0)
        view.log.append(
            Demonstration(
                revision=revision, input_id=ref, policy="p", robot="r1", ref=ref, state=state, action="Left"
            )
        )
    return listing(view, text)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("Distance to B1 < 1000", "near"),
        ("left r1 distance to b1>=500mm B1_a<0", "far"),
        ("B1_a>20", "near"),
        ("Direction of B1 = 30°", "near"),
        ("Direction of B1 < 20° right", "far"),
        ("B1_d > 1000", "far"),
        ("B1_d = not seen", "blind"),
        ("Parked at = no beacon #1", "near"),
        ("myBeaconID=1", "far"),
        ("Distance to B1: 500 mm", "near"),
        ("Others at B1 = 0 of 1 and Direction of B1: 10° right", "far"),
        ("B1_d != not seen, B1_d != 500", "far"),
    ],
)
def test_names_and_units_are_those_on_screen(text, found):
    assert [row["id"] for row in search(text)["rows"]] == [found]


def test_a_lesson_is_found_by_all_that_its_row_says():
    for row in search("")["rows"]:
        state = " · ".join(f"{title}: {text}" for title, text in row["readings"])
        text = f"{row['time']} {row['robot']} {row['action']} {state}"
        assert [found["id"] for found in search(text)["rows"]] == [row["id"]]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("Distanse to B1 < 3", "did you mean 'Distance to B1'"),
        ("B1_d < 1 m", "a number in mm"),
        ("<", "unknown"),
        ("Distance to B1 > 1,500 mm", "Write 1500 or 1.500"),
        ("B1_a > 0.314", "in degrees"),
        ("B1_d < 600 or B1_d > 1000", "no “or”"),
        ("Distance to B1", "Say what Distance to B1 should be"),
        ("left sideways", "“sideways” is no robot"),
    ],
)
def test_what_cannot_be_understood_is_said(text, said):
    assert said in search(text)["found"]
