"""An AIBO ERS-7 that runs URBI 1.x."""

import asyncio
import itertools
import math
from contextlib import suppress

from cba_aibo_bridge.aibo.driver import PAN_TOLERANCE, Aibo
from cba_aibo_bridge.aibo.urbi import protocol as urbi
from cba_aibo_bridge.driver import LinkError
from cba_aibo_bridge.timeouts import within

# The robot is only ever told to walk this long, so it stops by itself when the link or the bridge dies.
BURST = 0.45
_RENEW = 0.25
_FRAME = 1 / 30
_PROBE_SECONDS = 1.5
_tags = (f"cba{number}" for number in itertools.count())


class Urbi(Aibo):
    emulator = "cba_aibo_bridge.aibo.urbi.emulator:UrbiEmulator"
    port = urbi.PORT
    top_speed, top_turn = urbi.TOP_SPEED, urbi.TOP_TURN
    _form = urbi.QUERIES[0]

    async def connect(self) -> None:
        await self.open("urbi", urbi.parse_reply, self._hear)
        for form in urbi.QUERIES:
            self._form = form
            with suppress(TimeoutError):
                await within(self.battery(), _PROBE_SECONDS)
                self.send("urbi", b"camera.format = 1; camera.resolution = 0;\n")
                return
        raise LinkError("the server answers no URBI 1.x query")

    def _hear(self, reply: urbi.Reply) -> None:
        if not reply.is_notice:
            self.inbox.put(reply.tag, reply)

    async def _query(self, expression: str) -> urbi.Reply:
        tag = next(_tags)
        self.send("urbi", self._form.format(tag=tag, expression=expression).encode())
        reply: urbi.Reply = await self.inbox.next(tag)
        if reply.is_error:
            raise LinkError(f"{expression}: {reply.text[:120]!r}")
        return reply

    async def wake(self) -> None:
        self.send("urbi", b"stop anim; motors on;\n")

    async def sample(self) -> None:
        await self._query("camera.val")

    async def walk(self, forward: int, turn: int, seconds: float) -> None:
        clock = asyncio.get_running_loop().time
        start = clock()
        while (left := seconds - (clock() - start) * self.setup.speed) > 0.001:
            self.send("urbi", urbi.burst("walk" if forward else "turn", (forward or turn) * min(left, BURST)))
            await self.pause(min(left, _RENEW))

    async def _pan(self) -> float:
        return math.radians((await self._query("headPan.val")).number())

    async def turn_head(self, pan: float) -> None:
        self.send("urbi", urbi.look(pan))
        while abs(await self._pan() - pan) > PAN_TOLERANCE:
            await self.pause(0.1)

    async def photograph(self) -> tuple[float, bytes]:
        # The server hands out its newest image, which may have been taken before the head came to rest.
        await self.pause(2 * _FRAME)
        return await self._pan(), (await self._query("camera.val")).binary

    def halt(self) -> None:
        self.send("urbi", urbi.STOP)

    def signal(self, asking: bool) -> None:
        sound = ' speaker.play("bark.wav"),' if asking else ""
        self.send("urbi", f"ledF12.val = {asking:d}; modeR.val = {asking:d};{sound}\n".encode())

    async def battery(self) -> float:
        return (await self._query("power()")).number()
