"""An AIBO's legs, head and camera in the beacon arena."""

import asyncio
from collections.abc import Callable

import numpy as np

from cba_aibo_bridge.aibo.driver import Aibo
from cba_aibo_bridge.aibo.emulated_camera import Camera
from cba_aibo_bridge.emulators.emulator import SharedWorld, Wheels
from cba_aibo_bridge.emulators.wire import TcpEmulator
from cba_sim.beacon import Beacon

HEAD_SPEED = 5.78  # rad/s
FRAME_PERIOD = 1 / 30  # on the steady clock, so that a faster rehearsal draws no more images
_SLIP = 0.05


class AiboEmulator(TcpEmulator):
    domain, domain_class = "beacon", Beacon

    def __init__(self, driver: Aibo, shared: SharedWorld, on_motion: Callable[[bool], None]) -> None:
        super().__init__(driver, shared, on_motion)
        self.top_speed, self.top_turn = driver.top_speed, driver.top_turn
        self.legs = Wheels(self, self._step)
        self.sounds: list[str] = []
        self._camera = Camera(driver.homing.looks, np.random.default_rng(self.random.getrandbits(32)))
        self._shot: tuple[object, bytes] = (None, b"")
        self._pan = self._aim = 0.0
        self._booted = self._head_time = shared.now()
        self.boot()

    def boot(self) -> None:
        self.legs.drive(0, 0)
        self._pan = self._aim = self.pitch = self.nod = 0.0
        self._booted = self.shared.now()

    @property
    def milliseconds(self) -> int:
        return int(1000 * (self.shared.now() - self._booted)) % 2**32

    def _step(self, forward: float, turn: float, seconds: float) -> None:
        self.shared.world.arena.move(self.robot, forward, turn, seconds * self.random.gauss(1, _SLIP))

    @property
    def pan(self) -> float:
        now = self.shared.now()
        reach, self._head_time = HEAD_SPEED * (now - self._head_time), now
        self._pan = min(max(self._aim, self._pan - reach), self._pan + reach)
        return self._pan

    def aim(self, pan: float) -> None:
        self._pan, self._aim = self.pan, pan

    def play(self, sound: str) -> None:
        self.sounds = [*self.sounds[-9:], sound]

    def jpeg(self) -> bytes:
        """A walking robot repeats its last image, which spares most of the drawing."""
        self.legs.catch_up()
        view = self.shared.world.arena.bearings(self.robot), self.pitch, self.pan, self.nod
        if view != self._shot[0] and not (self.moving and self._shot[1]):
            self._shot = view, self._camera.jpeg(*view)
        return self._shot[1]

    def each_frame(self) -> None:
        pass

    async def live(self) -> None:
        while True:
            self.legs.catch_up()
            self.each_frame()
            await asyncio.sleep(FRAME_PERIOD)
