"""Values at the seat, and driving by stick."""

from dataclasses import replace
from pathlib import Path

import pytest

from cba_core import Action, Feature, Parameter, Rule, Task
from cba_core.config.packaged import open_session
from cba_core.errors import InputError
from cba_core.robot.stick import Steering
from cba_core.sim.offline import OfflineSession
from cba_core.teacher.driving import StickLessons
from support.seats import Bench, asking

EXAMPLES = Path(__file__).parents[3] / "examples"
TASK = Task(
    [Feature("cars", each=[Feature("x", unit="m")])],
    [Action("push", [Parameter("force", -2, 2)]), "brake"],
    rules=[Rule("any(car.x > 5 for car in cars)", never="brake")],
)


@pytest.fixture
def at():
    bench = Bench(TASK, queue=())
    bench.reasons["q1"] = {"object": ["cars", 1]}
    bench.change(queue=(asking(1, state=(((2.0,), (7.0,)),), suggestion="push(force=1)"),))
    bench.wait(1)
    return bench


def hold(at, buttons, across, seconds):
    for _ in range(round(seconds / 0.1)):
        at.do("pad", mapping="standard", buttons=buttons, axes=f"{across} 0")
        at.wait(0.1)


def test_objects_are_a_table_with_the_deciding_one_marked_and_a_forbidden_action_is_said(at):
    [table] = at.screen["objects"]
    assert (table["rows"], table["deciding"]) == ([["2 m"], ["7 m"]], 1)
    assert [action["barred"] for action in at.screen["actions"]] == [False, True]


def test_keys_and_a_stick_move_the_values_on_from_the_suggestion(at):
    at.press("right")
    assert at.screen["values"]["rows"][0]["value"] == pytest.approx(1.2)
    hold(at, "0", -1, 2)
    at.press("enter")
    assert at.sent == ["demonstrate q1 push(force=-2)"]


def test_the_stick_is_sent_only_while_it_is_held_and_heard(at):
    hold(at, "0", 0, 0.2)
    hold(at, "0 0 0 0 1", 1, 0.5)
    assert {steering.choice for steering in at.steered} == {"push(force=2)"}
    at.wait(0.5)
    at.wait(5)
    assert at.steered[-1].choice == "" != at.steered[-2].choice
    assert at.sent == ["configure r1 phase teleoperation"]


@pytest.mark.parametrize("text", ["[]", "{}", '{"robot": 1, "choice": "", "epoch": 1}', "[" * 9999])
def test_a_bad_steering_message_is_refused(text):
    with pytest.raises(InputError):
        Steering.from_json(text)


def test_a_robot_follows_the_stick_and_learns_only_what_is_new_from_what_the_hand_had_seen():
    offline = OfflineSession(
        open_session(str(EXAMPLES / "wall_following" / "stick.yaml"), {"teacher": "scripted"})
    )
    teaching, executive = offline.teaching, offline.group.executives["robot1"]
    StickLessons(teaching, offline.recorder)
    offline.teacher.attend = lambda: None

    def drive(choice, seconds, epoch=None):
        executive.steering = Steering("robot1", choice, epoch or teaching.control.epoch)
        before, end = teaching.timeline.tally.steps.total(), teaching.timeline.time + seconds
        while teaching.timeline.time < end:
            offline.step(examine=False)
        return teaching.timeline.tally.steps.total() - before

    spin = "drive(speed=0, turn=0.5)"
    assert drive(spin, 2) == 0  # it has not been taken over
    offline.recorder.configure("", "robot1", "phase", "teleoperation")
    assert drive(spin, 2, epoch=99) == 0
    steps, lessons = drive(spin, 30), teaching.log.standing()
    assert 0 < len(lessons) < steps / 3 and {lesson.action for lesson in lessons} == {spin}
    recent = [seen.step for seen in teaching.members["robot1"].recent.values()]
    assert all(recent[at - 1].id == step.request_id for at, step in enumerate(recent) if step.request_id)
    offline.recorder.configure("", "", "say", '{"when": "true", "never": "drive"}')
    assert drive(spin, 2) == 0


def test_a_stick_that_is_held_through_a_release_moves_nothing(at):
    hold(at, "0 0 0 0 0", 0, 0.1)
    hold(at, "0 0 0 0 1", 1, 0.5)
    assert at.steered[-1].choice
    at.change(control=replace(at.view.control, epoch=8, releases=8))
    hold(at, "0 0 0 0 1", 1, 0.5)
    assert not any(steering.choice for steering in at.steered if steering.epoch == 8)
