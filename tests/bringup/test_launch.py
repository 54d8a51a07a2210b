"""The launch files under the real `ros2 launch`, wherever that is installed."""

import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest

from cba_core.storage.store import Store
from cba_msgs import msg
from support.live import environment, probe, started, until

pytestmark = pytest.mark.skipif(
    not (shutil.which("ros2") and find_spec("launch_ros")),
    reason="needs ros2 launch and launch_ros, which have no wheels",
)
LAUNCH = ("ros2", "launch", "--noninteractive", "cba_bringup")


def launch(domain, *arguments):
    return subprocess.run(
        [*LAUNCH, *arguments], env=environment(domain), capture_output=True, text=True, timeout=230
    )


def test_three_robots_train_to_success(domain, tmp_path):
    done = launch(
        domain, "session.launch.py", "robots:=3", "teacher:=scripted", "speed:=200", f"out:={tmp_path}"
    )
    assert done.returncode == 0, done.stdout
    with Store.read(tmp_path) as store:
        assert store.get("result")["converged"]


@pytest.mark.parametrize(
    "file", sorted((Path(__file__).parents[2] / "launch").glob("*.py")), ids=lambda path: path.name
)
def test_every_argument_is_described(domain, file):
    shown = launch(domain, file.name, "--show-args").stdout
    assert "'session'" in shown
    assert "no description given" not in shown


def test_a_wrong_argument_is_named(domain):
    done = launch(domain, "session.launch.py", "policy:=comon")
    assert done.returncode != 0
    assert "did you mean 'common'" in done.stdout + done.stderr


def test_a_robot_launched_apart_joins_and_its_death_is_told(domain, tmp_path):
    log = tmp_path / "robot.log"
    with (
        log.open("w") as output,
        started(domain, *LAUNCH, "teacher.launch.py", "teacher:=none", f"out:={tmp_path}/out"),
        started(domain, *LAUNCH, "robot.launch.py", "robot:=robot2", stdout=output) as robot,
        probe(domain) as watcher,
    ):
        first = watcher.newest(msg.Queue, "teacher/queue", lambda queue: queue.items).items[0].request
        psutil.Process(robot.pid).children()[0].kill()
        watcher.newest(
            msg.Queue, "teacher/queue", lambda queue: queue.items and queue.items[0].request.id != first.id
        )
    assert first.robot == "robot2"
    until(lambda: "restarting it" in log.read_text())
