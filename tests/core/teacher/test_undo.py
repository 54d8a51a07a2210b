"""One teacher's undo never erases what another has done since."""

import json

import pytest

from cba_core.storage.log import Log
from support.teaching import SESSION, open_teaching, session_in


@pytest.fixture
def at(tmp_path):
    return open_teaching(session_in(tmp_path))


def configure(at, teacher, key, value, robot=""):
    receipt = at.recorder.configure("", robot, key, value, teacher)
    assert receipt.accepted, receipt.message
    return receipt.revision


def say(at, teacher, **parts):
    return configure(at, teacher, "say", json.dumps(parts))


def undo(at, teacher, input_id=""):
    return at.recorder.undo(input_id, "", teacher)


def stated(at):
    return list(map(str, at.log.said("line").values()))


def test_a_never_that_another_has_edited_is_not_taken_back(at):
    ref = say(at, "Ann", when="x > 9", never="left")
    say(at, "Bo", when="x > 8", never="left", replaces=ref)
    assert "someone else" in undo(at, "Ann").message
    assert stated(at) == ["When x > 8: never left"]


def test_a_never_can_be_taken_back_once_the_other_has_taken_back_their_edit(at):
    ref = say(at, "Ann", when="x > 9", never="left")
    say(at, "Bo", when="x > 8", never="left", replaces=ref)
    assert undo(at, "Bo").accepted and undo(at, "Ann").accepted
    assert stated(at) == []


def test_a_definition_that_another_has_built_on_is_refused_once(at):
    say(at, "Ann", name="off", expression="abs(x - 5)")
    say(at, "Bo", when="off > 4", never="left")
    assert "unknown name 'off'" in undo(at, "Ann").message
    assert "nothing to undo" in undo(at, "Ann").message
    assert len(stated(at)) == 2


@pytest.mark.parametrize(("ann_sets", "bo_sets"), [("b", "b"), ("", "b"), ("b", ""), ("", "")])
def test_a_setting_that_another_has_changed_is_not_taken_back(at, ann_sets, bo_sets):
    configure(at, "Ann", "autonomy", "0.3", ann_sets)
    configure(at, "Bo", "autonomy", "0.8", bo_sets)
    assert "someone else" in undo(at, "Ann").message
    assert at.log.autonomy("b") == 0.8


def test_anothers_setting_survives_ones_own_later_change_and_two_undos(at):
    for teacher, value in (("Ann", "0.3"), ("Bo", "0.8"), ("Ann", "0.1")):
        configure(at, teacher, "autonomy", value)
    assert [undo(at, "Ann").accepted, undo(at, "Ann").accepted] == [True, False]
    assert at.log.autonomy() == 0.8


def test_anothers_setting_for_a_different_robot_is_no_obstacle(at):
    configure(at, "Ann", "autonomy", "0.3", "a")
    configure(at, "Bo", "autonomy", "0.8", "b")
    assert undo(at, "Ann").accepted
    assert [at.log.autonomy(robot) for robot in "ab"] == [0.5, 0.8]


def test_undo_does_not_end_anothers_take_over(at):
    configure(at, "Ann", "phase", "autonomous")
    configure(at, "Bo", "phase", "teleoperation", "b")
    assert not undo(at, "Ann").accepted
    assert at.log.taken_over["b"].teacher == "Bo"


def test_the_sessions_own_phase_rule_is_no_obstacle(tmp_path):
    at = open_teaching(session_in(tmp_path, SESSION + "phases: {start: teleoperation, autonomous_after: 1}"))
    configure(at, "Ann", "phase", "confident")
    at.step("a")
    at.step("a")
    assert at.log.phase("a") == "autonomous"
    assert undo(at, "Ann").accepted


@pytest.fixture
def overruled(at):
    """Ann has given two lessons, and Bo has relabelled the second."""
    at.recorder.demonstrate("", at.ask("a"), "left", "Ann")
    at.recorder.demonstrate("", second := at.ask("b"), "left", "Ann")
    at.recorder.relabel("", second, "right", "Bo")
    return at


def test_after_one_refusal_undo_takes_back_the_earlier_input(overruled):
    assert [undo(overruled, "Ann").accepted for _ in range(3)] == [False, True, False]
    assert [(label.robot, label.action) for label in overruled.log.standing()] == [("b", "right")]


def test_a_refused_undo_that_is_sent_again_takes_nothing_back(overruled):
    assert undo(overruled, "Ann", "once") == undo(overruled, "Ann", "once")
    assert overruled.log.inputs == 2


def test_a_refusal_outlasts_a_restart(overruled):
    undo(overruled, "Ann")
    assert [entry.robot for entry in Log(overruled.teaching.store.entries()).undoable["Ann"]] == ["a"]
