"""Gymnasium's and PettingZoo's ways of stepping, behind one interface in which any number of agents act."""

import importlib
import inspect
import pkgutil
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from importlib.metadata import entry_points
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from cba_core.errors import InputError, unknown
from cba_core.plugins.slow_calls import watched
from cba_sim.own.bodies import users_code

Agent = Hashable
_MASK = "action_mask"
_MOST_WRAPPERS = 50
_NOT_OF_THE_WORLD = {*sys.stdlib_module_names, "gymnasium", "pettingzoo"}


@dataclass
class Progress:
    """How one agent's episode stands."""

    observation: Any = None
    info: Mapping[str, Any] = field(default_factory=dict)
    reward: float = 0.0  # in all
    steps: int = 0
    terminated: bool = False
    truncated: bool = False

    def hear(self, observation: Any, reward: float, terminated: bool, truncated: bool, info: Any) -> None:
        self.observation, self.info, self.reward = observation, info, self.reward + float(reward)
        self.steps += 1
        self.terminated, self.truncated = bool(terminated), bool(truncated)

    @property
    def done(self) -> bool:
        return self.terminated or self.truncated


class Environment(ABC):
    spaces: dict[Agent, tuple[Any, Any]]  # what each agent observes, and what it can do
    threshold: float | None = None  # the mean reward that solves it, if it says
    reward_is_shared: bool | None = None  # among its agents; None leaves that to what they have been given
    name = ""  # without its version, if it is one of Gymnasium's own

    def __init__(self, made: Any) -> None:
        self.made, self.unwrapped = made, made.unwrapped
        self.progress: dict[Agent, Progress] = {}

    @abstractmethod
    def reset(self, seed: int | None) -> None: ...

    @abstractmethod
    def step(self, actions: Mapping[Agent, Any]) -> None:
        """Take one step, given an action for each agent that is `due`."""

    @property
    def due(self) -> list[Agent]:
        return [agent for agent, progress in self.progress.items() if not progress.done]

    @property
    def shares_reward(self) -> bool:
        """Whether its agents have one reward between them, which then counts once."""
        if len(self.progress) < 2:
            return False
        return self._looks_shared() if self.reward_is_shared is None else self.reward_is_shared

    def _looks_shared(self) -> bool:
        """PettingZoo can say that a reward is shared only by giving each agent the same."""
        return len({one.reward for one in self.progress.values()}) == 1

    @property
    def team_reward(self) -> float:
        rewards = [one.reward for one in self.progress.values()]
        if not self.shares_reward:
            return sum(rewards)
        # An agent that has left has missed the rest.
        return max(self.progress.values(), key=lambda one: one.steps).reward

    @property
    def modules(self) -> list[str]:
        """The modules that define it and its wrappers."""
        parts = [self.made, self.unwrapped]
        while (inner := vars(parts[0]).get("env")) is not None and len(parts) < _MOST_WRAPPERS:
            parts.insert(0, inner)
        modules = {kind.__module__ for part in parts for kind in type(part).__mro__}
        return sorted(one for one in modules if one.partition(".")[0] not in _NOT_OF_THE_WORLD)

    def action_mask(self, agent: Agent) -> Any:
        """Return which actions are legal now, if the agent's observation or its info says so."""
        progress = self.progress.get(agent, Progress())
        sources = (one for one in (progress.observation, progress.info) if isinstance(one, Mapping))
        return next((source[_MASK] for source in sources if _MASK in source), None)

    @users_code("the environment's close()")
    def close(self) -> None:
        self.made.close()

    @watched("the environment's render()")
    def frame(self) -> Any:
        # Gym's older interface, which some still have, takes the mode here.
        if "mode" in inspect.signature(self.unwrapped.render).parameters:
            return self.unwrapped.render(mode="rgb_array")
        return self.made.render() if getattr(self.unwrapped, "render_mode", None) == "rgb_array" else None


class Gymnasium(Environment):
    """One agent; or one for each part, where actions and observations are tuples or dicts of the same parts."""

    def __init__(self, id: str, make: Mapping[str, Any]) -> None:
        _register(id)
        super().__init__(gymnasium.make(id, disable_env_checker=True, **make))
        self.threshold = self.made.spec.reward_threshold
        if type(self.unwrapped).__module__.startswith("gymnasium."):
            self.name = self.made.spec.name
        self._one_reward = False  # `step` gives one number for the whole team
        observed, actions = self.made.observation_space, self.made.action_space
        self._team = bool(_parts(actions)) and _parts(actions).keys() == _parts(observed).keys()
        self.spaces = (
            {a: (observed[a], actions[a]) for a in _parts(actions)}
            if self._team
            else {0: (observed, actions)}
        )

    def reset(self, seed: int | None) -> None:
        observation, info = self.made.reset(seed=seed)
        self.progress = {agent: Progress(self._own(observation, agent), info) for agent in self.spaces}

    def step(self, actions: Mapping[Agent, Any]) -> None:
        # It still takes an action for an agent that has finished.
        joint = {agent: actions.get(agent, _idle(self.spaces[agent][1])) for agent in self.spaces}
        listed = isinstance(self.made.action_space, spaces.Tuple)
        *parts, info = self.made.step(
            (tuple(joint.values()) if listed else joint) if self._team else joint[0]
        )
        self._one_reward = not _has_parts(parts[1])
        for agent in actions:
            observation, reward, terminated, truncated = (self._own(part, agent) for part in parts)
            self.progress[agent].hear(observation, reward, terminated, truncated, info)

    def action_mask(self, agent: Agent) -> Any:
        """A team's one `info` may hold a mask for each agent."""
        mask, own = super().action_mask(agent), self.progress[agent].observation
        from_info = not (isinstance(own, Mapping) and _MASK in own)
        for_each = isinstance(mask, Mapping) or (mask is not None and len(mask) and _has_parts(mask[0]))
        return mask[agent] if self._team and from_info and for_each else mask

    def _own(self, part: Any, agent: Agent) -> Any:
        """A reward or an ending may be the whole team's."""
        return part[agent] if self._team and _has_parts(part) else part

    def _looks_shared(self) -> bool:
        return self._one_reward


def _has_parts(value: Any) -> bool:
    return isinstance(value, Mapping | list | tuple) or np.ndim(value) > 0


def _register(id: str) -> None:
    """Gymnasium knows an environment only once its package is imported. Some packages announce themselves."""
    if ":" in id or id in gymnasium.registry:
        return
    for entry in (*entry_points(group="gymnasium.envs"), *entry_points(group="gymnasium.envs.__root__")):
        importlib.import_module(entry.module)
    if not any(spec.name == id or known == id for known, spec in gymnasium.registry.items()):
        problem = unknown("environment", id, gymnasium.registry)
        raise InputError(f"{problem}. If a package provides it, install that and write PACKAGE:{id}")


def _parts(space: Any) -> dict[Agent, Any]:
    if isinstance(space, spaces.Tuple):
        return dict(enumerate(space))
    return dict(space.items()) if isinstance(space, spaces.Dict) else {}


def _idle(space: Any) -> Any:
    return space.start if isinstance(space, spaces.Discrete) else np.zeros(space.shape, space.dtype)


class _Zoo(Environment):
    def __init__(self, made: Any) -> None:
        super().__init__(made)
        self.spaces = {a: (made.observation_space(a), made.action_space(a)) for a in made.possible_agents}


class Parallel(_Zoo):
    def reset(self, seed: int | None) -> None:
        observations, infos = self.made.reset(seed=seed)
        self.progress = {
            agent: Progress(observations[agent], infos.get(agent, {})) for agent in self.made.agents
        }

    def step(self, actions: Mapping[Agent, Any]) -> None:
        observations, *parts = self.made.step(dict(actions))
        for agent in self.spaces.keys() & {*observations, *actions}:
            progress = self.progress.setdefault(agent, Progress())
            reward, terminated, truncated, info = (part.get(agent, 0) for part in parts)
            gone = agent not in self.made.agents and not truncated
            progress.hear(
                observations.get(agent, progress.observation),
                reward,
                terminated or gone,
                truncated,
                info or {},
            )


class TurnBased(_Zoo):
    def reset(self, seed: int | None) -> None:
        self.made.reset(seed=seed)
        self.progress = {
            agent: Progress(self.made.observe(agent), self.made.infos.get(agent, {}))
            for agent in self.made.agents
        }
        self._next_turn()

    def step(self, actions: Mapping[Agent, Any]) -> None:
        self.made.step(actions[self.made.agent_selection])
        self._next_turn()

    def _next_turn(self) -> None:
        """An agent that has finished gets one more turn, in which it hears so."""
        while self.made.agents:
            progress = self.progress.setdefault(self.made.agent_selection, Progress())
            progress.hear(*self.made.last())
            if not progress.done:
                return
            self.made.step(None)

    @property
    def due(self) -> list[Agent]:
        return [self.made.agent_selection] if self.made.agents else []


def pettingzoo(id: str, make: Mapping[str, Any]) -> Environment:
    import pettingzoo

    # Its registry, with ids such as `classic/rps-v2`, is newer than the oldest version that works here.
    kinds = [kind for kind in ("parallel", "aec") if id in getattr(pettingzoo, f"{kind}_registry", ())]
    made = pettingzoo.make(kinds[0], id, **make) if kinds else _maker(id)(**make)
    return Parallel(made) if isinstance(made, pettingzoo.ParallelEnv) else TurnBased(made)


def _maker(id: str) -> Any:
    """`id` is a module with `parallel_env` or `env`, or MODULE:NAME for whatever makes one."""
    source, _, name = id.partition(":")
    try:
        module = importlib.import_module(source.removesuffix(".py"))
    except ModuleNotFoundError as error:
        raise InputError(_not_found(source, error)) from None
    if not (maker := getattr(module, name or "parallel_env", None) or getattr(module, name or "env", None)):
        raise InputError(f"{source} has no {name or 'parallel_env or env'}; name its maker as {source}:NAME")
    return maker


def _not_found(source: str, error: ModuleNotFoundError) -> str:
    package, _, name = source.rpartition(".")
    if error.name != source or not package:
        return f"there is no module {error.name!r}; install its package, or put it beside the session file"
    siblings = pkgutil.iter_modules(importlib.import_module(package).__path__)
    return f"{package}: {unknown('environment', name, (one.name for one in siblings if one.name[0] != '_'))}"


MAKERS: dict[str, Callable[[str, Mapping[str, Any]], Environment]] = {
    "gymnasium": Gymnasium,
    "pettingzoo": pettingzoo,
}
