"""The step for actions that take places, objects or categories.

`pointers.py` learns what each action points at. Lessons that point alike, and have the same categories, then get one
label, and the later steps learn which label a state calls for from how the robot lies to the things around it.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache

from cba_core.kinds.member import Member
from cba_core.kinds.point import Point
from cba_core.method import Lesson, Model
from cba_core.methods.pipeline import Pipeline, Settings, Step
from cba_core.methods.places.anchors import Anchor
from cba_core.methods.places.candidates import mover_of
from cba_core.methods.places.fitted import Option, PlaceModel, Pointer, Survey, is_at_place
from cba_core.methods.places.pointers import PointerFitter
from cba_core.methods.places.relations import Relations
from cba_core.methods.schema import Schema, UniqueNames
from cba_core.task.action import Action
from cba_core.task.choice import Choice
from cba_core.task.feature import Feature

_MOST_WATCHED = 8  # targets, from which the robot's distance is a column
_GAPS = 5.0  # about the logarithm of the widest gap that matters, in tolerances


class PlaceStep(Step):
    """Hands on a plain label for each way of pointing, and works out the places and objects of the chosen one."""

    def __init__(self, schema: Schema, rest: Pipeline) -> None:
        super().__init__(schema, rest)
        self._actions = {
            name: one for name, one in schema.valued.items() if len(one.numbers) < len(one.parameters)
        }
        self._fitter = cache(lambda action: PointerFitter(schema, self._actions[action]))
        self._relations = _relations(schema)
        related = {one.column for one in self._relations.points} if self._relations else set()
        self._kept = tuple(at for at in range(len(schema.columns)) if at not in related)
        self._next_for = lru_cache(2)(self._build_next)
        self._next_for(
            (Feature("column"),),
            tuple(Action(name, schema.task.action(name).numbers) for name in schema.actions),
        )

    @staticmethod
    def is_needed(schema: Schema, settings: Settings) -> bool:
        return any(not one.is_number for action in schema.valued.values() for one in action.parameters)

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        pointers: list[Pointer] = []
        options: dict[object, Option] = {}
        labels = [lesson.action.action for lesson in lessons]
        unique = UniqueNames(self.schema.actions)
        uses: Counter[tuple[int, int, int]] = Counter()
        for name, action in self._actions.items():
            rows = [row for row, lesson in enumerate(lessons) if lesson.action.action == name]
            if not rows:
                continue
            pointer, targets = self._fitter(name).fit(
                [(lessons[row].state, lessons[row].action) for row in rows]
            )
            for row, own in zip(rows, targets, strict=True):
                values = lessons[row].action.values
                categories = tuple(
                    (one.name, values[one.name]) for one in action.parameters if one.categories
                )
                if (key := (name, categories, own)) not in options:
                    options[key] = Option(unique(name), len(pointers), categories, own)
                labels[row] = options[key].label
                uses.update(
                    (len(pointers), at, int(pointer.targets[at].starts[x]))
                    for at, x in enumerate(own)
                    if x >= 0
                )
            pointers.append(pointer)
        watched = tuple(sorted(key for key, _ in uses.most_common(_MOST_WATCHED))) if self._relations else ()
        points = self._relations.points if self._relations else ()
        turned = tuple(at for at, one in enumerate(points) if one.turn)
        survey = Survey(tuple(pointers), self._kept, self._relations, watched, turned)
        return self._fit_rest(survey, list(options.values()), lessons, labels)

    def _fit_rest(
        self, survey: Survey, options: Sequence[Option], lessons: Sequence[Lesson], labels: Sequence[str]
    ) -> Model:
        states, _ = survey([one.state for one in lessons], [one.action for one in lessons])
        numbers = {one.label: self._actions[survey.pointers[one.pointer].action].numbers for one in options}
        taught = [
            replace(
                lesson,
                state=state,
                action=Choice(label, {x.name: lesson.action.values[x.name] for x in numbers[label]})
                if label in numbers
                else lesson.action,
            )
            for lesson, state, label in zip(lessons, states, labels, strict=True)
        ]
        shown = {one.action for one in survey.pointers}
        plain = (
            self.schema.valued.get(name, Action(name)) for name in self.schema.actions if name not in shown
        )
        actions = (
            *(Action(one.name, one.numbers) for one in plain),
            *(Action(*pair) for pair in numbers.items()),
        )
        model = self._next_for(self._columns(survey), actions).fit(taught)
        resting = {
            label
            for option in options
            for before, lesson, label in zip(lessons, lessons[1:], labels[1:], strict=False)
            if label == option.label
            and is_at_place(survey, survey.pointers[option.pointer], lesson.action, lesson.state)
        }
        return PlaceModel(
            survey, tuple(replace(one, at_rest=((),) * (one.label in resting)) for one in options), model
        )

    def _columns(self, survey: Survey) -> tuple[Feature, ...]:
        unique = UniqueNames(self.schema.names)
        columns = [self.schema.columns[at] for at in self._kept]
        for pointer in survey.pointers:
            for parameter in self._actions[pointer.action].parameters:
                if isinstance(parameter.kind, Member):
                    columns.append(Feature(unique(f"any {parameter.name}"), categories=[0, 1]))
                    attributes = parameter.kind.objects.attributes
                    columns += [
                        replace(one, name=unique(f"{parameter.name}.{one.name}")) for one in attributes
                    ]
        if survey.relations:
            names = survey.relations.names([f"target {at}" for at in range(len(survey.watched))])
            columns += [Feature(unique(name), -_GAPS * (" in " in name), _GAPS) for name in names]
            columns += [Feature(unique("turn"), -1, 1) for _ in range(6 * len(survey.turned))]
        return tuple(columns)

    def _build_next(self, columns: tuple[Feature, ...], actions: tuple[Action, ...]) -> Step:
        valued = {one.name: one for one in actions if one.parameters}
        return self.rest.build(
            Schema(
                self.schema.task,
                columns,
                tuple(one.name for one in actions),
                valued,
                sparse=bool(self._relations),
            )
        )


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
