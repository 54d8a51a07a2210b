"""Makes a robot of one of an environment's agents: its task, how it reads an observation, and how it acts."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from enum import Enum
from typing import Any

import numpy as np
from gymnasium import spaces

from cba_core.errors import InputError, about
from cba_core.task import Task
from cba_core.task.choice import Choice
from cba_core.task.expressions import Expression
from cba_core.task.feature import Feature
from cba_core.task.statements import Rule
from cba_sim.own.action_spaces import Listed, action_space
from cba_sim.own.environments import Agent, Environment
from cba_sim.own.probing import gives_mask
from cba_sim.own.reaching import Motion, Reach, Reaching
from cba_sim.own.spaces import Observed

WORDS = ("obs", "info", "reward", "team_reward", "terminated", "truncated", "env", "agent")


class OneStep:
    """A choice that the environment takes as it is."""

    blocked = ""

    def __init__(self, action: Any) -> None:
        self._action = action

    def value(self) -> Any:
        return self._action

    def has_ended(self, reading: Mapping[str, Any]) -> bool:
        return True


Move = OneStep | Motion


class AgentAdapter:
    def __init__(
        self,
        environment: Environment,
        agent: Agent,
        name: str,
        given: Task | None,
        read: Mapping[str, str],
        reach: Reach | None = None,
    ) -> None:
        self.agent, self._number = agent, list(environment.spaces).index(agent)
        observed, acts = environment.spaces[agent]
        actions = action_space(acts, environment.unwrapped)
        self._read: dict[str, Expression] = {}
        for key, text in read.items():
            with about(f"options.read.{key}"):
                (expression := Expression(str(text))).check([*WORDS, *self._read])
            self._read[key] = expression
        if given is None:
            features = list(map(Feature, read)) or Observed(observed, environment.unwrapped).features
            given = Task(features, actions.actions, name)
        self._reaching = None
        if reach or any(one.point for own in given.parameters.values() for one in own):
            with about("options.reach"):
                self._reaching = Reaching(given, acts, reach or Reach())
        self._value: Callable[[str], Any] | None
        order, self._value = (given.actions, None) if self._reaching else actions.arranged(given)
        self._actions = actions
        masked = isinstance(actions, Listed) and gives_mask(environment, actions)
        masks = [f"action_mask_{at}" for at in range(len(order))] if masked else []
        # A task that lists the masks of its observation reads them like any other part of that.
        listed = isinstance(observed, spaces.Dict) and "action_mask" in observed.spaces and not read
        listed = listed and isinstance(acts, spaces.Discrete)
        self._masks = [] if listed and set(masks) <= set(given.names) else masks
        given = _with_masks(given, dict(zip(order, masks, strict=False)))
        rest = [feature for feature in given.sensed if feature.name not in (*read, *self._masks)]
        self._readers = Observed(observed, environment.unwrapped).readers(rest, bool(read)) if rest else {}
        # In the environment's order, so that the order in which a task was written changes no result.
        places = {name: at for at, name in enumerate(dict.fromkeys([*self._readers, *read, *given.names]))}
        sensed = iter(sorted(given.sensed, key=lambda feature: places[feature.name]))
        features = [feature if feature.compute else next(sensed) for feature in given.features]
        self.task = replace(given, features=features, actions=list(order))

    def begin(self, choice: Choice, reading: Mapping[str, Any], last: "Move | None") -> "Move":
        """Return how it carries out a choice, given the `last` move of the same episode."""
        if self._reaching:
            return Motion(self._reaching, choice, reading, last.others if isinstance(last, Motion) else ())
        assert self._value
        return OneStep(self._value(choice))

    def words(self, environment: Environment) -> dict[str, Any]:
        """What an expression may ask of the environment."""
        own = environment.progress[self.agent]
        values = own.observation, own.info, own.reward, environment.team_reward, own.terminated, own.truncated
        return dict(zip(WORDS, (*values, _Data(environment.unwrapped), self._number), strict=True))

    def names(self, environment: Environment) -> dict[str, Any]:
        """The words, and the entries of `read`."""
        names = self.words(environment)
        for key, expression in self._read.items():
            with about(f"options.read.{key}"):
                names[key] = expression(names)
        return names

    def reading(self, environment: Environment, frame: Callable[[], Any]) -> dict[str, Any]:
        observation = environment.progress[self.agent].observation
        names = self.names(environment) if self._read else {}
        names |= {name: read(observation) for name, read in self._readers.items()}
        if self._masks:
            names = dict(zip(self._masks, self._legal(environment), strict=True)) | names
        return {f.name: _value(f, names[f.name] if f.name in names else frame()) for f in self.task.sensed}

    def _legal(self, environment: Environment) -> list[float]:
        """An agent that has finished, or whose turn it is not, may be given no mask."""
        mask = environment.action_mask(self.agent)
        assert isinstance(self._actions, Listed)
        legal = [True] * len(self._masks) if mask is None else self._actions.legal(mask)
        if legal is None:
            raise InputError(f"its action_mask does not fit its {len(self._masks)} actions: {mask!r:.60}")
        return list(map(float, legal))


def _value(feature: Feature, given: Any) -> Any:
    """Floats, so that a task's words name the environment's 0, 1, 2, ... in order. A flat list is cut into rows."""
    if feature.image or isinstance(given, str):
        return feature.encode(given)
    numbers = np.asarray(given, dtype=float)
    if feature.each and numbers.ndim == 1 and not len(numbers) % len(feature.each):
        numbers = numbers.reshape(-1, len(feature.each))
    return feature.encode(numbers.item() if feature.kind.numeric and numbers.size == 1 else numbers.tolist())


def _with_masks(task: Task, masks: Mapping[str, str]) -> Task:
    """Give the task a feature that says whether each action is legal, and a rule against it where it is not."""
    if not masks:
        return task
    stated = {(rule.never, *Expression(rule.when).names) for rule in task.rules}
    rules = [
        Rule(f"{mask} == 0", never=action) for action, mask in masks.items() if (action, mask) not in stated
    ]
    features = [Feature(mask, 0, 1) for mask in masks.values() if mask not in task.names]
    return replace(task, features=[*task.features, *features], rules=[*task.rules, *rules])


class _Data(Mapping[str, Any]):
    """An object's public data, for an expression. It has no method to call."""

    def __init__(self, owner: Any) -> None:
        self._owner = owner

    def __getitem__(self, name: str) -> Any:
        if name.startswith("_") or callable(value := getattr(self._owner, name, callable)):
            raise KeyError(name)
        return _as_data(value)

    def __iter__(self) -> Iterator[str]:
        return (name for name in getattr(self._owner, "__dict__", ()) if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)


def _as_data(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return list(map(_as_data, value))
    return value.value if isinstance(value, Enum) else _Data(value) if hasattr(value, "__dict__") else value
