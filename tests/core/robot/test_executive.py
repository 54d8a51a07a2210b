"""Executives and a teacher, with bodies that only record what they are told."""

from dataclasses import replace

import pytest

from cba_core import InputError
from cba_core.records import Observation, Shared
from cba_core.robot.group import RobotGroup
from cba_core.robot.policy import inline
from support.teaching import open_teaching, session_in


class Rig:
    def __init__(self, folder, worker=inline, **overrides):
        session = session_in(folder, **overrides)
        at = open_teaching(session)
        self.teaching, self.recorder, self.goals, self.shared = at.teaching, at.recorder, [], []
        self.group = RobotGroup(session, "boot", dict.fromkeys(session.names, self), worker)
        self.recorder.listeners.append(lambda entry: self.group.hear_entries([entry], entry.revision))
        self.teaching.stop_state.listeners.append(self.group.hear_control)
        self.group.hear_control(self.teaching.control)
        self.group.hear_entries([], 0)
        self._number = 0
        for executive in self.group.executives.values():
            executive.admitted = True

    def ask(self, request):
        self.teaching.hear_request(request)

    def act(self, step, goal):
        self.goals.append((step.robot, goal.action, step.chooser))
        self.teaching.hear_step(step)

    def share(self, shared):
        self.shared.append(shared)

    def see(self, robot, x, flag=0.0):
        self._number += 1
        done = self.group.executives[robot].last_decision
        seen = Observation(0, "body", self._number, ("x", "flag"), (x, flag), 0, self.teaching.control.epoch)
        self.group.hear_observation(robot, replace(seen, last_decision=done))
        self.group.step()

    def request(self, robot):
        return self.teaching.queue.open_for(robot)

    def answer(self, robot, action):
        assert self.recorder.demonstrate("", self.request(robot).id, action).accepted
        self.group.step()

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
    assert (rig.goals, rig.group.executives["a"].activity) == ([], "learning")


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
        return task.assemble({"x": 0, "flag": 1}, team.teammates("a"))[2]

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
