"""What the rules of a policy that points are made of: its ways of pointing, and how things lie to each other."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from cba_core.arrays import Array
from cba_core.explain.quantity import Quantity
from cba_core.kinds.member import Member
from cba_core.kinds.point import AXES
from cba_core.kinds.values import State
from cba_core.methods.places.fitted import Option, PlaceModel, Pointer, View
from cba_core.task import Task
from cba_core.task.expressions import written
from cba_core.task.feature import Feature
from cba_core.task.words.nouns import Thing, values_of


class Pointing:
    """Holds what a policy that points does in some states.

    `labels` has an index into `phrases` for each state, such as that of "reach 10 cm above the puck".
    `vocabulary` has the things that only the policy knows, under the names that its quantities use for them.
    """

    def __init__(self, task: Task, model: PlaceModel, states: Sequence[State]) -> None:
        self._task, self._model, self._states = task, model, states
        described, self._views = model.survey(states)
        names = [*task.actions, *(option.label for option in model.options)]
        self.labels = np.array([names.index(one.action) for one in model.model.predict(described)])
        self.vocabulary: dict[str, Thing] = {}
        self.phrases = [*task.actions, *map(self._phrase, model.options)]

    def _phrase(self, option: Option) -> str:
        pointer = self._model.survey.pointers[option.pointer]
        places = [
            own.words[own.starts[target]].removeprefix("at ")
            if target >= 0
            else "a place that it cannot work out"
            for own, target in zip(pointer.targets, option.targets, strict=True)
        ]
        things = ", and ".join([*(selector.words for selector in pointer.selectors), *places])
        parameters = {one.name: one for one in self._task.action(pointer.action).parameters}
        categories = " and ".join(
            f"{parameters[x].label or x} {parameters[x].describe(y)}" for x, y in option.categories
        )
        phrase = f"{pointer.action} {things}".strip()
        return f"{phrase}, with {categories}" if categories else phrase

    def quantities(self) -> list[Quantity]:
        found: list[Quantity] = [*self._gaps()]
        for pointer, view in zip(self._model.survey.pointers, self._views, strict=True):
            found += self._attributes(pointer, view)
        return found

    def _attributes(self, pointer: Pointer, view: View) -> Iterator[Quantity]:
        """Yield what is known of each object that an action would take."""
        for parameter in self._task.action(pointer.action).parameters:
            if isinstance(parameter.kind, Member):
                attributes = parameter.kind.objects.attributes
                rows = [named[parameter.name] or [np.nan] * len(attributes) for named in view.named]
                thing = values_of(pointer.action, [parameter])[parameter.name]
                assert isinstance(thing, Thing)
                name = self._named(thing)
                for attribute, values in zip(attributes, np.array(rows).T, strict=True):
                    yield Quantity(
                        values, attribute, f"{name}.{written(attribute.name)}", exists=f"seen({name})"
                    )

    def _named(self, thing: Thing) -> str:
        """Return what an expression calls a thing. No feature can have that name, since it ends in a space."""
        self.vocabulary[f"{thing.words} "] = thing
        return written(f"{thing.words} ")

    def _things(self) -> Iterator[tuple[str, Array, bool]]:
        """Yield the words for each thing, the robot first, its position in each state, and whether it is a place."""
        survey = self._model.survey
        assert survey.relations
        positions = survey.relations.poses(self._states).positions
        for at, point in enumerate(survey.relations.points):
            # A point that never moves is as good as the world, and says nothing about the job.
            if not at or np.ptp(positions[:, at], axis=0).any():
                yield f"the {point.title}", positions[:, at], False
        for pointer, parameter, row in survey.watched:
            targets, aims = survey.pointers[pointer].targets[parameter], self._views[pointer].aims[parameter]
            at = targets.readings.origins[row, 0]
            anchor, selector, picks = targets.anchors[at], targets.selectors[at], aims.picks[at]
            if anchor.listed:
                rows = (
                    [one.row for one in picks]
                    if picks
                    else [x[anchor.parameter] for x in self._views[pointer].named]
                )
                words = selector.words if selector else f"the {anchor.title}"
                yield words, np.array([anchor.pose(one)[:3] for one in rows]), False
            yield f"the place {targets.words[row]}", aims.places.positions[:, row], True

    def _gaps(self) -> Iterator[Quantity]:
        """Yield how far apart each two things are: in all, seen from above, and in height."""
        relations = self._model.survey.relations
        if relations is None:
            return
        robot = self._task.features[relations.points[0].column]
        length = Feature("gap", unit=robot.kind.unit)
        axes = {axis: Feature(axis, unit=length.unit) for axis in AXES[: 2 + relations.has_height]}
        things = [
            (self._named(Thing(words, axes, tolerance=relations.tolerance)), positions, is_place)
            for words, positions, is_place in {thing[0]: thing for thing in self._things()}.values()
        ]
        # Gaps that are well within the tolerance differ only by chance.
        least = relations.tolerance / 2
        for (one, here, _), (other, there, is_place) in combinations(things, 2):
            is_robot = one == things[0][0]
            if is_place and not is_robot:
                continue
            gaps = here - there
            straight = np.maximum(np.linalg.norm(gaps, axis=1), least)
            yield Quantity(straight, length, f"distance({one}, {other})", plain=not is_place)
            if relations.has_height:
                across = np.maximum(np.hypot(gaps[:, 0], gaps[:, 1]), least)
                from_above = f"hypot({one}.x - {other}.x, {one}.y - {other}.y)"
                yield Quantity(across, length, from_above, plain=is_robot and not is_place)
                yield Quantity(gaps[:, 2], length, f"{one}.z - {other}.z", plain=is_robot and not is_place)
