"""The RViz panel's widget, compiled against Qt 5 and driven offscreen."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from cba_core.scene import Scene, Shape
from cba_core.task import Computed, Feature, Task

TASK = Task(
    [
        Feature("gap", unit="m", unseen=4),
        Feature("light", categories=["red", "green"], source="shared"),
        Feature("crowd", compute=Computed("count", "light"), capacity=3),
    ],
    ["forward", "left", "<b>a&b</b>"],
    keys={"forward": "w", "left": "a"},
    coast="forward",
)
VALUES = [(0, 4.0), (0, 1.23456), (0, 1234.6), (0, -0.05), (1, 0.0), (1, 1.0), (2, 2.0)]


def test_widget(tmp_path):
    if not shutil.which("cmake"):
        pytest.skip("needs cmake")
    source = Path(__file__).parent / "widget"
    configure = subprocess.run(["cmake", "-S", source, "-B", tmp_path], capture_output=True, text=True)
    if "Qt5Config.cmake" in configure.stderr:
        pytest.skip("needs Qt 5 (qtbase5-dev)")
    assert configure.returncode == 0, configure.stderr
    subprocess.run(["cmake", "--build", tmp_path], check=True)

    given = {
        "QT_QPA_PLATFORM": "offscreen",
        "SESSION_JSON": json.dumps({"tasks": {"p": TASK.to_dict()}}),
        "DESCRIPTIONS_JSON": json.dumps(
            [(i, value, TASK.features[i].describe(value)) for i, value in VALUES]
        ),
        "SCENE_JSON": Scene((0, 0, 2, 2), [Shape("floor", "circle", 1, 1, 1, color="#00aa00")]).to_json(),
    }
    run = subprocess.run(
        [tmp_path / "widget_test", "-silent"], env=os.environ | given, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout + run.stderr
