"""Executives and a teacher, with bodies that only record what they are told."""

import pytest

from cba_core import InputError
from cba_core.records import Shared
from cba_core.robot.policy import inline
from support.fleet import Fleet
from support.teaching import session_in


class Rig(Fleet):
    def __init__(self, folder, worker=inline, **overrides):
        super().__init__(session_in(folder, **overrides), worker)

    def see(self, robot, x, flag=0.0, **fields):
        self.sense(robot, {"x": x, "flag": flag}, **fields)

    def train(self, robot="c"):
        """Left below 5 and right above."""
        self.recorder.configure("", robot, "phase", "teleoperation")
        for x in (0.5, 1.0, 1.5, 2.0, 2.5, 7.5, 8.0, 8.5, 9.0, 9.5) * 2:
            self.see(robot, x)
            self.answer(robot, "left" if x < 5 else "right")


def test_an_untaught_robot_stands_still_and_moves_once_on_its_answer(tmp_path):
    rig = Rig(tmp_path)
    rig.see("a", 1.0)
    assert (rig.request("a").reason, rig.goals) == ("untaught", [])
    rig.answer("a", "left")
    rig.group.step()
    assert rig.goals == [("a", "left", "teacher")]


@pytest.mark.parametrize(("policy", "released"), [("common", True), ("individual", False)])
def test_answers_release_waiting_robots_under_a_common_policy(tmp_path, policy, released):
    rig = Rig(tmp_path, policy=policy)
    rig.see("a", 1.0)
    rig.train()
    assert (rig.request("a") is None) == released


def test_an_answer_to_a_released_request_is_stored_and_moves_nothing(tmp_path):
    rig = Rig(tmp_path)
    rig.see("a", 1.0)
    request = rig.request("a")
    rig.train()
    moved = list(rig.goals)
    assert rig.recorder.demonstrate("", request.id, "wait").accepted
    rig.group.step()
    assert (rig.goals, rig.teaching.log.label(request.id).state) == (moved, request.state)


def test_an_answer_from_before_a_stop_moves_nothing_after_the_release(tmp_path):
    rig = Rig(tmp_path, phases={"start": "teleoperation"})
    rig.see("a", 1.0)
    request = rig.request("a")
    rig.teaching.stop_state.command("stop_all")
    rig.recorder.demonstrate("", request.id, "left")
    rig.teaching.stop_state.command("release")
    rig.see("a", 1.0)
    assert rig.goals == []
    assert rig.request("a").id != request.id


def test_an_answer_that_is_undone_before_the_robot_hears_it_moves_nothing(tmp_path):
    rig = Rig(tmp_path)
    rig.see("a", 1.0)
    rig.recorder.demonstrate("", rig.request("a").id, "left")
    rig.recorder.undo("")
    rig.group.step()
    assert (rig.goals, rig.request("a").reason) == ([], "untaught")


def test_a_robot_that_is_behind_the_log_waits(tmp_path):
    rig = Rig(tmp_path)
    rig.train()
    rig.group.hear_entries([], rig.teaching.log.revision + 1)
    rig.goals.clear()
    rig.see("a", 1.0)
    assert (rig.goals, rig.group.executives["a"].status.activity) == ([], "learning")


def test_a_refit_holds_only_the_robot_that_was_taught(tmp_path):
    pending, slow = [], []
    rig = Rig(tmp_path, lambda job, done: pending.append((job, done)) if slow else inline(job, done))
    rig.train()
    slow.append(True)
    rig.see("c", 1.2)
    rig.answer("c", "left")
    rig.recorder.configure("", "c", "phase", "confident")
    rig.goals.clear()
    rig.see("a", 1.0), rig.see("c", 1.0)
    assert rig.goals == [("a", "left", "robot")]
    inline(*pending.pop())
    rig.group.step()
    assert rig.goals[1:] == [("c", "left", "robot")]


def test_a_run_asks_for_every_one_of_its_steps(tmp_path):
    rig = Rig(tmp_path, phases={"run_length": 3})
    reasons = []
    for _ in range(3):
        rig.see("a", 1.0)
        reasons.append(rig.request("a").reason)
        rig.answer("a", "left")
    rig.see("a", 9.0)
    assert reasons == ["untaught", "teleoperation", "teleoperation"]
    assert rig.request("a").reason != "teleoperation"


def test_only_live_teammates_of_this_episode_count(tmp_path):
    rig = Rig(tmp_path)
    team, task = rig.group.team, rig.group.executives["a"].task

    def count():
        return team.state("a", task, {"x": 0, "flag": 1})[2]

    rig.see("a", 1.0, flag=1.0), rig.see("b", 1.0, flag=1.0), rig.see("b", 2.0, flag=1.0)
    assert (count(), len(rig.shared)) == (1, 2)
    team.hear(Shared("far", "run1", 0, ("flag",), (1.0,)))
    counts = [count()]
    for change in (lambda: team.alive("far", "run1"), lambda: team.alive("far", "run2")):
        change()
        counts.append(count())
    rig.group.hear_observation("b", None)
    assert [*counts, count()] == [1, 2, 1, 0]


def test_a_reading_with_nan_is_refused_and_moves_nothing(tmp_path):
    rig = Rig(tmp_path)
    rig.train()
    rig.goals.clear()
    with pytest.raises(InputError, match="x: expected a finite number"):
        rig.see("a", float("nan"))
    rig.group.step()
    assert (rig.goals, rig.request("a")) == ([], None)


ROLLING = {"moving": True, "steerable": True}
BLOCKED = {"outcome": "blocked", "detail": "a wall"}


@pytest.fixture
def taught(tmp_path):
    rig = Rig(tmp_path, phases={"autonomous_after": 2})
    rig.train()
    rig.goals.clear()
    return rig


@pytest.mark.parametrize("phase", ["confident", "autonomous"])
@pytest.mark.parametrize("outcome", ["blocked", "failed"])
def test_a_robot_with_a_setback_asks_says_why_and_does_not_try_again(taught, phase, outcome):
    taught.recorder.configure("", "a", "phase", phase)
    taught.see("a", 1.0)
    for _ in range(3):
        taught.see("a", 1.0, outcome=outcome, detail="a wall")
    taught.see("c", 1.1)
    taught.answer("c", "left")
    request = taught.request("a")
    assert (request.reason, request.detail, taught.group.executives["a"].status.hold) == (
        outcome,
        "a wall",
        "a wall",
    )
    taught.answer("a", "right")
    assert [goal[1:] for goal in taught.goals if goal[0] == "a"] == [("left", "robot"), ("right", "teacher")]


def test_a_blocked_step_is_no_evidence_of_autonomy(taught):
    taught.see("a", 1.0), taught.see("a", 1.0), taught.see("a", 1.0, **BLOCKED)
    teaching = taught.teaching
    assert (teaching.timeline.tally.steps["a"], teaching.timeline.tally.autonomous["a"]) == (2, 1)
    assert (teaching.uncorrected("line"), teaching.members["a"].streak) == (1, 0)
    assert teaching.log.phase("a") == "confident"


def test_a_blocked_robot_that_nobody_will_answer_goes_on_when_its_world_changes(taught):
    taught.group.situation.unattended = True
    for x, fields in ((1.0, {}), (1.0, BLOCKED), (1.1, BLOCKED)):
        taught.see("a", x, **fields)
    assert len(taught.goals) == 1
    taught.see("a", 2.0, **BLOCKED)
    assert len(taught.goals) == 2


@pytest.mark.parametrize(("x", "flag", "moves"), [(8.8, 0.0, True), (0.1, 0.0, False), (9.0, 1.0, False)])
def test_an_answer_teaches_the_state_shown_and_moves_the_robot_only_in_that_world(tmp_path, x, flag, moves):
    rig = Rig(tmp_path)
    rig.see("a", 9.0), rig.see("a", x, flag)
    rig.answer("a", "right")
    assert rig.teaching.log.entries[-1].state[0] == 9.0
    assert rig.goals == [("a", "right", "teacher")] * moves
    assert moves or rig.request("a").state[:2] == (x, flag)


@pytest.mark.parametrize(("last", "moves"), [(7.5, True), (0.1, False)])
def test_a_noisy_sensor_does_not_pass_for_a_changed_world(tmp_path, last, moves):
    rig = Rig(tmp_path)
    for x in (9.0, 8.0, 9.5, 8.2, 9.1, 7.9, 8.8, 9.6, last):
        rig.see("a", x)
    rig.answer("a", "right")
    assert len(rig.goals) == moves


def test_a_confident_robot_decides_on_the_move_and_stands_before_it_asks(taught):
    taught.see("a", 1.0), taught.see("a", 9.0, **ROLLING), taught.see("a", 5.0, 1.0, **ROLLING)
    taught.see("a", 5.0, 1.0, moving=True)
    assert (taught.goals, taught.request("a")) == (
        [("a", "left", "robot"), ("a", "right", "robot"), "cancel"],
        None,
    )
    taught.see("a", 5.0, 1.0)
    taught.answer("a", "wait")
    taught.see("a", 1.0, **ROLLING)
    assert taught.goals[3:] == [("a", "wait", "teacher")]


def test_a_robot_says_what_holds_it(tmp_path):
    rig = Rig(tmp_path)
    executive = rig.group.executives["a"]
    holds = [executive.status.hold]
    for fields in ({"held": True, "hold": "not released"}, {"names": (), "hold": "no scan"}, {}):
        rig.see("a", 1.0, **fields)
        holds.append(executive.status.hold)
    rig.teaching.stop_state.command("pause")
    assert [*holds, executive.status.hold] == [
        "the program that drives it has ended or is stuck",
        "not released",
        "no scan",
        "",
        "paused",
    ]


def test_a_policy_decides_for_all_of_its_waiting_robots_in_one_call(tmp_path):
    rig = Rig(tmp_path, policy="common")
    for robot, x in zip("abc", (1.0, 5.0, 9.0), strict=True):
        rig.see(robot, x)
    policy, batches = rig.group.executives["a"].policy, []
    decide_all = policy.decide_all
    policy.decide_all = lambda states, *rest: batches.append(states) or decide_all(states, *rest)
    rig.answer("a", "left")
    assert [[state[0] for state in states] for states in batches] == [[5.0, 9.0]]
