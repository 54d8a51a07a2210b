"""One episode in Gymnasium or PettingZoo environments: one for each robot, or one that a team shares."""

import weakref
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cba_core.domain import World
from cba_core.errors import InputError
from cba_core.scene import Scene, scene_of_picture
from cba_core.task.episode import Outcome
from cba_sim.own.bodies import users_code
from cba_sim.own.environments import Environment
from cba_sim.own.seats import Seat

_MOST_FRAMES = 4  # of separate robots, in one scene


@dataclass(frozen=True)
class Rules:
    make: Callable[[], Environment]
    judge: Callable[["Play"], Outcome | None]  # None while it goes on
    max_steps: int


class Play:
    """Holds its environment until it ends or is dropped, or until another needs the only one there can be."""

    def __init__(self, rules: Rules, seats: Mapping[str, Seat], seed: int) -> None:
        self.seats, self._rules, self._seed = seats, rules, seed
        self.outcome: Outcome | None = None
        self.taken: list[dict[Any, Any]] = []
        self.no_frame = ""  # why there is none
        self._frame: tuple[int, Any] = -1, None
        self._open()

    def _open(self) -> None:
        """Begin, or find the way back to where the episode was."""
        self.environment = self._rules.make()
        self.close = weakref.finalize(self, self.environment.made.close)
        with users_code("the environment's reset()"):
            self.environment.reset(self._seed)
            for actions in self.taken:
                self.environment.step(actions)
        self._look()

    def _look(self) -> None:
        with users_code("the environment's observation"):
            self.readings = {
                robot: seat.reading(self.environment, self._needed_frame)
                for robot, seat in self.seats.items()
                if seat.agent in self.environment.progress
            }
        due = self.environment.due
        self.due = [robot for robot, seat in self.seats.items() if seat.agent in due]

    @property
    def ended(self) -> bool:
        return not self.due or len(self.taken) >= self._rules.max_steps

    def step(self, choices: Mapping[str, str]) -> None:
        if not self.close.alive:
            self._open()
        actions = {
            self.seats[robot].agent: self.seats[robot].value(choice) for robot, choice in choices.items()
        }
        with users_code(f"the environment's step({', '.join(choices.values())})"):
            self.environment.step(actions)
        self.taken.append(actions)
        self._look()
        self.outcome = self._rules.judge(self)
        if self.outcome:
            if self._frame[1] is not None:
                self.frame()  # somebody is looking, and will want to see how it ended
            self.close()

    def frame(self) -> Any:
        """It is drawn only when it is asked for, and once for each step."""
        if self._frame[0] != len(self.taken) and self.close.alive and not self.no_frame:
            try:
                frame = self.environment.frame()
                self.no_frame = "it has no render mode 'rgb_array'" * (frame is None)
            except Exception as error:
                frame, self.no_frame = None, f"{type(error).__name__}: {error}".rstrip(". \n")
            self._frame = len(self.taken), frame
        return self._frame[1]

    def _needed_frame(self) -> Any:
        if self.frame() is None:
            raise InputError(f"the task has a picture, but the environment cannot draw one: {self.no_frame}")
        return self.frame()


class PlayedWorld(World):
    """An environment steps when all of its robots that are due have chosen. One that is not due has no reading."""

    def __init__(self, plays: Sequence[Play]) -> None:
        self._plays, self._of = plays, {robot: play for play in plays for robot in play.seats}
        self._chosen: dict[str, str] = {}
        self._scene: tuple[list[int], Scene | None] = [], None

    def observe(self, robot: str) -> Mapping[str, Any]:
        play = self._of[robot]
        return play.readings.get(robot, {}) if robot in play.due or play.outcome else {}

    def start(self, robot: str, action: str) -> None:
        self._chosen[robot] = action

    def halt(self, robot: str) -> None:
        self._chosen.pop(robot, None)

    def advance(self) -> Sequence[str]:
        idle = []
        for play in self._plays:
            if not play.outcome and all(robot in self._chosen for robot in play.due):
                play.step({robot: self._chosen.pop(robot) for robot in play.due})
                idle += [] if play.outcome else play.due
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

    def why_failed(self) -> str:
        return next((play.outcome.why for play in self._plays if play.outcome and play.outcome.why), "")

    def measures(self) -> dict[str, float]:
        rewards = [one.reward for play in self._plays for one in play.environment.progress.values()]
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
        advice = " It needs a screen: start cba under xvfb-run." * ("display" in why.casefold())
        return Scene((0, 0, 4, 1), (), f"The environment gives no picture ({why}).{advice}")
    wide = frames[0].shape[1] > 1.5 * frames[0].shape[0]
    names = ", ".join(robot for play in plays for robot in play.seats)
    caption = f"From the {'top' if wide else 'left'}: {names}" * several
    return scene_of_picture(np.concatenate(frames, axis=0 if wide else 1), caption)
