"""The tutorials' commands, with a few answers in each session. tests/experiments/test_study.py runs the study's."""

import pytest

from cba_experiments.live.tutorials import Reader
from cba_experiments.rigs import gazebo


@pytest.mark.long
@pytest.mark.parametrize(
    ("name", "needs", "written"),
    [
        ("first-fleet", "cba_core", "taught/report.html"),
        ("own-simulator", "gymnasium", "policy.json"),
        ("own-robot", "irsim", "policy.json"),
        pytest.param(
            "gazebo",
            "cba_core",
            "policy.json",
            marks=pytest.mark.skipif(bool(gazebo.missing()), reason="needs ros_gz"),
        ),
    ],
)
def test_a_tutorial_can_be_followed(name, needs, written, browser, tmp_path):
    pytest.importorskip(needs)
    printed = Reader(browser, tmp_path, answers=4).follow(name)
    assert (tmp_path / written).exists() and not any("Traceback" in text for text in printed)
