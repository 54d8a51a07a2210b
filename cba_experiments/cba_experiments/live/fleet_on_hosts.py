"""Time from a key to the robot's body taking the action, with the session spread over four network namespaces.

    sudo unshare --net .venv/bin/python -m cba_experiments.live.fleet_on_hosts

One namespace has the teacher node, one the simulator, and two have half of the learners each. Every frame between
them is delayed, and some are lost. The fleet is taught, and walks to the beacons, while a few robots are led by
hand. The clock starts when the teacher node is sent the answer, and stops when the body logs the motion.
"""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import click
import numpy as np
import rclpy

from cba_core.enums import Phase, Reason
from cba_core.nodes.calls import Calls
from cba_core.nodes.network import ros_environment
from cba_core.nodes.qos import LATCHED, RECENT
from cba_experiments.live.fleet_on_dds import taught
from cba_experiments.rigs.network import Network, Trouble
from cba_experiments.rigs.processes import CBA
from cba_msgs import msg, srv

LED = 8  # robots
BETWEEN_KEYS = 0.5


class Keys:
    """Beside the teacher node, on a link that has no trouble."""

    def __init__(self, motions: Path) -> None:
        self._node = rclpy.create_node("keys", namespace="/cba")
        self._calls = Calls(self._node)
        self._motions = motions
        self._calls.connect(srv.Input, "teacher/demonstrate")
        self._calls.connect(srv.Configure, "teacher/configure")
        self._queue = msg.Queue()
        # As a seat does. A robot's own topic may show a request that the teacher node has yet to hear.
        self._node.create_subscription(msg.Queue, "teacher/queue", partial(setattr, self, "_queue"), LATCHED)
        self._decisions: dict[str, str] = {}  # by the request that each carries out
        self.replies: list[float] = []  # how long the teacher node took to accept each
        self.pressed: dict[str, float] = {}  # when, by request

    def spin(self, seconds: float, done: Callable[[], Any] = lambda: False) -> None:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and not done():
            rclpy.spin_once(self._node, timeout_sec=0.05)

    def lead(self, robots: list[str]) -> None:
        for robot in robots:
            request = srv.Configure.Request(
                input_id=robot, robot=robot, key="phase", value=Phase.TELEOPERATION
            )
            self._calls.call("teacher/configure", request, lambda _: None)
            self._node.create_subscription(msg.Decision, f"{robot}/decision", self._on_decision, RECENT)
        self.spin(300, lambda: len(self._open()) == len(robots))

    def _on_decision(self, step: Any) -> None:
        self._decisions[step.request_id] = step.id

    def _open(self) -> list[Any]:
        led = (item.request for item in self._queue.items if item.request.reason == Reason.TELEOPERATION)
        return [request for request in led if request.id not in self.pressed]

    def press(self, rng: np.random.Generator) -> None:
        self.spin(BETWEEN_KEYS * rng.uniform(0.5, 1.5))
        if requests := self._open():
            request = requests[rng.integers(len(requests))]
            self.pressed[request.id] = at = time.time()
            answer = srv.Input.Request(input_id=request.id, id=request.id, action=request.suggestion)
            self._calls.call("teacher/demonstrate", answer, lambda _: self.replies.append(time.time() - at))

    def delays(self) -> list[float]:
        """A key that moved nothing counts as infinitely late."""
        moved = {m["decision_id"]: m["wall"] for m in map(json.loads, self._motions.read_text().splitlines())}
        return [
            moved.get(self._decisions.get(request), math.inf) - at for request, at in self.pressed.items()
        ]


@click.command(help=__doc__)
@click.option("--robots", default=200, show_default=True)
@click.option("--delay", default=0.02, show_default=True, help="Seconds, each way.")
@click.option("--loss", default=0.01, show_default=True)
@click.option("--seconds", default=60.0, show_default=True)
@click.option("--lessons", type=click.Path(path_type=Path), help="Keep the teaching here for the next run.")
def main(robots: int, delay: float, loss: float, seconds: float, lessons: Path | None) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        names = [f"robot{number + 1}" for number in range(robots)]
        session = {"domain": "beacon", "robots": robots, "teacher": "none", "network": "subnet"}
        (folder / "s.yaml").write_text(
            json.dumps(session | {"start_from": taught(robots, (lessons or folder).absolute())})
        )
        run = [CBA, "run", "s.yaml"]
        simulator = ["-r", "__ns:=/cba", "-p", "session:=s.yaml", "-p", "motion_log:=motions"]
        commands = {
            "teacher": [*run, "--only=teacher"],
            "world": [sys.executable, "-m", "cba_sim.node", "--ros-args", *simulator],
            "even": [*run, *(f"--only={name}" for name in names[::2])],
            "odd": [*run, *(f"--only={name}" for name in names[1::2])],
        }
        network = Network(list(commands))
        began = time.monotonic()
        # With shared memory, DDS would go around the network.
        os.environ.update(ros_environment("subnet"), FASTDDS_BUILTIN_TRANSPORTS="UDPv4")
        hosts = [
            subprocess.Popen(
                [*network.inside(host), *command], cwd=folder, stdout=sys.stderr, start_new_session=True
            )
            for host, command in commands.items()
        ]
        try:
            rclpy.init()
            keys = Keys(folder / "motions")
            rng = np.random.default_rng(0)
            keys.lead(names[-LED:])
            ready = time.monotonic()
            network.trouble = dict.fromkeys(commands, Trouble(loss, delay, jitter=0))
            while time.monotonic() < ready + seconds:
                keys.press(rng)
            keys.spin(4)
            delays = 1000 * np.array(keys.delays())
            motions = len((folder / "motions").read_text().splitlines())
        finally:
            for host in hosts:
                host.terminate()
            for host in hosts:
                host.wait()
    quantiles = zip(
        ("median_ms", "p90_ms", "p95_ms", "max_ms"),
        np.percentile(delays, [50, 90, 95, 100], method="higher").round(),
        strict=True,
    )
    figures = {
        "robots": robots,
        "ready_seconds": round(ready - began),
        "keys": len(delays),
        "motions": motions,
    }
    figures["accepted_median_ms"] = round(1000 * np.median(keys.replies))
    click.echo(json.dumps(figures | dict(quantiles)))


if __name__ == "__main__":
    main()
