"""What a seat shows of a task with a camera and with skills that last."""

import io
from dataclasses import replace

import numpy as np
from rich.console import Console

from cba_core.explain.rules import distil
from cba_core.kinds.values import Unrecorded
from cba_core.storage.entries.lessons import Demonstration
from cba_core.task import Task
from cba_core.task.feature import Feature
from cba_core.teacher.neighbours import Neighbours
from cba_core.teacher.seat.lessons import listing
from cba_core.teacher.seat.view import NO_FLEET
from cba_core.vision.picture import Picture
from cba_teacher_gui.terminal.screen import draw
from support.seats import Bench, asking, robot

TASK = Task([Feature("view", image=True), Feature("gap")], ["forward", "left"])
BLACK, DARK, WHITE = (Picture.of(np.full((6, 8, 3), shade, np.uint8)).uri for shade in (0, 30, 255))
LESSONS = [
    Demonstration(revision=1, policy="p", ref="far", state=(WHITE, 1.0), action="forward"),
    Demonstration(revision=2, policy="p", ref="near", state=(BLACK, 1.0), action="left"),
    Demonstration(revision=3, policy="p", ref="old", state=(Unrecorded(0), 1.0), action="left"),
    Demonstration(revision=4, policy="p", ref="older", state=(Unrecorded(0), 1.0), action="forward"),
]


def test_a_question_shows_its_picture_beside_those_of_the_lessons_that_look_most_like_it():
    at, neighbours = Bench(TASK), Neighbours(TASK, LESSONS)
    for lesson in LESSONS:
        at.view.log.append(lesson)
    at.change(queue=(replace(asking(1, state=(DARK, 1.0)), similar=neighbours.nearest((DARK, 1.0))),))
    [picture] = at.screen["pictures"]
    assert (picture["uri"], picture["similar"][0]["uri"]) == (DARK, BLACK)
    assert [row["name"] for row in at.screen["senses"]["rows"]] == ["gap"]
    assert listing(at.view, "id:near")["rows"][0]["pictures"] == [str(Picture(BLACK).digest)]
    assert neighbours.conflicts() == []
    console = Console(file=io.StringIO(), color_system="truecolor", force_terminal=True, width=80, height=24)
    console.print(draw(at.screen, 24))
    assert "48;2;30;30;30m▀" in console.file.getvalue()


def test_rules_do_not_read_a_picture_as_a_number():
    rules = distil(TASK, [lesson.state for lesson in LESSONS[:2]] * 50, ["forward", "left"] * 50)
    assert (rules.sentences, rules.deciding) == (
        ["It goes by view, which rules cannot describe."],
        ["gap"],
    )


def test_a_skill_shows_its_progress():
    at, busy = Bench(), replace(robot("r1"), activity="acting", action="dock", progress="stage lowering")
    at.change(queue=(), fleet=replace(NO_FLEET, robots=(busy,)))
    assert at.screen["fleet"][0]["doing"] == "dock: stage lowering"
    assert "stage lowering" in at.screen["robot"]["why"]
