"""Where the things of a state lie, so that a teacher can see what the asking robot sees.

A list is drawn if its objects have `x` and `y`, `ahead` and `left`, `row` and `col`, a stated `position`, or
a `distance` and a `bearing` in radians. A label such as "south" or "to the right" says which way an axis
points.
"""

import cmath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from cba_core.kinds import units
from cba_core.kinds.declaration import Declaration
from cba_core.kinds.objects import Objects
from cba_core.kinds.point import Point
from cba_core.kinds.values import State
from cba_core.task import Task
from cba_core.task.feature import Feature
from cba_core.teacher.seat.things import object_name
from cba_core.teacher.seat.ways import AHEAD, LEFT, UP, Way, way_of

_X_AND_Y = LEFT.reverse, Way("y", "-y", 1j)
_GRID = {"row": UP.reverse, "col": LEFT.reverse, "column": LEFT.reverse}
_NO_PLACE = re.compile(r"speed|veloc|accel|force|lean|tilt", re.IGNORECASE)


@dataclass(frozen=True)
class _Spot:
    group: str  # what it has in common with the others of its list
    name: str
    at: complex  # to the right, and up
    ways: Sequence[Way]
    is_deciding: bool = False
    is_aim: bool = False  # a single place, and not one of a list


def surroundings(task: Task, state: State, reason: dict[str, Any]) -> dict[str, Any] | None:
    """Return the things whose position the features give, or None if they give none.

    Positions are taken from the robot's own, unless the task has points or coordinates, which may say where it is.
    """
    values = dict(zip(task.names, state, strict=False))
    spots = [*_objects(task, values, reason), *_pairs(task, values, reason), *_points(task, values, reason)]
    lists = [f.kind for f in task.features if isinstance(f.kind, Objects) and _ways_of_list(f.kind)]
    ways = [way for spot in spots for way in spot.ways] + [way for one in lists for way in _ways_of_list(one)]
    if not (ways and values):
        return None
    upright = next(way if way.on_map == 1j else way.reverse for way in ways if way.on_map.imag)
    # Two frames cannot share a map.
    if any(way.on_map.imag and upright not in (way, way.reverse) for way in ways):
        return None
    return {
        "up": upright.words,
        "turns": upright == AHEAD,  # with the robot
        "centred": upright == AHEAD
        or not any(f.point or f.name.lower() in ("x", "y") for f in task.features),
        "things": [
            {
                "name": s.name,
                "group": s.group,
                "at": [s.at.real, s.at.imag],
                "deciding": s.is_deciding,
                "aim": s.is_aim,
            }
            for s in spots
        ],
    }


def _are_square(ways: Sequence[Way]) -> bool:
    return len(ways) == 2 and abs((ways[0].on_map * ways[1].on_map.conjugate()).imag) == 1


def _axes(kind: Objects) -> tuple[int, ...]:
    return (kind.axes or kind.placing)[:2]


def _bearing(kind: Objects) -> int | None:
    """Return the attribute that gives an object's direction, if one gives its distance."""
    angles = (at for at, one in enumerate(kind.attributes) if one.name == "bearing" and one.unit == "rad")
    return next(angles, None) if len(_axes(kind)) == 1 else None


def _ways_of_list(kind: Objects) -> Sequence[Way]:
    if _bearing(kind) is not None:
        return AHEAD, LEFT
    attributes = [kind.attributes[at] for at in _axes(kind)]
    ways = [_way(one) or _GRID.get(one.name, usual) for one, usual in zip(attributes, _X_AND_Y, strict=False)]
    return ways if _are_square(ways) else ()


def _way(feature: Declaration) -> Way | None:
    titles = (*(feature.sides or ())[1:], feature.title, feature.name)
    return next(filter(None, (way_of(title)[1] for title in titles)), None)


def _objects(task: Task, values: dict[str, Any], reason: dict[str, Any]) -> Iterator[_Spot]:
    for feature in task.features:
        kind, rows = feature.kind, values.get(feature.name)
        if not (isinstance(kind, Objects) and isinstance(rows, tuple) and (ways := _ways_of_list(kind))):
            continue
        axes, bearing = _axes(kind), _bearing(kind)
        for index, row in enumerate(rows):
            if any(row[axis] == kind.attributes[axis].unseen for axis in axes):
                continue
            if bearing is None:
                at = sum(row[axis] * way.on_map for axis, way in zip(axes, ways, strict=True))
            else:
                at = 1j * cmath.rect(
                    row[axes[0]], row[bearing] * -(_way(kind.attributes[bearing]) or LEFT).on_map.real
                )
            name = feature.title if feature.most == 1 else f"{feature.title} {object_name(kind, row, index)}"
            yield _Spot(
                feature.name, name, at, ways, tuple(reason.get("object") or ()) == (feature.name, index)
            )


def _may_be_an_offset(feature: Feature) -> bool:
    """A distance that is never negative, such as the room ahead, is no coordinate."""
    unit = units.unit_named(feature.unit)
    is_length = unit.quantity == units.LENGTH if unit else not feature.unit
    is_signed = feature.low is None or feature.low < 0
    return feature.kind.continuous and is_length and is_signed and not _NO_PLACE.search(feature.title)


def _pairs(task: Task, values: dict[str, Any], reason: dict[str, Any]) -> Iterator[_Spot]:
    """Two numbers such as "Dock ahead" and "Dock to the left" are one place."""
    pairs: dict[str, list[tuple[Feature, Way]]] = defaultdict(list)
    for feature in filter(_may_be_an_offset, task.features):
        subject, way = way_of(feature.title)
        if way:
            pairs[subject].append((feature, way))
    for subject, pair in pairs.items():
        ways = [way for _, way in pair]
        is_seen = all(isinstance(x := values.get(f.name), float | int) and x != f.unseen for f, _ in pair)
        if _are_square(ways) and is_seen:
            at = sum(values[f.name] * way.on_map for f, way in pair)
            is_deciding = any(f.name == reason.get("feature") for f, _ in pair)
            yield _Spot(
                subject, subject or ", ".join(f.title for f, _ in pair), at, ways, is_deciding, is_aim=True
            )


def _points(task: Task, values: dict[str, Any], reason: dict[str, Any]) -> Iterator[_Spot]:
    for f in task.features:
        if isinstance(f.kind, Point) and isinstance(at := values.get(f.name), tuple):
            yield _Spot(f.name, f.title, complex(*at[:2]), _X_AND_Y, f.name == reason.get("feature"))
