"""Fits what one action points at: a selector for each object, and the targets of each place."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from cba_core.arrays import Array
from cba_core.kinds.member import Member
from cba_core.methods.places.anchors import Anchor
from cba_core.methods.places.candidates import Candidates
from cba_core.methods.places.choosing import Naming, fit_selector, table_of
from cba_core.methods.places.fitted import Pointer, Targets
from cba_core.methods.places.readings import NONE, Readings
from cba_core.methods.places.selector import Selector
from cba_core.methods.places.targets import Grouper, Groups, Pointing
from cba_core.methods.places.wording import reading_in_words
from cba_core.methods.schema import Schema
from cba_core.task.action import Action
from cba_core.task.parameter import Parameter

_MOST_READINGS = 8  # of a target
_UNLIKELY = 0.03  # against the best reading, under which another is dropped
# A plain reading that fits the lessons as well as the best keeps this much say, however odd its offset is.
_LEAST_SAY = 0.25
_FITS = 3.0  # nats
_NEWEST = 150  # lessons of a target, from which it is learned which object it goes with


class PointerFitter:
    """Fits one action's `Pointer`."""

    def __init__(self, schema: Schema, action: Action) -> None:
        self._schema, self._action = schema, action
        self._objects = [one for one in action.parameters if isinstance(one.kind, Member)]
        self.groupers = [
            Grouper(Candidates(schema.columns, action, one)) for one in action.parameters if one.point
        ]
        self._table = cache(lambda column, earlier: table_of(schema, column, self._objects[:earlier]))

    def fit(self, lessons: Sequence[Pointing]) -> tuple[Pointer, list[tuple[int, ...]]]:
        """Return the pointer, and each lesson's target for each place."""
        selectors = tuple(
            self._selector(
                self._column(one),
                at,
                [Naming(state, choice.values, choice.values[one.name]) for state, choice in lessons],
            )
            for at, one in enumerate(self._objects)
        )
        groups = [grouper(lessons) for grouper in self.groupers]
        pointer = Pointer(
            self._action.name,
            tuple(one.name for one in self._action.parameters),
            tuple(one.name for one in self._objects),
            selectors,
            tuple(one.sample for one in self._objects),
            tuple(self._targets(*pair, lessons) for pair in zip(self.groupers, groups, strict=True)),
        )
        return pointer, [tuple(one.members[at] for one in groups) for at in range(len(lessons))]

    def _column(self, parameter: Parameter) -> int:
        return self._schema.names.index(parameter.of or "")

    def _selector(self, column: int, earlier: int, lessons: Sequence[Naming]) -> Selector:
        return fit_selector(*self._table(column, earlier), lessons)

    def _targets(self, grouper: Grouper, groups: Groups, lessons: Sequence[Pointing]) -> Targets:
        candidates = grouper.candidates
        anchors: list[Anchor] = list(candidates.anchors)
        selectors: list[Selector | None] = [None] * len(anchors)
        parts, offsets, weights, words = [], [], [], []
        for target in range(len(groups.counts)):
            rows, own_weights = contenders(grouper, groups, target)
            readings = candidates.readings.only(rows)
            own_offsets = grouper.evidence.offsets(groups.counts[target], groups.sums[target])[rows]
            words += [
                reading_in_words(candidates, row, offset)
                for row, offset in zip(rows, own_offsets, strict=True)
            ]
            own = [lesson for lesson, member in zip(lessons, groups.members, strict=True) if member == target]
            slots = np.arange(len(candidates.anchors))
            for at, anchor in enumerate(candidates.anchors):
                if anchor.listed and not anchor.parameter and readings.uses(at).any():
                    meant = [
                        Naming(state, choice.values, candidates.things(state, choice)[at])
                        for state, choice in own[-_NEWEST:]
                    ]
                    slots[at] = len(anchors)
                    anchors.append(anchor)
                    selectors.append(self._selector(anchor.column, len(self._objects), meant))
            parts.append(_with_slots(readings, slots))
            offsets.append(own_offsets)
            weights.append(own_weights)
        # A list with no selector is in no reading, and stands where the world does.
        used = [
            anchors[0] if one.listed and not (one.parameter or selector) else one
            for one, selector in zip(anchors, selectors, strict=True)
        ]
        starts = np.cumsum([0, *map(len, parts)])
        return Targets(
            candidates.parameter,
            tuple(used),
            tuple(selectors),
            _joined(parts),
            np.vstack(offsets),
            np.hstack(weights),
            tuple(words),
            starts,
        )


def contenders(grouper: Grouper, groups: Groups, target: int) -> tuple[Array, Array]:
    """Return the rows of the readings that may be right for a target, the likeliest first, and their weights."""
    candidates = grouper.candidates
    scores = groups.scores[target]
    weights = np.exp(scores - scores.max())
    scatter = groups.scatter(target)
    fits = scatter <= scatter[scores.argmax()] + _FITS
    for row, reading in enumerate(candidates.rows):
        if (
            fits[row]
            and reading.is_plain
            and (reading.origins[0] != candidates.mover or not candidates.mover)
        ):
            weights[row] = max(weights[row], _LEAST_SAY)
    rows = np.lexsort((-scores, -weights))[:_MOST_READINGS]
    rows = rows[weights[rows] >= _UNLIKELY]
    return rows, weights[rows]


def _with_slots(readings: Readings, slots: Array) -> Readings:
    towards, facing = (np.where(x == NONE, NONE, slots[x]) for x in (readings.towards, readings.facing))
    return replace(readings, origins=slots[readings.origins], towards=towards, facing=facing)


def _joined(parts: Sequence[Readings]) -> Readings:
    names = ("origins", "turned", "towards", "between", "facing")
    return replace(
        parts[0], **{name: np.concatenate([getattr(one, name) for one in parts]) for name in names}
    )
