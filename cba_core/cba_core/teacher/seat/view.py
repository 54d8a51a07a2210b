"""What a front end knows of a session: the newest value of each of the teacher node's topics."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from cba_core.records import Control, Fleet, QueueItem, Robot, Step
from cba_core.task import Task

NO_FLEET = Fleet((), 0.0, 0, 0, 0.0, True, (), "")


@dataclass(frozen=True)
class Past:
    """A decision that can be corrected."""

    step: Step
    age: float
    scene: str  # JSON, or empty
    corrected: str


@dataclass
class View:
    connected: bool = False
    session: dict[str, Any] = field(default_factory=dict)
    tasks: dict[str, Task] = field(default_factory=dict)  # by policy
    queue: tuple[QueueItem, ...] = ()
    order: str = ""
    fleet: Fleet = NO_FLEET
    control: Control = field(default_factory=Control)
    scene: str = ""  # JSON, or empty

    def can_release(self, name: str) -> bool:
        """Whether the session is stopped, or else this robot is held by its own stop."""
        robot = self.robot(name)
        return self.control.stopped or (
            not self.control.holds and robot is not None and robot.activity == "held"
        )

    def robot(self, name: str) -> Robot | None:
        return next((robot for robot in self.fleet.robots if robot.name == name), None)
