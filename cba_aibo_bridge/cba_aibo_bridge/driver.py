"""What a robot's protocol must provide. The bridge adds every safety rule that is not the robot's own."""

from __future__ import annotations

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from cba_aibo_bridge.clocks import RobotClock
from cba_core.domain import Domain
from cba_core.errors import InputError, unknown
from cba_core.kinds.values import State
from cba_core.scene import Scene
from cba_core.storage.bags import Account, Bag
from cba_core.task import Task

if TYPE_CHECKING:
    from rclpy.node import Node

LONGEST_PRIMITIVE = 30.0


class LinkError(ConnectionError):
    """The connection is of no more use. The bridge stops the robot and connects again."""


class NoReading(Exception):
    """The robot answers, but what it senses gives no state to decide on."""


class Blocked(Exception):
    """A guard, or the robot itself, has ended a primitive early. The robot asks, with this reason."""


class Failed(Exception):
    """The robot could not carry out a primitive. It asks, with this reason."""


@dataclass(frozen=True)
class Setup:
    """What a driver is told about its robot.

    Args:
        robot: The robot's name in the session.
        task: What it senses and can do.
        domain: The session's simulated domain, if it has one.
        address: Where the robot is. It is always empty for an emulated one.
        emulated: Whether an emulator stands in for the robot.
        speed: How fast an emulator's clock runs. It is 1 for hardware.
        seed: The session's seed.
        served: Whether it works for goals, which may give the features that have `source: goal`.
        clock: The clock by which it acts and senses.
        simulated: Whether the session says that it is in a simulator behind its topics, so nothing real can move.
        reset: The session's `episode.reset`.
        team: The robots that are put back by that, in the session's order.
    """

    robot: str
    task: Task
    domain: Domain | None = None
    address: str = ""
    emulated: bool = False
    speed: float = 1.0
    seed: int = 0
    served: bool = False
    clock: RobotClock = field(default_factory=RobotClock)
    simulated: bool = False
    reset: Mapping[str, Any] = field(default_factory=dict)
    team: tuple[str, ...] = ()


class Driver(ABC):
    """Built as `Driver(setup, **driver_options)` with no I/O, raising InputError for what does not fit.

    All other methods but `attach` run on one asyncio loop, and any coroutine may be cancelled.
    """

    emulator = ""  # MODULE:CLASS of the emulator for this protocol
    sensor = "sensor"  # what `sample` waits for
    rest = 0.2  # seconds between the readings of a robot that stands
    shelf_life = 1.0  # seconds for which a reading can justify a motion
    linger = 0.1  # seconds for which a bridge that exits stays, so that its last stop arrives
    resting = False  # parked at its goal

    def __init__(self, setup: Setup, patience: float = 0.3) -> None:
        if not 0.05 <= patience <= 2:
            raise InputError(f"patience: expected 0.05 to 2 seconds, got {patience!r}")
        self.setup = setup
        self.clock = setup.clock
        self.patience = patience  # for each `check`

    @property
    @abstractmethod
    def target(self) -> str:
        """Where commands go. No two robots may have the same."""

    @property
    def controls(self) -> set[str]:
        """All that it commands and that can have only one master."""
        return {self.target}

    def attach(self, node: Node, loop: asyncio.AbstractEventLoop) -> None:  # noqa: B027
        """Create publishers and subscriptions."""

    @abstractmethod
    async def connect(self) -> None:
        """Reach the robot, and move nothing."""

    async def wake(self) -> None:  # noqa: B027
        """Power the motors. Called once on each connection, when the robot first may move."""

    @abstractmethod
    async def sample(self) -> None:
        """Return when the robot's main sensor has given a new sample."""

    async def check(self) -> None:
        """Return on new proof that link and sensors work. The robot is halted if that is late."""
        await self.sample()

    def complaint(self) -> str:
        """Why `check` does not return, if the driver can tell."""
        return ""

    def advice(self) -> Mapping[str, str]:
        """Warnings for `cba doctor`, by the name of their check."""
        return {}

    @abstractmethod
    async def sense(self, may_move: bool) -> Mapping[str, float]:
        """The task's sensed features, from samples that were taken after this call."""

    @abstractmethod
    async def perform(self, action: str) -> None:
        """Run one primitive. The bridge calls `halt` however this ends, unless another takes over."""

    def time_limit(self, action: str) -> float:
        """Seconds after which a primitive has failed."""
        return (LONGEST_PRIMITIVE + 1) / min(self.setup.speed, 1)

    def progress(self) -> str:
        """How far the running primitive has got, in words."""
        return ""

    def unfinished(self) -> str:
        """What shows that the robot has not stopped, although it was halted. Called from another thread."""
        return ""

    def scene(self) -> Scene | None:
        """The robot and what it senses, for its teacher. Called from another thread, while somebody looks."""
        return None

    def unblocked(self) -> bool:
        """Whether a robot that was blocked, and that nobody will answer, may decide again."""
        return False

    def steers(self, action: str) -> bool:
        """Whether the robot can `glance` during this primitive, and another may take over on the move."""
        return False

    def can_cancel(self, action: str) -> bool:
        """Whether the robot can `glance` during a primitive that it does not steer, so that a rule can end it."""
        return False

    async def glance(self) -> Mapping[str, float]:
        """The task's sensed features from the next samples, without waiting for a standstill."""
        raise NotImplementedError

    async def brake(self) -> None:  # noqa: B027
        """Slow down gently, after a primitive that has run out or been cancelled. `halt` follows."""

    @abstractmethod
    def halt(self) -> None:
        """End any motion that this driver started, without waiting. Must not raise, even with no connection."""

    def stop(self) -> None:
        """Stop the robot whoever is driving it, because someone has asked for a stop.

        This differs from `halt` only for a robot that takes commands from several programs.
        """
        self.halt()

    def approve(self, action: str) -> None:  # noqa: B027
        """Hear that a teacher, who can see the robot, has chosen the primitive that comes next."""

    def signal(self, asking: bool) -> None:  # noqa: B027
        """Draw the teacher's attention, or cease to."""

    def forget(self) -> None:  # noqa: B027
        """A new episode begins."""

    async def check_reset(self) -> None:
        """Raise Failed if `reset` is bound to fail. It moves nothing."""
        raise NotImplementedError

    async def reset(self) -> None:
        """Carry out its share of the session's `episode.reset`, or raise Failed. A cancel must halt the robot."""
        raise NotImplementedError

    async def battery(self) -> float | None:
        """The charge, from 0 to 1."""
        return None

    @abstractmethod
    def close(self, flush: bool) -> None:
        """Hang up. Without `flush`, whatever is still unsent must never arrive."""

    @classmethod
    def read_bag(
        cls, bag: Bag, task: Task, address: str, options: Mapping[str, Any], account: Account
    ) -> Iterator[tuple[State, str]]:
        """The states and actions in a recording of such a robot. `account` gets what became of its commands."""
        raise InputError("this is a ROS bag, which only the driver 'base' can read")

    async def pause(self, seconds: float) -> None:
        """Wait on the robot's clock, which an emulator speeds up."""
        await self.clock.sleep(seconds / self.setup.speed)


def check_covers(key: str, kind: str, given: Iterable[str], needed: Iterable[str]) -> None:
    """A table in the options must have one entry for each action, or each feature, of the task."""
    given, needed = list(given), list(needed)
    if extra := [name for name in given if name not in needed]:
        raise InputError(f"{key}: {unknown(kind, extra[0], needed)}")
    if missing := [name for name in needed if name not in given]:
        raise InputError(f"{key}: expected an entry for the {kind} {missing[0]!r}")
