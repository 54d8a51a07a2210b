"""Reads Gymnasium's spaces as a task, and finds the place in them of each feature that a user names."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from cba_core import limits
from cba_core.errors import InputError
from cba_core.feature import Feature
from cba_core.task import Task


def _leaves(space: Any, path: tuple[Any, ...] = ()) -> Iterator[tuple[tuple[Any, ...], Any]]:
    """The parts of a space, in the order of `gymnasium.spaces.flatten`."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, part in space.items() if isinstance(space, spaces.Dict) else enumerate(space):
            yield from _leaves(part, (*path, key))
    else:
        yield path, space


def _as_box(space: Any) -> Any:
    """`flatten` would make a Discrete value one-hot, but a teacher reads it as one number."""
    if isinstance(space, spaces.Dict):
        return spaces.Dict([(key, _as_box(part)) for key, part in space.items()])
    if isinstance(space, spaces.Tuple):
        return spaces.Tuple(map(_as_box, space))
    if isinstance(space, spaces.Discrete):
        return spaces.Box(float(space.start), float(space.start + space.n - 1), (1,), np.float64)
    if space.shape is None or np.prod(space.shape) > limits.FEATURES:
        raise InputError(
            f"expected an observation of up to {limits.FEATURES} numbers, got {type(space).__name__} {space.shape}"
        )
    low, high = (space.low, space.high) if isinstance(space, spaces.Box) else (-np.inf, np.inf)
    return spaces.Box(low, high, space.shape, np.float64)


class Spaces:
    def __init__(self, environment: Any, name: str) -> None:
        actions = environment.action_space
        if not isinstance(actions, spaces.Discrete):
            raise InputError(f"{name} has the actions {actions}; only Discrete ones can be taught")
        self._observed, self._first_action = _as_box(environment.observation_space), int(actions.start)
        flat: Any = spaces.flatten_space(self._observed)
        features = [
            Feature(f"x{place}", *((low, high) if high - low < limits.MAGNITUDE else ()))
            for place, (low, high) in enumerate(zip(flat.low.tolist(), flat.high.tolist(), strict=True))
        ]
        self.task = Task(features, [str(number) for number in range(actions.n)], name)

    def values(self, observation: Any) -> list[float]:
        return np.asarray(spaces.flatten(self._observed, observation)).tolist()

    def numbers(self, task: Task) -> dict[str, int]:
        """What the environment calls each action. Actions that are not its own numbers go in order."""
        if len(task.actions) != len(self.task.actions):
            raise InputError(
                f"{self.task.name} has {len(self.task.actions)} actions, but the task lists {len(task.actions)}"
            )
        numbers = range(self._first_action, self._first_action + len(task.actions))
        own = list(map(str, numbers))
        order = next((o for o in (own, self.task.actions) if set(o) == set(task.actions)), task.actions)
        return dict(zip(order, numbers, strict=True))

    def places(self, task: Task) -> dict[str, int]:
        """Where each sensed feature is among the values: by its name if that says, and else in order."""
        names = [feature.name for feature in task.sensed]
        # Names such as x1 and x2 in a space of two values are not these numbers.
        numbered = set(names) <= set(self.task.names)
        places = {name: self.task.index(name) for name in names} if numbered else self._by_key(names)
        rest = [name for name in names if name not in places]
        free = [place for place in range(len(self.task.features)) if place not in places.values()]
        if rest and len(rest) != len(free):
            raise InputError(
                f"{self.task.name} has {len(self.task.features)} observed values, but the task lists "
                f"{len(names)}; {rest[0]!r} names none of them"
            )
        return places | dict(zip(rest, free, strict=False))

    def _by_key(self, names: Sequence[str]) -> dict[str, int]:
        """The key `goal` gives its value to the feature `goal`, or its two to `goal_x` and `goal_y`."""
        keys, start = {}, 0
        for path, leaf in _leaves(self._observed):
            words = [word for key in path if isinstance(key, str) for word in _words(key)]
            keys[start] = words, spaces.flatdim(leaf)
            start += spaces.flatdim(leaf)
        places: dict[str, int] = {}
        # The longest key first, so that `goal` does not take `goal_speed`.
        for start, (words, size) in sorted(keys.items(), key=lambda item: -len(item[1][0])):
            left = [name for name in names if name not in places and words]
            exact = [name for name in left if _words(name) == words]
            found = exact if exact and size == 1 else [n for n in left if _words(n)[: len(words)] == words]
            if len(found) == size:
                endings = {name: "".join(_words(name)[len(words) :]) for name in found}
                if all(e.isdecimal() or e in ("x", "y", "z") for e in endings.values()):
                    found.sort(key=lambda name: endings[name].zfill(3))
                places |= {name: start + offset for offset, name in enumerate(found)}
        return places


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W\d_]+|\d+", name.casefold())
