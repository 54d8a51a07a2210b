"""Plain features that a task's symmetries declare to be those of like things, such as three beacons."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

from cba_core.kinds.listed import Listed
from cba_core.kinds.possible import Items, Possible, Record, Scalar, either
from cba_core.kinds.values import Word
from cba_core.task.feature import Feature
from cba_core.task.symmetry import Symmetry

_UNNAMED = "things"


@dataclass(frozen=True, eq=False)
class Group:
    """Some like things, which expressions get as a list of objects.

    Args:
        name: What expressions call the list.
        members: For each thing, its features in the order of the `attributes`.
        owner: A feature whose value is one of the things. It is an attribute too, which is true for that one.
        values: For each thing, the value by which the owner names it.
    """

    name: str
    members: tuple[tuple[Feature, ...], ...]
    owner: Feature | None = None
    values: tuple[Word, ...] = ()

    @cached_property
    def attributes(self) -> tuple[Feature, ...]:
        """What the features of each thing have in common."""
        common = [_common(one, other) for one, other in zip(*self.members[:2], strict=True)]
        names = [*(one.name for one in common), self.owner and self.owner.name]
        pairs = zip(common, self.members[0], strict=True)
        return tuple(one if names.count(one.name) == 1 else replace(one, name=own.name) for one, own in pairs)

    @property
    def names(self) -> set[str]:
        """The features that it is made of."""
        return {one.name for one in (*sum(self.members, ()), self.owner) if one}

    def known(self, names: Mapping[str, Any]) -> Listed:
        """Return its objects, from the features as expressions get them."""
        objects = [
            {one.name: names[own.name] for one, own in zip(self.attributes, row, strict=True)}
            for row in self.members
        ]
        if self.owner:
            for one, value in zip(objects, self.values, strict=True):
                one[self.owner.name] = names[self.owner.name] == value
        return Listed.named(self.name, objects)

    def possible(self) -> Possible:
        parts = {
            one.name: reduce(either, (own.kind.possible() for own in column))
            for one, column in zip(self.attributes, zip(*self.members, strict=True), strict=True)
        }
        owned = {self.owner.name: Scalar.one_of(0, 1)} if self.owner else {}
        return Items(Record(parts | owned, self.name), len(self.members), len(self.members), ordered=False)


def find_groups(features: Sequence[Feature], symmetries: Sequence[Symmetry]) -> list[Group]:
    """Return a group for each set of rows of features that symmetries do nothing but swap."""
    named = {feature.name: feature for feature in features}
    found: list[tuple[dict[tuple[str, ...], Word], list[Symmetry]]] = []
    for symmetry in symmetries:
        if not symmetry.only_swaps:
            continue
        values = next((pair for pairs in symmetry.values.values() for pair in pairs), ("", ""))
        rows = dict(zip(zip(*symmetry.features, strict=True), values, strict=True))
        if not (joined := next((one for one in found if one[0].keys() & rows.keys()), None)):
            found.append(joined := ({}, []))
        joined[0].update(rows)
        joined[1].append(symmetry)
    groups: list[Group] = []
    for rows, own in (one for one in found if len(one[0]) > 1):
        name = next((one.things for one in own if one.things), "")
        taken = {*named, *(group.name for group in groups)}
        free = (
            one for one in (_UNNAMED, *(f"{_UNNAMED}{n + 2}" for n in range(len(taken)))) if one not in taken
        )
        members = tuple(tuple(named[name] for name in row) for row in rows)
        owner = named.get(next(iter(own[0].values), ""))
        values = (
            tuple(owner.decode(owner.encode(x)) if x != "" else x for x in rows.values()) if owner else ()
        )
        groups.append(Group(name or next(free), members, owner, values))
    return groups


def _common(one: Feature, other: Feature) -> Feature:
    """Return the attribute that two interchangeable features stand for.

    `B1_d` and `B2_d` have `d` in common, and "Distance to B1" becomes "Distance to it".
    """
    words, theirs = (re.split(r"[\s_]+", feature.name) for feature in (one, other))
    name = "_".join(word for word in words if word in theirs) or re.sub(r"\d", "", one.name) or "value"
    label = " ".join(word if word in other.label.split() else "it" for word in one.label.split())
    return replace(one, name=name, label=label)
