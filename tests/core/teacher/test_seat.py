"""What a key means, in every front end."""

from dataclasses import replace

import pytest

from cba_core.enums import Phase
from cba_core.records import ON_THE_MOVE, Control, Step
from cba_core.storage.entries.settings import PhaseChange
from cba_core.teacher.seat.view import NO_FLEET, Past
from support.seats import Bench, asking, robot

LED = replace(NO_FLEET, robots=(robot("r1", "teleoperation"), robot("r2")))


@pytest.fixture
def at():
    bench = Bench()
    bench.wait(0.3)
    return bench


def test_a_request_counts_only_once_it_has_been_seen():
    at = Bench()
    at.wait(0.2)
    at.press("w")
    assert (at.sent, at.screen["notice"]["message"][:8]) == ([], "Not sent")
    at.wait(0.1)
    at.press("w")
    assert at.sent == ["demonstrate q1 forward"]


def test_a_request_that_was_never_drawn_is_never_seen(at):
    at.view.queue = (asking(2),)
    at.now += 60
    at.seat.update()
    assert at.screen["ready"] == ""


def test_an_answer_moves_on_and_a_refused_one_comes_back(at):
    at.press("enter")
    at.wait(0.3)
    assert (at.sent, at.screen["ready"]) == (["demonstrate q1 left"], "q2")
    at.refuse("the disk is full")
    assert [item["id"] for item in at.screen["queue"]] == ["q1", "q2"]


def test_a_key_that_meets_a_pause_is_told_of_it_however_late_the_pause_is_confirmed(at):
    at.press("p")
    stamp = at.seat.sights.newest_stamp
    at.change(queue=(), control=Control("s", 8, paused=True))
    at.do("key", stamp, key="w")
    at.accept()
    assert (at.sent, at.screen["notice"]["message"]) == (["pause 7"], "Paused.")


def test_enter_needs_a_suggestion(at):
    at.change(queue=(asking(1, suggestion=""),))
    at.press("enter")
    assert at.sent == []


def test_a_request_that_vanishes_gives_the_teacher_longer(at):
    at.change(queue=(asking(2),))
    at.wait(0.5)
    assert at.screen["ready"] == ""
    at.wait(0.3)
    assert at.screen["ready"] == "q2"


def test_a_reordered_queue_keeps_the_request(at):
    at.change(queue=(asking(2), asking(1)))
    assert at.screen["ready"] == "q1"


def test_a_late_gesture_means_the_screen_that_it_was_made_on(at):
    stamp = at.seat.sights.newest_stamp
    at.change(queue=(asking(2),), control=Control("s", 8, stopped=True))
    at.wait(5)
    for key in "wrt":
        at.do("key", stamp, key=key)
    assert at.sent == ["release 7", "configure r1 phase teleoperation"]


def test_a_held_key_only_moves_the_selection_or_stops(at):
    for key in ("w", "u", "n", "down", "x"):
        at.do("repeat", key=key)
    assert (at.sent, at.screen["robot"]["name"]) == (["stop_all"], "r2")


def test_nothing_is_labelled_without_a_connection(at):
    at.change(connected=False)
    at.wait(60)
    at.press("w", "x")
    assert at.sent == ["stop_all"]
    assert [name for name, command in at.screen["commands"].items() if command["offered"]] == ["stop"]


def test_correcting_begins_at_the_newest_step_taken_alone(at):
    steps = [
        Step(f"d{n}", "r1", "p", (1.0,), "left", chooser=who)
        for n, who in enumerate(("teacher", "robot", "robot"))
    ]
    at.pasts = [Past(step, 1.0, "") for step in steps]
    at.press("c", "down")
    at.wait(0.3)
    at.press("w")
    assert at.sent == ["configure r1 hold on", "correct d2 forward"]


def test_a_robot_is_handed_back_to_the_phase_that_it_had(at):
    at.change(fleet=replace(NO_FLEET, robots=(robot("r1", "autonomous"),)))
    at.press("t")
    at.view.log.append(
        PhaseChange(revision=1, robot="r1", value=Phase.TELEOPERATION, previous=Phase.AUTONOMOUS)
    )
    at.change(fleet=LED)
    at.press("t")
    assert at.sent == ["configure r1 phase teleoperation", "configure r1 phase autonomous"]


def test_live_driving_takes_a_fresh_key_or_else_coasts(at):
    at.change(fleet=LED)
    at.press(".", "a")
    at.change(queue=(asking(1, "q3"),))
    at.wait(0.1)
    assert at.sent == ["demonstrate q1 forward", "demonstrate q3 left"]


@pytest.mark.parametrize("absence", ["leaves", "freezes", "stops"])
def test_no_robot_coasts_for_a_teacher_who_is_not_there(at, absence):
    at.change(fleet=LED, queue=())
    at.press(".")
    if absence == "leaves":
        at.do("leave")
    elif absence == "stops":
        at.change(control=Control("s", 8, stopped=True))
        at.change(control=Control("s", 9))
    at.view.queue = (asking(1, "q3"),)
    at.seat.update() if absence == "freezes" else at.draw()
    at.now += 5
    at.seat.update()
    assert at.sent == []


@pytest.mark.parametrize(
    ("terminal", "sent"), [(True, "configure r1 autonomy 0.60"), (False, "demonstrate q1 forward")]
)
def test_a_terminal_has_keys_for_settings_and_no_live_driving(terminal, sent):
    at = Bench(terminal=terminal)
    at.change(fleet=LED)
    at.press("+", ".")
    at.wait(0.3)
    assert at.sent == [sent]


def test_readings_from_before_a_robot_braked_are_not_called_present():
    item = asking(1)
    seat = Bench(queue=(replace(item, request=replace(item.request, detail=ON_THE_MOVE)),))
    senses = seat.screen["senses"]
    assert (senses["title"], senses["columns"]) == ("What it sensed just before it braked", ["then"])


def test_no_request_is_shown_until_the_whole_session_has_arrived(at):
    fleet = at.view.fleet
    at.change(connected=False, fleet=NO_FLEET)
    assert at.screen["queue"] == []
    at.change(connected=True, fleet=fleet)
    assert [item["id"] for item in at.screen["queue"]] == ["q1", "q2"]


def test_a_key_is_not_lost_in_silence_when_the_queue_arrives_before_the_task(at):
    at.change(connected=False, tasks={})
    at.press("w")
    assert (at.sent, at.screen["notice"]["message"][:8]) == ([], "Not sent")
