from dataclasses import replace

import pytest

from cba_core import Feature, Task
from cba_core.records import Control, Goal
from cba_core.robot.interlock import Interlock, Refusal

RUNNING = Control("s", epoch=1)
GOAL = Goal("d1", "go", "boot", epoch=1, observation=1)


def ready():
    interlock = Interlock("boot", Task([Feature("x")], ["go"]))
    interlock.hear(RUNNING)
    interlock.observed()
    return interlock


@pytest.mark.parametrize(
    "change", [{"boot_id": "old"}, {"epoch": 0}, {"observation": 0}, {"observation": 2}, {"action": "fly"}]
)
def test_a_stale_or_unknown_goal_is_refused(change):
    interlock = ready()
    assert interlock.admit(replace(GOAL, decision_id="other", **change))
    assert not interlock.moving
    assert interlock.admit(GOAL) is None


def test_a_goal_runs_once_and_its_observation_serves_once():
    interlock = ready()
    interlock.admit(GOAL)
    assert interlock.admit(replace(GOAL, decision_id="d2")) is Refusal.BUSY
    interlock.finished("done")
    interlock.observed()
    assert interlock.admit(replace(GOAL, observation=2)) is Refusal.REPEATED
    assert interlock.admit(replace(GOAL, decision_id="d3")) is Refusal.STALE


def test_a_reading_on_the_move_lets_one_goal_take_over():
    interlock = ready()
    interlock.admit(GOAL)
    number = interlock.observed(steerable=True)
    assert interlock.admit(replace(GOAL, decision_id="d2", observation=number)) is None
    assert interlock.admit(replace(GOAL, decision_id="d3", observation=number)) is Refusal.BUSY


def test_a_body_that_has_heard_no_teacher_is_held():
    assert Interlock("boot", Task([Feature("x")], ["go"])).admit(GOAL) is Refusal.HELD


def test_a_bodys_own_stop_clears_only_on_a_new_release_from_its_own_session():
    interlock = ready()
    interlock.stop()
    for control in (RUNNING, Control("s", epoch=2, episode=1), Control("other", epoch=9, releases=9)):
        interlock.hear(control)
        assert interlock.hold
    interlock.hear(Control("s", epoch=3, releases=3))
    assert not interlock.hold


def test_an_old_release_does_not_undo_a_stop():
    interlock = ready()
    interlock.hear(Control("s", epoch=5, stopped=True, releases=3))
    interlock.hear(Control("s", epoch=3, releases=3))
    assert interlock.hold
