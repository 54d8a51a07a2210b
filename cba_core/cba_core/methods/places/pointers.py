"""Fits what one action points at: a selector for each object, and the targets of each place."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from cba_core.arrays import Array
from cba_core.methods.places.candidates import Candidates
from cba_core.methods.places.choosing import SEARCHED, Naming, fit_selector
from cba_core.methods.places.fitted import Pointer
from cba_core.methods.places.grouping import Grouper, Groups, Pointing
from cba_core.methods.places.readings import Readings
from cba_core.methods.places.selector import Selector
from cba_core.methods.places.table_columns import table_of
from cba_core.methods.places.targets import Targets
from cba_core.methods.places.wording import reading_in_words
from cba_core.methods.schema import Schema
from cba_core.task.action import Action
from cba_core.task.words.nouns import singular

_MOST_READINGS = 8  # of a target
_UNLIKELY = 0.03  # against the best reading, under which another is dropped
# A plain reading that fits the lessons as well as the best keeps this much say, however odd its offset is.
_LEAST_SAY = 0.25
_FITS = 3.0  # nats


class _Target(NamedTuple):
    """Holds one target's readings, the likeliest first, and a selector for each list that they go with."""

    rows: Array
    offsets: Array
    weights: Array
    selectors: dict[int, Selector]  # by anchor


class PointerFitter:
    """Fits one action's `Pointer`."""

    def __init__(self, schema: Schema, action: Action) -> None:
        self._schema, self._action = schema, action
        self._objects = [one for one in action.parameters if one.of]
        self._groupers = [
            Grouper(Candidates(schema.columns, action, one)) for one in action.parameters if one.point
        ]
        self._table = cache(lambda column, earlier: table_of(schema, column, self._objects[:earlier]))
        self._latest: dict[object, tuple[Sequence[Naming], Selector]] = {}

    def fit(self, lessons: Sequence[Pointing]) -> tuple[Pointer, list[tuple[int, ...]]]:
        """Return the pointer, and each lesson's target for each place."""
        selectors = []
        for at, parameter in enumerate(self._objects):
            meant = [
                Naming(state, one.values, one.values[parameter.name]) for state, one in lessons[-SEARCHED:]
            ]
            selectors.append(
                self._selector(parameter.name, self._schema.names.index(parameter.of or ""), at, meant)
            )
        groups = [grouper(lessons) for grouper in self._groupers]
        pointer = Pointer(
            action=self._action.name,
            order=tuple(one.name for one in self._action.parameters),
            objects=tuple(one.name for one in self._objects),
            selectors=tuple(selectors),
            stand_ins=tuple(one.sample for one in self._objects),
            targets=tuple(self._targets(*pair, lessons) for pair in zip(self._groupers, groups, strict=True)),
        )
        return pointer, [tuple(one.members[at] for one in groups) for at in range(len(lessons))]

    def _selector(self, key: object, column: int, earlier: int, lessons: Sequence[Naming]) -> Selector:
        """Return the selector for some lessons. The last one under each key is kept, since most do not change."""
        latest = self._latest.get(key)
        if latest is None or latest[0] != lessons:
            noun = singular(self._schema.columns[column].title)
            latest = self._latest[key] = lessons, fit_selector(*self._table(column, earlier), noun, lessons)
        return latest[1]

    def _targets(self, grouper: Grouper, groups: Groups, lessons: Sequence[Pointing]) -> Targets:
        candidates = grouper.candidates
        targets = [self._target(grouper, groups, at, lessons) for at in range(len(groups.counts))]
        # Each target picks its own object of a list, which then is a further anchor.
        anchors = [candidates.anchors[0] if one.needs_selector else one for one in candidates.anchors]
        selectors: list[Selector | None] = [None] * len(anchors)
        readings, names, words = [], [], []
        for target in targets:
            slots = np.arange(len(candidates.anchors))
            for at, selector in target.selectors.items():
                slots[at] = len(anchors)
                anchors.append(candidates.anchors[at])
                selectors.append(selector)
            readings.append(candidates.readings.only(target.rows).with_anchors(slots))
            things = {at: selector.words for at, selector in target.selectors.items()}
            for row, offset in zip(target.rows.tolist(), target.offsets, strict=True):
                names.append(candidates.names[row])
                words.append(reading_in_words(candidates, row, offset, things))
        return Targets(
            parameter=candidates.parameter,
            anchors=tuple(anchors),
            selectors=tuple(selectors),
            readings=Readings.joined(readings),
            offsets=np.vstack([one.offsets for one in targets]),
            weights=np.hstack([one.weights for one in targets]),
            names=tuple(names),
            words=tuple(words),
            starts=np.cumsum([0, *map(len, readings)]),
        )

    def _target(self, grouper: Grouper, groups: Groups, target: int, lessons: Sequence[Pointing]) -> _Target:
        candidates = grouper.candidates
        rows, weights = _contenders(candidates, groups.scores[target], groups.scatter(target))
        offsets = grouper.evidence.offsets(groups.counts[target], groups.sums[target])[rows]
        own = [lesson for lesson, member in zip(lessons, groups.members, strict=True) if member == target]
        selectors = {}
        for at, anchor in enumerate(candidates.anchors):
            if anchor.needs_selector and candidates.readings.only(rows).uses(at).any():
                meant = [
                    Naming(x, choice.values, candidates.thing(at, x, choice)) for x, choice in own[-SEARCHED:]
                ]
                key = candidates.parameter.name, target, at
                selectors[at] = self._selector(key, anchor.column, len(self._objects), meant)
        return _Target(rows, offsets, weights, selectors)


def _contenders(candidates: Candidates, scores: Array, scatter: Array) -> tuple[Array, Array]:
    """Return the rows of the readings that may be right for a target, the likeliest first, and their weights."""
    weights = np.exp(scores - scores.max())
    fits = scatter <= scatter[scores.argmax()] + _FITS
    weights = np.where(fits & candidates.obvious, np.maximum(weights, _LEAST_SAY), weights)
    rows = np.lexsort((-scores, -weights))[:_MOST_READINGS]
    rows = rows[weights[rows] >= _UNLIKELY]
    return rows, weights[rows]
