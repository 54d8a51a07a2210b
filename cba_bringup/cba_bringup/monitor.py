"""The node inside `cba run`: shows progress and keeps the supervisor ticking."""

import os
import time
from collections.abc import Iterable
from typing import Any

from rclpy.node import Node
from rich.console import Console
from rich.live import Live
from rich.text import Text
from std_msgs.msg import String

from cba_bringup.plan import Plan
from cba_bringup.supervisor import Supervisor
from cba_core.enums import Activity
from cba_core.nodes.network import SERVER, discovery_server
from cba_core.nodes.qos import LATCHED
from cba_core.nodes.running import Finished, every
from cba_core.teacher.seat.wording import doing
from cba_msgs import msg

# Without a terminal there is no line to redraw, so progress is printed this often.
PLAIN_PROGRESS_SECONDS = 10.0
MOST_HOLDS = 3
_LONELY_SECONDS = 20.0


def describe_holds(robots: Iterable[Any]) -> list[str]:
    """What holds which robots, the rarest reasons first."""
    held: dict[str, list[str]] = {}
    for robot in robots:
        if robot.hold:
            held.setdefault(doing(robot) if robot.activity == Activity.STOPPING else robot.hold, []).append(
                robot.name
            )
    rarest = sorted(held.items(), key=lambda item: len(item[1]))[:MOST_HOLDS]
    return [
        f"{', '.join(names) if len(names) < 4 else f'{len(names)} robots'}: {hold}" for hold, names in rarest
    ]


class Monitor(Node):
    def __init__(self, plan: Plan, supervisor: Supervisor, console: Console, started: float) -> None:
        super().__init__(f"run_{os.getpid()}", namespace=plan.namespace, use_global_arguments=False)
        self._plan, self._supervisor, self._console, self._started = plan, supervisor, console, started
        self._live = Live(console=console, transient=True, auto_refresh=False)
        self._announced = False
        self._printed = started
        self._holds: list[str] = []
        self._printed_holds: list[str] = []
        every(self, 0.1, self._watch)
        if not any(node.terminal for node in plan.nodes):
            self._lonely = every(self, _LONELY_SECONDS, self._explain_silence)
            self._live.start()
            self.create_subscription(msg.Fleet, "teacher/fleet", self._on_fleet, LATCHED)
            self.create_subscription(msg.Control, "teacher/control", self._on_control, LATCHED)
            self.create_subscription(String, "console/address", self._on_address, LATCHED)

    def _watch(self) -> None:
        self._supervisor.watch()
        if self._supervisor.status is not None:
            raise Finished

    def _explain_silence(self) -> None:
        self._lonely.cancel()
        if server := discovery_server():
            self._console.print(
                f"No teacher node has been found through the discovery server {server}. See that the server runs, "
                f"or unset {SERVER}; `cba doctor` checks it."
            )

    def _on_control(self, control: Any) -> None:
        if control.stopped:
            self._console.print(
                "Told to stop. Release the robots from a front end, or with R in `cba teach`."
            )

    def _on_address(self, address: Any) -> None:
        self._console.print(f"Console: {address.data}")

    def _on_fleet(self, fleet: Any) -> None:
        self._lonely.cancel()
        now, online = time.monotonic(), sum(robot.online for robot in fleet.robots)
        if not self._announced and online >= len(self._plan.session.names):
            self._announced = True
            self._console.print(f"Started in {now - self._started:.1f} s. Ctrl-C ends the session.")
        heard = sum(robot.online and robot.activity != Activity.NO_BODY for robot in fleet.robots)
        steps = sum(robot.steps for robot in fleet.robots)
        autonomy = sum(robot.autonomous_steps for robot in fleet.robots) / max(steps, 1)
        line = (
            f"{fleet.time:.0f} s | {heard}/{len(fleet.robots)} online | "
            f"{sum(robot.activity == 'asking' for robot in fleet.robots)} asking | "
            f"{fleet.demonstrations} answers, {fleet.corrections} corrections | {steps} steps, {autonomy:.0%} alone"
        )
        holds = describe_holds(fleet.robots)
        line = " | ".join([line, *holds])
        # A hold that lasts from one report to the next is news.
        news, self._holds = holds == self._holds != self._printed_holds, holds
        if self._console.is_terminal:
            self._live.update(Text(line), refresh=True)
        elif news or now - self._printed > PLAIN_PROGRESS_SECONDS:
            self._printed, self._printed_holds = now, holds
            self._console.print(line)

    def destroy_node(self) -> None:
        self._live.stop()
        super().destroy_node()
