"""A policy that points at things. It needs only numpy, so a frozen file can hold it."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from cba_core.arrays import Array
from cba_core.enums import Reason
from cba_core.kinds.point import TURN_TOLERANCE
from cba_core.kinds.values import State, Word, numbers
from cba_core.method import Context, Decision, Model, Wrapper, choices_in, layers
from cba_core.methods.gated import leeway
from cba_core.methods.places.anchors import Poses, as_pose
from cba_core.methods.places.relations import Relations
from cba_core.methods.places.selector import Named, Pick, Selector
from cba_core.methods.places.targets import Aims, Targets, Value
from cba_core.task.choice import Choice

BAR = 0.2  # It asks if the odds against its likeliest place or object are higher.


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
            for objects, state, choice in zip(named, states, taught, strict=False):
                if choice.action == self.action:
                    # The state's own row, since the rounding in a choice would give the action away.
                    objects[name] = min(
                        state[selector.table.column], key=partial(math.dist, choice.values[name])
                    )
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

    `at_rest` has the numbers of each state in which it was taught with the robot at its place already.
    """

    label: str
    pointer: int
    categories: tuple[tuple[str, Word], ...]
    targets: tuple[int, ...]
    at_rest: Array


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

    def is_at_place(self, pointer: Pointer, choice: Choice, state: State) -> bool:
        """Return whether the robot is at the one place that a choice sends it to."""
        if self.relations is None or len(pointer.targets) != 1:
            return False
        robot, [targets] = self.relations.points[0], pointer.targets
        kind, place = targets.kind, choice.values[targets.parameter.name]
        here = robot.pose(state[robot.column])
        if kind.distance(here, place) > kind.within:
            return False
        cosine = abs(np.dot(here[3:], as_pose(place, kind.size)[3:]))
        return not (kind.orientation and robot.turn) or bool(cosine >= np.cos(TURN_TOLERANCE / 2))


@dataclass(frozen=True, eq=False)
class PlaceModel(Wrapper):
    """Lets `model` choose an option, and then works out its objects and places."""

    survey: Survey
    options: tuple[Option, ...]
    model: Model
    leeways: Array  # by how much each number of a state may differ from one in which it was taught to stay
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
        self, label: str | None, reals: Mapping[str, Any], views: Sequence[View], at: int
    ) -> tuple[Choice | None, dict[str, Value]]:
        """Return the choice that a label comes to in one state, and the values that it points at."""
        if (option := self._options.get(label)) is None:
            return (Choice(label, reals) if label else None), {}
        pointer = self.survey.pointers[option.pointer]
        pointed = pointer.values(views[option.pointer], at, option.targets)
        values = {**reals, **dict(option.categories), **{name: one.value for name, one in pointed.items()}}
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
        if self._has_arrived(self._options[inner.action], choice, state, context):
            return self._going_on(inner, decision, views, at, state, context)
        if weakest.doubt > bar:
            other = (
                None
                if weakest.rival is None
                else Choice(choice.action, {**choice.values, name: weakest.rival})
            )
            return replace(decision, ask=True, reason=Reason.TORN, rival=other, detail=weakest.why)
        return decision

    def _going_on(
        self, inner: Decision, stuck: Decision, views: Sequence[View], at: int, state: State, context: Context
    ) -> Decision:
        """Return the runner-up as a close call, on which a ready policy acts, if that would get anywhere."""
        if inner.rival:
            second = Decision.of(inner.rival, 1 - inner.confidence, True, Reason.TORN)
            decision = self._completed(second, views, at, state, context, np.inf)
            if decision.reason == Reason.TORN:
                return decision
        return replace(stuck, ask=True, reason=Reason.ARRIVED)

    def _has_arrived(self, option: Option, choice: Choice, state: State, context: Context) -> bool:
        """Return whether it would only repeat a reach that has ended, and has not been taught to stay."""
        last = choices_in(context.recent)[-1] if context.recent else None
        pointer = self.survey.pointers[option.pointer]
        if not (last and last.action == choice.action and self.survey.is_at_place(pointer, choice, state)):
            return False
        if any(last.values[name] != value for name, value in option.categories):
            return False
        return not (np.abs(option.at_rest - numbers([state])) <= self.leeways).all(axis=1).any()

    def predict(self, states: Sequence[State]) -> list[Any]:
        """Return the best choice for each state, or None where what it would point at is absent or out of bounds."""
        described, views = self.survey(states)
        labels = self.model.predict(described)
        return [one and self._within_bounds(one, views, at) for at, one in enumerate(labels)]

    def _within_bounds(self, label: Choice, views: Sequence[View], at: int) -> Choice | None:
        choice, pointed = self._values(label.action, label.values, views, at)
        return None if any(one.out_of_bounds for one in pointed.values()) else choice

    def beliefs(self, state: State) -> dict[str | None, float]:
        [described], views = self.survey([state])
        beliefs: dict[str | None, float] = defaultdict(float)
        for label, belief in self.model.beliefs(described).items():
            inner = label if isinstance(label, Choice) or label is None else Choice(label)
            beliefs[inner and self._values(inner.action, inner.values, views, 0)[0]] += belief
        return dict(beliefs)


def place_model(model: Model, states: Sequence[State]) -> tuple[PlaceModel | None, Sequence[State]]:
    """Return the part of a policy that points, if it has one, and some states as that part gets them."""
    for layer in layers(model):
        if isinstance(layer, PlaceModel):
            return layer, states
        if isinstance(layer, Wrapper):
            states = layer.convert(states)
    return None, states
