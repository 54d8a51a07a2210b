"""One episode in Gymnasium or PettingZoo environments: one for each robot, or one that a team shares."""

import weakref
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from cba_core.domain import World
from cba_core.enums import StepOutcome
from cba_core.errors import USERS_FAULTS, InputError
from cba_core.scene import Scene, scene_of_picture
from cba_core.task.choice import Choice
from cba_core.task.episode import Episode, Outcome
from cba_core.task.run import TeamStates
from cba_sim.own.agents import AgentAdapter, Move
from cba_sim.own.bodies import users_code
from cba_sim.own.environments import Environment
from cba_sim.own.marking import Marking

_MOST_FRAMES = 4  # of separate robots, in one scene


class Judging(Protocol):
    episode: Episode

    def at_start(self, play: "Play") -> Outcome | None: ...
    def __call__(self, play: "Play") -> Outcome | None: ...


@dataclass(frozen=True)
class Setting:
    """What all of a domain's episodes have in common."""

    take: Callable[[int], Environment]  # one that has just been reset, by a seed
    give_back: Callable[[Environment], None]
    judge: Judging
    tick: float
    max_steps: int
    marking: Marking | None = None
    # Why it cannot draw, once it has failed to. MuJoCo aborts the process if it is asked again.
    drawing_faults: list[str] = field(default_factory=list)


class Play:
    """Holds its environment until it ends or is dropped, or until another needs the only one there can be."""

    def __init__(self, setting: Setting, adapters: Mapping[str, AgentAdapter], seed: int) -> None:
        self.adapters, self._setting, self._seed = adapters, setting, seed
        self.taken: list[dict[Any, Any]] = []
        self.choices: dict[str, Choice] = {}  # those that are under way
        self.moves: dict[str, Move] = {}  # each robot's newest
        self._unbegun: set[str] = set()
        self.states = TeamStates({robot: one.task for robot, one in adapters.items()}, setting.judge.episode)
        self.no_frame = ""  # why there is none
        self._frame: tuple[int, Any] = -1, None
        self._poses: dict[str, list[float]] = {}  # of the robots in that frame
        self._open()
        self.outcome = setting.judge.at_start(self)

    def _open(self) -> None:
        """Begin, or find the way back to where the episode was."""
        self.environment = self._setting.take(self._seed)
        self.close = weakref.finalize(self, self._setting.give_back, self.environment)
        self.progress = self.environment.progress  # which outlasts the environment's next reset
        with users_code("the environment's step()"):
            for actions in self.taken:
                self.environment.step(actions)
        self._look()

    def _look(self) -> None:
        with users_code("the environment's observation"):
            self.readings = {
                robot: adapter.reading(self.environment, self._needed_frame)
                for robot, adapter in self.adapters.items()
                if adapter.agent in self.environment.progress
            }
        for robot, reading in self.readings.items() if self._setting.judge.episode.names else ():
            self.states.hear(robot, reading, len(self.taken) * self._setting.tick)
        due = self.environment.due
        self.due = [robot for robot, adapter in self.adapters.items() if adapter.agent in due]

    @property
    def ended(self) -> bool:
        return not self.due or len(self.taken) >= self._setting.max_steps

    def begin(self, robot: str, choice: Choice) -> None:
        """Give a robot something to do, from the next step on."""
        self.moves[robot] = self.adapters[robot].begin(choice, self.readings[robot], self.moves.get(robot))
        self.choices[robot] = choice
        self._unbegun.add(robot)

    def step(self) -> None:
        """Take one step, for which every robot that is due must have a choice."""
        if not self.close.alive:
            self._open()
        moving = {robot: self.choices[robot] for robot in self.due}
        actions = {self.adapters[robot].agent: self.moves[robot].value() for robot in moving}
        with users_code(f"the environment's step({', '.join(moving.values())})"):
            self.environment.step(actions)
        self.taken.append(actions)
        for robot in self._unbegun & moving.keys():
            self.states.began(robot, moving[robot])
        self._unbegun -= moving.keys()
        self._look()
        for robot in moving:
            if self.moves[robot].has_ended(self.readings[robot]):
                del self.choices[robot]
                self.states.ended(robot, StepOutcome.DONE)
        self.outcome = self._setting.judge(self)
        if self.outcome:
            if self._frame[1] is not None:
                self.frame()  # somebody is looking, and will want to see how it ended
            self.close()

    def frame(self) -> Any:
        """It is drawn only when it is asked for, and once for each step."""
        self.no_frame = self.no_frame or "".join(self._setting.drawing_faults[:1])
        if self._frame[0] != len(self.taken) and self.close.alive and not self.no_frame:
            try:
                frame = self.environment.frame()
                self.no_frame = "it has no render mode 'rgb_array'" * (frame is None)
            except USERS_FAULTS as error:
                frame, self.no_frame = None, f"{type(error).__name__}: {error}".rstrip(". \n")
                self._setting.drawing_faults.append(self.no_frame)
            self._frame = len(self.taken), frame
            if marking := self._setting.marking:
                present = (robot for robot in self.adapters if robot in self.readings)
                self._poses = {r: marking.pose(self.adapters[r].names(self.environment)) for r in present}
        return self._frame[1]

    def marked(self, scene: Scene) -> Scene:
        """Return the scene of its frame with its robots marked, if the session file says where they are."""
        marking = self._setting.marking
        return marking.marked(scene, self._poses) if marking else scene

    def _needed_frame(self) -> Any:
        if self.frame() is None:
            raise InputError(f"the task has a picture, but the environment cannot draw one: {self.no_frame}")
        return self.frame()


class PlayedWorld(World):
    """An environment steps when all of its robots that are due have chosen. One that is not due has no reading."""

    def __init__(self, plays: Sequence[Play]) -> None:
        self._plays, self._of = plays, {robot: play for play in plays for robot in play.adapters}
        self._scene: tuple[list[int], Scene | None] = [], None

    def observe(self, robot: str) -> Mapping[str, Any]:
        play = self._of[robot]
        return play.readings.get(robot, {}) if robot in play.due or play.outcome else {}

    def start(self, robot: str, action: Choice) -> None:
        self._of[robot].begin(robot, action)

    def halt(self, robot: str) -> None:
        self._of[robot].choices.pop(robot, None)

    def blocked(self, robot: str) -> str:
        move = self._of[robot].moves.get(robot)
        return move.blocked if move else ""

    def advance(self) -> Sequence[str]:
        idle = []
        for play in self._plays:
            if not play.outcome and all(robot in play.choices for robot in play.due):
                play.step()
                idle += [] if play.outcome else [robot for robot in play.due if robot not in play.choices]
        return idle

    @property
    def over(self) -> bool:
        return all(play.outcome for play in self._plays)

    @property
    def apart(self) -> bool:
        return len(self._plays) == len(self._of)

    @property
    def runs(self) -> Sequence[float]:
        return [play.outcome.success if play.outcome else 0.0 for play in self._plays]

    @property
    def success(self) -> float:
        return float(np.mean(self.runs))

    @property
    def ended_at_start(self) -> Collection[str]:
        return [robot for robot, play in self._of.items() if play.outcome and not play.taken]

    def finished(self, robot: str) -> str:
        outcome = self._of[robot].outcome
        return (outcome.why or "its episode has succeeded") if outcome else ""

    def why_failed(self) -> str:
        return next(
            filter(None, (play.outcome.why for play in self._plays if play.outcome and play.taken)), ""
        )

    def measures(self) -> dict[str, float]:
        rewards = [one.reward for play in self._plays for one in play.progress.values()]
        return {
            "reward": float(np.mean(rewards)),
            "steps": float(np.mean([len(p.taken) for p in self._plays])),
        }

    def scene(self) -> Scene | None:
        shown = self._plays[:_MOST_FRAMES]
        if (steps := [len(play.taken) for play in shown]) != self._scene[0]:
            self._scene = steps, _scene(shown, len(self._plays) > 1)
        return self._scene[1]


def _scene(plays: Sequence[Play], several: bool) -> Scene:
    frames = [play.frame() for play in plays]
    if any(frame is None for frame in frames):
        why = next((play.no_frame for play in plays if play.no_frame), "its episode has ended")
        advice = " It needs a screen: start cba under xvfb-run." * any(
            x in why.casefold() for x in ("display", "opengl")
        )
        return Scene((0, 0, 4, 1), (), f"The environment gives no picture ({why}).{advice}")
    wide = frames[0].shape[1] > 1.5 * frames[0].shape[0]
    names = ", ".join(robot for play in plays for robot in play.adapters)
    caption = f"From the {'top' if wide else 'left'}: {names}" * several
    scene = scene_of_picture(np.concatenate(frames, axis=0 if wide else 1), caption)
    return scene if several else plays[0].marked(scene)
