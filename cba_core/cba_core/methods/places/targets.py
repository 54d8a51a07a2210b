"""The places to which one parameter sends a robot, once they are fitted."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cba_core.arrays import Array
from cba_core.kinds.point import QUATERNION, Point
from cba_core.kinds.values import Place, State
from cba_core.methods.places.anchors import Anchor, Poses, quaternion
from cba_core.methods.places.readings import Readings
from cba_core.methods.places.selector import Named, Pick, Selector
from cba_core.task.parameter import Parameter

_OVERSHOOT = 0.5  # of the tolerance, by which a place may pass its bounds and be brought back


class Aims(NamedTuple):
    """Holds where each reading would send the robot in some states, and which objects that goes by."""

    places: Poses  # by state and reading
    picks: Sequence[Sequence[Pick] | None]  # by anchor and state


class Value(NamedTuple):
    """Holds a parameter's value, the odds against it, and what it would ask. At infinite odds it cannot act."""

    value: Any
    doubt: float = 0.0
    why: str = ""
    rival: Any = None
    out_of_bounds: bool = False  # the value is then the nearest place within them


@dataclass(frozen=True, eq=False)
class Targets:
    """The places to which one parameter has sent the robot. Each target has a few readings, the likeliest first.

    Args:
        parameter: The parameter.
        anchors: What the readings go with. A list is here once for each target that goes with one of its objects.
        selectors: For each anchor that needs one, what picks its object.
        readings, offsets, weights, names, words: A row for each reading.
        starts: The first row of each target, and then the number of rows.
    """

    parameter: Parameter
    anchors: tuple[Anchor, ...]
    selectors: tuple[Selector | None, ...]
    readings: Readings
    offsets: Array
    weights: Array
    names: tuple[str, ...]
    words: tuple[str, ...]
    starts: Array

    @cached_property
    def kind(self) -> Point:
        assert isinstance(self.parameter.kind, Point)
        return self.parameter.kind

    def look(self, states: Sequence[State], named: Sequence[Named]) -> Aims:
        """Return where each reading would send the robot in each state."""
        tables = {one.table.column: one.table for one in self.selectors if one}
        cells = {column: table(states, named) for column, table in tables.items()}
        picks = [one(states, cells[one.table.column]) if one else None for one in self.selectors]
        poses = [
            [
                anchor.pose(picked[at].row if picked else anchor.thing(state, named[at]))
                for anchor, picked in zip(self.anchors, picks, strict=True)
            ]
            for at, state in enumerate(states)
        ]
        return Aims(self.readings.places(Poses.of(poses), self.offsets), picks)

    def place(self, aims: Aims, state: int, row: int) -> Place:
        numbers = aims.places.positions[state, row, : self.kind.size].tolist()
        if self.kind.orientation:
            turn = aims.places.turns[state, row]
            is_whole = self.kind.orientation == QUATERNION
            numbers += quaternion(turn).tolist() if is_whole else [float(np.arctan2(turn[1, 0], turn[0, 0]))]
        return Place(numbers)

    def value(self, aims: Aims, state: int, target: int) -> Value:
        """Return the place that a target's likeliest reading gives, and how far the others doubt it."""
        if target < 0:
            return Value(None, np.inf, "Its lessons here fit no pattern that it knows.")
        first, end = self.starts[target : target + 2].tolist()
        if np.isnan(aims.places.positions[state, first]).any():
            return Value(None, np.inf, f"Its place would be {self.words[first]}, but it sees no such thing.")
        place = self.place(aims, state, first)
        if self.kind.excess(place) > _OVERSHOOT * self.kind.within:
            return Value(
                self.kind.held(place),
                np.inf,
                f"Its place would be {self.words[first]}, which is out of bounds.",
                out_of_bounds=True,
            )
        others = ((row, self.place(aims, state, row)) for row in range(first + 1, end))
        parted = [
            (row, other) for row, other in others if not self.kind.gap(place, other) <= self.kind.within
        ]
        against = float(self.weights[[row for row, _ in parted]].sum())
        value = Value(self.kind.held(place), against / (self.weights[first:end].sum() - against))
        if parted:
            row, other = parted[0]
            rival = None if np.isnan(other).any() else self.kind.held(other)
            value = value._replace(
                rival=rival, why=f"Is the place {self.words[first]}, or {self.words[row]}?"
            )
        for at, picks in enumerate(aims.picks):
            if picks and picks[state].doubt > value.doubt and self.readings.uses(at)[first]:
                why = f"It is not sure which of the {self.anchors[at].title} to go to."
                value = Value(value.value, picks[state].doubt, why)
        return value
