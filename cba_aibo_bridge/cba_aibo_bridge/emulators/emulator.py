"""What every emulated robot has: a place in the world, a clock, and faults to rehearse."""

from __future__ import annotations

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from cba_aibo_bridge.driver import Driver
from cba_core.errors import InputError

if TYPE_CHECKING:
    from rclpy.node import Node

FAULTS = (
    "none",
    "split",
    "garbage",
    "half_open",
    "delay",
    "reboot",
    "blind",
    "covered",
    "frozen",
    "clock_ahead",
)
DELAY = 0.5
BATTERY = 0.8


@dataclass
class SharedWorld:
    """The current episode's world, which all emulated robots share."""

    world: Any
    speed: float = 1.0

    def now(self) -> float:
        """Seconds on the robots' clock. Their watchdogs use the steady clock instead."""
        return time.monotonic() * self.speed


class Emulator(ABC):
    """Runs on an asyncio loop. `on_motion` hears when the robot begins or ceases to move."""

    domain = ""  # the name of the domain whose worlds it can live in
    domain_class: type = object
    ticks = False  # whether the world runs primitives itself, instead of being moved by the emulator

    def __init__(self, driver: Any, shared: SharedWorld, on_motion: Callable[[bool], None]) -> None:
        self.robot: str = driver.setup.robot
        self.shared, self.fault, self.moving = shared, "none", False
        self._on_motion = on_motion
        self.on_stop: Callable[[], None] = lambda: None  # hears each stop that arrives from the bridge

    @classmethod
    def check(cls, driver: Driver) -> None:
        if not isinstance(driver.setup.domain, cls.domain_class):
            raise InputError(f"body: this driver's emulator needs 'domain: {cls.domain}'")

    def attach(self, node: Node, on_loop: Callable[..., None]) -> None:  # noqa: B027
        """Create publishers and subscriptions."""

    @abstractmethod
    async def run(self) -> None: ...

    def inflict(self, fault: str) -> None:
        """The fault lasts until the next one, which may be "none"."""
        self.fault = fault

    def set_moving(self, moving: bool) -> None:
        if moving != self.moving:
            self.moving = moving
            self._on_motion(moving)


class Wheels:
    """Moves a robot at a velocity, however seldom it is asked to catch up."""

    def __init__(self, emulator: Emulator, move: Callable[[float, float, float], None]) -> None:
        self._emulator, self._move = emulator, move
        self.velocity = (0.0, 0.0)
        self._alarm: asyncio.TimerHandle | None = None
        self._since = self._until = time.monotonic()

    def drive(self, forward: float, turn: float, timeout: float = 0.0) -> None:
        """`timeout` is in seconds on the steady clock."""
        self._roll()
        self.velocity, self._until = (forward, turn), time.monotonic() + timeout
        if self._alarm:
            self._alarm.cancel()
        if any(self.velocity):
            self._alarm = asyncio.get_running_loop().call_later(timeout, self.catch_up)
        self._emulator.set_moving(any(self.velocity))

    def catch_up(self) -> None:
        self._roll()
        self._emulator.set_moving(any(self.velocity))

    def _roll(self) -> None:
        now = time.monotonic()
        if any(self.velocity):
            self._move(*self.velocity, (min(now, self._until) - self._since) * self._emulator.shared.speed)
        if now >= self._until:
            self.velocity = (0.0, 0.0)
        self._since = now
