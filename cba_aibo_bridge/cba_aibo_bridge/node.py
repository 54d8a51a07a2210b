"""The bridge node: the topics of a Keeper and a Link for each real or emulated robot."""

import time
from collections.abc import Callable
from functools import partial
from typing import IO, Any

from cba_aibo_bridge.driver import Driver
from cba_aibo_bridge.fleet import make_drivers
from cba_aibo_bridge.keeper import Keeper, Outlets
from cba_aibo_bridge.link import Link
from cba_aibo_bridge.loop import LoopThread
from cba_core import records
from cba_core.errors import about
from cba_core.nodes.body import BodyPort, open_motion_log
from cba_core.nodes.convert import to_record
from cba_core.nodes.qos import LATCHED, STREAM
from cba_core.nodes.running import every, run_node
from cba_core.nodes.session_node import SessionNode
from cba_msgs import msg

POLL_PERIOD = 0.04
REPEAT_WARNINGS_AFTER = 30.0


class BridgeNode(SessionNode):
    def __init__(self) -> None:
        super().__init__("bridge")
        with about(str(self.session.path)):
            drivers = make_drivers(self.session)
        robots = self.chosen_robots(
            drivers, "real or emulated robot", "Comma-separated robots to drive; empty for all not simulated."
        )
        self._thread = LoopThread(self)
        self._keepers: list[Keeper] = []
        self._warned: dict[str, float] = {}
        motion_log = open_motion_log(self)
        links = [self._add(robot, drivers[robot], motion_log) for robot in robots]
        self.create_subscription(msg.Control, "teacher/control", self._on_control, LATCHED)
        every(self, POLL_PERIOD, self._poll)
        for link in links:
            self._thread.start(link.run())

    def _add(self, robot: str, driver: Driver, motion_log: IO[str] | None) -> Link:
        thread = self._thread
        link = Link(driver, lambda news: thread.on_executor(keeper.hear_link, news))
        outlets = Outlets(
            partial(thread.on_loop, link.obey),
            lambda observation, completed: port.report(observation, completed),
            partial(self._warn, robot),
        )
        unattended = driver.setup.emulated and self.session.teacher == "scripted"
        keeper: Keeper = Keeper(self.boot_id, driver.setup.task, driver.shelf_life, not unattended, outlets)
        port: BodyPort = BodyPort(self, robot, keeper.execute, keeper.halt, keeper.stop, motion_log)
        driver.attach(self, thread.loop)
        self.create_subscription(msg.Status, f"{robot}/status", lambda _: keeper.hear_learner(), STREAM)
        self.create_subscription(
            msg.Request, f"{robot}/demonstration_request", self._request_handler(keeper, link), LATCHED
        )
        self._keepers.append(keeper)
        return link

    def _request_handler(self, keeper: Keeper, link: Link) -> Callable[[Any], None]:
        known = ""

        def on_request(request: Any) -> None:
            nonlocal known
            if request.id != known:
                known = request.id
                if known:
                    keeper.hear_request()
                self._thread.on_loop(link.signal, bool(known))

        return on_request

    def _on_control(self, message: Any) -> None:
        for keeper in self._keepers:
            keeper.hear_control(to_record(message, records.Control))

    def _poll(self) -> None:
        for keeper in self._keepers:
            keeper.poll()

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
