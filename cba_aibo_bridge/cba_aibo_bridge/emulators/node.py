"""The emulator node: a world for the session's emulated robots, and a referee for its episodes."""

import asyncio
import json
import time
from functools import partial
from typing import Any

import numpy as np
from std_msgs.msg import Empty, String

from cba_aibo_bridge.emulators.emulator import FAULTS, Emulator, SharedWorld
from cba_aibo_bridge.fleet import emulator_speed, make_drivers
from cba_aibo_bridge.loop import LoopThread
from cba_core import records
from cba_core.errors import InputError, about, unknown
from cba_core.nodes.convert import to_message, to_record
from cba_core.nodes.qos import LATCHED, RECENT, STREAM
from cba_core.nodes.running import run_node
from cba_core.nodes.scenes import ScenePublisher
from cba_core.nodes.session_node import SessionNode
from cba_core.plugins.user_code import load_object
from cba_msgs import msg

SCENE_PERIOD = 0.1


class EmulatorNode(SessionNode):
    """The world is touched only on the loop's thread."""

    def __init__(self) -> None:
        super().__init__("emulator")
        with about(str(self.session.path)):
            drivers = {name: d for name, d in make_drivers(self.session).items() if d.setup.emulated}
            if not drivers or self.session.simulation is None:
                raise InputError("no robot has an emulated body")
        self._domain, self._robots = self.session.simulation, tuple(drivers)
        self._control = records.Control()
        self._shared = SharedWorld(self._new_world(), emulator_speed(self.session))
        self._ended = False
        self._thread = thread = LoopThread(self)
        self._emulators: dict[str, Emulator] = {}
        for robot, driver in drivers.items():
            motions = self.create_publisher(String, f"{robot}/emulator/motion", RECENT)
            kind = load_object(driver.emulator, self.session.path.parent)
            self._emulators[robot] = emulator = kind(driver, self._shared, partial(_report_motion, motions))
            emulator.on_stop = partial(
                self.create_publisher(Empty, f"{robot}/emulator/stop", RECENT).publish, Empty()
            )
            emulator.attach(self, thread.on_loop)
            self.create_subscription(
                String, f"{robot}/emulator/fault", partial(self._on_fault, emulator), STREAM
            )
            self.create_subscription(
                msg.Decision, f"{robot}/decision", partial(thread.on_loop, self._score), STREAM
            )
        if len({emulator.ticks for emulator in self._emulators.values()}) > 1:
            raise InputError(f"{self.session.path}: driver: 'qrio' cannot be emulated beside another driver")
        self._ticking = next(iter(self._emulators.values())).ticks
        self.create_subscription(msg.Control, "teacher/control", partial(thread.on_loop, self._hear), LATCHED)
        thread.start(self._keep_time())
        # Beside simulated robots, the simulator ends the episodes and draws the scene.
        if not self.session.simulated:
            self._ticks = self.create_publisher(msg.Tick, "world", LATCHED)
            self._scenes = ScenePublisher(self, lambda: self._shared.world.scene())
            thread.start(self._referee())
        for emulator in self._emulators.values():
            thread.start(emulator.run())

    def _new_world(self) -> Any:
        rng = np.random.default_rng([self.session.seed, 0, self._control.episode])
        return self._domain.world(rng, self._robots)

    def _hear(self, message: Any) -> None:
        before, self._control = self._control, to_record(message, records.Control)
        if self._control.episode != before.episode:
            self._shared.world, self._ended = self._new_world(), False

    def _on_fault(self, emulator: Emulator, fault: Any) -> None:
        if fault.data in FAULTS:
            self._thread.on_loop(emulator.inflict, fault.data)
        else:
            self.get_logger().error(unknown("fault", fault.data, FAULTS))

    def _score(self, decision: Any) -> None:
        """A protocol carries velocities, not the names of actions, so steps are counted from the decisions."""
        task = self.session.body_task(decision.robot)
        is_primitive = task.parse(decision.action).action in task.actions  # and not a taught skill
        if (
            is_primitive
            and not self._ticking
            and decision.episode == self._control.episode
            and not self._ended
        ):
            self._shared.world.conclude(decision.robot, decision.action)

    async def _keep_time(self) -> None:
        while self._ticking:
            await asyncio.sleep(self._domain.tick / self._shared.speed)
            for robot in self._shared.world.advance():
                self._emulators[robot].set_moving(False)

    async def _referee(self) -> None:
        while True:
            world, control = self._shared.world, self._control
            self._scenes.show()
            if world.over and not self._ended:
                self._ended = True
                outcome = (True, float(world.success), json.dumps(world.measures(), default=float))
                why = world.why_failed() if world.success < 1 else ""
                tick = records.Tick(
                    self.boot_id,
                    control.episode,
                    0.0,
                    control.episode,
                    control.epoch,
                    (),
                    (),
                    *outcome,
                    why=why,
                )
                self._ticks.publish(to_message(tick, msg.Tick))
            await asyncio.sleep(SCENE_PERIOD)

    def destroy_node(self) -> None:
        self._thread.close()
        super().destroy_node()


def _report_motion(publisher: Any, moving: bool) -> None:
    publisher.publish(String(data=json.dumps({"moving": moving, "wall": time.time()})))


def main() -> None:
    run_node(EmulatorNode)


if __name__ == "__main__":
    main()
