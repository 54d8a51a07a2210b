"""What the rules of a policy that points are made of: its ways of pointing, and how things lie to each other."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from cba_core.arrays import Array
from cba_core.explain.quantity import Quantity, Span
from cba_core.kinds.member import Member
from cba_core.kinds.values import State
from cba_core.methods.places.fitted import Option, PlaceModel, Pointer, View
from cba_core.methods.places.wording import length_in_words
from cba_core.task import Task
from cba_core.task.feature import Feature

_CLOSE = 4  # tolerances, within which one thing is said to be over another


@dataclass(frozen=True, eq=False)
class Gap(Quantity):
    """A quantity that says how far apart two things are: `across` the table, in `height`, or else in all."""

    one: str = ""
    other: str = ""
    across: bool = False
    height: bool = False
    tolerance: float = 0.0

    def words(self, span: Span, after: Quantity | None = None) -> str:
        if not span.bounded:
            return f"{self.other} is {'not ' if span.missing else ''}there"
        low, high = (self._length(abs(end)) if math.isfinite(end) else "" for end in (span.low, span.high))
        if self.height:
            over, under = (self._height(end) for end in (span.low, span.high))
            bounds = [f"higher than {over}"] * bool(low) + [f"no higher than {under}"] * bool(high)
            return f"{self.one} is {' and '.join(bounds)}"
        if self.across and not (low and high) and min(abs(span.low), span.high) <= _CLOSE * self.tolerance:
            return f"{self.one} is {'not ' if low else ''}over {self.other} (within {low or high})"
        amount = (
            f"{low} to {high} from" if low and high else f"over {low} from" if low else f"within {high} of"
        )
        return f"{self.one} is {amount} {self.other}{', seen from above' if self.across else ''}"

    def _length(self, length: float) -> str:
        return length_in_words(length, self.feature.unit, self.tolerance)

    def _height(self, height: float) -> str:
        side = "above" if height > 0 else "below"
        return f"{self._length(abs(height))} {side} {self.other}" if math.isfinite(height) else ""


class Pointing:
    """Holds what a policy that points does in some states.

    `labels` has an index into `phrases` for each state, such as that of "reach 10 cm above the puck".
    """

    def __init__(self, task: Task, model: PlaceModel, states: Sequence[State]) -> None:
        self._task, self._model, self._states = task, model, states
        described, self._views = model.survey(states)
        names = [*task.actions, *(option.label for option in model.options)]
        self.labels = np.array([names.index(one.action) for one in model.model.predict(described)])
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
                noun = f"{parameter.label or parameter.name} to {pointer.action}"
                for attribute, values in zip(attributes, np.array(rows).T, strict=True):
                    yield Quantity(values, attribute, "", kind=noun, subject=f"the {noun}")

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

    def _gaps(self) -> Iterator[Gap]:
        relations = self._model.survey.relations
        if relations is None:
            return
        robot = self._task.features[relations.points[0].column]
        length = Feature("gap", unit=robot.kind.unit)
        things = list({thing[0]: thing for thing in self._things()}.values())
        for (one, here, _), (other, there, is_place) in combinations(things, 2):
            if is_place and one != things[0][0]:
                continue
            gaps = here - there
            sorts = [(np.linalg.norm(gaps, axis=1), False, False)]
            if relations.has_height:
                sorts += [(np.hypot(gaps[:, 0], gaps[:, 1]), True, False), (gaps[:, 2], False, True)]
            for values, across, height in sorts:
                is_plain = not is_place and (one == things[0][0] or not (across or height))
                yield Gap(
                    values,
                    length,
                    "",
                    plain=is_plain,
                    one=one,
                    other=other,
                    across=across,
                    height=height,
                    tolerance=relations.tolerance,
                )
