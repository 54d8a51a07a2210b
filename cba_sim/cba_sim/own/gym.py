"""`domain: gymnasium` and `domain: pettingzoo`: each agent of an environment is a robot."""

import re
import weakref
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from cba_core import limits, plugins
from cba_core.domain import Domain, World
from cba_core.errors import InputError, about
from cba_core.kinds.values import State
from cba_core.plugins.user_code import import_from
from cba_core.task import Task
from cba_core.task.episode import Episode
from cba_sim.own.bodies import users_code

if TYPE_CHECKING:
    from cba_sim.own.environments import Agent, Environment


class GymnasiumBodies(Domain):
    """The domain of a Gymnasium environment. It imports that library only once it is known to be there."""

    has_teacher = False
    tested_side_by_side = False  # it may count its resets, and show that only in what happens later
    library = "gymnasium"

    def __init__(
        self,
        robots: Sequence[str],
        tasks: Mapping[str, Task],
        folder: Path,
        episode: Episode,
        may_run_unasked: bool,
        id: str = "",
        make: Mapping[str, Any] | None = None,
        read: Mapping[str, str] | None = None,
        reach: Mapping[str, Any] | None = None,
        picture: Mapping[str, Any] | None = None,
        solved_at: float | None = None,
        shared_reward: bool | None = None,
        seconds: float = 0.1,
        max_steps: int = 10_000,
    ) -> None:
        super().__init__(robots)
        if not isinstance(shared_reward, bool | None):
            raise InputError(f"shared_reward: expected true or false, got {shared_reward!r}")
        if seconds <= 0 or max_steps <= 0:
            raise InputError("seconds and max_steps must be above 0")
        self.tick, self._id, self._make, self._folder = float(seconds), id, dict(make or {}), folder
        with closing(self.opened(folder, id, self._make)) as environment:
            from cba_sim.own.agents import WORDS, AgentAdapter
            from cba_sim.own.judging import EnvironmentJudge
            from cba_sim.own.marking import Marking
            from cba_sim.own.play import Play, Setting
            from cba_sim.own.probing import Starts, how_it_starts, rewards_differ
            from cba_sim.own.reaching import Reach
            from cba_sim.own.supply import Supply

            with about("reach"):
                reaching = None if reach is None else plugins.construct(Reach, options=reach)
            with about("picture"):
                marking = None if picture is None else plugins.construct(Marking, options=picture)
                if marking:
                    marking.check([*WORDS, *(read or ())])
            starts = how_it_starts(environment) if may_run_unasked else Starts.BY_SEED
            self._shared, names = len(environment.spaces) > 1, _task_names(environment, id)
            with about(id):
                self._adapters = {
                    robot: AgentAdapter(
                        environment, agent, names[agent], tasks.get(robot), read or {}, reaching
                    )
                    for robot, agent in _agents(environment, robots).items()
                }
            adds_rewards = solved_at is not None or "team_reward" in f"{episode.names} {read}"
            if shared_reward is None and may_run_unasked and adds_rewards and self.library == "pettingzoo":
                shared_reward = not rewards_differ(environment)
            try:
                self.opened(folder, id, self._make).close()
                self._only_one = False
            except InputError:
                self._only_one = True
        self.side_by_side = starts is Starts.BY_SEED and not self._only_one
        self._shared_reward = shared_reward
        self._supply = Supply(self._new_environment, starts is Starts.IN_TURN_UNTIL_SEEDED)
        self.modules = [*self._named_modules(id), *environment.modules]
        if "rgb_array" in getattr(environment.made, "metadata", {}).get("render_modes", ()):
            self._draws()
        self.judge = judge = EnvironmentJudge(episode, solved_at, environment, self.tick, self._make)
        for adapter in self._adapters.values():
            judge.check(adapter.task)
        self.ending, self.advice = str(judge), judge.advice
        self._setting = Setting(self._take, self._supply.give_back, judge, self.tick, max_steps, marking)
        self._plays: weakref.WeakSet[Play] = weakref.WeakSet()

    def _draws(self) -> None:
        """Asking for frames costs nothing until one is drawn."""
        drawing = {"render_mode": "rgb_array"} | self._make
        with suppress(InputError):
            self.opened(self._folder, self._id, drawing).close()
            self._make = drawing

    @classmethod
    def opened(cls, folder: Path, id: str, make: Mapping[str, Any]) -> "Environment":
        if find_spec(cls.library) is None:
            raise InputError(f"{cls.library} is not installed; run: pip install {cls.library}")
        from cba_sim.own import environments

        import_from(folder)
        with users_code("options.id"):
            if not id:
                raise InputError("expected the name of an environment")
            return environments.MAKERS[cls.library](id, make)

    @classmethod
    def team(cls, folder: Path, options: Mapping[str, Any]) -> Sequence[str] | int:
        """The robots of a session file that lists none."""
        with closing(cls.opened(folder, str(options.get("id", "")), options.get("make") or {})) as made:
            named = all(isinstance(a, str) and re.fullmatch(limits.ROS_NAME, a) for a in made.spaces)
            return list(map(str, made.spaces)) if named and len(made.spaces) > 1 else len(made.spaces)

    def _named_modules(self, id: str) -> list[str]:
        """Return the module that an id names, if it does."""
        return [id.partition(":")[0]] if ":" in id or self.library == "pettingzoo" else []

    def _new_environment(self) -> "Environment":
        environment = self.opened(self._folder, self._id, self._make)
        environment.reward_is_shared = self._shared_reward
        return environment

    def _take(self, seed: int) -> "Environment":
        if self._only_one:
            for play in self._plays:
                play.close()
        return self._supply.take(seed)

    def task(self, robot: str) -> Task:
        return self._adapters[robot].task

    def world(self, rng: np.random.Generator, robots: Sequence[str]) -> World:
        from cba_sim.own.play import Play, PlayedWorld

        if self._shared and len(robots) < len(self.robots):
            raise InputError(
                f"all agents of {self._id} must take part in every episode, so it cannot have a 'stagger'"
            )
        plays = []
        for team in [robots] if self._shared else [[robot] for robot in robots]:
            plays.append(
                Play(
                    self._setting, {robot: self._adapters[robot] for robot in team}, int(rng.integers(2**31))
                )
            )
            self._plays.add(plays[-1])
        return PlayedWorld(plays)

    def acceptable(self, robot: str, state: State) -> Sequence[str]:
        raise InputError("this domain has no scripted teacher; name one in script.function")

    def close(self) -> None:
        for play in self._plays:
            play.close()
        self._supply.close()


class PettingZooTeam(GymnasiumBodies):
    library = "pettingzoo"


def _agents(environment: "Environment", robots: Sequence[str]) -> dict[str, "Agent"]:
    """Return each robot's agent: by name if the names match, and else in order. All robots play a lone agent."""
    agents = list(environment.spaces)
    if len(agents) == 1:
        return dict.fromkeys(robots, agents[0])
    if len(agents) != len(robots):
        raise InputError(
            f"it has {len(agents)} agents, but the session has {len(robots)} robots. Leave 'robots' out, "
            "or ask for another number of agents in options.make"
        )
    return dict(zip(robots, robots if set(robots) == set(agents) else agents, strict=True))


def _task_names(environment: "Environment", id: str) -> dict["Agent", str]:
    """Agents are alike, and share a policy, if their spaces are equal and their names differ only by a number."""
    kinds = {a: (re.sub(r"[\W_]*\d+$", "", str(a)), *own) for a, own in environment.spaces.items()}
    firsts = {agent: next(first for first in kinds if kinds[first] == kind) for agent, kind in kinds.items()}
    return {
        agent: f"{id} {first}" if len(set(firsts.values())) > 1 else id for agent, first in firsts.items()
    }
