"""The few URBI 1.x statements that an AIBO needs for homing. It is no interpreter of the language."""

import asyncio
import math
import re

from cba_aibo_bridge.aibo.emulator import AiboEmulator
from cba_aibo_bridge.emulators.emulator import BATTERY
from cba_aibo_bridge.emulators.wire import Handler, Wire

_MOST_STATEMENT_BYTES = 4096
_NUMBER = r"(-?\d{1,9}(?:\.\d+)?)"


class UrbiEmulator(AiboEmulator):
    tag_operator = ":"  # newer servers use <<

    def boot(self) -> None:
        super().boot()
        self.values = {"camera.format": 0.0, "motors": 0.0}
        self._gait = ""

    def services(self) -> dict[str, tuple[int, Handler]]:
        return {"urbi": (0, self._session)}

    async def _session(self, reader: asyncio.StreamReader, wire: Wire) -> None:
        def reply(tag: str, text: bytes) -> None:
            wire.write(b"[%08d:%s] %s" % (self.milliseconds, tag.encode(), text))

        reply("start", b"*** URBI emulator\n")
        reply("ident", b"*** ID: U1\n")
        reply("power", b"*** Battery at %d %%\n" % round(100 * BATTERY))
        pending = ""
        while (data := await reader.read(1024)) and len(pending) < _MOST_STATEMENT_BYTES:
            *statements, pending = re.split("[;,]", pending + data.decode(errors="replace"))
            # A stop and the burst that follows it are one cycle of the server, in which the legs do not rest.
            self.legs.catch_up()
            self._next_gait: tuple[float, float, float] | None = None
            for statement in statements:
                tagged = re.fullmatch(rf"\s*(\w+) ?{self.tag_operator} (.*)", statement)
                tag, text = tagged.groups() if tagged else ("notag", statement)
                for part in text.split("&"):
                    try:
                        if answer := self._evaluate(part.strip()):
                            reply(tag, answer)
                    except SyntaxError:
                        reply("error", b"!!! parse error\n")
            if self._next_gait:
                self.legs.drive(*self._next_gait)
                if not any(self._next_gait):
                    self.on_stop()

    def _evaluate(self, text: str) -> bytes:
        numbers = {"power()": BATTERY, "headPan.val": math.degrees(self.pan)}
        if text in numbers:
            return b"%f\n" % numbers[text]
        if text == "camera.val":
            return b"" if self.fault == "blind" else self._image()
        if text == "motors on":
            self.values["motors"] = 1
        elif stop := re.fullmatch(r"stop (\w+)", text):
            if stop[1] == self._gait:
                self._next_gait = (0, 0, 0)
        elif gait := re.fullmatch(rf"robot\.(walk|turn)\({_NUMBER}\)", text):
            self._begin(gait[1], float(gait[2]) / 1000)
        elif sound := re.fullmatch(r'speaker\.play\("(.*)"\)', text):
            self.play(sound[1])
        elif setting := re.fullmatch(rf"([\w.]+) = {_NUMBER}", text):
            self.values[setting[1]] = float(setting[2])
            if setting[1] == "headPan.val" and self.values["motors"]:
                self.aim(math.radians(min(max(float(setting[2]), -91), 91)))
        else:
            raise SyntaxError
        return b""

    def _begin(self, gait: str, seconds: float) -> None:
        self._gait, sign = gait, math.copysign(self.values["motors"], seconds)
        velocity = (sign * self.top_speed, 0.0) if gait == "walk" else (0.0, sign * self.top_turn)
        self._next_gait = (*velocity, abs(seconds) / self.shared.speed)

    def _image(self) -> bytes:
        kind, image = (
            (b"jpeg", self.jpeg()) if self.values["camera.format"] else (b"YCbCr", bytes(208 * 160 * 3))
        )
        return b"BIN %d %s 208 160\n%s" % (len(image), kind, image)
