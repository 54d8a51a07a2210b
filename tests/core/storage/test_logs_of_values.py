"""CSV logs of a robot whose actions have values."""

import csv
import io
import json

import pytest

from cba_core import Action, Feature, Parameter, Task
from support.command import cba

MOVE = Action("move", [Parameter("speed", -9, 9)])


def imported(folder, actions, text, *options):
    task = Task([Feature("height", 0, 1), Feature("door", 0, 1)], actions)
    session = {"robots": ["a"], "body": "hardware", "driver": "qrio", "task": task.to_dict()}
    (folder / "session.yaml").write_text(json.dumps(session))
    (folder / "log.csv").write_text(text)
    return cba("import", folder / "out", folder / "log.csv", "--session", folder / "session.yaml", *options)


def choices(folder):
    return [row["action"] for row in csv.DictReader(io.StringIO(cba("export", folder / "out").out))]


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("height,door,speed\n0.1,0,5\n0.2,0,-2.5\n", ()),
        ("Speed;height;door\n5;0,1;0\n-2,5;0,2;0\n", ()),
        ("height,door,speed,time\n0.1,0,5,1\n0.2,0,-2.5,2\n", ()),
        ("height,door,action\n0.1,0,5\n0.2,0,-2.5\n", ()),
        ("height,door,v\n0.1,0,5\n0.2,0,-2.5\n", ("--label", "v")),
        ("height,door,speed\n0.1,0,5\n0.2,0,-2.5\n", ("--label", "speed")),
    ],
)
def test_a_task_with_one_action_needs_only_its_values(tmp_path, text, options):
    assert imported(tmp_path, [MOVE], text, *options).status == 0
    assert choices(tmp_path) == ["move(speed=5)", "move(speed=-2.5)"]


@pytest.mark.parametrize("text", ["height,door,time\n0.1,0,1\n0.2,0,2\n", "height,door\n0.1,0\n0.2,0\n"])
def test_a_last_column_of_other_numbers_is_not_taken_for_the_values(tmp_path, text):
    refused = imported(tmp_path, [MOVE], text)
    assert (refused.status, "a column for each value of 'move': speed" in refused.err) == (2, True)


def test_still_frames_before_a_grip_and_at_either_end_are_left_out(tmp_path):
    rows = ["0.9,0,0,move"] * 2 + ["0.9,0,-5,move"] + ["0.1,0,0,move", "0.101,0,0.01,move", "0.1,0,0,move"]
    rows += ["0.1,0,,grip"] + ["0.1,1,0,move"] * 2
    done = imported(tmp_path, [MOVE, "grip"], "\n".join(["height,door,speed,action", *rows, ""]))
    assert choices(tmp_path) == ["move(speed=-5)", "grip"]
    assert "Left out 7 rows" in done.err


def test_waiting_for_something_is_a_lesson(tmp_path):
    imported(tmp_path, [MOVE], "height,door,speed\n0.9,0,-5\n0.5,0,0\n0.5,0,0\n0.5,1,-5\n")
    assert choices(tmp_path).count("move(speed=0)") == 2
