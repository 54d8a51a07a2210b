"""Tekkotsu's controller and monitor services. It shares no byte layout with the driver."""

import asyncio
import math
import re
import struct
from functools import partial

from cba_aibo_bridge.aibo.emulator import AiboEmulator
from cba_aibo_bridge.emulators.emulator import BATTERY
from cba_aibo_bridge.emulators.wire import Handler, Wire

_CONTROLLER_PORT, _WALK_TIMEOUT = 10020, 3.0
_DISCONNECT_CHECK = 0.5
_HEAD = "HeadController"
_WALK, _STATE, _CAMERA, _ESTOP = "WalkController", "World State Serializer", "RawCam", "EStopController"
_RELEASE_4 = {"Walk Remote Control": _WALK, "Head Remote Control": _HEAD, "Raw Cam Server": _CAMERA}
_GAIT_PITCH = 0.2094
_SOUNDS = {b"5": "howl", b"6": "yap", b"7": "whimper", b"8": "growl", b"9": "barkmed"}


def _string(text: bytes) -> bytes:
    return struct.pack("<I", len(text)) + text + b"\0"


def _array(size: int, index: int = 0, value: float = 0.0) -> bytes:
    return struct.pack(f"<I{size}f", size, *([0.0] * index), value, *([0.0] * (size - index - 1)))


class TekkotsuEmulator(AiboEmulator):
    release = 4

    def boot(self) -> None:
        super().boot()
        self.stopped = True
        self._marks = {"controller": "#", _ESTOP: "#"}  # as in the menu: # runs, - has run
        self._config: dict[str, str] = {}
        self._axes: dict[bytes, float] = {}
        self._frames = 0

    def services(self) -> dict[str, tuple[int, Handler]]:
        ports: dict[str, tuple[int, Handler]] = {
            "controller": (_CONTROLLER_PORT, self._controller),
            _CAMERA: (10011, self._listener),
            _STATE: (10031, self._listener),
            _WALK: (10050, self._walk),
            _HEAD: (10052, self._head),
            _ESTOP: (10053, self._estop),
        }
        return {name: (port - _CONTROLLER_PORT, handler) for name, (port, handler) in ports.items()}

    def accepts(self, service: str) -> bool:
        return super().accepts(service) and self._marks.get(service) == "#"

    async def _controller(self, reader: asyncio.StreamReader, wire: Wire) -> None:
        greetings = 0
        menu = (
            _RELEASE_4 | {_STATE: _STATE} if self.release == 4 else {name: name for name in self.services()}
        )
        while line := (await reader.readline()).decode(errors="replace"):
            if line == "!hello\n":
                greetings += 1
                wire.write(b"hello\n%d\n" % greetings)
            elif setting := re.fullmatch(r"!set (\S+)=(\S+)\n", line):
                self._config[setting[1]] = setting[2]
            elif line == '!root "File Access" "Load Posture" walk.pos\n' and not self.stopped:
                self.pitch = _GAIT_PITCH
            elif (item := re.fullmatch(r'!select "([#-]?)(.*)"\n', line)) and item[2] in menu:
                if self._marks.get(menu[item[2]], "") == item[1]:
                    self._switch(menu[item[2]], on=item[1] != "#")
                wire.write(b"refresh\nRoot Control\n0\n")

    def _switch(self, service: str, on: bool) -> None:
        self._marks[service] = "#" if on else "-"
        self.hang_up(service)
        if service == _WALK:
            self._axes = {}
            self.legs.drive(0, 0)

    async def _listener(self, reader: asyncio.StreamReader, wire: Wire) -> None:
        while await reader.read(1024):
            pass

    async def _packet(self, reader: asyncio.StreamReader) -> tuple[bytes, float]:
        letter, value = struct.unpack("<cf", await reader.readexactly(5))
        return letter, min(max(value, -1), 1) if math.isfinite(value) else 0.0

    async def _walk(self, reader: asyncio.StreamReader, wire: Wire) -> None:
        try:
            while True:
                letter, value = await self._packet(reader)
                if letter in _SOUNDS:
                    self.play(_SOUNDS[letter])
                elif letter in b"fsr":
                    self._axes[letter] = value
                    if letter == b"r" and not any(self._axes.values()):
                        self.on_stop()
                    able = self.pitch and not self.stopped  # a robot that lies goes nowhere
                    forward, turn = (self._axes.get(axis, 0) if able else 0 for axis in (b"f", b"r"))
                    self.legs.drive(forward * self.top_speed, turn * self.top_turn, _WALK_TIMEOUT)
        except asyncio.IncompleteReadError:
            await asyncio.sleep(_DISCONNECT_CHECK)
            self._switch(_WALK, on=False)

    async def _head(self, reader: asyncio.StreamReader, wire: Wire) -> None:
        while True:
            letter, value = await self._packet(reader)
            if letter == b"p" and not self.stopped:
                self.aim(value * math.radians(88))
            if letter == b"r" and not self.stopped:
                self.nod = value * math.radians(45 if value > 0 else 15)

    async def _estop(self, reader: asyncio.StreamReader, wire: Wire) -> None:
        orders = {b"stop\n": partial(self.set_stopped, True), b"start\n": partial(self.set_stopped, False)}
        while line := await reader.readline():
            if line == b"refresh\n":
                wire.write(b"on\n" if self.stopped else b"off\n")
            elif line in orders:
                orders[line]()

    def set_stopped(self, stopped: bool) -> None:
        """Also what a double tap on the robot's back does."""
        if stopped != self.stopped:
            self.stopped = stopped
            self.legs.drive(0, 0)
            self._broadcast(_ESTOP, b"on\n" if stopped else b"off\n")

    def _broadcast(self, service: str, data: bytes) -> None:
        for wire in self.wires:
            if wire.service == service:
                wire.write(data)

    def each_frame(self) -> None:
        if not self.wires:
            return
        self._frames += 1
        clock = struct.pack("<II", self.milliseconds, self._frames)
        arrays = _array(47, 13, self.pan) + _array(11, 6, BATTERY) + _array(10) + _array(18)
        self._broadcast(_STATE, b"ERS-7\0" + clock + arrays)
        if self._config.get("vision.rawcam.transport") == "TCP" and self.fault != "blind":
            jpeg = self.jpeg()
            image = _string(b"TekkotsuImage") + struct.pack("<4I", 0, 1, 208, 160) + clock
            layer = _string(b"FbkImage") + struct.pack("<4I", 208, 160, 4, 0)
            self._broadcast(
                _CAMERA, image + layer + _string(b"JPEGColor") + struct.pack("<I", len(jpeg)) + jpeg
            )
