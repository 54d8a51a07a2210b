"""A policy that points at things. It needs only numpy, so a frozen file can hold it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from cba_core.arrays import Array
from cba_core.enums import Reason
from cba_core.kinds.point import QUATERNION, Point
from cba_core.kinds.values import Place, State, Word
from cba_core.method import Context, Decision, Model, Wrapper, choices_in
from cba_core.methods.gated import leeway
from cba_core.methods.places.anchors import Anchor, Poses, quaternion
from cba_core.methods.places.readings import Readings
from cba_core.methods.places.relations import Relations
from cba_core.methods.places.selector import Named, Pick, Selector
from cba_core.task.choice import Choice
from cba_core.task.parameter import Parameter

BAR = 0.2  # It asks if the odds against its likeliest place or object are higher.
_OVERSHOOT = 0.5  # of the tolerance, by which a place may pass its bounds and be brought back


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

    def look(self, states: Sequence[State], named: Sequence[Named]) -> "Aims":
        """Return where each reading would send the robot in each state."""
        tables = {one.table.column: one.table for one in self.selectors if one}
        cells = {column: table(states, named) for column, table in tables.items()}
        picks = [one(states, cells[one.table.column]) if one else None for one in self.selectors]
        poses = [
            [
                anchor.pose(
                    picked[at].row
                    if picked
                    else objects.get(anchor.parameter)
                    if anchor.parameter
                    else state[anchor.column]
                )
                for anchor, picked in zip(self.anchors, picks, strict=True)
            ]
            for at, (state, objects) in enumerate(zip(states, named, strict=True))
        ]
        return Aims(self.readings.places(Poses.of(poses), self.offsets), picks)

    def place(self, aims: "Aims", state: int, row: int) -> Place:
        numbers = aims.places.positions[state, row, : self.kind.size].tolist()
        if self.kind.orientation:
            turn = aims.places.turns[state, row]
            is_whole = self.kind.orientation == QUATERNION
            numbers += quaternion(turn).tolist() if is_whole else [float(np.arctan2(turn[1, 0], turn[0, 0]))]
        return Place(numbers)

    def value(self, aims: "Aims", state: int, target: int) -> "Value":
        """Return the place that a target's likeliest reading gives, and how far the others doubt it."""
        if target < 0:
            return Value(None, np.inf, "Its lessons here fit no pattern that it knows.")
        first, end = self.starts[target : target + 2].tolist()
        if np.isnan(aims.places.positions[state, first]).any():
            return Value(None, np.inf, f"It would go {self.words[first]}, but sees no such thing.")
        place = self.place(aims, state, first)
        if self.kind.excess(place) > _OVERSHOOT * self.kind.within:
            return Value(
                self.kind.held(place), np.inf, f"It would go {self.words[first]}, which is out of bounds."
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
                rival=rival, why=f"Should it go {self.words[first]}, or {self.words[row]}?"
            )
        for at, picks in enumerate(aims.picks):
            if picks and picks[state].doubt > value.doubt and self.readings.uses(at)[first]:
                why = f"It is not sure which of the {self.anchors[at].title} to go to."
                value = Value(value.value, picks[state].doubt, why)
        return value


class Aims(NamedTuple):
    places: Poses  # by state and reading
    picks: Sequence[Sequence[Pick] | None]  # by anchor and state


class Value(NamedTuple):
    """Holds a parameter's value, the odds against it, and what it would ask. Infinite odds mean that it cannot act."""

    value: Any
    doubt: float = 0.0
    why: str = ""
    rival: Any = None


@dataclass(frozen=True, eq=False)
class Pointer:
    """Works out the objects and the places of one action.

    Args:
        action: The action's name.
        order: The names of all its parameters.
        objects, selectors: Its parameters that name an object, and what picks each.
        stand_ins: For each of those, the attributes that stand for no object.
        targets: Those of each parameter that names a place.
    """

    action: str
    order: tuple[str, ...]
    objects: tuple[str, ...]
    selectors: tuple[Selector, ...]
    stand_ins: tuple[tuple[float, ...], ...]
    targets: tuple[Targets, ...]

    def look(self, states: Sequence[State], taught: Sequence[Choice] = ()) -> "View":
        """Return what it would point at. Where it was `taught`, it takes the teacher's objects."""
        named: list[dict[str, Any]] = [{} for _ in states]
        picks = []
        for name, selector in zip(self.objects, self.selectors, strict=True):
            picks.append(selector(states, selector.table(states, named)))
            for objects, pick in zip(named, picks[-1], strict=True):
                objects[name] = pick.row
            for objects, choice in zip(named, taught, strict=False):
                if choice.action == self.action:
                    objects[name] = choice.values[name]
        return View(named, picks, [one.look(states, named) for one in self.targets])

    def columns(self, named: Named) -> list[float]:
        """Return, for each object that it names, whether there is one and what it is like."""
        pairs = zip(self.objects, self.stand_ins, strict=True)
        return [
            x
            for name, stand_in in pairs
            for x in (float(named[name] is not None), *(named[name] or stand_in))
        ]

    def values(self, view: "View", state: int, targets: Sequence[int]) -> dict[str, Value]:
        values = {}
        for name, picks in zip(self.objects, view.picks, strict=True):
            pick = picks[state]
            values[name] = (
                Value(pick.row, pick.doubt, f"It is not sure which {name} is meant.", pick.rival)
                if pick.row
                else Value(None, np.inf, f"It sees no {name} like those that it was shown.")
            )
        for own, aims, target in zip(self.targets, view.aims, targets, strict=True):
            values[own.parameter.name] = own.value(aims, state, target)
        return values


class View(NamedTuple):
    named: Sequence[Named]  # by state
    picks: Sequence[Sequence[Pick]]  # by parameter and state
    aims: Sequence[Aims]  # by parameter


@dataclass(frozen=True, eq=False)
class Option:
    """What one label of the inner model stands for: an action, its categories, and a target for each place.

    `at_rest` has the plain values of each state in which it was taught with the robot at its place already.
    """

    label: str
    pointer: int
    categories: tuple[tuple[str, Word], ...]
    targets: tuple[int, ...]
    at_rest: tuple[State, ...] = ()


@dataclass(frozen=True, eq=False)
class Survey:
    """Looks at states for all actions at once, and describes them to the inner model.

    Args:
        pointers: One for each action that has been taught and takes more than real values.
        kept: The places of the values that are handed on as they are.
        relations: The columns that replace the points, if there are any.
        watched: For each target that the relations include: its pointer, its parameter and its first reading.
        turned: The points whose orientations are handed on.
    """

    pointers: tuple[Pointer, ...]
    kept: tuple[int, ...]
    relations: Relations | None
    watched: tuple[tuple[int, int, int], ...]
    turned: tuple[int, ...]

    def __call__(
        self, states: Sequence[State], taught: Sequence[Choice] = ()
    ) -> tuple[list[State], list[View]]:
        views = [one.look(states, taught) for one in self.pointers]
        related: list[list[float]] = [[]] * len(states)
        if self.relations:
            poses = self.relations.poses(states)
            places = [
                Poses(*(part[:, [row]] for part in views[pointer].aims[parameter].places))
                for pointer, parameter, row in self.watched
            ]
            turns = poses.turns[:, self.turned][..., [0, 2]].reshape(len(states), -1)
            related = np.concatenate([self.relations(poses, places), np.nan_to_num(turns)], axis=1).tolist()
        described = [
            (
                *[state[at] for at in self.kept],
                *[
                    x
                    for one, view in zip(self.pointers, views, strict=True)
                    for x in one.columns(view.named[row])
                ],
                *related[row],
            )
            for row, state in enumerate(states)
        ]
        return described, views


@dataclass(frozen=True, eq=False)
class PlaceModel(Wrapper):
    """Lets `model` choose an option, and then works out its objects and places."""

    survey: Survey
    options: tuple[Option, ...]
    model: Model
    findings: tuple[str, ...] = ()

    @cached_property
    def _options(self) -> dict[str | None, Option]:
        return {option.label: option for option in self.options}

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.findings, *super().notes)

    def convert(self, states: Sequence[State]) -> list[State]:
        return self.survey(states)[0]

    def decide_all(
        self, states: Sequence[State], autonomy: float, contexts: Sequence[Context]
    ) -> list[Decision]:
        described, views = self.survey(states)
        pasts = [context.through(self.convert) for context in contexts]
        decisions = self.model.decide_all(described, autonomy, pasts)
        return [
            self._completed(decision, views, at, states[at], contexts[at], BAR * leeway(autonomy))
            for at, decision in enumerate(decisions)
        ]

    def _values(
        self, label: str | None, numbers: Mapping[str, Any], views: Sequence[View], at: int
    ) -> tuple[Choice | None, dict[str, Value]]:
        """Return the choice that a label comes to in one state, and the values that it points at."""
        if (option := self._options.get(label)) is None:
            return (Choice(label, numbers) if label else None), {}
        pointer = self.survey.pointers[option.pointer]
        pointed = pointer.values(views[option.pointer], at, option.targets)
        values = {**numbers, **dict(option.categories), **{name: one.value for name, one in pointed.items()}}
        if any(values.get(name) is None for name in pointer.order):
            return None, pointed
        return Choice(pointer.action, {name: values[name] for name in pointer.order}), pointed

    def _completed(
        self, inner: Decision, views: Sequence[View], at: int, state: State, context: Context, bar: float
    ) -> Decision:
        choice, pointed = self._values(inner.action, inner.parameters, views, at)
        rival = self._values(inner.rival.action, inner.rival.values, views, at)[0] if inner.rival else None
        decision = replace(
            Decision.of(choice, inner.confidence, inner.ask, inner.reason, inner.detail), rival=rival
        )
        if not pointed:
            return decision
        name, weakest = max(pointed.items(), key=lambda item: item[1].doubt)
        decision = replace(decision, confidence=inner.confidence / (1 + weakest.doubt))
        if choice is None or weakest.doubt == np.inf:
            return replace(decision, ask=True, reason=Reason.UNFAMILIAR, detail=weakest.why)
        if inner.reason not in (Reason.CONFIDENT, Reason.TORN):
            return decision
        # This comes before a close call, on which a ready policy acts.
        if self._has_arrived(self._options[inner.action], choice, state, context):
            return replace(decision, ask=True, reason=Reason.CIRCLING, detail="It is there already.")
        if weakest.doubt > bar:
            other = (
                None
                if weakest.rival is None
                else Choice(choice.action, {**choice.values, name: weakest.rival})
            )
            return replace(decision, ask=True, reason=Reason.TORN, rival=other, detail=weakest.why)
        return decision

    def _has_arrived(self, option: Option, choice: Choice, state: State, context: Context) -> bool:
        """Return whether it would only repeat a reach that has ended, and has not been taught to stay."""
        last = choices_in(context.recent)[-1] if context.recent else None
        pointer = self.survey.pointers[option.pointer]
        if not (last and last.action == choice.action and is_at_place(self.survey, pointer, choice, state)):
            return False
        if any(last.values[name] != value for name, value in option.categories):
            return False
        return not option.at_rest

    def predict(self, states: Sequence[State]) -> list[Any]:
        """Return the best choice for each state, or None where what it would point at is not there."""
        described, views = self.survey(states)
        labels = self.model.predict(described)
        return [one and self._values(one.action, one.values, views, at)[0] for at, one in enumerate(labels)]

    def beliefs(self, state: State) -> dict[str | None, float]:
        return Model.beliefs(self, state)


def is_at_place(survey: Survey, pointer: Pointer, choice: Choice, state: State) -> bool:
    """Return whether the robot is at the one place that a choice sends it to."""
    if survey.relations is None or len(pointer.targets) != 1:
        return False
    robot, [targets] = survey.relations.points[0], pointer.targets
    position = robot.pose(state[robot.column])
    return targets.kind.distance(position, choice.values[targets.parameter.name]) <= targets.kind.within
