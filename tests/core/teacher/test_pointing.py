"""A seat at which places, objects and categories are shown."""

import math
from dataclasses import replace

import pytest

from cba_core import Action, Feature, Parameter, Task
from cba_core.errors import InputError
from cba_core.records import Observation, Step
from cba_core.storage.entries.lessons import Demonstration
from cba_core.teacher.seat import turns
from cba_core.teacher.seat.view import Past
from support.seats import Bench, asking

BOX = {"point": 3, "low": [-1, -1, 0], "high": [1, 1, 1], "moves": "hand"}
BALL = Parameter("ball", of="balls")
FEATURES = [
    Feature("hand", point=3),
    Feature("puck", point=3),
    Feature("balls", each=[Feature("x"), Feature("y")]),
]
TASK = Task(
    FEATURES,
    [
        Action("reach", [Parameter("to", **BOX), Parameter("grip", categories=["open", "shut"])]),
        Action("pick", [BALL]),
        Action("pass", [BALL]),
        Action("put", [BALL, Parameter("at", **BOX)]),
    ],
)
STATE = ((0.0, 0.5, 0.3), (0.123, 0.654, 0.02), ((0.2, 0.1), (-0.4, 0.3)))
REACH = "reach(to=[0.5, 0.5, 0.5], grip=open)"


def bench_with(suggestion=REACH, task=TASK, **options):
    bench = Bench(task, queue=(asking(1, state=STATE, suggestion=suggestion),), **options)
    bench.wait(1)
    return bench


def click(bench, at, near=0.02, turn="", **fields):
    bench.do("point", at=at, near=str(near), turn=turn, **fields)


def given(bench, *keys):
    bench.press(*keys)
    return [sent for sent in bench.sent if not sent.startswith("configure")]


def stand(bench, hand, **fields):
    bench.change(observations={"r1": Observation(names=("hand",), values=(hand,), **fields)})


def test_a_click_alone_sends_nothing_and_keeps_the_rest_of_the_suggestion():
    bench = bench_with()
    click(bench, "-0.7 0.9 -")
    assert given(bench) == []
    assert given(bench, "enter") == ["demonstrate q1 reach(to=[-0.7, 0.9, 0.5], grip=open)"]


@pytest.mark.parametrize(
    ("clicks", "place"),
    [
        ([("0.135 0.645 -", 0.02)], (0.123, 0.654, 0.5)),
        ([("0.135 0.645 -", 0)], (0.135, 0.645, 0.5)),
        ([("0.13 0.9 -", 0.02)], (0.123, 0.9, 0.5)),
        ([("0.12 0.65 -", 0.02), ("0.16 - 0.12", 0.02)], (0.123, 0.654, 0.12)),
        ([("-0.6 - 0.025", 0.02)], (-0.6, 0.5, 0.02)),
        ([("3 0.9 -2", 0.02)], (1, 0.9, 0)),
    ],
    ids=["on a thing", "no snapping", "in line", "height only", "far along the side", "out of bounds"],
)
def test_a_place_snaps_to_things_and_stays_in_its_bounds(clicks, place):
    bench = bench_with()
    for at, near in clicks:
        click(bench, at, near)
    assert bench.screen["pointing"]["place"]["at"] == place


def test_a_clicked_object_goes_with_whichever_key_follows():
    bench = bench_with()
    click(bench, "-0.41 0.31 -")
    assert given(bench, "3") == ["demonstrate q1 pass(ball=[-0.4, 0.3])"]


def test_after_the_object_the_next_click_is_the_place_even_on_another_object():
    bench = bench_with("put(ball=[0.2, 0.1], at=[0, 0, 0])")
    click(bench, "-0.4 0.3 -")
    click(bench, "0.21 0.1 -")
    assert given(bench, "enter") == ["demonstrate q1 put(ball=[-0.4, 0.3], at=[0.2, 0.1, 0])"]


@pytest.mark.parametrize(("key", "said"), [("1", "choose “grip”"), ("2", "choose “ball”")])
def test_no_value_is_made_up(key, said):
    bench = bench_with("")
    assert given(bench, key) == [] and said in bench.screen["notice"]["message"]


def test_what_was_shown_for_one_question_is_not_the_answer_to_the_next():
    bench = bench_with("")
    old = bench.seat.sights.newest_stamp
    click(bench, "-0.4 0.3 -")
    bench.change(queue=(asking(1, "q2", STATE, ""),))
    bench.wait(1)
    with pytest.raises(InputError, match="question has changed"):
        click(bench, "0.2 0.1 -", stamp=old)
    assert given(bench, "2") == [] and bench.screen["pointing"]["place"]["at"] == STATE[0]


@pytest.mark.parametrize(
    ("at", "turn"), [("1 2", ""), ("nan 0 0", ""), ("0 0 0", "0 0 0 0"), ("0 0 0", "1 2")]
)
def test_a_broken_click_is_refused(at, turn):
    with pytest.raises(InputError, match="point"):
        click(bench_with(), at, turn=turn)


def test_keys_alone_can_give_a_place_above_a_thing_and_a_category():
    bench = bench_with("", terminal=True)
    keys = ">", ";", ";", "right", "right", ";", "left", "enter"
    assert given(bench, *keys) == ["demonstrate q1 reach(to=[0.123, 0.654, 0.04], grip=shut)"]


def test_a_yaw_turns_a_gripper_that_points_down_and_leaves_it_pointing_down():
    task = Task(FEATURES, [Action("reach", [Parameter("to", **BOX, orientation="quaternion")])])
    bench = bench_with("reach(to=[0, 0, 0, 1, 0, 0, 0])", task)
    click(bench, "- - -", turn=str(math.pi / 2))
    half = math.sqrt(0.5)
    assert bench.screen["pointing"]["place"]["quaternion"] == pytest.approx((half, half, 0, 0))


@pytest.mark.parametrize("pitch", [0.4, math.pi / 2, -math.pi / 2])
def test_angles_give_back_their_quaternion(pitch):
    turn = turns.orientation_of({"yaw": 2.0, "pitch": pitch, "roll": -0.7}, "quaternion")
    again = turns.orientation_of(turns.angles_of(turn), "quaternion")
    assert abs(sum(a * b for a, b in zip(turn, again, strict=True))) == pytest.approx(1)


def test_a_correction_starts_from_what_the_robot_did():
    bench = bench_with("")
    bench.pasts = [Past(Step("d1", "r1", "p", STATE, REACH), 1.0, "")]
    bench.press("c")
    bench.wait(1)
    click(bench, "0.5 - 0.1")
    assert given(bench, "enter") == ["correct d1 reach(to=[0.5, 0.5, 0.1], grip=open)"]


def test_an_earlier_lesson_is_shown_again_and_relabelled():
    bench = bench_with("")
    lesson = Demonstration(policy="p", robot="gone", ref="old", state=STATE, action="pick(ball=[0.2, 0.1])")
    bench.view.log.append(replace(lesson, revision=1))
    bench.do("amend", id="old")
    bench.wait(1)
    click(bench, "-0.4 0.3 -")
    assert given(bench, "enter") == ["relabel old pick(ball=[-0.4, 0.3])"]


def test_a_key_takes_the_next_reading_of_the_last_answer():
    bench = bench_with("reach(to=[0.123, 0.654, 0.12], grip=open)")
    bench.press("enter")
    answer = bench.sent[-1].removeprefix("demonstrate q1 ")
    bench.explain = lambda *asked: None
    bench.view.log.append(Demonstration(revision=1, policy="p", ref="q1", state=STATE, action=answer))
    assert bench.screen["meanings"]["text"].startswith("Your last answer may mean: 10 cm above the puck; ")
    assert given(bench, "*")[-1] == "relabel q1 " + answer.replace("]", '] from "puck"')


def test_here_answers_with_where_the_hand_has_been_brought():
    bench = bench_with()
    stand(bench, (0.3, 0.2, -0.001))
    assert given(bench, "h") == ["demonstrate q1 reach(to=[0.3, 0.2, 0], grip=open)"]


@pytest.mark.parametrize(
    ("hand", "moving", "said"),
    [
        (None, False, "not said where"),
        ((0, 0, 0), True, "still moving"),
        ((2, 0, 0), False, "expected a place"),
    ],
)
def test_here_is_refused_unless_the_hand_stands_within_bounds(hand, moving, said):
    bench = bench_with()
    stand(bench, hand, moving=moving)
    assert given(bench, "h") == [] and said in bench.screen["notice"]["message"]


def test_here_answers_the_question_that_a_stop_withdrew():
    bench = bench_with()
    bench.change(queue=())
    bench.change(control=replace(bench.view.control, stopped=True, epoch=8))
    bench.wait(30)
    stand(bench, (0.3, 0.2, 0.1))
    assert given(bench, "h", "h") == ["demonstrate q1 reach(to=[0.3, 0.2, 0.1], grip=open)"]


def hold(bench, axes, buttons="0 0 0 0 1"):
    bench.do("pad", mapping="standard", buttons=buttons, axes=axes)
    bench.wait(0.11)


def test_a_stick_leads_the_hand_in_short_steps_that_teach_nothing_and_keep_the_grip():
    bench = bench_with()
    holding = replace(bench.view.fleet.robots[0], action="reach(to=[0, 0.5, 0.3], grip=shut)")
    bench.change(fleet=replace(bench.view.fleet, robots=(holding,)))
    stand(bench, STATE[0])
    hold(bench, "0 0", "0")
    hold(bench, "0 0")
    assert not any(one.choice for one in bench.steered)
    hold(bench, "1 0")
    assert (bench.steered[-1].choice, bench.steered[-1].teaches) == (
        "reach(to=[0.05, 0.5, 0.3], grip=shut)",
        False,
    )


def test_after_the_stick_here_answers_the_question_from_before():
    bench = bench_with()
    stand(bench, STATE[0])
    hold(bench, "0 0", "0")
    hold(bench, "1 0")
    driven = replace(bench.view.fleet.robots[0], phase="teleoperation")
    bench.change(fleet=replace(bench.view.fleet, robots=(driven,)), queue=(asking(1, "q2", STATE, REACH),))
    hold(bench, "0 0", "0")
    bench.wait(5)
    stand(bench, (0.4, 0.5, 0.3))
    assert given(bench, "h") == ["demonstrate q1 reach(to=[0.4, 0.5, 0.3], grip=open)"]


def test_a_stick_cannot_drive_an_action_that_names_an_object():
    bench = bench_with("pick(ball=[0.2, 0.1])")
    hold(bench, "0 0", "0")
    hold(bench, "1 0")
    assert (bench.sent, bench.steered) == ([], []) and "cannot drive pick" in bench.screen["notice"][
        "message"
    ]
