"""CSV files with points, places and objects."""

import csv
import io

import pytest

from support.command import cba

SESSION = """
robots: [a]
domain: python
options: {body: "body.py:Body"}
task:
  features:
    - {name: hand, point: 2}
    - {name: balls, each: [{name: x}, {name: y}]}
  actions:
    - {name: reach, parameters: [{name: to, point: 2, low: [0, 0], high: [1, 1]}]}
    - {name: pick, parameters: [{name: ball, of: balls}, {name: bin, categories: [left, right]}]}
"""
BALLS = '"[[0.9, 0.9], [0.1, 0.1]]"'


def imported(folder, text):
    (folder / "session.yaml").write_text(SESSION)
    (folder / "body.py").write_text("class Body: ...")
    (folder / "log.csv").write_text(text)
    return cba("import", folder / "out", folder / "log.csv", "--session", folder / "session.yaml")


@pytest.mark.parametrize(
    "text",
    [
        f'hand,balls,action\n"[0.5, 0.25]",{BALLS},"reach(to=[1, 0.5])"\n'
        f'"[0.5, 0.25]",{BALLS},"pick(ball=0, bin=left)"\n',
        f"Hand_X;hand.y;balls;action;to x;to_y;ball;bin\n0,5;0,25;{BALLS};reach;1;0,5;;\n"
        f"0,5;0,25;{BALLS};Pick;;;0;Left\n",
    ],
)
def test_a_point_may_have_one_column_or_several_and_an_index_counts_as_the_row_lists(tmp_path, text):
    assert imported(tmp_path, text).status == 0
    rows = list(csv.DictReader(io.StringIO(cba("export", tmp_path / "out").out)))
    assert [row["hand"] for row in rows] == ["[0.5, 0.25]"] * 2
    # An export lists the nearest object first.
    assert [row["action"] for row in rows] == ["reach(to=[1, 0.5])", "pick(ball=1, bin=left)"]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        (
            f'hand,balls,action\n"[0, 0]",{BALLS},"reach(to=[1.2, 0.5])"\n',
            "line 2: reach: to: expected a place from",
        ),
        (f'hand,balls,action\n"[0, 0]",{BALLS},"pick(ball=2, bin=left)"\n', "from 0 to 1, got 2"),
        (f'hand_x,balls,action\n0,{BALLS},"pick(ball=0, bin=left)"\n', "none named hand_y"),
    ],
)
def test_a_row_that_points_at_nothing_is_refused(tmp_path, text, problem):
    refused = imported(tmp_path, text)
    assert (refused.status, problem in refused.err) == (2, True)
