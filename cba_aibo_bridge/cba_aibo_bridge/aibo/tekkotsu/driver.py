"""An AIBO ERS-7 that runs Tekkotsu.

It switches the camera to 208x160 over TCP. On a release it starts the walk and head services, lifts the
emergency stop and loads the posture walk.pos. It sets the emergency stop again when it disconnects.
"""

import asyncio
import math
from collections.abc import Callable
from functools import partial
from typing import Any

from cba_aibo_bridge.aibo.beacons import level
from cba_aibo_bridge.aibo.driver import PAN_TOLERANCE, Aibo
from cba_aibo_bridge.aibo.tekkotsu import protocol as tekkotsu
from cba_aibo_bridge.driver import LinkError
from cba_aibo_bridge.transport.framing import Parser

# Colour JPEG at full size, over TCP.
_CAMERA = {"transport": "TCP", "compression": "jpeg", "encoding": "color", "y_skip": 1, "uv_skip": 2}
_RENEW = 1.0  # seconds between walk packets, well inside the robot's time-out
_ATTEMPTS, _STAND_UP_SECONDS = 10, 3.0


class Tekkotsu(Aibo):
    emulator = "cba_aibo_bridge.aibo.tekkotsu.emulator:TekkotsuEmulator"
    port = tekkotsu.CONTROLLER_PORT
    top_speed, top_turn, pace = tekkotsu.TOP_SPEED, tekkotsu.TOP_TURN, 0.6
    pitch = tekkotsu.PITCH
    _awake = False

    async def connect(self) -> None:
        self._awake = False
        await self.open("controller", tekkotsu.parse_line, partial(self.inbox.put, "menu"))
        for key, value in _CAMERA.items():
            self.send("controller", f"!set vision.rawcam.{key}={value}\n".encode())
        await self._join("estop", tekkotsu.parse_estop, self._hear_estop)
        await self._start("state", tekkotsu.parse_state)
        await self._start("camera", tekkotsu.parse_frame)

    async def wake(self) -> None:
        for service in ("walk", "head"):
            if not self.is_open(service):
                await self._start(service, tekkotsu.parse_line)
        self.send("walk", tekkotsu.walk(0, 0))
        self.send("estop", b"start\nrefresh\n")
        await self.inbox.next("estop", lambda stopped: not stopped)
        self.send("controller", tekkotsu.STAND_UP)
        await asyncio.sleep(_STAND_UP_SECONDS / max(self.setup.speed, 1))
        self.send("estop", b"refresh\n")
        self._awake = True

    async def _start(self, service: str, parse: Parser) -> None:
        self.send("controller", tekkotsu.restart(service) + b"!hello\n")
        await self.inbox.next("menu", lambda line: line == "hello")
        await self._join(service, parse, partial(self.inbox.put, service))

    async def _join(self, service: str, parse: Parser, deliver: Callable[[Any], None]) -> None:
        offset = tekkotsu.SERVICES[service][1] - tekkotsu.CONTROLLER_PORT
        # A service that has just been selected may not listen yet.
        for attempts_left in reversed(range(_ATTEMPTS)):
            try:
                return await self.open(service, parse, deliver, offset)
            except LinkError:
                if not attempts_left:
                    raise
            await asyncio.sleep(0.1)
        return None

    def _hear_estop(self, stopped: bool) -> None:
        if stopped and self._awake:
            self.inbox.fail("the emergency stop on the robot was pressed")
        self.inbox.put("estop", stopped)

    async def sample(self) -> None:
        await self.inbox.next("camera")

    async def check(self) -> None:
        # Streams can flow and still be late. Only a round trip shows that.
        self.send("estop", b"refresh\n")
        await self.inbox.next("estop")
        await self.photograph()

    async def walk(self, forward: int, turn: int, seconds: float) -> None:
        parts = math.ceil(seconds / min(self.setup.speed, 1) / _RENEW)
        for _ in range(parts):
            self.send("walk", tekkotsu.walk(forward * self.pace, turn * self.pace))
            await self.pause(seconds / parts)

    async def turn_head(self, pan: float) -> None:
        self.send("head", tekkotsu.look(pan, level(pan, self.pitch)[0]))
        await self.inbox.next("state", lambda state: abs(state.pan - pan) <= PAN_TOLERANCE)

    async def photograph(self) -> tuple[float, bytes]:
        state = await self.inbox.next("state")
        frame = await self.inbox.next("camera", lambda frame: frame.milliseconds >= state.milliseconds)
        return state.pan, frame.jpeg

    def halt(self) -> None:
        self.send("walk", tekkotsu.walk(0, 0))
        # Only the emergency stop ends a change of posture.
        if not self._awake:
            self.send("estop", b"stop\n")

    def signal(self, asking: bool) -> None:
        if asking:
            self.send("walk", tekkotsu.YAP)

    async def battery(self) -> float:
        return float((await self.inbox.next("state")).battery)

    def close(self, flush: bool) -> None:
        if self.is_open("walk"):
            self.send("estop", b"stop\n")
        super().close(flush)
