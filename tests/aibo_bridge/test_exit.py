"""A bridge that is told to exit stops each kind of skill, even on a robot whose computer is busy just then."""

import json
import signal
import sys
import time

import psutil

from cba_experiments.rigs.emulated import BUSY_SECONDS
from cba_experiments.rigs.processes import CBA, awaits_release, probe, started, until
from cba_msgs import msg, srv

ROBOTS = """
import rclpy
from rclpy.action import ActionServer, CancelResponse
from std_msgs.msg import Empty, String, UInt8
from std_srvs.srv import Trigger
from cba_msgs.action import Skill

def say(words, answer=None):
    print(words, flush=True)
    return answer

rclpy.init()
node = rclpy.create_node("robots")
ActionServer(
    node, Skill, "/action/go", lambda _: None,
    handle_accepted_callback=lambda _: say("action goes"),
    cancel_callback=lambda _: say("action stops", CancelResponse.ACCEPT),
)
for name in ("service", "topic"):
    node.create_subscription(Empty, f"/{name}/go", lambda _, name=name: say(f"{name} goes"), 1)
node.create_service(Trigger, "/service/halt", lambda _, reply: say("service stops", reply))
node.create_subscription(Empty, "/topic/halt", lambda _: say("topic stops"), 1)
level = node.create_publisher(UInt8, "/level", 1)
node.create_timer(0.05, lambda: level.publish(UInt8()))
rclpy.spin(node)
"""
GO = {"topic": "go", "type": "std_msgs/msg/Empty", "seconds": 600}
SKILLS = {
    "action": {"action": "go", "type": "cba_msgs/action/Skill", "timeout": 600},
    "service": GO | {"stop": {"service": "halt", "type": "std_srvs/srv/Trigger"}},
    "topic": GO | {"stop": {"topic": "halt", "type": "std_msgs/msg/Empty"}},
}
LEVEL = {"level": {"topic": "/level", "type": "std_msgs/msg/UInt8", "field": "data"}}
SESSION = {
    "robots": [
        {
            "name": name,
            "address": name,
            "driver_options": {"primitives": {"go": skill, "wait": {"seconds": 1}}},
        }
        for name, skill in SKILLS.items()
    ],
    "body": "hardware",
    "task": {"features": [{"name": "level"}], "actions": ["go", "wait"]},
    "driver": "base",
    "driver_options": {"features": LEVEL, "patience": 2},
    "phases": {"start": "teleoperation"},
}


def test_a_busy_robot_still_gets_the_stop_of_its_skill(domain, tmp_path):
    (tmp_path / "session.yaml").write_text(json.dumps(SESSION))
    command = CBA, "run", tmp_path / "session.yaml", "--teacher", "none", "--out", tmp_path / "out"
    said = tmp_path / "said"

    def robots_that(verb):
        return {line.split()[0] for line in said.read_text().splitlines() if line.endswith(verb)}

    with (
        said.open("w") as output,
        started(domain, sys.executable, "-c", ROBOTS, stop=signal.SIGKILL, stdout=output) as robots,
        started(domain, *command) as session,
        probe(domain) as watcher,
    ):
        for name in SKILLS:
            watcher.newest(msg.Observation, f"{name}/observation", awaits_release)
        watcher.call(srv.Command, "teacher/release")

        def set_off():
            for item in watcher.newest(msg.Queue, "teacher/queue").items:
                watcher.call(srv.Input, "teacher/demonstrate", id=item.request.id, action="go")
            return robots_that("goes") == set(SKILLS)

        watcher.until(set_off)
        bridge = next(p for p in psutil.Process(session.pid).children() if "__node:=bridge" in p.cmdline())
        robots.send_signal(signal.SIGSTOP)
        bridge.send_signal(signal.SIGINT)
        time.sleep(BUSY_SECONDS)
        robots.send_signal(signal.SIGCONT)
        until(lambda: robots_that("stops") == set(SKILLS))
