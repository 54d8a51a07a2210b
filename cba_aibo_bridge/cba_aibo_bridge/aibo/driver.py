"""Beacon homing on an AIBO, whichever protocol it speaks.

Before each decision its head looks in three directions, and it looks round every 2 s while it waits. A motion
may start from a reading that is up to 5 s old, where other robots have 1 s.
"""

from abc import abstractmethod
from collections.abc import Mapping
from random import Random
from typing import Any

from cba_aibo_bridge.aibo.beacons import decode
from cba_aibo_bridge.aibo.homing import BeaconDomain, Homing
from cba_aibo_bridge.driver import LONGEST_PRIMITIVE, NoReading, Setup
from cba_aibo_bridge.option_schemas import POSITIVE, TEXT, record, table
from cba_aibo_bridge.timeouts import within
from cba_aibo_bridge.transport.tcp import TcpDriver
from cba_core.config.yaml_file import check
from cba_core.errors import InputError

PAN_TOLERANCE = 0.06  # rad
_SETTLE, _HEAD_SECONDS = 0.2, 2.0
_MOVES = {"Forward": 0.18, "Left": 0.35, "Right": 0.35, "Search": 1.0}  # metres or radians
_DIRECTIONS = {"Forward": (1, 0), "Left": (0, 1), "Right": (0, -1), "Search": (0, 1)}
_STOP_SECONDS, _PARKED_SECONDS = 0.5, (3.0, 6.0)
_OPTIONS = record(
    beacons=table(record(color=TEXT, diameter=POSITIVE, height=POSITIVE)),
    moves=record(**dict.fromkeys(_MOVES, POSITIVE)),
    top_speed=POSITIVE,
    top_turn=POSITIVE,
    patience=POSITIVE,
)


class Aibo(TcpDriver):
    sensor = "camera"
    rest, shelf_life = 2.0, 5.0  # each reading is a sweep of the head
    top_speed = top_turn = 1.0  # m/s and rad/s
    pace = 1.0  # the share of those at which it moves
    pitch = 0.0  # rad by which its gait tips the body forward

    def __init__(self, setup: Setup, **options: Any) -> None:
        check(options, _OPTIONS)
        super().__init__(setup, options.get("patience", 0.3))
        domain: object = setup.domain
        if not isinstance(domain, BeaconDomain) or setup.task != domain.task(setup.robot):
            raise InputError("an AIBO knows only the task of 'domain: beacon'")
        self.homing = Homing(domain, setup.task, options.get("beacons", {}))
        self.top_speed = options.get("top_speed", self.top_speed)
        self.top_turn = options.get("top_turn", self.top_turn)
        self._seconds = {}
        for action, size in (_MOVES | options.get("moves", {})).items():
            top = self.top_speed if _DIRECTIONS[action][0] else self.top_turn
            self._seconds[action] = seconds = abs(size) / (top * self.pace)
            if seconds > LONGEST_PRIMITIVE:
                raise InputError(
                    f"moves.{action}: takes {seconds:.0f} s; the limit is {LONGEST_PRIMITIVE:.0f}"
                )
        self._random = Random(f"{setup.seed} {setup.robot}")

    @abstractmethod
    async def walk(self, forward: int, turn: int, seconds: float) -> None:
        """One of the directions is 1 or -1: forward, or anticlockwise."""

    @abstractmethod
    async def turn_head(self, pan: float) -> None:
        """Return when the head is level, and within PAN_TOLERANCE of the angle."""

    @abstractmethod
    async def photograph(self) -> tuple[float, bytes]:
        """The head's pan, and a JPEG image that is no older than this call."""

    async def perform(self, action: str) -> None:
        self.homing.begin(action)
        if action == "Stop":
            # As in simulation, parked robots look up at different times, so a crowd does not scatter at once.
            seconds = self._random.uniform(*_PARKED_SECONDS) if self.resting else _STOP_SECONDS
            self.resting = self.homing.parked
            await self.pause(seconds)
            return
        self.resting = False
        await self.walk(*_DIRECTIONS[action], self._seconds[action])

    async def sense(self, may_move: bool) -> Mapping[str, float]:
        await self.pause(_SETTLE)
        shots = [await self._look(pan) for pan in self.homing.pans] if may_move else [await self.photograph()]
        self.homing.pans.reverse()
        return self.homing.features(
            [(pan, decode(jpeg)) for pan, jpeg in shots], self.pitch if may_move else 0
        )

    async def _look(self, pan: float) -> tuple[float, bytes]:
        try:
            await within(self.turn_head(pan), _HEAD_SECONDS / min(self.setup.speed, 1))
        except TimeoutError:
            raise NoReading("the head does not turn; are the motors on?") from None
        return await self.photograph()

    def forget(self) -> None:
        self.homing.forget()
        self.resting = False
