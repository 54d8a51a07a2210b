"""The values that an action's key would give. They start from the suggestion, and the teacher changes them."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import Any, cast

from cba_core.errors import InputError, unknown
from cba_core.kinds.point import Point
from cba_core.task import Task
from cba_core.task.action import Action
from cba_core.task.moves import Move, moves_of
from cba_core.task.parameter import Lists, Parameter
from cba_core.teacher.seat import turns, ways
from cba_core.teacher.seat.dial import (
    LEFT,
    SECOND_LEFT,
    SECOND_UP,
    UP,
    CategoryDial,
    Dial,
    NumberDial,
    ObjectDial,
    Slider,
    place_dials,
    slot_of,
)
from cba_core.teacher.seat.focus import Focus
from cba_core.teacher.seat.things import lists_of

_SWEEP_SECONDS = 1.5  # for a stick at full tilt to cross the range of a number
_PLACE_SWEEP_SECONDS = 4.0
_PREVIEW_SECONDS = 2.0
_PREVIEW_POINTS = 12


class Dials:
    def __init__(self, focus: Focus) -> None:
        self.all: list[Dial] = []
        self.touched = False  # since the question came
        self.changes = 0
        self._focus = focus
        self._chosen = 0
        self._values: dict[Hashable, Any] = {}  # by slot
        self._moves: dict[str, Move] = {}
        self._task: object = None
        self._subject = self._offered = ""

    @property
    def current(self) -> Dial:
        """The one that keys move. Its action is the one that Enter gives, and that a stick drives."""
        return self.all[self._chosen]

    @property
    def shown(self) -> list[Dial]:
        """The dials, with those of a value that several actions share only once."""
        owners = {dial.slot: dial.action for dial in reversed(self.all)}
        owners |= {dial.slot: dial.action for dial in self.of_current}
        order = list(dict.fromkeys(dial.slot for dial in self.all))
        own = (dial for dial in self.all if owners[dial.slot] == dial.action)
        return sorted(own, key=lambda dial: order.index(dial.slot))

    @property
    def of_current(self) -> list[Dial]:
        return [dial for dial in self.all if dial.action == self.current.action]

    @property
    def by_nearness(self) -> list[Dial]:
        """The dials in the order in which a gesture may mean them: the current one, its action's, then all."""
        return [self.current, *self.of_current, *self.all] if self.all else []

    @property
    def lists(self) -> Lists:
        """The objects of the state on screen."""
        task, record = self._focus.task, self._focus.record
        return lists_of(task, record.state) if task and record else {}

    def follow(self) -> None:
        focus = self._focus
        task = focus.task
        if task is not self._task:
            self._begin(task)
        if focus.subject != self._subject:
            self._subject = focus.subject
            self._offered = ""
            self.touched = False
            if focus.subject:
                self._forget_pointing()
        offered = focus.offered
        if task and self.all and offered != self._offered and offered and not self.touched:
            self._offered = offered
            self._forget_pointing()
            action = task.action(offered)
            values = task.choice(offered).values
            self._values |= {slot_of(action, one): values[one.name] for one in action.parameters}
            if action.parameters and action != self.current.action:
                self._chosen = [dial.action for dial in self.all].index(action)

    def _begin(self, task: Task | None) -> None:
        focus = self._focus
        self._task = task
        self._chosen = 0
        self._offered = ""
        self._forget_pointing()
        options = focus.view.session.get("moves", {}).get(focus.record.policy, {}) if focus.record else {}
        self._moves = moves_of(task, options) if task and task.parameters else {}
        actions = map(task.action, task.parameters) if task else ()
        self.all = [dial for action in actions for dial in self._dials_of(action)]

    def _forget_pointing(self) -> None:
        """A place, an object or a category that was right for one question says nothing about the next."""
        for dial in self.all:
            if not dial.parameter.is_number:
                self._values.pop(dial.slot, None)

    def _dials_of(self, action: Action) -> Iterator[Dial]:
        """A base goes the way that the stick is pushed. Other numbers take the sticks' axes in their order."""
        move = self._moves.get(action.name)
        has_place = any(one.point for one in action.parameters)
        axes: dict[float | str, int] = {}
        if move:
            linear, angular, sideways = move.axes
            axes = {sideways: SECOND_LEFT if isinstance(angular, str) else LEFT, angular: LEFT, linear: UP}
        elif not has_place:
            axes = {one.name: at for at, one in enumerate(action.numbers) if at <= SECOND_UP}
        for one in action.parameters:
            if one.is_number:
                way = ways.way_of(one.label or one.name)[1]
                if move:
                    way = ways.AHEAD if axes[one.name] == UP else ways.LEFT
                yield NumberDial(action, one, axes.get(one.name), way == ways.LEFT, way)
            elif one.point:
                yield from place_dials(action, one)
            else:
                yield (ObjectDial if one.of else CategoryDial)(action, one)

    # Reading

    def value(self, dial: Dial) -> Any:
        """Return the value of a dial's parameter, or None if it has yet to be chosen."""
        value = self._values.get(dial.slot)
        return self._default(dial.parameter) if value is None else value

    def _default(self, parameter: Parameter) -> Any:
        """Nothing is made up that could send the robot somewhere: a place starts where the robot is."""
        task, record = self._focus.task, self._focus.record
        if parameter.is_number:
            return parameter.held(0)
        if parameter.of:
            rows = self.lists.get(parameter.of, ())
            return rows[0] if len(rows) == 1 else None
        if not (parameter.moves and task and record):
            return None
        here = dict(zip(task.names, record.state, strict=False)).get(parameter.moves)
        return parameter.kind.held(place_at(parameter, here)) if isinstance(here, tuple) else None

    def values(self, action: Action) -> dict[str, Any]:
        return {dial.parameter.name: self.value(dial) for dial in self.all if dial.action.name == action.name}

    def choice(self, action: Action, **given: Any) -> str:
        """Return the action with the values on screen, and any that are `given`. Raises InputError."""
        values = self.values(action) | given
        for one in action.parameters:
            if one.of and not self.lists.get(one.of):
                raise InputError(f"Not sent: there is no {one.label or one.name} to choose.")
            if values[one.name] is None:
                verb = "show the place" if one.point else "choose"
                raise InputError(f"Not sent: first {verb} “{one.label or one.name}”.")
        return action.choice(values, hold=True)

    # Changing

    def put(self, dial: Dial, value: Any) -> None:
        self._values[dial.slot] = value
        self.touched = True
        self.changes += 1

    def choose(self, dial: Dial) -> None:
        self._chosen = self.all.index(dial)
        self.changes += 1

    def named(self, id: str) -> Dial:
        dials = {dial.id: dial for dial in self.all}
        if id not in dials:
            raise InputError(unknown("value", id, dials))
        return dials[id]

    def set(self, id: str, text: str) -> None:
        dial = self.named(id)
        self.put(dial, dial.set(self.value(dial), text, self.lists))
        self.choose(dial)

    def nudge(self, right: int) -> None:
        dial = self.current
        self.put(dial, dial.nudged(self.value(dial), right, self.lists))

    def next(self) -> None:
        shown = self.shown
        self.choose(shown[(shown.index(self.current) + 1) % len(shown)])

    def push(self, tilts: Sequence[float], seconds: float) -> None:
        """While nobody drives, a tilted stick moves the values on from where they are."""
        places = [dial.parameter for dial in self.by_nearness if dial.parameter.point]
        for dial in self.of_current:
            is_meant = dial.parameter.is_number or dial.parameter in places[:1]
            if is_meant and isinstance(dial, Slider) and (tilt := dial.tilt(tilts)):
                low, high, _ = dial.scale
                sweep = _SWEEP_SECONDS if dial.parameter.is_number else _PLACE_SWEEP_SECONDS
                value = self.value(dial)
                self.put(
                    dial, dial.with_number(value, dial.number(value) + tilt * (high - low) * seconds / sweep)
                )

    def steer(self, tilts: Sequence[float]) -> str:
        """While somebody drives, the numbers are where the stick is."""
        if self.current.action.numbers != self.current.action.parameters:
            return ""  # A suggestion has made another action the current one.
        for dial in self.of_current:
            if not isinstance(dial, NumberDial) or dial.axis is None:
                continue
            if (value := dial.at_tilt(dial.tilt(tilts))) != self.value(dial):
                self.put(dial, dial.parameter.held(value))
        self.touched = True
        return self.choice(self.current.action)

    def path(self) -> list[tuple[float, float, float]]:
        """Return where a base would go if it kept these values: metres ahead and to the left, and the turn."""
        if (move := self._moves.get(self.current.action.name)) is None:
            return []
        values = self.values(self.current.action)
        if None in values.values():
            return []
        times = (_PREVIEW_SECONDS * point / _PREVIEW_POINTS for point in range(_PREVIEW_POINTS + 1))
        return [replace(move, seconds=time).preview(values) for time in times]


def place_at(
    parameter: Parameter, point: Sequence[float], like: Sequence[float] | None = None
) -> tuple[float, ...]:
    """Return the place at which a point stands. If the point has no orientation, it is turned `like` another."""
    kind = cast(Point, parameter.kind)
    turn = point[kind.size :] or (like or parameter.sample)[kind.size :]
    return (*point[: kind.size], *turns.orientation_of(turns.angles_of(turn), kind.orientation))
