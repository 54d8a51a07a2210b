"""What a click in a view means: an object, or a place, which snaps to the things beside it."""

import math
from collections.abc import Mapping, Sequence
from typing import cast

from cba_core.errors import InputError
from cba_core.kinds.point import Point
from cba_core.teacher.seat import turns
from cba_core.teacher.seat.dial import Dial
from cba_core.teacher.seat.dials import Dials
from cba_core.teacher.seat.focus import Focus
from cba_core.teacher.seat.things import Thing, things_of

Click = Mapping[int, float]  # by axis, the coordinates that the view shows
_HEIGHT = 2
# In multiples of the distance at which a click hits a thing.
_IN_LINE, _ON_OBJECT, _SAME_COLUMN = 0.5, 2.0, 2.5


class Pointing:
    def __init__(self, focus: Focus, dials: Dials) -> None:
        self._focus = focus
        self._dials = dials

    @property
    def things(self) -> list[Thing]:
        task, record = self._focus.task, self._focus.record
        return list(things_of(task, record.state)) if task and record else []

    @property
    def place(self) -> Dial | None:
        """A dial of the place that a click would move."""
        return next((dial for dial in self._dials.by_nearness if dial.parameter.point), None)

    def click(self, click: Click, near: float, turn: Sequence[float] = ()) -> None:
        """Choose the object that was hit, or else move the place.

        Args:
            click: Where it was.
            near: How far from a thing a click still hits it. With 0, nothing snaps.
            turn: A yaw or a quaternion for the place, if the click had one.
        """
        dials = self._dials
        place = self.place
        pointed = (dial for dial in dials.by_nearness if dial.parameter.point or dial.parameter.of)
        hits = [(dial, self._hit(dial, click, _ON_OBJECT * near)) for dial in pointed]
        first = next((dial for dial, thing in hits if thing or dial.parameter.point), None)
        if first is None:
            raise InputError("There is nothing to choose there." if hits else "This task takes no place.")
        # Another action's key may follow, and then means the object under the click.
        kept = {dial.slot for dial in dials.all if dial.action == first.action} - {first.slot}
        served = set()
        for dial, thing in hits:
            if thing and dial.slot not in kept and dial.action not in served:
                dials.put(dial, thing.row)
                served.add(dial.action)
        if place and first.parameter.point:
            self._move(place, click, near, turn)
        dials.choose(first)
        if first.parameter.of:
            self._go_on()

    def _hit(self, dial: Dial, click: Click, reach: float) -> Thing | None:
        own = [thing for thing in self.things if thing.row and thing.feature == dial.parameter.of]
        return _nearest(own, click, reach)

    def _go_on(self) -> None:
        """After an object, the next click is for whatever else the action has to be shown."""
        dials = self._dials
        own = dials.of_current
        later = (
            dial for dial in own[own.index(dials.current) + 1 :] if dial.parameter.of or dial.parameter.point
        )
        dials.choose(next(later, dials.current))

    def _move(self, dial: Dial, click: Click, near: float, turn: Sequence[float]) -> None:
        kind = cast(Point, dial.parameter.kind)
        place = list(self._dials.value(dial) or dial.parameter.sample)
        wanted = {axis: x for axis, x in click.items() if axis < kind.size}
        if len(wanted) == 2 and _HEIGHT in wanted:
            # A click from the side is mostly for the height, and must not spoil the click from above.
            wanted = {
                a: x for a, x in wanted.items() if a == _HEIGHT or abs(x - place[a]) > _SAME_COLUMN * near
            }
        hit = _nearest(self.things, click, near)
        for axis, x in wanted.items():
            in_line = hit or _nearest(self.things, {axis: x}, min(_IN_LINE * near, kind.within / 2))
            place[axis] = in_line.at[axis] if in_line and axis < len(in_line.at) else x
        if turn:
            given = turns.angles_of(turn)
            angles = turns.angles_of(place[kind.size :]) | (given if len(turn) > 1 else {"yaw": given["yaw"]})
            place[kind.size :] = turns.orientation_of(angles, kind.orientation)
        self._dials.put(dial, kind.held(tuple(place)))

    def next_thing(self) -> None:
        """Put the place at the next thing, for a teacher who has only keys."""
        if (dial := self.place) is None or not (things := self.things):
            return
        kind = cast(Point, dial.parameter.kind)
        place = tuple(self._dials.value(dial) or dial.parameter.sample)
        stops = list(
            dict.fromkeys(
                kind.held((*one.at[: kind.size], *place[min(len(one.at), kind.size) :])) for one in things
            )
        )
        self._dials.put(dial, stops[(stops.index(place) + 1) % len(stops) if place in stops else 0])
        if self._dials.current.slot != dial.slot:
            self._dials.choose(dial)


def _nearest(things: Sequence[Thing], click: Click, reach: float) -> Thing | None:
    """Return the thing that lies nearest to a click in its view, if it is within reach."""

    def distance(thing: Thing) -> float:
        gaps = [thing.at[axis] - x for axis, x in click.items() if axis < len(thing.at)]
        # A thing with no height is in no view from the side.
        return math.hypot(*gaps) if len(gaps) >= min(len(click), 2) else math.inf

    nearest = min(things, key=distance, default=None)
    return nearest if nearest and distance(nearest) < reach else None
