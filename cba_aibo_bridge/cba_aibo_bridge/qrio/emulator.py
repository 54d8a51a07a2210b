"""The reference server, with a simulated robot behind it. It serves any domain."""

from collections.abc import Callable, Mapping, Sequence

from cba_aibo_bridge.driver import Driver
from cba_aibo_bridge.emulators.emulator import BATTERY, SharedWorld
from cba_aibo_bridge.emulators.wire import Handler, TcpEmulator
from cba_aibo_bridge.qrio_server import Server


class QrioEmulator(TcpEmulator):
    """Also an example of the server's `Robot`."""

    ticks = True

    def __init__(self, driver: Driver, shared: SharedWorld, on_motion: Callable[[bool], None]) -> None:
        super().__init__(driver, shared, on_motion)
        self.features: Sequence[str] = [feature.name for feature in driver.setup.task.sensed]
        self.primitives = driver.setup.task.actions
        self.asking = False
        self._server = Server(self)

    def services(self) -> dict[str, tuple[int, Handler]]:
        return {"robot": (0, self._server.handle)}

    async def live(self) -> None:
        await self._server.watch()

    def boot(self) -> None:
        self._server.stop()

    def sense(self) -> Mapping[str, float]:
        if self.fault == "blind":
            raise OSError("the camera has failed")
        return self.shared.world.observe(self.robot)

    def start(self, primitive: str) -> None:
        self.shared.world.start(self.robot, primitive)
        self.set_moving(True)

    def busy(self) -> bool:
        return self.moving

    def stop(self) -> None:
        self.on_stop()
        if self.moving:
            self.shared.world.halt(self.robot)
        self.set_moving(False)

    def signal(self, asking: bool) -> None:
        self.asking = asking

    def battery(self) -> float:
        return BATTERY
