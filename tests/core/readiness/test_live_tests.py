"""Tests of real robots, as the teacher node hears them."""

import numpy as np
import pytest

from cba_core.readiness.bound import RISK, share_of_risk, still_needed
from cba_core.records import Status
from cba_core.sim.stored import final_verdict
from cba_core.storage.store import Store
from cba_experiments.benchmarks.false_ready import ever_ready
from support.teaching import SESSION, open_teaching, session_in

APART = """\
robots: [a, b, c]
body: hardware
driver: qrio
task: {name: line, features: [{name: x}], actions: [left, right, wait]}
"""


def test_all_tests_share_one_risk_and_the_first_takes_at_most_40_episodes():
    shares = [share_of_risk(spent, background) for spent in range(10**5) for background in (False, True)]
    assert 0.99 * RISK < sum(shares) <= RISK
    assert still_needed([], 0.9, shares[0]) == still_needed([], 0.9, shares[1]) == 40


def test_stopping_bad_episodes_and_testing_again_does_not_pass_poor_robots():
    assert sum(ever_ready(seed, 0.899, tests=5) for seed in range(30)) <= 1
    assert all(ever_ready(seed, 0.999) for seed in range(3))


def begin(folder, text=APART, store=None, **overrides):
    at = open_teaching(session_in(folder, text, **overrides), store)
    at.set = lambda key, value, robot="": at.recorder.configure("", robot, key, value)

    def set_off(robots="abc"):
        for command in ("release", "resume"):
            at.teaching.command(command)
        for robot in robots:
            at.step(robot)

    def rounds(count):
        for _ in range(count):
            set_off()
            assert at.set("outcome", "good").accepted
        return at.examiner.verdict

    at.set_off, at.rounds = set_off, rounds
    if not at.log.revision:
        assert at.set("test", "on").message == "Teach it first."
        for robot in "abc":
            at.recorder.demonstrate("", at.ask(robot), "left")
        assert at.set("test", "on").accepted
    return at


@pytest.fixture
def at(tmp_path):
    return begin(tmp_path)


def test_three_robots_that_work_apart_are_ready_in_14_rounds(at):
    assert [at.rounds(1).left for _ in range(13)] == list(range(37, 0, -3))
    assert at.rounds(1).summary.startswith(
        "Ready on real robots: 100% of the robots' 42 runs succeeded, and the whole team in 14 of 14 episodes."
    )
    assert not at.log.test and final_verdict(at.teaching.store).ready


@pytest.mark.parametrize(
    ("text", "changes"),
    [(SESSION, {}), (APART, {"policy": "individual"}), (APART, {"ready": {"of": "team"}})],
)
def test_a_team_adds_one_episode_at_a_time(tmp_path, text, changes):
    assert begin(tmp_path, text, **changes).rounds(14).left == 26


def test_the_user_chooses_the_target(tmp_path):
    assert begin(tmp_path, ready={"success": 0.7}).rounds(4).ready


def test_episodes_outside_a_test_are_no_evidence(at):
    at.set("test", "off")
    assert not at.rounds(50).ready


@pytest.mark.parametrize(
    ("interfere", "why"),
    [
        (lambda at: at.teaching.command("stop_all"), "it was stopped"),
        (lambda at: at.teaching.command("pause"), "it was paused"),
        (lambda at: at.teaching.command("new_episode"), "it was given up"),
        (lambda at: at.set("test", "off"), "it was given up"),
        (lambda at: at.set("phase", "teleoperation", "a"), "it was taken over"),
        (lambda at: at.recorder.correct("", at.step("a"), "right"), "it was helped"),
        (
            lambda at: at.ask("a", reason="unfamiliar"),
            "it stood still, in a state unlike any that it was shown",
        ),
        (lambda at: at.teaching.lose("a"), "it could not go on: its program has gone"),
    ],
)
def test_an_attempt_that_began_counts_and_fails_if_anyone_steps_in(at, interfere, why):
    at.set_off("a")
    interfere(at)
    at.teaching.advance(4)
    at.set("outcome", "good")
    [ending] = at.examiner._live.endings
    assert (ending.scores, ending.reason) == ((0.0,), f"a: {why}")


def test_there_is_no_evidence_without_motion(at):
    at.set_off("")
    refused = at.set("outcome", "good")
    assert not refused.accepted and "No robot has moved" in refused.message
    at.set_off("b")
    at.set("outcome", "good")
    assert at.examiner.verdict.episodes == 1


def test_a_robot_that_never_moves_fails_its_team(tmp_path):
    at = begin(tmp_path, policy="individual")
    at.set_off("ab")
    at.set("outcome", "good")
    assert at.examiner.verdict.failures == ["Episode 1 scored 67%: c: it never moved."]


def test_a_mark_can_be_taken_back_and_given_again(at):
    at.rounds(13)
    at.set_off()
    at.set("outcome", "bad")
    assert at.examiner.verdict.failures == ["Episode 14 failed: it was marked as bad."]
    assert "no longer marked" in at.recorder.undo("").message
    assert at.log.inputs == 3 and not at.examiner.verdict.ready
    at.set("outcome", "good")
    assert at.examiner.verdict.ready
    at.recorder.undo("")
    assert not at.examiner.verdict.ready


def test_robots_that_judge_their_own_runs_need_no_mark_and_failures_come_back_as_spot_checks(tmp_path):
    at = begin(tmp_path, episode={"failure": "x > 9", "seconds": 5, "put_back": False})

    def finish(**activities):
        for robot, activity in activities.items():
            status = Status(
                robot, "boot", activity, hold="it came to x > 9", episode=at.teaching.control.episode
            )
            at.teaching.hear_status(status)
        at.teaching.advance(0.1)

    at.set_off()
    assert not at.set("outcome", "good").accepted
    finish(a="succeeded", b="succeeded", c="succeeded")
    assert (at.examiner.verdict.episodes, at.teaching.control.holds) == (3, False)
    at.set_off()
    at.ask("b", 7.0, reason="circling")
    assert not at.teaching.queue and not at.teaching.spot_check()
    finish(a="failed", c="succeeded")
    assert at.teaching.control.repositioning and not at.log.test
    assert "a: it came to x > 9; b: it stood still" in at.examiner.verdict.failures[0]
    assert at.teaching.spot_check().state == (7.0,)


def test_a_verdict_outlasts_confirmations_and_returns_when_a_lesson_is_undone(at):
    tested = at.rounds(14).revision
    at.recorder.demonstrate("", at.ask("a", 2.0, "left"), "left")
    assert (at.examiner.verdict.ready, at.examiner.verdict.revision) == (True, tested)
    at.recorder.demonstrate("", at.ask("a", 3.0, "left"), "right")
    assert at.examiner.verdict.summary.endswith(
        "passed a test on real robots, but then a lesson changed the policy."
    )
    at.recorder.undo("")
    assert at.examiner.verdict.ready


def test_a_test_goes_on_after_a_restart_and_the_episode_that_was_cut_off_has_failed(tmp_path):
    with Store.write(tmp_path / "out") as store:
        at = begin(tmp_path, store=store)
        at.rounds(5)
        at.set_off()
    with Store.write(tmp_path / "out") as store:
        verdict = begin(tmp_path, store=store).examiner.verdict
    assert (verdict.testing, verdict.episodes) == (True, 16)
    assert verdict.failures == ["Episode 6 failed: the session ended during it."]


@pytest.mark.parametrize(
    "changes",
    [{"driver_options": {"stride": 2}}, {"episode": {"seconds": 9}}, {"method": "svm"}, {"seed": 1}],
)
def test_a_verdict_is_of_what_was_tested(tmp_path, changes):
    store = Store.in_memory()
    assert begin(tmp_path, store=store).rounds(14).ready
    assert "but then" in begin(tmp_path, store=store, **changes).examiner.verdict.summary
    assert begin(tmp_path, APART.replace("name: line", "name: line, goal: Go."), store).examiner.verdict.ready


def test_real_robots_offer_spot_checks_ever_less_often_and_after_a_bad_episode(at):
    at.set("test", "off")
    offered = []
    for number in range(1, 450):
        at.step("a", np.sin(number))
        if at.teaching.spot_check():
            offered.append(number)
            at.teaching.spot_checks.suggest([])
    assert offered == [100, 200, 400]
    at.set("outcome", "bad")
    check = at.teaching.spot_check()
    assert "went wrong" in check.detail and at.recorder.demonstrate("", check.id, "wait").accepted
