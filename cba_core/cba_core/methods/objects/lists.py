"""Finds a task's objects: its lists, and plain features that it declares to be interchangeable."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cba_core.kinds.objects import Objects, origin_of, placing
from cba_core.methods.objects.fitted import Lists, Source
from cba_core.methods.schema import Schema
from cba_core.task.feature import Feature
from cba_core.task.formats import FIRST_FORMAT, first_position
from cba_core.task.groups import Group, find_groups

OWN = "is_own"  # the attribute that says whether a plain feature names this object
SLANT = "slant"  # and that which says along which axis it is further off
LEAD = "lead"  # how much further it is from the robot than from any object of another list


@dataclass(frozen=True)
class Listing:
    """Describes the objects of a source."""

    title: str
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
    found += [
        pair for one in find_groups(schema.columns, schema.symmetries) for pair in _grouped(schema, one)
    ]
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
    if not (origin := origin_of(kind, schema.columns)):
        return [(source, listing)]
    moved = tuple(
        Feature(one.name, unit=one.unit, label=f"{one.title} from the robot") if at in source.placing else one
        for at, one in enumerate(attributes)
    )
    return [(replace(source, origin=origin), replace(listing, attributes=moved)), (source, listing)]


def _grouped(schema: Schema, group: Group) -> list[tuple[Source, Listing]]:
    members = np.array([[schema.names.index(one.name) for one in row] for row in group.members])
    attributes = group.attributes
    negated = {name for symmetry in schema.symmetries for name in symmetry.negate}
    mirrored = frozenset(at for at, one in enumerate(group.members[0]) if one.name in negated)
    owner = group.owner
    codes = tuple(math.nan if x == "" else owner.encode(x) for x in group.values) if owner else ()
    position = first_position(attributes) if schema.format == FIRST_FORMAT else placing(attributes)
    source = Source(
        -1, members, _unseen(attributes), position, (), schema.names.index(owner.name) if owner else -1, codes
    )
    listing = Listing(group.name, attributes, len(attributes), mirrored)
    return [(source, listing)] if position else _unplaced(source, listing)
