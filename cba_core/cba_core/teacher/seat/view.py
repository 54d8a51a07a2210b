"""What a front end knows of a session: the newest value of each of the teacher node's topics."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from cba_core.enums import Activity, Phase
from cba_core.records import Control, Fleet, Observation, Request, Robot, Step
from cba_core.storage.entries.lessons import Label
from cba_core.storage.log import Log
from cba_core.task import Task
from cba_core.teacher.bodies import sketch
from cba_core.teacher.neighbours import NeighbourCache, Neighbours
from cba_core.teacher.queue import QueueItem

NO_FLEET = Fleet((), 0.0, 0, 0, 0.0, True, (), "")


@dataclass(frozen=True)
class Past:
    """A decision that can be corrected."""

    step: Step
    age: float
    scene: str  # JSON, or empty
    lesson: int = 0  # its number, if it is an earlier lesson


@dataclass(frozen=True)
class Presence:
    """What a seat tells the others. Of two that hold one robot, the earlier keeps it."""

    teacher: str = ""
    robot: str = ""
    since: float = 0.0  # Unix time
    joy: str = ""  # the gamepad's topic, if it has taken one


@dataclass
class View:
    connected: bool = False
    session: dict[str, Any] = field(default_factory=dict)
    tasks: dict[str, Task] = field(default_factory=dict)  # by policy
    queue: tuple[QueueItem, ...] = ()
    order: str = ""
    fleet: Fleet = NO_FLEET
    control: Control = field(default_factory=Control)
    scene: str = ""  # of the simulated world: JSON, or empty
    own_scenes: dict[str, str] = field(default_factory=dict)  # of real robots
    old_scenes: set[str] = field(default_factory=set)  # the robots whose scenes have stopped coming
    observations: dict[str, Observation] = field(default_factory=dict)  # of the robots that are looked at
    lost: bool = False  # it was connected, and is no longer
    log: Log = field(default_factory=Log)
    readiness: dict[str, Any] = field(default_factory=dict)
    seats: dict[str, Presence] = field(default_factory=dict)  # by id
    _neighbours: NeighbourCache = field(default_factory=NeighbourCache)

    def neighbours(self, policy: str) -> Neighbours:
        return self._neighbours.of(self.log, policy, self.tasks[policy])

    def scene_of(self, robot: str) -> str:
        return self.own_scenes.get(robot) or self.scene

    def sketch(self, record: Label | Request | Step) -> str:
        """Return what stands in for the scene of a recorded state that has none."""
        body = self.session.get("bodies", {}).get(record.robot)
        task = self.tasks.get(record.policy)
        return sketch(record.robot, body, task, record.state) if body and task else ""

    def phase(self, robot: Robot) -> Phase:
        """Return a robot's phase by the log if that has one, since the fleet's report may be half a second old."""
        try:
            return self.log.phase(robot.name)
        except KeyError:
            return robot.phase

    def phase_before(self, robot: str) -> Phase:
        taken = self.log.taken_over.get(robot)
        return taken.hands_back_to if taken else Phase.CONFIDENT

    def label_on(self, step: Step) -> Label | None:
        return self.log.label(step.ref)

    @property
    def waits_for_first_release(self) -> bool:
        """Whether a pause or a wait for put-back hides that real robots boot stopped. One release then ends both."""
        has_real = any(body["real"] for body in self.session.get("bodies", {}).values())
        unreleased = self.control.releases <= self.session.get("first_epoch", -1)
        return has_real and unreleased and self.control.holds and not self.control.stopped

    def can_release(self, name: str) -> bool:
        """Return whether the session is stopped, or else this robot is held by its own stop."""
        control = self.control
        if control.stopped or self.waits_for_first_release:
            return True
        robot = self.robot(name)
        is_waiting = control.paused or control.waits_for_a_person
        return not is_waiting and robot is not None and robot.activity == Activity.HELD

    def robot(self, name: str) -> Robot | None:
        return next((robot for robot in self.fleet.robots if robot.name == name), None)
