"""Fits the modes of one action that takes values."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cba_core.arrays import Array
from cba_core.method import Lesson
from cba_core.methods.costly import CostlyChoice
from cba_core.methods.examples import Standardiser, milestone
from cba_core.methods.schema import Schema, UniqueNames
from cba_core.methods.values.curves import ProcessFitter
from cba_core.methods.values.evidence import find_evidence
from cba_core.methods.values.fitted import Mode
from cba_core.methods.values.grouping import column_tolerances, in_columns, nearest
from cba_core.methods.values.modes import Modes, find_modes, spread_out
from cba_core.task.action import Action

_MOST_LESSONS = 150  # of one mode; a fit takes their cube
_GROWTH = 1.2  # of the lessons, between two choices of the modes
_STRETCH = 4.0  # of a column's width, by one lesson, after which they are chosen at once


class ModeFitter:
    """Groups an action's lessons into modes, and fits a curve to each parameter in each."""

    def __init__(self, schema: Schema, action: Action, seed: int) -> None:
        self._schema = schema
        self._action = action
        self._seed = seed
        self._found = CostlyChoice(self._find)

    def fit(
        self, lessons: Sequence[Lesson], points: Array, unique: UniqueNames
    ) -> tuple[list[Mode], list[str]]:
        """Return the modes, and the label of the mode that each lesson is in.

        Args:
            lessons: The lessons of this action.
            points: Their standardised states.
            unique: Gives each mode a label that no action has.
        """
        found = self._found(
            lessons[: max(milestone(len(lessons), _GROWTH), _last_stretch(self._schema, lessons))]
        )
        values = in_columns(self._action, [lesson.action for lesson in lessons])
        groups = nearest(values, found.centres)
        modes = {}
        for group in np.unique(groups).tolist():
            label = unique(f"{self._action.name} #{group + 1}")
            own = groups == group
            modes[group] = _mode(label, self._action, found, group, points[own], values[own])
        return list(modes.values()), [modes[group].label for group in groups.tolist()]

    def _find(self, lessons: Sequence[Lesson]) -> Modes:
        states = np.array([lesson.state for lesson in lessons], dtype=float)
        points = Standardiser.of(self._schema, states)(states)
        values = in_columns(self._action, [lesson.action for lesson in lessons])
        return find_modes(points, values, column_tolerances(self._action), self._seed)


def _last_stretch(schema: Schema, lessons: Sequence[Lesson]) -> int:
    """Return the number of the last lesson that made a column several times wider.

    Settings that were chosen before it are for another scale, on which a steep curve passes for a flat one.
    """
    states = np.array([lesson.state for lesson in lessons], dtype=float)
    widths = np.maximum.accumulate(states) - np.minimum.accumulate(states)
    widths = np.maximum(widths, [column.width for column in schema.columns])
    stretched = (widths[1:] > _STRETCH * widths[:-1]).any(axis=1)
    return int(np.flatnonzero(stretched).max(initial=-2)) + 2


def _mode(label: str, action: Action, found: Modes, group: int, points: Array, values: Array) -> Mode:
    """Fit the curves of one mode to its lessons."""
    kept = spread_out(points, _MOST_LESSONS)
    tolerances = column_tolerances(action)
    columns = [
        (ProcessFitter(points[kept], column, tolerance), settings)
        for column, tolerance, settings in zip(
            values[kept].T, tolerances.tolist(), found.settings[group], strict=True
        )
    ]
    mode = Mode(
        label,
        action.name,
        tuple(one.name for one in action.parameters),
        np.array([(one.low, one.high) for one in action.parameters]).T,
        tolerances,
        points[kept],
        values[kept],
        tuple(fitter.curve(settings) for fitter, settings in columns),
        periods=tuple(one.kind.period for one in action.parameters),
        evidence=None,
    )
    left_out = np.transpose([fitter.left_out(settings)[0] for fitter, settings in columns])
    return replace(mode, evidence=find_evidence(mode, points, values, left_out))
