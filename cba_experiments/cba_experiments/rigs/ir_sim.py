"""The wall-following example on a simulator that is not ours, watched through its odometry.

Run as a script, it is the ir-sim example's base, with a board that SIGUSR1 holds against its laser or takes away.
"""

import cmath
import json
import math
import os
import random
import runpy
import signal
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import psutil
import shapely
from nav_msgs.msg import Odometry
from std_srvs.srv import Trigger

from cba_core.arrays import Array
from cba_core.config.yaml_file import read_yaml
from cba_core.nodes.programs import python_module
from cba_core.nodes.qos import RECENT, STREAM
from cba_experiments.rigs.network import Network, Trouble
from cba_experiments.rigs.processes import CBA, EXAMPLES, Probe, probe, started
from cba_msgs import msg, srv

SESSION = read_yaml(EXAMPLES / "wall_following" / "session.yaml")
WATCHDOG = python_module("cba_aibo_bridge.watchdog")
RADIUS = 0.1
EPISODE = read_yaml(EXAMPLES / "ir_sim" / "session.yaml")["episode"]


@contextmanager
def base_in(room: str, domain: int, namespace: str = "/") -> Iterator[str]:
    place = "--ros-args", "-r", f"__ns:={namespace}"
    base = (sys.executable, EXAMPLES / "ir_sim" / "base.py", EXAMPLES / "ir_sim" / room)
    apart: dict[str, Any] = {"stdout": sys.stderr, "start_new_session": True}
    with started(domain, *base, *place, **apart), started(domain, *WATCHDOG, *place, **apart):
        yield room


def walls_of(room: str) -> shapely.LineString:
    return shapely.LineString(read_yaml(EXAMPLES / "ir_sim" / room)["obstacle"][0]["shape"]["vertices"])


def write_session(folder: Path, changes: dict[str, Any]) -> tuple[object, ...]:
    script = {"function": str(EXAMPLES / "wall_following" / "teacher.py:follow_wall")} | changes.get(
        "script", {}
    )
    session = SESSION | {"name": "cba", "body": "hardware", "robots": 1} | changes | {"script": script}
    (folder / "session.yaml").write_text(json.dumps(session))
    return CBA, "run", folder / "session.yaml", "--out", folder / "out"


class Observer:
    def __init__(self, watcher: Probe) -> None:
        self.watcher = watcher
        self.track: list[tuple[float, ...]] = []  # its clock, x, y, speed and turn rate
        watcher.node.create_subscription(Odometry, "/odom", self._hear, 100)

    def _hear(self, odometry: Odometry) -> None:
        stamp = odometry.header.stamp
        at = odometry.pose.pose.position
        twist = odometry.twist.twist
        self.track.append((stamp.sec + stamp.nanosec / 1e9, at.x, at.y, twist.linear.x, twist.angular.z))

    def wait(self, seconds: float) -> None:
        end = time.time() + seconds
        self.watcher.until(lambda: time.time() > end)

    def set_going(self) -> None:
        """Release the base as a person would, until it is at speed."""

        def attempt() -> bool:
            self.wait(0.3)
            if "release" in self.watcher.newest(msg.Observation, "robot1/observation").hold:
                self.watcher.call(srv.Command, "teacher/release")
            return self.at_speed()

        self.watcher.until(attempt)

    def at_speed(self) -> bool:
        return bool(self.track) and (abs(self.track[-1][3]) > 0.1 or abs(self.track[-1][4]) > 0.6)


class Session(Observer):
    def __init__(
        self, stack: ExitStack, domain: int, folder: Path, room: str, changes: dict[str, Any]
    ) -> None:
        self.process = stack.enter_context(
            started(domain, *write_session(folder, changes), stdout=sys.stderr)
        )
        super().__init__(stack.enter_context(probe(domain)))
        self.out = folder / "out"
        self._walls = walls_of(room)

    def gaps(self, track: Sequence[Sequence[float]]) -> Array:
        return shapely.distance(self._walls, shapely.points(np.array(track)[:, 1:3])) - RADIUS

    def drive(self, laps: float) -> dict[str, float]:
        """Go round until the laps are done, or the base has made no headway for a minute."""
        steps: list[tuple[float, str]] = []
        asked: dict[str, tuple[str, float]] = {}
        primitives = SESSION["driver_options"]["primitives"]
        subscribe = self.watcher.node.create_subscription
        subscribe(
            msg.Decision, "robot1/decision", lambda step: steps.append((time.time(), step.action)), RECENT
        )

        def on_request(request: msg.Request) -> None:
            if request.id:
                asked.setdefault(request.id, (request.reason, max(map(abs, self.track[-1][3:]))))

        self.set_going()
        subscribe(msg.Request, "robot1/demonstration_request", on_request, STREAM)
        first = len(self.track)
        centre = complex(*self._walls.centroid.coords[0])
        best = (0.0, time.time())
        while best[0] < laps and time.time() < best[1] + 60:
            self.wait(1)
            when, x, y, speed, turn = np.array(self.track[first:]).T
            turns = np.unwrap(np.angle(x + 1j * y - centre))
            best = max(
                best, ((turns[-1] - turns[0]) / math.tau, time.time()), key=lambda mark: round(mark[0], 2)
            )
        gaps = self.gaps(self.track[first:])
        ends = np.clip([*(at for at, _ in steps), when[-1]], when[0], when[-1])
        named = [
            [abs(primitives[action].get(axis, 0)) for _, action in steps] for axis in ("linear", "angular")
        ]
        figures = {
            "laps": best[0],
            "seconds": when[-1] - when[0],
            "least_gap": gaps.min(),
            "farthest_gap": gaps.max(),
            # The path's length, over what the chosen primitives name for all the time that passed.
            "speed_share": np.hypot(np.diff(x), np.diff(y)).sum() / (np.diff(ends) @ named[0]),
            "time_standing": np.mean((speed == 0) & (turn == 0)),
            "decisions_a_second": len(steps) / (when[-1] - when[0]),
            "questions": len(asked),
            "blocked": sum(reason == "blocked" for reason, _ in asked.values()),
            "asked_moving": sum(moving > 0 for _, moving in asked.values()),
            "inputs": self.watcher.newest(msg.Fleet, "teacher/fleet").robots[0].inputs,
        }
        return {key: round(float(value), 3) for key, value in figures.items()}


FAULTS = (
    "outage",
    "stop-all in an outage",
    "delay",
    "stop-all under delay",
    "board",
    "learners killed",
    "bridge killed",
    "cba run killed",
    "all killed",
    "teacher killed, then the robot's stop",
    "console killed, then stop-all",
)


class FaultRun(Observer):
    """The base and its watchdog are one host, and `cba run` is another. Make it under `unshare --net`."""

    def __init__(self, stack: ExitStack, folder: Path, policy: str, seed: int) -> None:
        self._network = Network(["robot", "lab"])
        self._random = random.Random(seed)
        self._stack = stack
        self._environment = os.environ | {
            "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4",
            "ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET",
            "ROS_DOMAIN_ID": "0",
        }
        self._command = write_session(folder, {"frozen": policy, "when_unsure": "act", "network": "subnet"})
        self._base = self._start("robot", sys.executable, __file__, EXAMPLES / "ir_sim" / "hall.yaml")
        self._start("robot", *WATCHDOG)
        self._lab = self._start("lab", *self._command)
        os.environ.update(self._environment)
        super().__init__(stack.enter_context(probe(0, reach="SUBNET")))

    def _start(self, host: str, *command: object) -> psutil.Popen:
        process = psutil.Popen(
            [*self._network.inside(host), *map(str, command)],
            env=self._environment,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._stack.callback(lambda: process.poll() is None and (process.terminate(), process.wait()))
        return process

    def strike(self, fault: str) -> float:
        """Return the seconds from the fault until the base stands for as long as it is watched."""
        self.set_going()
        self.wait(self._random.uniform(0.3, 0.8))
        self.watcher.until(lambda: all(self.watcher.ready(*service) for service in _STOPS.values()))
        self.set_going()
        nodes = self._lab.children()
        struck = time.time()
        lasts = self._cause(fault, nodes)
        self.wait(lasts - (time.time() - struck))
        self._network.trouble.clear()
        self.wait(1.5 if "stop" in fault else 0)
        until = time.time()
        self.watcher.until(lambda: self.track[-1][0] >= until)
        moving = [at for at, _, _, *speeds in self.track if struck <= at <= until and any(speeds)]
        # It stands from the first step of the simulator in which it has no speed.
        stood = next((at for at, *_ in self.track if at > max(moving, default=struck)), until)
        self.track[:-1] = []
        self._mend(fault, nodes)
        return stood - struck

    def _cause(self, fault: str, nodes: list[psutil.Process]) -> float:
        """Give the seconds for which the fault lasts."""
        stop = next((word for word in _STOPS if word in fault), "")
        lasts = 1.2
        if "outage" in fault:
            # A shorter one, with no stop in it, need not stop the base.
            lasts = math.exp(self._random.uniform(math.log(0.05 if stop else 0.6), math.log(8)))
            self._network.trouble["robot"] = Trouble(loss=1)
        elif "delay" in fault:
            lasts = 2.5
            self._network.trouble["robot"] = Trouble(delay=self._random.uniform(0.02 if stop else 0.3, 1))
        elif fault == "board":
            self._base.send_signal(signal.SIGUSR1)
        else:
            name = fault.split()[0]
            for victim in [self._lab, *nodes] if name in ("cba", "all") else nodes:
                if victim is self._lab or name == "all" or f"__node:={name}" in victim.cmdline():
                    victim.kill()
        if stop:
            self.watcher.call(*_STOPS[stop])
        return lasts

    def _mend(self, fault: str, nodes: list[psutil.Process]) -> None:
        if fault == "board":
            self._base.send_signal(signal.SIGUSR1)
        if self._lab.poll() is not None:
            with suppress(psutil.Error):
                psutil.wait_procs(nodes, 3)
            self._lab = self._start("lab", *self._command)


_STOPS = {"stop-all": (srv.Command, "teacher/stop_all"), "robot's stop": (Trigger, "robot1/stop")}


def base_with_a_board(room: str) -> Any:
    base = runpy.run_path(str(EXAMPLES / "ir_sim" / "base.py"))["Base"](room)
    board = base.env.create_obstacle(
        shape={"name": "rectangle", "length": 0.004, "width": 0.2}, state=[-9, -9, 0]
    )
    base.env.add_object(board)
    held: list[bool] = []

    step = base.env.step

    def carry(action: Any) -> None:
        # Just clear of the base, so that it is the bridge that stops it and not a collision.
        x, y, yaw = base.env.robot.state[:3, 0]
        at = complex(x, y) + cmath.rect(0.118, yaw) if len(held) % 2 else complex(-9, -9)
        board.set_state([at.real, at.imag, yaw])
        step(action)

    base.env.step = carry
    signal.signal(signal.SIGUSR1, lambda *_: held.append(True))
    return base


if __name__ == "__main__":
    from cba_core.nodes.running import run_node

    run_node(lambda: base_with_a_board(sys.argv[1]))
