"""A base that senses its own speed is taught at a standstill, and has to learn to move too."""

import json

import pytest

from cba_core.frozen import freeze
from cba_core.teacher.seat import wording
from support.fleet import Fleet
from support.teaching import session_in

BASE = """
robots: [a]
body: hardware
driver: qrio
task:
  name: corridor
  features: [{name: front, low: 0, high: 5}, {name: speed, low: 0, high: 0.3}]
  actions: [forward, turn]
"""


class Base:
    """Reads ten times a second. It is at full speed one reading after it sets off, and stands one after it brakes."""

    def __init__(self, fleet):
        self.fleet, self.speed, self.brakes = fleet, 0.0, 0

    def read(self, front=3.0):
        before, moving = len(self.fleet.goals), bool(self.speed)
        self.fleet.sense("a", {"front": front, "speed": self.speed}, moving=moving, steerable=moving)
        if self.fleet.request("a") and not self.fleet.teaching.session.frozen:
            self.fleet.answer("a", "forward")
        for goal in self.fleet.goals[before:]:
            self.brakes += goal == "cancel"
            self.speed = 0.0 if goal == "cancel" else 0.25


@pytest.fixture
def taught_standing(tmp_path):
    fleet = Fleet(session_in(tmp_path, BASE))
    fleet.recorder.configure("", "a", "phase", "teleoperation")
    for front in (0.2, 0.4, 0.6, 2.0, 2.5, 3.0, 3.5, 4.0):
        fleet.sense("a", {"front": front, "speed": 0.0})
        fleet.answer("a", "forward" if front > 1 else "turn")
    fleet.recorder.configure("", "a", "phase", "confident")
    return fleet


def test_it_asks_about_the_state_that_made_it_brake_and_then_drives_on(taught_standing):
    base = Base(taught_standing)
    for step in range(15):
        base.read(3.5 - step / 15)
    assert taught_standing.teaching.log.standing()[8].state[1] == 0.25
    assert base.brakes == 1


def test_the_teacher_is_told_that_the_readings_are_from_before_it_braked(taught_standing):
    base = Base(taught_standing)
    for _ in range(3):
        base.read()
    request = [request for request in taught_standing.requests if request.id][-1]
    assert wording.why(request, None) == f"This is unlike anything it has been shown. {wording.BRAKED}"


def test_braking_for_doubt_fails_a_test(taught_standing):
    taught_standing.recorder.configure("", "", "test", "on")
    taught_standing.teaching.command("resume")
    base = Base(taught_standing)
    for _ in range(3):
        base.read()
    taught_standing.recorder.configure("", "", "outcome", "good")
    assert "it met this state on the move" in taught_standing.examiner.verdict.failures[0]


def test_deployed_it_records_that_state_and_does_not_lurch_for_ever(taught_standing, tmp_path):
    (tmp_path / "p.json").write_text(json.dumps(freeze(taught_standing.teaching.store)))
    base = Base(Fleet(session_in(tmp_path, BASE, frozen=str(tmp_path / "p.json"))))
    for _ in range(50):
        base.read()
    assert (base.brakes, base.fleet.requests[0].state) == (3, (3.0, 0.25))
    base.read(front=3.6)
    assert base.speed
