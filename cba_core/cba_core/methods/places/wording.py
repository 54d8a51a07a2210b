"""Says a reading or a selection as a person would, as in "10 cm above the puck"."""

import math
from collections.abc import Mapping, Sequence

from cba_core.arrays import Array
from cba_core.kinds.digits import in_full
from cba_core.kinds.point import AXES
from cba_core.methods.objects.fitted import Selection, Test
from cba_core.methods.places.candidates import Candidates
from cba_core.methods.places.readings import NONE
from cba_core.methods.places.table_columns import Column, Role

_NOTHING = 0.4  # of the tolerance, under which an offset is not mentioned
_SIDES = (("behind", "in front of"), ("to the right of", "to the left of"), ("below", "above"))
_HEIGHT = 2


def length_in_words(length: float, unit: str, tolerance: float) -> str:
    """Return a length to the digits that the tolerance needs, in centimetres if it is under a metre."""
    factor, unit = (100, "cm") if unit == "m" and abs(length) < 1 else (1, unit)
    decimals = math.ceil(-math.log10(factor * tolerance / 2) - 1e-9)
    return f"{in_full(round(length * factor, max(decimals, 0)))} {unit}"


def reading_in_words(candidates: Candidates, row: int, offset: Array, things: Mapping[int, str] = {}) -> str:
    """Return where a reading sends the robot. `things` has the words for those anchors that are picked from a list."""
    return str(_Phrase(candidates, row, offset.tolist(), things))


class _Phrase:
    """Puts one reading and its offset into words."""

    def __init__(
        self, candidates: Candidates, row: int, offset: Sequence[float], things: Mapping[int, str]
    ) -> None:
        self._candidates, self._things = candidates, things
        self._reading, self._offset, self._kind = candidates.rows[row], offset, candidates.kind

    def __str__(self) -> str:
        reading = self._reading
        x, y, _ = reading.origins
        height = [self._on_axis(_HEIGHT)] if self._kind.size > _HEIGHT else []
        if reading.towards != NONE:
            parts = [self._on_a_line(), *height]
        elif reading.is_plain and x:
            parts = [self._beside(range(self._kind.size), "at")]
        elif reading.is_plain:
            parts = [f"at the fixed place {self._kind.position_in_words(self._offset)}"]
        elif x == y != 0:
            parts = [self._beside(range(_HEIGHT), "over"), *height]
        else:
            parts = [f"at {self._on_axis(0)}", self._on_axis(1), *height]
        return ", ".join([*parts, self._facing()] if self._kind.orientation else parts)

    def _the(self, at: int) -> str:
        anchor = self._candidates.anchors[at]
        if anchor.needs_selector:
            return self._things.get(at, f"that {anchor.title.removesuffix('s')}")
        return f"the {anchor.title}"

    def _in_words(self, length: float) -> str:
        return length_in_words(length, self._kind.unit, self._kind.within)

    def _length(self, axis: int) -> str:
        """Return the size of the offset on an axis, or nothing if it is too small to mention."""
        size = abs(self._offset[axis])
        return self._in_words(size) if size >= _NOTHING * self._kind.within else ""

    def _beside(self, axes: Sequence[int], if_none: str) -> str:
        """Return an offset from one anchor. Robots share no names for the world's axes, but for height."""
        anchor = self._reading.origins[0]
        is_robot = anchor == self._candidates.mover
        parts = []
        for axis in filter(self._length, axes):
            is_positive = self._offset[axis] > 0
            if self._reading.turned or (axis == _HEIGHT and not is_robot):
                side = _SIDES[axis][is_positive]
            elif axis == _HEIGHT:
                side = "up from" if is_positive else "down from"
            else:
                side = f"in {'+' if is_positive else '-'}{AXES[axis]} from"
            parts.append(f"{self._length(axis)} {side}")
        if not parts:
            return f"where {self._the(anchor)} is" if is_robot else f"{if_none} {self._the(anchor)}"
        first = ", ".join(part.removesuffix(" from").removesuffix(" of") for part in parts[:-1])
        return f"{first} and {parts[-1]} {self._the(anchor)}".removeprefix(" and ")

    def _on_axis(self, axis: int) -> str:
        anchor, shift, length = self._reading.origins[axis], self._offset[axis], self._length(axis)
        if not anchor:
            lead = "at a height of" if axis == _HEIGHT else f"{AXES[axis]} ="
            return f"{lead} {self._in_words(shift)}"
        if axis == _HEIGHT:
            side = f"{length} {_SIDES[axis][shift > 0]}" if length else "level with"
            return f"{side} {self._the(anchor)}"
        more = f" {'+' if shift > 0 else '-'} {length}" if length else ""
        return f"the {AXES[axis]} of {self._the(anchor)}{more}"

    def _on_a_line(self) -> str:
        start, end = self._the(self._reading.origins[0]), self._the(self._reading.towards)
        along, across = self._offset[:2]
        if not self._length(0):
            text = f"halfway between {start} and {end}" if self._reading.between else f"beside {start}"
        elif self._reading.between:
            text = f"{0.5 + along / self._candidates.readings.length:.0%} of the way from {start} to {end}"
        else:
            text = f"{self._length(0)} from {start}, {'towards' if along > 0 else 'away from'} {end}"
        if not self._length(1):
            return text
        return f"{text}, {self._length(1)} to the {'left' if across > 0 else 'right'} of the line to {end}"

    def _facing(self) -> str:
        reading = self._reading
        degrees = f"{round(math.degrees(math.atan2(self._offset[4], self._offset[3])))}°"
        if reading.facing == NONE and reading.towards != NONE:
            return f"turned {degrees} from facing {self._the(reading.towards)}"
        at = reading.origins[0] * reading.turned if reading.facing == NONE else reading.facing
        return f"turned {degrees} from {self._the(at)}" if at else f"turned to {degrees}"


def selection_in_words(noun: str, selection: Selection, columns: Sequence[Column]) -> str:
    """Return which object a selection picks, as in "the nearest ball with colour red"."""
    having = [_test_in_words(test, columns[test[0]]) for test in selection.tests]
    order, is_least = columns[selection.by], selection.sign > 0
    if order.role is Role.VALUE:
        having.append(f"the {'least' if is_least else 'greatest'} {order.feature.title}")
    described = f"{noun} with {' and '.join(having)}" if having else noun
    if order.role is Role.DISTANCE:
        return f"the {described} {'nearest to' if is_least else 'furthest from'} {order.feature.title}"
    return f"any {described}" if order.role is Role.CONSTANT else f"the {described}"


def _test_in_words(test: Test, column: Column) -> str:
    _, low, high = test
    feature = column.feature
    if column.role is Role.FLAG:
        return feature.title if high > 1 else f"not {feature.title}"
    if feature.codes:
        passing = (feature.describe(code) for code in feature.codes.values() if low < code <= high)
        return f"{feature.title} {' or '.join(passing)}"
    bound = f"over {feature.describe(low)}" if high == math.inf else f"at most {feature.describe(high)}"
    return (
        f"a distance of {bound} from {feature.title}"
        if column.role is Role.DISTANCE
        else f"{feature.title} {bound}"
    )
