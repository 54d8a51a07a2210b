"""The things of a state that a teacher can point at: its points, and those objects of its lists that have one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from cba_core.kinds import units
from cba_core.kinds.objects import Objects
from cba_core.kinds.point import Point
from cba_core.kinds.values import State
from cba_core.task import Task
from cba_core.task.parameter import Lists

_CHANNELS = (("red", "green", "blue"), ("r", "g", "b"))


@dataclass(frozen=True)
class Thing:
    """A point or an object.

    Args:
        feature: The name of the point, or of the object's list.
        name: What a teacher is shown.
        at: Its two or three coordinates.
        yaw: Which way it faces, in radians, if the state says.
        row: An object's attributes.
        tints: Colours that it may have, as CSS writes them. A front end takes the first that it knows.
    """

    feature: str
    name: str
    at: tuple[float, ...]
    yaw: float | None = None
    row: tuple[float, ...] = ()
    tints: tuple[str, ...] = ()


def lists_of(task: Task, state: State) -> Lists:
    pairs = zip(task.features, state, strict=False)
    return {feature.name: rows for feature, rows in pairs if feature.each and isinstance(rows, tuple)}


def things_of(task: Task, state: State) -> Iterator[Thing]:
    for feature, value in zip(task.features, state, strict=False):
        kind = feature.kind
        if not isinstance(value, tuple):
            continue
        if isinstance(kind, Point):
            yield Thing(
                feature.name, feature.title, value[: kind.size], kind.yaw(value) if kind.orientation else None
            )
        elif isinstance(kind, Objects) and kind.axes:
            for index, row in enumerate(value):
                at = tuple(row[axis] for axis in kind.axes)
                name = object_name(kind, row, index)
                yield Thing(feature.name, name, at, _heading(kind, row), row, _tints(kind, row))


def object_name(kind: Objects, row: Sequence[float], index: int) -> str:
    """Return an object's number in its table, after any words that it has, as in "red #2"."""
    return " ".join([*_words(kind, row), f"#{index + 1}"])


def _words(kind: Objects, row: Sequence[float]) -> list[str]:
    values = (one.kind.decode(x) for one, x in zip(kind.attributes, row, strict=True))
    return [value for value in values if isinstance(value, str)]


def _heading(kind: Objects, row: Sequence[float]) -> float | None:
    if kind.heading is None:
        return None
    return float(row[kind.heading] * (units.factor(kind.attributes[kind.heading].unit or "rad", "rad") or 1))


def _tints(kind: Objects, row: Sequence[float]) -> tuple[str, ...]:
    for channels in _CHANNELS:
        if set(channels) <= set(kind.names):
            places = [kind.names.index(channel) for channel in channels]
            levels = [min(max(row[at] / (kind.attributes[at].high or 1), 0), 1) for at in places]
            return ("#" + "".join(f"{round(255 * level):02x}" for level in levels),)
    return tuple(word for word in _words(kind, row) if word.isalpha())
