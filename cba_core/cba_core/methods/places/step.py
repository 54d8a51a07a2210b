"""The step for actions that take places, objects or categories.

`pointers.py` learns what each action points at. Lessons that point alike, and have the same categories, then get one
label, and the later steps learn which label a state calls for from how the robot lies to the things around it.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from cba_core.arrays import Array
from cba_core.kinds.member import Member
from cba_core.kinds.point import Point
from cba_core.kinds.values import Word, numbers
from cba_core.method import Lesson, Model
from cba_core.methods.pipeline import Pipeline, Settings, Step
from cba_core.methods.places.anchors import Anchor
from cba_core.methods.places.candidates import mover_of
from cba_core.methods.places.fitted import Option, PlaceModel, Pointer, Survey
from cba_core.methods.places.grouping import UNEXPLAINED
from cba_core.methods.places.pointers import PointerFitter
from cba_core.methods.places.relations import Relations
from cba_core.methods.schema import Schema, UniqueNames, as_sensed
from cba_core.task.action import Action
from cba_core.task.choice import Choice
from cba_core.task.feature import Feature

_MOST_WATCHED = 8  # targets, from which the robot's distance is a column
_MOST_AT_REST = 100  # lessons of a label
_SAME_STAGE = 0.25  # of a feature's range


class _Way(NamedTuple):
    """Says how some lessons point, which is all that an `Option` stands for."""

    pointer: int
    categories: tuple[tuple[str, Word], ...]
    targets: tuple[int, ...]


class PlaceStep(Step):
    """Hands on a plain label for each way of pointing, and works out the places and objects of the chosen one."""

    def __init__(self, schema: Schema, rest: Pipeline) -> None:
        super().__init__(schema, rest)
        self._actions = {name: one for name, one in schema.valued.items() if _points(one)}
        self._fitter = cache(lambda action: PointerFitter(schema, self._actions[action]))
        self._relations = _relations(schema)
        related = {one.column for one in self._relations.points} if self._relations else set()
        self._kept = tuple(at for at in range(len(schema.columns)) if at not in related)
        self._leeways = np.array(
            [0 if one.codes else _SAME_STAGE * one.width or np.inf for one in schema.columns]
        )
        self._next_for = lru_cache(2)(self._build_next)
        self._next_for((Feature("column"),), self._untouched(()))

    @staticmethod
    def is_needed(schema: Schema, settings: Settings) -> bool:
        return any(map(_points, schema.valued.values())) and not getattr(
            settings.factory, "takes_values", False
        )

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        pointers, ways = self._pointers(lessons)
        survey = self._survey(pointers, ways)
        unique = UniqueNames(self.schema.actions)
        # The real values of an action stay with each of its labels, for a later step to learn.
        labels: dict[int, Action] = {}
        options = []
        for way, rows in ways.items():
            action = self._actions[pointers[way.pointer].action]
            label = Action(unique(action.name), action.numbers)
            labels |= dict.fromkeys(rows, label)
            options.append(
                Option(label.name, *way, self._at_rest(survey, way, [lessons[row] for row in rows]))
            )
        states, _ = survey([one.state for one in lessons], [one.action for one in lessons])
        taught = [
            replace(lesson, state=states[row], action=_labelled(lesson.action, labels.get(row)))
            for row, lesson in enumerate(lessons)
        ]
        actions = (*self._untouched(pointers), *dict.fromkeys(labels.values()))
        model = self._next_for(self._columns(survey), actions).fit(taught)
        return PlaceModel(survey, tuple(options), model, self._leeways, _findings(ways))

    def _pointers(self, lessons: Sequence[Lesson]) -> tuple[list[Pointer], dict[_Way, list[int]]]:
        """Return a pointer for each action that has been taught, and the rows of the lessons that point alike."""
        pointers: list[Pointer] = []
        ways = defaultdict(list)
        for name, action in self._actions.items():
            own = {
                row: (one.state, one.action) for row, one in enumerate(lessons) if one.action.action == name
            }
            if own:
                pointer, targets = self._fitter(name).fit(list(own.values()))
                named = [one.name for one in action.parameters if one.categories]
                for (row, (_, choice)), own_targets in zip(own.items(), targets, strict=True):
                    categories = tuple((key, choice.values[key]) for key in named)
                    ways[_Way(len(pointers), categories, own_targets)].append(row)
                pointers.append(pointer)
        return pointers, ways

    def _survey(self, pointers: Sequence[Pointer], ways: Mapping[_Way, Sequence[int]]) -> Survey:
        if self._relations is None:
            return Survey(tuple(pointers), self._kept, None, (), ())
        uses: Counter[tuple[int, int, int]] = Counter()
        for way, rows in ways.items():
            for at, target in enumerate(way.targets):
                if target != UNEXPLAINED:
                    uses[way.pointer, at, int(pointers[way.pointer].targets[at].starts[target])] += len(rows)
        watched = tuple(sorted(key for key, _ in uses.most_common(_MOST_WATCHED)))
        turned = tuple(at for at, one in enumerate(self._relations.points) if one.turn)
        return Survey(tuple(pointers), self._kept, self._relations, watched, turned)

    def _at_rest(self, survey: Survey, way: _Way, lessons: Sequence[Lesson]) -> Array:
        pointer = survey.pointers[way.pointer]
        states = [
            one.state
            for one in lessons[-_MOST_AT_REST:]
            if survey.is_at_place(pointer, one.action, one.state)
        ]
        return numbers(states).reshape(len(states), len(self.schema.columns))

    def _untouched(self, pointers: Sequence[Pointer]) -> tuple[Action, ...]:
        """Return the actions that keep their own labels: the plain ones, and any that have not been taught."""
        names = (name for name in self.schema.actions if name not in {one.action for one in pointers})
        return tuple(Action(name, self.schema.valued.get(name, Action(name)).numbers) for name in names)

    def _columns(self, survey: Survey) -> tuple[Feature, ...]:
        """Return what the numbers are that a survey gives for a state."""
        added = []
        for pointer in survey.pointers:
            for parameter in self._actions[pointer.action].parameters:
                if isinstance(parameter.kind, Member):
                    added.append(Feature(f"any {parameter.name}", categories=[0, 1]))
                    added += map(as_sensed, parameter.kind.objects.attributes)
        if survey.relations:
            added += survey.relations.columns(len(survey.watched))
            added += [Feature("turn", -1, 1)] * (6 * len(survey.turned))
        unique = UniqueNames(self.schema.names)
        kept = (self.schema.columns[at] for at in self._kept)
        return (*kept, *(replace(one, name=unique(one.name)) for one in added))

    def _build_next(self, columns: tuple[Feature, ...], actions: tuple[Action, ...]) -> Step:
        names = tuple(one.name for one in actions)
        valued = {one.name: one for one in actions if one.parameters}
        return self.rest.build(Schema(self.schema.task, columns, names, valued, sparse=True))


def _points(action: Action) -> bool:
    return len(action.numbers) < len(action.parameters)


def _labelled(choice: Choice, label: Action | None) -> Choice:
    return (
        Choice(label.name, {one.name: choice.values[one.name] for one in label.parameters})
        if label
        else choice
    )


def _findings(ways: Mapping[_Way, Sequence[int]]) -> tuple[str, ...]:
    count = sum(len(rows) for way, rows in ways.items() if UNEXPLAINED in way.targets)
    if not count:
        return ()
    return (f"The places of {count} lessons go with nothing that it senses. It may lack a point or a list.",)


def _relations(schema: Schema) -> Relations | None:
    """Return the relations among a task's points, if it has any."""
    place = next((one for action in schema.valued.values() for one in action.parameters if one.point), None)
    if (robot := mover_of(place, schema.columns)) is None:
        return None
    kind = place.kind if place else schema.columns[robot].kind
    assert isinstance(kind, Point)
    order = dict.fromkeys([robot, *range(len(schema.columns))])
    anchors = (Anchor.of(at, schema.columns[at], kind.unit) for at in order)
    points = tuple(one for one in anchors if one and not one.listed)
    if not points or points[0].column != robot:
        return None
    return Relations(points, kind.within, any(len(one.axes) == 3 for one in points))
