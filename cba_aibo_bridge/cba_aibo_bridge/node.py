"""The bridge node: the topics of a SafetyController and a Connection for each real or emulated robot."""

import time
from collections.abc import Callable
from functools import partial
from typing import IO, Any

from cba_aibo_bridge.connection import Connection
from cba_aibo_bridge.control_lock import ControlLock
from cba_aibo_bridge.driver import Driver
from cba_aibo_bridge.fleet import make_drivers
from cba_aibo_bridge.loop import LoopThread
from cba_aibo_bridge.safety import Outlets, SafetyController
from cba_core import records
from cba_core.errors import about
from cba_core.nodes.body import BodyPort, open_motion_log
from cba_core.nodes.convert import to_record
from cba_core.nodes.qos import LATCHED, STREAM
from cba_core.nodes.running import every, run_node
from cba_core.nodes.scenes import ScenePublisher
from cba_core.nodes.session_node import SessionNode
from cba_msgs import msg

POLL_PERIOD, SCENE_PERIOD = 0.025, 0.2
REPEAT_WARNINGS_AFTER = 30.0


class BridgeNode(SessionNode):
    signal_poll = POLL_PERIOD  # its robots drive on until it notices that it should end

    def __init__(self) -> None:
        super().__init__("bridge")
        with about(str(self.session.path)):
            drivers = make_drivers(self.session)
        robots = self.chosen_robots(
            drivers, "real or emulated robot", "Comma-separated robots to drive; empty for all not simulated."
        )
        # Until no other master can turn up, not even a stop is sent: it would disturb that one.
        self._control_lock = ControlLock(
            self, self.session, [drivers[robot] for robot in robots], self._start
        )
        self._thread = LoopThread(self)
        self._controllers: list[SafetyController] = []
        self._warned: dict[str, float] = {}
        motion_log = open_motion_log(self)
        self._connections = [self._add(robot, drivers[robot], motion_log) for robot in robots]
        self.create_subscription(msg.Control, "teacher/control", self._on_control, LATCHED)
        every(self, POLL_PERIOD, self._poll)
        self._control_lock.watch()

    def _start(self) -> None:
        for connection in self._connections:
            self._thread.start(connection.run())

    def _add(self, robot: str, driver: Driver, motion_log: IO[str] | None) -> Connection:
        thread = self._thread
        connection = Connection(driver, lambda news: thread.on_executor(controller.hear_connection, news))
        outlets = Outlets(
            partial(thread.on_loop, connection.obey),
            lambda observation: port.report(observation),
            partial(self._warn, robot),
            driver.unfinished,
        )
        unattended = (driver.setup.emulated or driver.setup.simulated) and self.session.teacher == "scripted"
        controller: SafetyController = SafetyController(
            self.boot_id,
            driver.setup.task,
            driver.shelf_life,
            not unattended,
            outlets,
            simulated=driver.clock.simulated,
        )
        port: BodyPort = BodyPort(
            self, robot, controller.execute, controller.cancel, controller.stop, motion_log
        )
        driver.attach(self, thread.loop)
        if not driver.setup.emulated:
            every(self, SCENE_PERIOD, ScenePublisher(self, driver.scene, robot).show)
        self.create_subscription(msg.Status, f"{robot}/status", lambda _: controller.hear_learner(), STREAM)
        self.create_subscription(
            msg.Request,
            f"{robot}/demonstration_request",
            self._request_handler(controller, connection),
            LATCHED,
        )
        self._controllers.append(controller)
        return connection

    def _request_handler(self, controller: SafetyController, connection: Connection) -> Callable[[Any], None]:
        known = ""

        def on_request(request: Any) -> None:
            nonlocal known
            if request.id != known:
                known = request.id
                if known:
                    controller.hear_request()
                self._thread.on_loop(connection.signal, bool(known))

        return on_request

    def _on_control(self, message: Any) -> None:
        for controller in self._controllers:
            controller.hear_control(to_record(message, records.Control))

    def _poll(self) -> None:
        for controller in self._controllers:
            controller.poll()

    def _warn(self, robot: str, text: str) -> None:
        now, line = time.monotonic(), f"{robot} {text}"
        self._warned = {old: at for old, at in self._warned.items() if now - at < REPEAT_WARNINGS_AFTER}
        if line not in self._warned:
            self._warned[line] = now
            self.get_logger().warning(line)

    def destroy_node(self) -> None:
        self._thread.close()
        super().destroy_node()


def main() -> None:
    run_node(BridgeNode)


if __name__ == "__main__":
    main()
