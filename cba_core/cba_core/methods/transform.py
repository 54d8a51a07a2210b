"""What a symmetry does to a state and to a choice. Mirroring, folding and the rules all take its images from here."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

from cba_core.kinds.objects import Objects
from cba_core.kinds.values import State, Unrecorded
from cba_core.symmetry import Symmetry
from cba_core.task.choice import Choice
from cba_core.task.feature import Feature

T = TypeVar("T")


class ValueMap(NamedTuple):
    """Gives one value of an image: that at `source` times `sign`, except for the values that `special` replaces."""

    source: int
    sign: float = 1.0
    special: tuple[tuple[float, float], ...] = ()
    attributes: tuple["ValueMap", ...] = ()  # for a list, what becomes of each attribute of its objects

    def __call__(self, value: Any) -> Any:
        if isinstance(value, Unrecorded):
            return value
        if isinstance(value, tuple):
            return tuple(tuple([one(row[one.source]) for one in self.attributes]) for row in value)
        for old, new in self.special:
            if value == old:
                return value if new == old else new
        return -value if self.sign < 0 else value

    def then(self, outer: "ValueMap") -> "ValueMap":
        """Return the map that applies this one first, and then another."""
        sign = self.sign * outer.sign
        values = {old for old, _ in self.special} | {self.sign * old for old, _ in outer.special}
        mapped = ((value, outer(self(value))) for value in sorted(values))
        special = tuple((old, new) for old, new in mapped if new != sign * old)
        return ValueMap(self.source, sign, special, _composed(self.attributes, outer.attributes))


@dataclass(frozen=True)
class Transform:
    """A symmetry, or several in a row, worked out for some columns and actions.

    Args:
        maps: How each value of an image follows from the state.
        actions: The index of the action that each action becomes.
        negated: For each action, its parameters that change sign.
    """

    maps: tuple[ValueMap, ...]
    actions: tuple[int, ...]
    negated: tuple[frozenset[str], ...]
    columns: Sequence[Feature] = field(compare=False)
    action_names: Sequence[str] = field(compare=False)

    @classmethod
    def of(cls, symmetry: Symmetry, columns: Sequence[Feature], actions: Sequence[str]) -> "Transform":
        """Work out a symmetry as it was declared."""
        sources = _swapped([column.name for column in columns], symmetry.features)
        maps = (_value_map(symmetry, one.name, one, at) for at, one in zip(sources, columns, strict=True))
        owned = [name.rpartition(".") for name in symmetry.negate]
        negated = (frozenset(name for owner, _, name in owned if owner == action) for action in actions)
        return cls(tuple(maps), _swapped(actions, symmetry.actions), tuple(negated), columns, actions)

    def state(self, state: State) -> State:
        """Return the image of a state."""
        image = [one(state[one.source]) for one in self.maps]
        for at, column in enumerate(self.columns):
            if isinstance(image[at], tuple) and isinstance(column.kind, Objects):
                image[at] = column.kind.nearest_first(image[at])
        return tuple(image)

    def action(self, name: str) -> str:
        """Return the image of an action."""
        return self.action_names[self.actions[self.action_names.index(name)]]

    def choice(self, choice: Choice) -> Choice:
        """Return the image of an action with its values."""
        negated = self.negated[self.action_names.index(choice.action)]
        values = {name: -value if name in negated else value for name, value in choice.values.items()}
        return Choice(self.action(choice.action), values)

    def then(self, outer: "Transform") -> "Transform":
        """Return the transform that applies this one first, and then another."""
        return replace(
            self,
            maps=_composed(self.maps, outer.maps),
            actions=tuple(outer.actions[at] for at in self.actions),
            negated=tuple(
                own ^ outer.negated[at] for own, at in zip(self.negated, self.actions, strict=True)
            ),
        )


def orbit(
    first: T,
    transforms: Sequence[Transform],
    apply: Callable[[T, Transform], T],
    most: int,
    key: Callable[[T], Hashable] = lambda image: image,
) -> list[T]:
    """Return a thing and all that some transforms can make of it. To stop short is sound, and only teaches less.

    Args:
        first: The thing, such as a lesson.
        transforms: They are applied again and again, in every order.
        apply: Returns the image of a thing under one transform.
        most: How many images to find at most.
        key: Images with the same key count as one.
    """
    images = [first]
    known = {key(first)}
    for image in images:
        for transform in transforms:
            if len(images) < most and key(new := apply(image, transform)) not in known:
                images.append(new)
                known.add(key(new))
    return images


def _composed(inner: Sequence[ValueMap], outer: Sequence[ValueMap]) -> tuple[ValueMap, ...]:
    return tuple(inner[one.source].then(one) for one in outer)


def _swapped(names: Sequence[str], pairs: Sequence[Sequence[str]]) -> tuple[int, ...]:
    """Return the indices of some names, after each pair has traded places."""
    order = list(range(len(names)))
    for first, second in (map(names.index, pair) for pair in pairs):
        order[first], order[second] = order[second], order[first]
    return tuple(order)


def _value_map(symmetry: Symmetry, name: str, column: Feature, source: int) -> ValueMap:
    if isinstance(column.kind, Objects):
        each: Sequence[Any] = column.each or ()
        maps = (_value_map(symmetry, f"{name}.{one.name}", one, at) for at, one in enumerate(each))
        return ValueMap(source, attributes=tuple(maps))
    sign = -1.0 if name in symmetry.negate else 1.0
    # A mirror leaves "not seen" as it is, and turns no value into it.
    kept = () if column.unseen is None or sign > 0 else (column.unseen, -column.unseen)
    special = {value: value for value in kept}
    for one, other in (map(column.encode, pair) for pair in symmetry.values.get(name, ())):
        special |= {one: other, other: one}
    return ValueMap(source, sign, tuple(sorted(special.items())))
