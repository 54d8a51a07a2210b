"""The RViz panel, all but its plugin class, compiled against Qt 5 and teaching a live session offscreen."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cba_experiments.rigs.processes import environment


def test_the_panel_teaches_a_live_session(tmp_path, fleet):
    if not shutil.which("cmake"):
        pytest.skip("needs cmake")
    source = Path(__file__).parent / "widget"
    configure = subprocess.run(["cmake", "-S", source, "-B", tmp_path], capture_output=True, text=True)
    if "Qt5Config.cmake" in configure.stderr:
        pytest.skip("needs Qt 5 (qtbase5-dev)")
    assert configure.returncode == 0, configure.stderr
    subprocess.run(["cmake", "--build", tmp_path], check=True)

    given = {"QT_QPA_PLATFORM": "offscreen", "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
    run = subprocess.run(
        [tmp_path / "widget_test"], env=environment(fleet.domain) | given, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout + run.stderr
    log = fleet.log()
    assert [entry.action for entry in log.standing()] == ["Left", "Stop"]
    assert (log.autonomy("robot3"), log.phase("robot3")) == (0.8, "confident")
    assert [event.data["stopped"] for event in fleet.events("control")][:1] == [True]
