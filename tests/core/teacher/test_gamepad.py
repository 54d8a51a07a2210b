"""What a gamepad's controls mean, and above all when they mean nothing."""

from dataclasses import replace

import pytest

from cba_core.enums import Phase
from cba_core.errors import InputError
from cba_core.records import Control, Step
from cba_core.storage.entries.settings import PhaseChange
from cba_core.task import Task
from cba_core.task.feature import Feature
from cba_core.teacher.seat import pad
from cba_core.teacher.seat.buttons import operate
from cba_core.teacher.seat.view import Past, Presence
from support.seats import TASK, Bench, asking

TAKEN = "configure r1 phase teleoperation"


class Player(Bench):
    def hold(self, *held, axes="0 0", seconds=0.1):
        """Keep these down for a while, reported as a browser does."""
        buttons = " ".join(str(int(name in held)) for name in pad.BROWSER.buttons.split())
        for _ in range(round(seconds * 10)):
            self.do("pad", mapping="standard", buttons=buttons, axes=axes)
            self.wait(0.1)

    def joy(self, *held):
        layout, seat = pad.joy_layout("", ["game_controller_node"], 21, 6), self.seat
        buttons = [name in held for name in layout.buttons.split()]
        operate(seat, seat.sights.drawn, seat.pads.ros, layout, buttons, [0] * 6)
        self.wait(0.1)

    def drive(self):
        """One step, which is then under way."""
        self.hold("LB")
        self.view.log.append(
            PhaseChange(revision=1, robot="r1", value=Phase.TELEOPERATION, previous=Phase.CONFIDENT)
        )
        self.hold("LB", "←")
        self.change(queue=())
        assert self.sent == [TAKEN, "demonstrate q1 left"]
        self.sent.clear()


@pytest.fixture
def at():
    player = Player(replace(TASK, coast=None))
    player.hold(seconds=0.4)
    return player


def test_a_held_control_answers_once(at):
    at.hold("←", seconds=3)
    at.hold("A")
    assert at.sent == ["demonstrate q1 left", "demonstrate q2 left"]
    assert [action["button"] for action in at.screen["actions"]] == ["↑", "←"]


def test_a_wavering_stick_answers_once(at):
    for axes in ("0 -0.5", "0 -0.7", "0 -0.5", "-0.7 -0.7", "nan nan"):
        at.hold(axes=axes, seconds=0.5)
    assert at.sent == ["demonstrate q1 forward"]


def test_two_controls_at_once_answer_nothing(at):
    at.hold("↑", "←")
    assert at.sent == []


def test_a_correction_takes_two_buttons(at):
    at.pasts = [Past(Step("d1", "r1", "p", (1.0,), "left"), 1.0, "")]
    at.hold("Start", seconds=0.4)
    at.hold("↑")
    assert at.sent == ["configure r1 hold on", "correct d1 forward"]


def test_what_is_down_when_a_pad_appears_only_stops():
    at = Player()
    at.wait(1)
    at.hold("LB", "↑", seconds=1)
    at.wait(1)
    at.hold("B", seconds=1)
    assert at.sent == ["stop_all"]


def test_a_held_control_drives_while_the_dead_mans_button_is_held(at):
    at.drive()
    at.change(queue=(asking(1, "q3"),))
    at.hold("LB", "←")
    at.change(queue=(asking(1, "q4"),))
    at.hold("LB", seconds=2)
    assert at.sent == ["demonstrate q3 left"]


@pytest.mark.parametrize("end", ["released", "silent", "silent unnoticed", "left", "stopped", "lost"])
def test_once_a_drive_has_ended_only_a_new_press_resumes_it(at, end):
    at.drive()
    {
        "released": lambda: at.hold("←"),
        "silent": lambda: at.wait(0.6),
        "silent unnoticed": lambda: setattr(at, "now", at.now + 0.6),
        "left": lambda: at.do("leave"),
        "stopped": lambda: (at.change(control=Control("s", 8, True)), at.change(control=Control("s", 9))),
        "lost": lambda: (at.change(connected=False), at.change(connected=True)),
    }[end]()
    at.view.queue = (asking(1, "q3"),)
    at.hold("←", *["LB"] * (end != "released"), seconds=2)
    assert at.sent == []
    at.hold("←")
    at.hold("LB", "←", seconds=0.2)
    assert at.sent == ["demonstrate q3 left"]


def test_a_held_control_does_not_drive_into_what_blocked_the_robot(at):
    at.drive()
    item = asking(1, "q3")
    at.change(queue=(replace(item, request=replace(item.request, reason="blocked")),))
    at.hold("LB", "←", seconds=2)
    at.hold("LB", "↑")
    assert at.sent == ["demonstrate q3 forward"]


@pytest.mark.parametrize(
    ("bodies", "queue", "sent"), [(["r1"], (), ["stop r1"]), (["r1"], (asking(1, "q3"),), []), ([], (), [])]
)
def test_a_real_robot_whose_step_outlasts_the_dead_mans_button_is_stopped(at, bodies, queue, sent):
    at.view.session["bodies"] = dict.fromkeys(bodies)
    at.drive()
    at.hold()
    at.change(queue=queue)
    at.hold(seconds=3)
    assert at.sent == sent


def test_a_window_that_closes_stops_the_real_robot_that_it_drove(at):
    at.view.session["bodies"] = {"r1": None}
    at.drive()
    at.seat.close()
    assert at.sent == ["stop r1"]


def test_the_ros_gamepad_only_stops_until_one_seat_alone_has_taken_it(at):
    for held in ((), ("←",), ("B",), ()):
        at.joy(*held)
    at.press(",")
    at.view.seats["other"] = Presence("Bo", joy="joy")
    at.joy("←")
    assert at.sent == ["stop_all"]
    at.view.seats.clear()
    at.joy("↑")
    assert at.sent == ["stop_all", "demonstrate q1 forward"]


@pytest.mark.parametrize(
    ("stated", "publishers", "counts", "said"),
    [
        ("", ["joy_node"], (17, 6), "layout is unknown"),  # a PS3 pad
        ("", ["joy_node"], (11, 8), "layout is unknown"),
        ("", ["game_controller_node", "joy_node"], (21, 6), "layout is unknown"),
        ("xbox", ["joy_node"], (17, 6), "does not have the layout xbox"),
        ("ps3", ["joy_node"], (17, 6), "unknown layout 'ps3'"),
    ],
)
def test_no_layout_is_guessed_from_counts(stated, publishers, counts, said):
    with pytest.raises(InputError, match=said):
        pad.joy_layout(stated, publishers, *counts)
    assert pad.joy_layout("xbox", ["joy_node"], 11, 8).buttons.split()[4] == pad.DEAD_MAN


def test_a_browsers_unknown_layout_is_not_guessed_either(at):
    with pytest.raises(InputError, match="layout"):
        at.do("pad", mapping="", buttons="1", axes="")


def test_ten_actions_have_controls_of_their_own():
    controls = pad.controls(Task([Feature("x")], [f"a{n}" for n in range(12)], keys={"a11": "w"}))
    assert (len(set(controls.values())), controls["a11"]) == (10, "↑")
