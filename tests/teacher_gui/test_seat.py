"""The terminal teacher's selection and screen, with no ROS."""

from dataclasses import replace

import pytest
from rich.console import Console

from cba_core.records import QueueItem, Request
from cba_core.task import Feature, Task
from cba_teacher_gui.terminal import screen
from cba_teacher_gui.terminal.seat import Seat
from cba_teacher_gui.view import View

TASK = Task([Feature("[red]gap", unit="m")], ["[/bold]go"])
FIRST, SECOND = (QueueItem(Request(f"q{n}", f"r{n}", "p", (1.5,), "[/bold]go"), 0.0) for n in (1, 2))


@pytest.fixture
def seat():
    seat = Seat(View(connected=True, tasks={"p": TASK}, queue=(FIRST, SECOND)))
    seat.follow()
    seat.drawn(0.0)
    return seat


def change(seat, now, **parts):
    seat.view = replace(seat.view, **parts)
    seat.follow()
    seat.drawn(now)


def test_a_request_counts_only_once_it_has_been_seen(seat):
    assert (seat.seen(0.1), seat.seen(0.3)) == (False, True)


def test_an_answer_moves_on(seat):
    seat.mark_answered("q1")
    change(seat, 5.0)
    assert (seat.subject, seat.seen(5.1), seat.seen(5.3)) == ("q2", False, True)


def test_a_request_that_vanishes_gives_the_teacher_longer(seat):
    change(seat, 5.0, queue=(SECOND,))
    assert (seat.subject, seat.seen(5.5), seat.seen(5.8)) == ("q2", False, True)


def test_a_reordered_queue_keeps_the_request(seat):
    change(seat, 5.0, queue=(SECOND, FIRST))
    assert (seat.subject, seat.seen(5.0)) == ("q1", True)


def test_nothing_is_seen_without_a_connection(seat):
    change(seat, 5.0, connected=False)
    assert not seat.seen(60.0)


def drawn(seat, notice=""):
    console = Console(width=80, height=24)
    with console.capture() as capture:
        console.print(screen.draw(seat, notice, ready=True, height=24))
    return capture.get()


def test_names_are_not_markup(seat):
    assert all(text in drawn(seat, "[blink]") for text in ("[red]gap", "1.5 m", "[/bold]go", "[blink]"))


def test_features_that_do_not_fit_are_pointed_out(seat):
    task = Task([Feature(f"f{n}") for n in range(20)], ["go"])
    change(seat, 1.0, tasks={"p": task}, queue=(QueueItem(Request("q1", "r1", "p", (0.0,) * 20), 0.0),))
    assert "f11" in drawn(seat)
    assert "8 more features" in drawn(seat)
