"""A session in a simulator behind ROS topics, from `cba init` to a verdict, with nobody there."""

import json
import subprocess

import pytest

from cba_core.config.session_file import load_session
from cba_core.config.yaml_file import read_yaml
from cba_core.errors import InputError
from cba_core.readiness.frozen_verdict import frozen_verdict
from cba_experiments.rigs.processes import CBA, environment, run_to_end
from support.clocked_world import clocked_world
from support.command import cba

PUT_BACK = {"service": "put_back", "type": "std_srvs/srv/Trigger"}
SESSION = {
    "simulated": True,
    "driver": "base",
    "task": {"features": [{"name": "front", "low": 0, "high": 1.5}], "actions": ["forward", "back"]},
    "driver_options": {
        "patience": 2,
        "laser_yaw": 0,
        "features": {"front": {"scan": "scan", "from": -20, "to": 20}},
        "guard": False,
        "primitives": {"forward": {"linear": 0.3, "seconds": 0.5}, "back": {"linear": -0.3, "seconds": 0.5}},
    },
    "episode": {"success": "front < 0.7", "seconds": 20, "reset": PUT_BACK},
    "ready": {"success": 0.3},
    "script": {"function": "teacher.py:drive", "seconds": 0.05},
}


def written(folder, **changes):
    (folder / "teacher.py").write_text("def drive(state):\n    return 'forward'\n")
    (folder / "session.yaml").write_text(json.dumps(SESSION | changes))
    return folder / "session.yaml"


def command(domain, *words, **options):
    return subprocess.run([CBA, *words], env=environment(domain), capture_output=True, text=True, **options)


@pytest.mark.long
def test_it_is_put_back_and_tested_with_nobody_there_and_the_verdict_says_where(tmp_path, domain):
    file, policy = written(tmp_path), tmp_path / "policy.json"
    with clocked_world(domain, 3) as world:
        figures = run_to_end(domain, file, "--teacher", "scripted", "--out", tmp_path / "out")
        assert figures["ready"] and len(world.starts) >= 5
        frozen = cba("freeze", tmp_path / "out", policy)
        assert "Ready in a simulator" in frozen.out + frozen.err
        on_robot = frozen_verdict(load_session(file, {"body": "hardware", "frozen": str(policy)}))
        assert not on_robot.ready and "says nothing of real robots" in on_robot.summary

        tested = command(domain, "test", policy, file, cwd=tmp_path)
        assert (tested.returncode, tested.stdout[:20]) == (0, "Ready in a simulator"), tested.stderr
        world.spread = 0
        tested = command(domain, "test", policy, file, cwd=tmp_path)
        assert (tested.returncode, "every episode was the same" in tested.stdout) == (1, True), tested.stdout
        world.refusal = "the door is shut"
        tested = command(domain, "test", policy, file, cwd=tmp_path)
        assert tested.returncode == 1
        assert "the reset failed: /put_back failed: the door is shut" in tested.stdout


def test_init_finds_the_clock_and_the_reset(tmp_path, domain):
    with clocked_world(domain):
        done = command(domain, "init", tmp_path, "--robot", "/", "--network", "localhost")
    assert "It is in a simulator" in done.stdout, done.stderr
    assert not (tmp_path / "watchdog.py").exists()
    session = load_session(tmp_path / "session.yaml")
    assert (session.in_ros_simulator, session.reset) == (True, PUT_BACK)
    assert "body" not in read_yaml(tmp_path / "session.yaml")


@pytest.mark.parametrize("own", [{}, {"body": "hardware"}, {"use_sim_time": True}])
def test_one_argument_takes_the_session_to_a_real_robot(tmp_path, own):
    file = written(tmp_path, **own)
    for simulated in (load_session(file), load_session(file, {"body": "sim"})):
        assert (simulated.in_ros_simulator, simulated.follows_clock, simulated.resets) == (
            True,
            True,
            ("robot1",),
        )
    real = load_session(file, {"body": "hardware"})
    assert (real.in_ros_simulator, real.has_real_robots, real.use_sim_time, real.resets) == (
        False,
        True,
        False,
        (),
    )


@pytest.mark.parametrize(
    ("changes", "said"),
    [
        ({"driver": "qrio", "driver_options": {}}, "simulated: only the world"),
        ({"use_sim_time": False}, "use_sim_time: a simulator behind ROS topics is known by its /clock"),
        (
            {"simulated": False, "body": "hardware", "driver": "qrio"},
            "episode.reset: it needs 'driver: base'",
        ),
    ],
)
def test_a_file_that_cannot_mean_that_is_refused(tmp_path, changes, said):
    with pytest.raises(InputError, match=said):
        load_session(written(tmp_path, **changes))
