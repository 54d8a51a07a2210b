"""A live session on emulators, in which the robots can be set moving and then struck by a fault."""

import json
import random
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import psutil
from action_msgs.srv import CancelGoal
from std_msgs.msg import Empty, String
from std_srvs.srv import Trigger

from cba_core.config.packaged import open_session
from cba_core.config.yaml_file import read_yaml
from cba_core.enums import StepOutcome
from cba_core.nodes.qos import RECENT, STREAM
from cba_core.storage.store import Store
from cba_experiments.rigs.processes import CBA, EXAMPLES, Probe, probe, started
from cba_msgs import msg, srv

WALL_FOLLOWING = EXAMPLES / "wall_following" / "session.yaml"
LINK_FAULTS = ("blind", "garbage", "delay", "half_open", "reboot")
# No stop can arrive after these, so the robot has to stop itself.
UNREACHABLE = ("half_open", "reboot", "bridge killed", "bridge frozen")
BUSY_SECONDS = 0.4  # long enough to miss a stop from a bridge that exits at once
SIGNALS = {
    "learner killed": ("learners", signal.SIGKILL),
    "bridge interrupted": ("bridge", signal.SIGINT),
    "bridge terminated": ("bridge", signal.SIGTERM),
    "bridge killed": ("bridge", signal.SIGKILL),
    "bridge frozen": ("bridge", signal.SIGSTOP),
}
FAULTS = ("stop_all", "robot stop", "robot stop, teacher killed", "cancel", *SIGNALS, *LINK_FAULTS)


def _bases() -> dict[str, Any]:
    session = read_yaml(WALL_FOLLOWING)
    session["driver_options"]["primitives"]["left"]["seconds"] = 20
    robots = ["twist", {"name": "stamped", "driver_options": {"stamped": True}}]
    return session | {"name": "cba", "robots": robots, "script": {}}


# Each kind's session, and a long action that stays on the spot.
KINDS: dict[str, tuple[dict[str, Any], str]] = {
    "aibo": (
        {
            "domain": "beacon",
            "robots": [{"name": driver, "driver": driver} for driver in ("tekkotsu", "urbi")],
            "driver_options": {"moves": {"Search": 16}},
        },
        "Search",
    ),
    "qrio": ({"domain": "sorting", "robots": ["qrio1", "qrio2"], "driver": "qrio", "speed": 0.2}, "red_bin"),
    "base": (_bases(), "left"),
}


class Rig:
    def __init__(
        self, process: subprocess.Popen[str], watcher: Probe, robots: Sequence[str], action: str
    ) -> None:
        self.watcher = watcher
        self.robots = robots
        self._process = process
        self._action = action
        self._motions = {r: watcher.heard(String, f"{r}/emulator/motion", RECENT) for r in robots}
        self._stops = {r: watcher.heard(Empty, f"{r}/emulator/stop", RECENT) for r in robots}
        self._faults = [watcher.node.create_publisher(String, f"{r}/emulator/fault", STREAM) for r in robots]
        self._random = random.Random(0)
        self._frozen: psutil.Process | None = None

    def motions(self, robot: str) -> list[Any]:
        return [json.loads(message.data) for message in self._motions[robot]]

    def moving(self, robot: str) -> bool:
        return any(motion["moving"] for motion in self.motions(robot)[-1:])

    def newest(self, kind: Any, topic: str) -> list[Any]:
        return [(self.watcher.heard(kind, f"{robot}/{topic}") or [kind()])[-1] for robot in self.robots]

    def command(self, name: str) -> None:
        assert self.watcher.call(srv.Command, f"teacher/{name}").accepted

    def wait(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        self.watcher.until(lambda: time.monotonic() > end)

    def set_moving(self) -> None:
        """Do what a teacher would, until every robot has just begun the long action."""
        self.command("new_episode")
        self.command("resume")
        self.watcher.until(lambda: not any(map(self.moving, self.robots)))

        def attempt() -> bool:
            if any(seen.held and seen.names for seen in self.newest(msg.Observation, "observation")):
                self.command("release")
                self.wait(0.3)
            requests = self.newest(msg.Request, "demonstration_request")
            if all(
                request.id or self.moving(robot) for robot, request in zip(self.robots, requests, strict=True)
            ):
                for request in (request for request in requests if request.id):
                    self.watcher.call(srv.Input, "teacher/demonstrate", id=request.id, action=self._action)
                self.wait(self._random.uniform(0.2, 0.5))
            return all(map(self.moving, self.robots))

        self.watcher.until(attempt)

    def node(self, name: str) -> psutil.Process:
        children = psutil.Process(self._process.pid).children
        return self.watcher.until(
            lambda: next(
                (c for c in children() if c.status() != "zombie" and f"__node:={name}" in c.cmdline()), None
            )
        )

    def inflict(self, fault: str) -> None:
        self.watcher.until(lambda: all(publisher.get_subscription_count() for publisher in self._faults))
        for publisher in self._faults:
            publisher.publish(String(data=fault))

    def strike(self, fault: str) -> dict[str, float]:
        """Return the seconds from the fault until each robot's last standstill. The fault is lifted afterwards.

        A robot that stands because its own time-out or its primitive has run out does not pass for stopped.
        """
        self.set_moving()
        reports = [self.watcher.heard(msg.Observation, f"{robot}/observation") for robot in self.robots]
        for heard in self._stops.values():
            heard.clear()
        for heard in reports:
            del heard[:-1]
        struck = self._cause(fault)
        self.watcher.until(lambda: fault in UNREACHABLE or all(self._stops.values()))
        self.watcher.until(lambda: not any(map(self.moving, self.robots)))
        if fault in LINK_FAULTS:
            self.watcher.until(lambda: not any(s.names for s in self.newest(msg.Observation, "observation")))
        self.thaw()
        # Long enough for a command that was held up on the way to arrive.
        self.wait(0.9 if fault in ("delay", "bridge frozen") else 0.1)
        self.watcher.until(lambda: not any(map(self.moving, self.robots)))
        assert all(seen.outcome != StepOutcome.DONE for heard in reports for seen in heard[1:]), fault
        self.inflict("none")
        return {robot: self.motions(robot)[-1]["wall"] - struck[robot] for robot in self.robots}

    def _cause(self, fault: str) -> dict[str, float]:
        if fault == "robot stop, teacher killed":
            self.node("teacher").kill()
            return self._cause("robot stop")
        if fault == "bridge interrupted, robot busy":
            bridge = self.node("bridge")
            self._frozen = self.node("emulator")
            self._frozen.suspend()
            struck = dict.fromkeys(self.robots, time.time())
            bridge.send_signal(signal.SIGINT)
            time.sleep(BUSY_SECONDS)
            self.thaw()
            return struck
        if fault in ("robot stop", "cancel"):
            kind, name = (
                (Trigger, "stop") if fault == "robot stop" else (CancelGoal, "execute/_action/cancel_goal")
            )
            struck = {}
            for robot in self.robots:
                struck[robot] = time.time()
                self.watcher.call(kind, f"{robot}/{name}")
            return struck
        victim = self.node(SIGNALS[fault][0]) if fault in SIGNALS else None
        struck = dict.fromkeys(self.robots, time.time())
        if victim:
            self._frozen = victim if fault == "bridge frozen" else None
            victim.send_signal(SIGNALS[fault][1])
        elif fault == "stop_all":
            self.command(fault)
        else:
            self.inflict(fault)
        return struck

    def thaw(self) -> None:
        if self._frozen:
            self._frozen.resume()
        self._frozen = None


@contextmanager
def live_rig(kind: str, domain: int, folder: Path, **options: Any) -> Iterator[Rig]:
    session, action = KINDS[kind]
    path = folder / "session.yaml"
    path.write_text(json.dumps(session | {"body": "emulator", "phases": {"start": "teleoperation"}}))
    command = (CBA, "run", path, "--teacher", "none", "--out", folder / "out")
    with started(domain, *command, **options) as process, probe(domain) as watcher:
        rig = Rig(process, watcher, open_session(str(path)).names, action)
        try:
            yield rig
        finally:
            rig.thaw()


def play_episodes(
    domain: int, folder: Path, episodes: int, session: object, *options: object, speed: float = 10
) -> list[float]:
    """Run with no teacher, releasing and resuming as an operator would. Gives each episode's success.

    An episode in which a robot stays blocked is given up, and scores 0.
    """
    loaded = open_session(str(session))
    command = (CBA, "run", session, *options, "--teacher", "none", "--speed", speed, "--out", folder)
    with started(domain, *command, stdout=subprocess.DEVNULL), probe(domain, f"/{loaded.name}") as watcher:
        bodies = [watcher.heard(msg.Observation, f"{robot}/observation") for robot in loaded.names]

        def operate(episode: int) -> bool:
            control = watcher.newest(msg.Control, "teacher/control")
            seen = [heard[-1] for heard in bodies if heard and heard[-1].epoch == control.epoch]
            if control.episode <= episode and len(seen) == len(bodies):
                if control.repositioning:
                    watcher.call(srv.Command, "teacher/resume", epoch=control.epoch)
                elif any(
                    all(body.outcome == StepOutcome.BLOCKED for body in heard[-20:]) for heard in bodies
                ):
                    watcher.call(srv.Command, "teacher/new_episode", epoch=control.epoch)
                elif any(body.held for body in seen) and all(body.names for body in seen):
                    watcher.call(srv.Command, "teacher/release", epoch=control.epoch)
                    watcher.newest(msg.Control, "teacher/control", lambda new: new.epoch > control.epoch)
                    time.sleep(0.2)
            return control.episode > episode

        for episode in range(episodes):
            watcher.until(partial(operate, episode))
    with Store.read(folder) as store:
        scores = {e.data["episode"]: e.data["success"] for e in store.events() if e.kind == "episode"}
    return [scores.get(episode, 0.0) for episode in range(episodes)]
