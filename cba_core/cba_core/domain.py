"""What a simulated domain provides: tasks, worlds and a scripted teacher."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from cba_core.kinds.values import State
from cba_core.scene import Scene
from cba_core.task import Task
from cba_core.task.choice import Choice
from cba_core.task.taught_skill import Skills


class World(ABC):
    """One episode. A robot that has been given no action stands still."""

    @abstractmethod
    def observe(self, robot: str) -> Mapping[str, float]:
        """The robot's private and shared features. Called at the start, and whenever `advance` names the robot.

        A robot that has to wait for its turn gets none.
        """

    @abstractmethod
    def start(self, robot: str, action: Choice) -> None:
        """Begin a primitive.

        Args:
            robot: The robot that carries it out.
            action: What it does. This equals the action's name, unless it has `values`.
        """

    @abstractmethod
    def halt(self, robot: str) -> None:
        """Drop the robot's primitive at once."""

    @abstractmethod
    def advance(self) -> Sequence[str]:
        """Let one tick pass, and name the robots whose primitive has ended."""

    @property
    @abstractmethod
    def over(self) -> bool:
        """Whether the episode has ended. Deadlines count steps, so waiting for the teacher is free."""

    @property
    @abstractmethod
    def success(self) -> float:
        """How well the episode went, from 0 to 1."""

    @property
    def apart(self) -> bool:
        """Whether each robot has a world to itself, so that its run says nothing of another's."""
        return False

    @property
    def runs(self) -> Sequence[float]:
        """The success of each robot, which a world needs to give only if they work `apart`."""
        return [self.success]

    @property
    def ended_at_start(self) -> Collection[str]:
        """The robots whose run was over before their first step. Such a run is no attempt."""
        return ()

    def finished(self, robot: str) -> str:
        """Why the robot's own run is over, if it is. The robot then stands while the others go on."""
        return ""

    def why_failed(self) -> str:
        """Why the episode fell short, if it did, as in "a ball went in the wrong bin"."""
        return ""

    def blocked(self, robot: str) -> str:
        """Why the robot's last primitive could not be carried out, if it could not. The robot then asks."""
        return ""

    def resting(self, robot: str) -> bool:
        """Whether the robot is parked at its goal."""
        return False

    def measures(self) -> dict[str, float]:
        """The domain's own figures for this episode, for reports."""
        return {}

    def scene(self) -> Scene | None:
        """Return what the teacher is shown, if the world can draw itself."""
        return None


def attempts(world: World, robots: Sequence[str], stood: Collection[str] = ()) -> tuple[float, ...]:
    """Return what a test counts: each robot's success if they work apart, and else the team's.

    A run that was over before it began is left out. One in which the robot `stood` still to ask has failed.
    """
    unbegun = world.ended_at_start
    if world.apart:
        runs = zip(robots, world.runs, strict=False)
        return tuple(0.0 if robot in stood else run for robot, run in runs if robot not in unbegun)
    return () if len(unbegun) == len(robots) else (min(world.success, 1 - len(stood) / len(robots)),)


class Domain(ABC):
    """A simulated domain, which is built as `Domain(robots, **options)`.

    Args:
        robots: The names of the session's robots.
        options: The `options` of the session file, as keyword arguments of your own.
    """

    tick: float = 0.5  # seconds of simulated time in one `World.advance`
    evaluation_episodes: int = 100
    standing_ticks: int = 300  # that the others get to end a test episode, once a robot stands still for good
    has_teacher: bool = True  # false when only the session file can supply a scripted teacher
    virtual: bool = False  # true when nothing real can move, so that it may be run unasked
    ending: str = ""  # what ends an episode and makes it a success, in a sentence for the teacher
    advice: str = ""  # what to check in the session file if a test fails, in a sentence
    modules: Sequence[str] = ()  # those that the world is made of, so that an edit of one ends a verdict
    tested_side_by_side: bool = (
        True  # false when a test must play them one after another, even if nothing else does
    )
    side_by_side: bool = True  # false when episodes must be played one after another

    def __init__(self, robots: Sequence[str]) -> None:
        self.robots = tuple(robots)

    def take_settings(self, other: "Domain") -> None:
        """Copy the attributes above from a domain that this one wraps."""
        vars(self).update({setting: getattr(other, setting) for setting in Domain.__annotations__})

    @abstractmethod
    def task(self, robot: str) -> Task:
        """Return a robot's task. Robots whose tasks have the same name can learn a common policy."""

    def body_task(self, robot: str) -> Task:
        """Return what a robot's body senses and does. That differs from its task only if it has taught skills."""
        return self.task(robot)

    def skills(self, robot: str) -> Skills:
        """Return the taught skills that a session file gives a robot. A domain of your own leaves this as it is."""
        return {}

    @abstractmethod
    def world(self, rng: np.random.Generator, robots: Sequence[str]) -> World:
        """Return a fresh training episode.

        Args:
            rng: The source of all that is random in it.
            robots: Those of the domain's robots that take part.
        """

    @abstractmethod
    def acceptable(self, robot: str, state: State) -> Sequence[str]:
        """Return the choices that the scripted teacher accepts, its favourite first. Learners never call this.

        Args:
            robot: The robot that is being taught.
            state: The value of each feature of its task, in their order.
        """

    def evaluation_world(self, rng: np.random.Generator) -> World:
        """Return a fresh episode with all of the robots, for a test or a benchmark."""
        return self.world(rng, self.robots)

    def score(self, worlds: Sequence[World]) -> float:
        """The success of a policy, from the evaluation episodes that it has finished."""
        return float(np.mean([world.success for world in worlds]))

    def close(self) -> None:  # noqa: B027
        """Release what unfinished episodes still hold, such as a simulator."""
