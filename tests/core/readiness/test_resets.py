"""Robots that are put back by the session's reset, as the teacher node hears them."""

import pytest

from cba_core.records import Status
from cba_core.storage.store import Store
from support.teaching import open_teaching, session_in

SESSION = """\
robots: [a, b]
simulated: true
driver: base
task: {name: line, features: [{name: x, low: 0, high: 10}], actions: [left, right]}
episode: {success: x > 9, reset: {service: put_back, type: std_srvs/srv/Trigger}}
"""
REAL = SESSION.replace("simulated: true", "body: hardware")


def begin(folder, text=SESSION, store=None, **overrides):
    at = open_teaching(session_in(folder, text, **overrides), store)

    def say(activity, robots="ab", hold=""):
        episode = at.teaching.control.episode
        for robot in robots:
            at.teaching.hear_status(
                Status(robot, "boot", activity, at.log.revision, hold=hold, episode=episode)
            )

    def play(start=1.0, reason=""):
        say("in_place")
        if reason:
            at.recorder.demonstrate("", at.ask("a", reason=reason), "left")
        for robot in "ab":
            at.step(robot, start)
        say("succeeded")
        at.teaching.advance(1)
        at.examiner.poll(0)

    at.say, at.play = say, play
    return at


def test_robots_wait_until_all_are_in_place_and_a_pause_does_not_skip_the_reset(tmp_path):
    at = begin(tmp_path)
    at.say("in_place", "a")
    for command in ("pause", "resume"):
        at.teaching.command(command)
    assert at.teaching.control.hold == "being put back for the next episode"
    at.say("in_place", "b")
    assert not at.teaching.control.holds
    at.teaching.command("new_episode")
    at.say("in_place", "a")
    assert at.teaching.control.resetting


def test_a_test_begins_by_itself_after_close_calls_alone_and_says_where_it_ran(tmp_path):
    at = begin(tmp_path)
    at.play(reason="untaught")
    assert not at.log.test
    at.play(reason="torn")
    assert at.log.test
    for number in range(20):
        at.play(number / 4)
    assert at.examiner.verdict.summary.startswith("Ready in a simulator:")
    at.play()
    assert not at.log.test


def test_episodes_that_differ_only_by_their_timing_prove_nothing(tmp_path):
    at = begin(tmp_path)
    at.play(reason="torn")
    for number in range(20):
        at.play(1 + number % 3 / 10)
    assert "every episode was the same" in at.examiner.verdict.summary


def test_a_question_is_left_alone_until_the_teacher_is_away_and_an_ended_test_stays_ended(tmp_path):
    at = begin(tmp_path)
    at.play(reason="untaught")
    at.say("in_place")
    at.ask("a", reason="unfamiliar")
    at.examiner.poll(59)
    assert not at.log.test
    at.examiner.poll(61)
    assert at.log.test and at.teaching.control.resetting
    at.recorder.configure("", "", "test", "off")
    at.play()
    at.examiner.poll(999)
    assert not at.log.test


@pytest.mark.parametrize("text", [SESSION, REAL])
def test_a_reset_that_fails_ends_the_test_and_says_why(tmp_path, text):
    at = begin(tmp_path, text)
    at.play(reason="untaught")
    assert at.recorder.configure("", "", "test", "on").accepted
    at.say("not_in_place", "b", "the door is shut")
    assert not at.log.test and at.teaching.control.waits_for_a_person
    assert "the reset failed: b: the door is shut" in at.examiner.verdict.missing[0]
    at.teaching.command("new_episode")
    assert at.teaching.control.resetting and not at.teaching.control.reset_failure


def test_real_robots_do_not_begin_with_a_reset_and_their_test_waits_for_the_key(tmp_path):
    at = begin(tmp_path, REAL)
    assert not at.teaching.control.holds
    at.play(reason="torn")
    at.examiner.poll(999)
    assert at.teaching.control.resetting and not at.log.test


def test_on_a_real_robot_the_simulator_s_verdict_and_its_reset_are_gone(tmp_path):
    with Store.write(tmp_path / "out") as store:
        at = begin(tmp_path, store=store)
        at.play(reason="torn")
        for number in range(20):
            at.play(number / 4)
        assert at.examiner.verdict.ready and at.teaching.control.resetting
        real = begin(tmp_path, store=store, body="hardware")
        assert real.teaching.control.waits_for_a_person
        assert real.examiner.verdict.summary.startswith(
            "Not ready: it passed a test in a simulator, but then"
        )
        assert not real.log.passed["line"].region
