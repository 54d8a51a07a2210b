"""Reads an observation space as features, and finds the place in it of each feature that a user names."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from operator import getitem
from typing import Any

import numpy as np
from gymnasium import spaces

from cba_core import limits
from cba_core.errors import InputError
from cba_core.task.feature import Feature

Reader = Callable[[Any], Any]  # from an observation to one feature's value


@dataclass(frozen=True)
class _Leaf:
    path: tuple[Any, ...]
    space: Any

    def __call__(self, observation: Any) -> Any:
        return reduce(getitem, self.path, observation)

    @property
    def name(self) -> str:
        return "_".join(map(str, self.path)) if any(isinstance(key, str) for key in self.path) else ""

    @property
    def size(self) -> int:
        return int(np.prod(self.space.shape))

    @property
    def is_picture(self) -> bool:
        return len(self.space.shape) == 3 and self.space.shape[2] == 3 and self.space.dtype == np.uint8

    def ranges(self) -> list[tuple[float, ...]]:
        if isinstance(space := self.space, spaces.Discrete):
            return [(float(space.start), float(space.start + space.n - 1))]
        if not isinstance(space, spaces.Box):
            return [()] * self.size
        ends = zip(np.ravel(space.low).tolist(), np.ravel(space.high).tolist(), strict=True)
        return [(float(low), float(high)) if high - low < limits.MAGNITUDE else () for low, high in ends]


def _leaves(space: Any, path: tuple[Any, ...] = ()) -> Iterator[_Leaf]:
    """The parts of a space, in the order of `gymnasium.spaces.flatten`."""
    if isinstance(space, spaces.Dict | spaces.Tuple):
        for key, part in space.items() if isinstance(space, spaces.Dict) else enumerate(space):
            yield from _leaves(part, (*path, key))
    elif space.shape is None:
        raise InputError(
            f"its observation has a {type(space).__name__}; take what you need of it with options.read"
        )
    else:
        yield _Leaf(path, space)


class Observed:
    def __init__(self, space: Any, environment: Any) -> None:
        self._leaves = list(_leaves(space))
        # highway-env names the columns of its matrix, whose rows are objects.
        self._columns = list(getattr(getattr(environment, "observation_type", None), "features", None) or ())

    def _has_objects(self, leaf: _Leaf) -> bool:
        return len(leaf.space.shape) == 2 and leaf.space.shape[1] == len(self._columns)

    @property
    def features(self) -> list[Feature]:
        """The observation's features, named in the environment's own words where it has any."""
        whole = [leaf for leaf in self._leaves if leaf.is_picture or self._has_objects(leaf)]
        features = [
            Feature(name, *(span[0], span[1]) if span else (None, None))
            for name, span, _ in self._numbers(whole)
        ]
        for leaf in whole:
            if leaf.is_picture:
                features.append(Feature(leaf.name or "view", image=True))
            else:
                each = list(map(Feature, self._columns))
                features.append(Feature(leaf.name or "objects", each=each, most=leaf.space.shape[0]))
        return features

    def _numbers(self, taken: Sequence[_Leaf]) -> list[tuple[str, tuple[float, ...], Reader]]:
        """The name, range and reader of each number that is not part of a `taken` leaf."""
        leaves = [leaf for leaf in self._leaves if leaf not in taken and not leaf.is_picture]
        if (count := sum(leaf.size for leaf in leaves)) > limits.FEATURES:
            raise InputError(
                f"its observation has {count} numbers, which is over the limit of {limits.FEATURES}; "
                "take those that you need with options.read"
            )
        found: list[tuple[str, tuple[float, ...], Reader]] = []
        for leaf in leaves:
            for at, (index, span) in enumerate(zip(np.ndindex(leaf.space.shape), leaf.ranges(), strict=True)):
                stem = leaf.name or ("row" if len(index) > 1 and len(leaves) == 1 else "")
                name = "_".join(map(str, (stem, *index))) if leaf.size > 1 else stem
                found.append((name if stem else f"x{len(found)}", span, partial(_number, leaf, at)))
        return found

    def readers(self, features: Sequence[Feature], by_name_only: bool) -> dict[str, Reader]:
        """Return how to read each feature, in the environment's order. A picture that it lacks is left out."""
        whole = {f.name: leaf for f in features if not f.kind.numeric and (leaf := self._whole(f))}
        names = [feature.name for feature in features if feature.kind.numeric]
        numbers = self._numbers(list(whole.values())) if names else []
        own, counted = [name for name, *_ in numbers], [f"x{at}" for at in range(len(numbers))]
        # Names such as x1 and x2 in a space of two values are not these numbers.
        spelling = next((known for known in (own, counted) if set(names) <= set(known)), None)
        places = (
            {n: spelling.index(n) for n in names} if spelling else self._by_key(names, list(whole.values()))
        )
        rest = [name for name in names if name not in places]
        free = [place for place in range(len(numbers)) if place not in places.values()]
        if len(rest) != len(free):
            free = [place for place in free if not own[place].startswith("action_mask_")]
        if rest and (by_name_only or len(rest) != len(free)):
            raise InputError(
                f"it has {len(numbers)} observed values, but the task lists {len(names)}; {rest[0]!r} names none of "
                "them. Say where it is in options.read"
            )
        places |= dict(zip(rest, free, strict=False))
        return {name: numbers[places[name]][2] for name in sorted(places, key=places.__getitem__)} | whole

    def _whole(self, feature: Feature) -> _Leaf | None:
        """The picture or the matrix with this feature's name, or else the only one that fits."""
        width = len(feature.each or ())
        fitting = [
            x for x in self._leaves if (x.is_picture if feature.image else x.space.shape[1:] == (width,))
        ]
        named = [leaf for leaf in self._leaves if leaf.name == feature.name] or fitting
        if len(named) != 1 and (named or not feature.image):
            raise InputError(
                f"cannot tell which part of the observation is {feature.name!r}; say so in options.read"
            )
        return named[0] if named else None

    def _by_key(self, names: Sequence[str], taken: Sequence[_Leaf]) -> dict[str, int]:
        """The key `goal` gives its value to the feature `goal`, or its two to `goal_x` and `goal_y`."""
        keys, start = {}, 0
        for leaf in (leaf for leaf in self._leaves if leaf not in taken and not leaf.is_picture):
            words = [word for key in leaf.path if isinstance(key, str) for word in _words(key)]
            keys[start] = words, leaf.size
            start += leaf.size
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


def _number(leaf: _Leaf, at: int, observation: Any) -> float:
    return float(np.ravel(leaf(observation))[at])
