"""The launch files under the real `ros2 launch`, wherever that is installed."""

import json
import shutil
import subprocess
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest
from std_msgs.msg import String
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from cba_core.config.packaged import find_session
from cba_core.nodes.qos import RECENT
from cba_core.storage.store import Store
from cba_experiments.rigs.processes import environment, probe, started, until
from cba_msgs import msg
from support.command import cba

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


def test_a_deployed_policy_boots_stopped_and_moves_once_released(domain, tmp_path):
    cba("bench", "sorting", "--seeds", 1, "--budget", 10, "--out", tmp_path)
    policy = json.loads(cba("freeze", tmp_path / "seed0", "--json").out)["file"]
    arguments = "deploy.launch.py", f"policy:={policy}", "session:=sorting", "body:=emulator"
    with started(domain, *LAUNCH, *arguments, cwd=tmp_path) as process, probe(domain) as ros:
        steps = [ros.heard(msg.Decision, f"{robot}/decision", RECENT) for robot in ("robot1", "robot2")]
        ros.newest(msg.Observation, "robot1/observation", lambda seen: seen.names and seen.held)
        assert not any(steps)
        ros.until(lambda: ros.call(Trigger, "robot1/release").success)
        ros.until(lambda: any(steps))
        children = psutil.Process(process.pid).children()
    assert process.returncode == 0
    assert not any(child.is_running() for child in children)


def test_a_deployment_that_fails_fails_its_launch(domain):
    done = launch(domain, "deploy.launch.py", "policy:=missing.json", "session:=sorting")
    assert done.returncode != 0
    assert "missing.json" in done.stdout + done.stderr


def test_nodes_started_by_ros2_run_make_a_session(domain, tmp_path):
    session = f"session:={find_session('sorting')}"

    def run(package, node, *parameters):
        given = (word for parameter in (session, *parameters) for word in ("-p", parameter))
        return started(domain, "ros2", "run", package, node, "--ros-args", "-r", "__ns:=/cba", *given)

    with ExitStack() as stack, probe(domain) as ros:
        for package, node, *parameters in (
            ("cba_core", "teacher", f"out:={tmp_path}"),
            ("cba_core", "learners"),
            ("cba_sim", "simulator"),
            ("cba_teacher_gui", "console", "port:=0"),
            ("cba_teacher_gui", "markers"),
        ):
            runner = psutil.Process(stack.enter_context(run(package, node, *parameters)).pid)
            # `ros2 run` counts on a terminal to interrupt its child as well.
            stack.callback(until(runner.children)[0].terminate)
        ros.newest(msg.Queue, "teacher/queue", lambda queue: len(queue.items) == 2)
        ros.newest(MarkerArray, "markers/scene", lambda scene: any("robot1" in m.text for m in scene.markers))
        assert ros.newest(String, "console/address").data.startswith("http://127.0.0.1:")
