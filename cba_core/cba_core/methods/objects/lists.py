"""Finds a task's objects: its lists, and plain features that it declares to be interchangeable."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cba_core.kinds.objects import DISTANCES, Objects, placing
from cba_core.methods.objects.fitted import Lists, Source
from cba_core.methods.schema import Schema
from cba_core.task.feature import Feature
from cba_core.task.formats import FIRST_FORMAT, first_position

OWN = "is_own"  # the attribute that says whether a plain feature names this object
SLANT = "slant"  # and that which says along which axis it is further off
LEAD = "lead"  # how much further it is from the robot than from any object of another list
_FROM_THE_ROBOT = {"ahead", "left", "dx", "dy", "dz", *DISTANCES}  # by their very name


@dataclass(frozen=True)
class Listing:
    """Describes the objects of a source."""

    title: str  # empty for interchangeable features
    attributes: tuple[Feature, ...]  # one for each column of its table
    own: int  # how many of them are the objects' own. The distance comes next
    mirrored: frozenset[int] = frozenset()  # those that change sign under a symmetry of the task
    placed: bool = (
        True  # it is known where they are. If not, the "distance" is only the size of one attribute
    )


def find_lists(schema: Schema) -> tuple[Lists, list[Listing]]:
    """Return the sources of a task's objects, and what is known of each."""
    kinds = enumerate(feature.kind for feature in schema.columns)
    found = [pair for at, kind in kinds if isinstance(kind, Objects) for pair in _declared(schema, at, kind)]
    found += _interchangeable(schema)
    frames = [
        ([listing.attributes[at].name for at in source.placing], bool(source.origin))
        for source, listing in found
    ]
    neighbours = tuple(
        tuple(other for other, frame in enumerate(frames) if other != at and frame == own and len(own[0]) > 1)
        for at, own in enumerate(frames)
    )
    listings = [
        _completed(schema, source, listing, [found[other][1].title for other in others])
        for (source, listing), others in zip(found, neighbours, strict=True)
    ]
    return Lists(tuple(source for source, _ in found), neighbours), listings


def _completed(schema: Schema, source: Source, listing: Listing, others: Sequence[str]) -> Listing:
    """Return the listing with the attributes that `Lists` adds, in its order."""
    axes = [listing.attributes[at] for at in source.placing]
    unit = axes[0].unit
    added = [Feature("distance", unit=unit, label="" if listing.placed else f"|{axes[0].title}|")]
    if len(axes) > 1:
        added.append(Feature(SLANT, unit=unit, label=f"|{axes[0].title}| minus |{axes[1].title}|"))
    if source.owner >= 0:
        added.append(Feature(OWN, categories=("no", "yes"), label=schema.columns[source.owner].title))
    for other in others:
        added.append(Feature("room", unit=unit, label=f"distance from the nearest of {other}"))
        added.append(Feature(LEAD, unit=unit, label=f"distance minus that from the nearest of {other}"))
    return replace(listing, attributes=(*listing.attributes, *added))


def _unseen(attributes: Sequence[Feature]) -> np.ndarray:
    return np.array([math.nan if one.unseen is None else one.unseen for one in attributes])


def _unplaced(source: Source, listing: Listing) -> list[tuple[Source, Listing]]:
    """Return a source for each measured attribute, so that any of them may order objects with no position."""
    measured = [at for at, one in enumerate(listing.attributes) if one.kind.continuous]
    return [(replace(source, placing=(at,)), replace(listing, placed=False)) for at in measured or [0]]


def _declared(schema: Schema, place: int, kind: Objects) -> list[tuple[Source, Listing]]:
    """Return the sources for a list.

    If the robot has a position in the same axes, one has the objects relative to it.
    """
    attributes = kind.attributes
    source = Source(place, np.zeros(0, dtype=int), _unseen(attributes), kind.placing)
    listing = Listing(schema.columns[place].title, attributes, len(attributes))
    if not kind.placing:
        return _unplaced(source, listing)
    plain = {f.name.casefold(): at for at, f in enumerate(schema.columns) if f.kind.continuous}
    axes = [attributes[at].name.casefold() for at in source.placing]
    for prefix in ("", "my_", "own_", "self_", "robot_", "ego_", "agent_", "pos_", "position_"):
        if _FROM_THE_ROBOT.isdisjoint(axes) and all(prefix + axis in plain for axis in axes):
            moved = tuple(
                Feature(one.name, unit=one.unit, label=f"{one.title} from the robot")
                if at in source.placing
                else one
                for at, one in enumerate(attributes)
            )
            origin = tuple(plain[prefix + axis] for axis in axes)
            return [(replace(source, origin=origin), replace(listing, attributes=moved)), (source, listing)]
    return [(source, listing)]


def _interchangeable(schema: Schema) -> list[tuple[Source, Listing]]:
    """Return a source for each group of rows of features that symmetries do nothing but swap."""
    groups: list[dict[tuple[str, ...], float]] = []  # each row, with the value by which an owner names it
    owners: list[str] = []
    for symmetry in schema.symmetries:
        if symmetry.negate or symmetry.actions or not symmetry.features or len(symmetry.values) > 1:
            continue
        owner, pairs = next(iter(symmetry.values.items()), ("", [(math.nan, math.nan)]))
        codes = [schema.columns[schema.names.index(owner)].encode(x) for x in pairs[0]] if owner else pairs[0]
        rows = dict(zip(zip(*symmetry.features, strict=True), map(float, codes), strict=True))
        if group := next((group for group in groups if group.keys() & rows.keys()), None):
            group.update(rows)
        else:
            groups.append(rows)
            owners.append(owner)
    return [
        pair for group, owner in zip(groups, owners, strict=True) for pair in _joined(schema, group, owner)
    ]


def _joined(schema: Schema, rows: dict[tuple[str, ...], float], owner: str) -> list[tuple[Source, Listing]]:
    members = np.array([list(map(schema.names.index, row)) for row in rows])
    attributes = tuple(_common(schema.columns[one], schema.columns[other]) for one, other in members[:2].T)
    negated = {name for symmetry in schema.symmetries for name in symmetry.negate}
    mirrored = frozenset(at for at, name in enumerate(next(iter(rows))) if name in negated)
    named = (schema.names.index(owner), tuple(rows.values())) if owner else (-1, ())
    position = first_position(attributes) if schema.format == FIRST_FORMAT else placing(attributes)
    source = Source(-1, members, _unseen(attributes), position, (), *named)
    listing = Listing("", attributes, len(attributes), mirrored)
    return [(source, listing)] if position else _unplaced(source, listing)


def _common(one: Feature, other: Feature) -> Feature:
    """Return the attribute that two interchangeable features stand for.

    `B1_d` and `B2_d` have `d` in common, and "Distance to B1" becomes "Distance to it".
    """
    words, theirs = (re.split(r"[\s_]+", feature.name) for feature in (one, other))
    name = "_".join(word for word in words if word in theirs) or re.sub(r"\d", "", one.name) or "value"
    label = " ".join(word if word in other.label.split() else "it" for word in one.label.split())
    return replace(one, name=name, label=label)
