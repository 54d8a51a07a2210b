"""An environment's actions in its own words, and the way back from a choice to what its `step` takes."""

import sys
from collections.abc import Callable, Sequence
from enum import EnumMeta
from itertools import product
from typing import Any

import numpy as np
from gymnasium import spaces

from cba_core import limits
from cba_core.errors import InputError
from cba_core.task import Task
from cba_core.task.action import Action
from cba_core.task.parameter import Parameter


class Listed:
    """Discrete, or every mix of a MultiDiscrete or MultiBinary space."""

    def __init__(self, space: Any, environment: Any) -> None:
        if isinstance(space, spaces.Discrete):
            sizes, starts = [int(space.n)], [int(space.start)]
        else:
            sizes = np.ravel(getattr(space, "nvec", np.full(space.shape, 2))).tolist()
            starts = np.ravel(getattr(space, "start", np.zeros(space.shape, dtype=int))).tolist()
        if np.prod(sizes, dtype=float) > limits.ACTIONS:
            raise InputError(f"it has the actions {space}, which are over the limit of {limits.ACTIONS}")
        mixes = list(
            product(*(range(start, start + size) for start, size in zip(starts, sizes, strict=True)))
        )
        single = isinstance(space, spaces.Discrete)
        self._sizes = sizes
        self._values = [
            mix[0] if single else np.reshape(mix, space.shape).astype(space.dtype) for mix in mixes
        ]
        counted, own = list(map(str, range(len(mixes)))), ["_".join(map(str, mix)) for mix in mixes]
        self._spellings = [
            own,
            counted,
            words := _words(environment, [mix[0] for mix in mixes]) if single else own,
        ]
        self.actions = list(map(Action, words or counted))

    def legal(self, mask: Any) -> list[bool] | None:
        """Return whether each action is legal, or None if the mask does not fit.

        A mask has a value for each option of each part of the space, or else one for each of their mixes.
        """
        flat = np.concatenate([np.ravel(part) for part in mask] or [np.empty(0)]).astype(bool)
        if len(flat) == sum(self._sizes):
            return list(map(all, product(*np.split(flat, np.cumsum(self._sizes)[:-1]))))
        return flat.tolist() if len(flat) == len(self._values) else None

    def arranged(self, task: Task) -> tuple[Sequence[str], Callable[[str], Any]]:
        """A task's actions in the environment's order: by their names if those say, and else as they are listed."""
        if len(task.actions) != len(self._values) or task.parameters:
            raise InputError(
                f"it has {len(self._values)} plain actions, but the task lists {', '.join(task.actions)}"
            )
        order = next((names for names in self._spellings if set(names) == set(task.actions)), task.actions)
        return order, dict(zip(order, self._values, strict=True)).__getitem__


def _words(environment: Any, numbers: Sequence[int]) -> list[str]:
    """Return the actions' names, from Atari's meanings, highway-env's table or an enum of actions."""
    tables: list[Any] = (
        [dict(enumerate(environment.get_action_meanings()))]
        if hasattr(environment, "get_action_meanings")
        else []
    )
    tables.append(getattr(getattr(environment, "action_type", None), "actions", None))
    modules = (sys.modules.get(kind.__module__) for kind in type(environment).__mro__)
    for owner in (environment, type(environment), *filter(None, modules)):
        enums = (
            x for x in vars(owner).values() if isinstance(x, EnumMeta) and "action" in x.__name__.casefold()
        )
        tables += [{member.value: name for name, member in enum.__members__.items()} for enum in enums]  # type: ignore[var-annotated]
    fitting = ([str(t[n]) for n in numbers] for t in tables if isinstance(t, dict) and set(t) == set(numbers))
    return next((words for words in fitting if len(set(words)) == len(words)), [])


class Valued:
    """A Box: one action, with a parameter for each of its numbers."""

    def __init__(self, space: Any) -> None:
        self._space, self._size = space, int(np.prod(space.shape))
        if self._size > limits.PARAMETERS:
            raise InputError(
                f"its action has {self._size} numbers, which is over the limit of {limits.PARAMETERS}"
            )

    @property
    def actions(self) -> list[Action]:
        if not self._space.is_bounded():
            raise InputError(
                "its action has no range; give the task one action, with a range for each parameter"
            )
        ends = zip(*(map(_short, np.ravel(end)) for end in (self._space.low, self._space.high)), strict=True)
        return [Action("act", [Parameter(f"u{at}", low, high) for at, (low, high) in enumerate(ends)])]

    def arranged(self, task: Task) -> tuple[Sequence[str], Callable[[str], Any]]:
        parameters, space = task.action(task.actions[0]).parameters, self._space
        if len(task.actions) > 1 or len(parameters) != self._size or task.points_at_things:
            raise InputError(
                f"its action is {space}, so the task needs one action with {self._size} real values"
            )
        names = [one.name for one in parameters]
        numbered = [f"u{at}" for at in range(self._size)]
        order = numbered if set(names) == set(numbered) else names

        def value(choice: str) -> Any:
            numbers = np.reshape(list(map(task.choice(choice).values.get, order)), space.shape)
            return np.clip(numbers, space.low, space.high).astype(space.dtype)

        return task.actions, value


def _short(number: Any) -> float:
    """0.4, and not the 0.4000000059604645 that single precision makes of it."""
    return float(str(number))


def action_space(space: Any, environment: Any) -> Listed | Valued:
    if isinstance(space, spaces.Discrete | spaces.MultiDiscrete | spaces.MultiBinary):
        return Listed(space, environment)
    if isinstance(space, spaces.Box) and space.dtype.kind == "f":
        return Valued(space)
    raise InputError(
        f"it has the actions {space!r:.80}; cba takes Discrete, MultiDiscrete, MultiBinary or a Box of floats. "
        "Use 'domain: python' for any other"
    )
