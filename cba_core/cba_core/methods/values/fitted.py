"""Real values once fitted: plain arrays that need only numpy, so that a frozen file can hold them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

import numpy as np

from cba_core.arrays import Array, squared_distances
from cba_core.enums import Reason
from cba_core.kinds.angle import short_way
from cba_core.kinds.values import State
from cba_core.method import Context, Decision, Model, Wrapper, choices_in
from cba_core.methods.examples import Standardiser
from cba_core.methods.gated import leeway
from cba_core.task.choice import Choice

_NEIGHBOURS = 4  # lessons between which a value may have been averaged
RADIUS = 0.5  # of the circle on which an angle lies, well within the limits of a curve
_LEAST_RADIUS = 0.7 * RADIUS
_AGREEING = 3  # lessons that must agree for a robot to follow them, and not its curve, unasked
_DISTANCES_AT_ONCE = 500_000  # bounds the memory of many decisions


@dataclass(frozen=True, eq=False)
class Kernel:
    """A constant, a plane and smooth bumps, each feature with its own weight in the last two."""

    slopes: Array
    scales: Array
    height: float

    def __call__(self, one: Array, other: Array) -> Array:
        bumps = np.exp(-squared_distances(one * self.scales, other * self.scales) / 2)
        return 1 + (one * self.slopes**2) @ other.T + self.height**2 * bumps

    def own(self, points: Array) -> Array:
        return 1 + np.square(points * self.slopes).sum(axis=1) + self.height**2


@dataclass(frozen=True, eq=False)
class GaussianProcess:
    """A Gaussian process for one parameter. It may run beyond -1 and 1, where the parameter is at its limit."""

    kernel: Kernel
    weights: Array
    root: Array  # of the inverse of the lessons' covariance

    def __call__(self, points: Array, lessons: Array) -> tuple[Array, Array]:
        """Return the value at each point, and by how much it may be off."""
        alike = self.kernel(points, lessons)
        mean = alike @ self.weights
        spread = np.sqrt(np.maximum(self.kernel.own(points) - np.square(alike @ self.root).sum(axis=1), 0))
        value, low, high = np.minimum(np.maximum([mean, mean - spread, mean + spread], -1), 1)
        return value, np.maximum(high - value, value - low)


@dataclass(frozen=True, eq=False)
class Evidence:
    """Holds all lessons of a mode, for a curve that was fitted to a few of them or does not explain them all."""

    points: Array
    values: Array
    exceptions: Array  # the rows that the curve gets wrong, although a lesson near each agrees with it
    slots: Array  # a few values to which all answers keep, if they do and no curve explains them

    def overrule(self, points: Array, values: Array, doubts: Array, tolerances: Array) -> None:
        """Where the lessons are against a value, give the nearest one's. It is in doubt unless its neighbours agree."""
        near = nearest_rows(points, self.points, _AGREEING)
        shown = self.values[near]
        overruled = np.isin(near[:, 0], self.exceptions) & ~agree(values, shown[:, 0], tolerances)
        if len(self.slots):
            overruled |= ~agree(values[:, None], self.slots, tolerances / 2).any(axis=1)
        unanimous = agree(shown, shown[:, :1], tolerances).all(axis=1)
        values[overruled] = shown[overruled, 0]
        doubts[overruled & ~unanimous] = np.inf


def agree(one: Array, other: Array, tolerances: Array) -> Array:
    """Return, for each pair of rows, whether all their values are within the tolerances of each other."""
    return np.asarray((np.abs(one - other) <= tolerances).all(axis=-1))


def nearest_rows(points: Array, lessons: Array, most: int) -> Array:
    """Return the rows of the nearest lessons to each point, nearest first."""
    most = min(most, len(lessons))
    at_once = _DISTANCES_AT_ONCE // len(lessons) + 1
    found = []
    for start in range(0, len(points), at_once):
        distances = squared_distances(points[start : start + at_once], lessons)
        rows = np.argpartition(distances, most - 1, axis=1)[:, :most]
        order = np.take_along_axis(distances, rows, axis=1).argsort(axis=1, kind="stable")
        found.append(np.take_along_axis(rows, order, axis=1))
    return np.concatenate(found)


@dataclass(frozen=True, eq=False)
class Mode:
    """One way of doing an action.

    Its values and tolerances are scaled so that a range is from -1 to 1. An angle has two curves, as x and y.
    """

    label: str  # its name as an action of the discrete model
    action: str
    names: tuple[str, ...]
    ranges: Array  # the lows, and the highs
    tolerances: Array
    points: Array
    values: Array
    curves: tuple[GaussianProcess, ...]
    periods: tuple[float, ...]  # of each parameter, or 0 for one that does not wrap
    evidence: Evidence | None  # the lessons to which the curves give way, if they do not explain them all

    def __call__(self, points: Array) -> tuple[Array, Array]:
        """Return, for each point, the values and the greatest doubt about any of them, in tolerances."""
        values, spreads = np.array([curve(points, self.points) for curve in self.curves]).transpose(1, 2, 0)
        doubts = (spreads / self.tolerances).max(axis=1)
        if len(self.points) > 1:
            self._replace_averages(points, values, doubts)
        for columns in self._columns:
            if len(columns) == 2:
                # A point well inside the circle is an average of directions that have little in common.
                is_averaged = np.hypot(*values[:, columns].T) < _LEAST_RADIUS
                values[is_averaged] = self._nearest_values(points)[is_averaged]
                doubts[is_averaged] = np.inf
        if self.evidence:
            self.evidence.overrule(points, values, doubts, self.tolerances)
        return values, doubts

    def _replace_averages(self, points: Array, values: Array, doubts: Array) -> None:
        """Take the nearest lesson's value where those nearby lie far to both sides, as nobody gave the average."""
        near = np.argsort(squared_distances(points, self.points), axis=1)[:, :_NEIGHBOURS]
        off = (self.values[near] - values[:, None]) / self.tolerances
        all_far = (np.abs(off) > 2).all(axis=1)
        on_both_sides = (off.min(axis=1) < 0) & (off.max(axis=1) > 0)
        between = (all_far & on_both_sides).any(axis=1)
        between &= (doubts > 1) | self._misfits[near].any(axis=1)
        values[between] = self.values[near[between, 0]]
        doubts[between] = np.inf

    @cached_property
    def _misfits(self) -> Array:
        fitted = np.array([curve(self.points, self.points)[0] for curve in self.curves]).T
        return (np.abs(fitted - self.values) > 2 * self.tolerances).any(axis=1)

    def _nearest_values(self, points: Array) -> Array:
        return self.values[nearest_rows(points, self.points, 1)[:, 0]]

    @cached_property
    def _columns(self) -> list[list[int]]:
        """The columns of each parameter."""
        numbers = count()
        return [[next(numbers) for _ in range(2 if period else 1)] for period in self.periods]

    def named(self, values: Array) -> dict[str, float]:
        """Return scaled values by name, each in its parameter's own range."""
        scaled = []
        for columns, period, width in zip(
            self._columns, self.periods, np.ptp(self.ranges, axis=0), strict=True
        ):
            own = values[columns]
            scaled.append(math.atan2(own[1], own[0]) / math.pi * period / width if period else own[0])
        low, high = self.ranges
        held = np.minimum(np.maximum((low + high + np.array(scaled) * (high - low)) / 2, low), high)
        return dict(zip(self.names, held.tolist(), strict=True))

    def off(self, values: Array, choice: Choice) -> float:
        """Return how far a choice is from some scaled values, in tolerances."""
        return self.apart(self.named(values), choice.values) if choice.action == self.action else np.inf

    def apart(self, one: Mapping[str, float], other: Mapping[str, float]) -> float:
        """Return how far two sets of the action's values are from each other, in tolerances."""
        gaps = []
        widths = np.ptp(self.ranges, axis=0)
        for name, columns, period, width in zip(self.names, self._columns, self.periods, widths, strict=True):
            difference = one[name] - other[name]
            if period:
                gap = RADIUS * math.tau * abs(short_way(difference, period)) / period / math.sqrt(2)
            else:
                gap = 2 * abs(difference) / width
            gaps.append(gap / self.tolerances[columns[0]])
        return float(max(gaps))


@dataclass(frozen=True, eq=False)
class ValueModel(Wrapper):
    """Adds the values to the mode that `model` chooses, and also asks where those values are in doubt."""

    model: Model  # which chooses among the modes and the plain actions
    standardise: Standardiser
    modes: tuple[Mode, ...]
    bar: float  # the doubt, in tolerances, above which it asks

    beliefs = Model.beliefs  # those of `model` are in modes, and not in choices

    def decide_all(
        self, states: Sequence[State], autonomy: float, contexts: Sequence[Context]
    ) -> list[Decision]:
        # Holding one mode for long, as in balancing, is no sign of going in circles.
        chosen = self.model.decide_all(states, autonomy, [replace(c, recent=()) for c in contexts])
        wanted = [(d.action, d.rival if d.ask else None) for d in chosen]
        found = self._values(states, wanted)
        bar = self.bar * leeway(autonomy) ** 0.5
        return [
            self._completed(decision, own, choices_in(context.recent)[-1:], bar)
            for decision, own, context in zip(chosen, found, contexts, strict=True)
        ]

    def predict(self, states: Sequence[State]) -> list[Choice]:
        labels = self.model.predict(states)
        found = self._values(states, [(label,) for label in labels])
        return [_choice(label, own) for label, own in zip(labels, found, strict=True)]

    def _values(self, states: Sequence[State], wanted: Sequence[Sequence[str | None]]) -> list["_Found"]:
        points = self.standardise(states)
        found: list[_Found] = [{} for _ in states]
        for mode in self.modes:
            if rows := [row for row, labels in enumerate(wanted) if mode.label in labels]:
                for row, values, doubt in zip(rows, *mode(points[rows]), strict=True):
                    found[row][mode.label] = mode, values, doubt
        return found

    def _completed(self, decision: Decision, found: "_Found", last: Sequence[Choice], bar: float) -> Decision:
        best = decision.action
        reason = decision.reason
        rival: str | None = decision.rival if decision.ask else None
        if reason == Reason.TORN and best in found and rival in found:
            mode, values, _ = found[best]
            other, its_values, _ = found[rival]
            if mode.off(values, _choice(rival, found)) <= 1:
                reason = Reason.CONFIDENT
                rival = None
            elif last and other.off(its_values, last[0]) < mode.off(values, last[0]):
                best, rival = rival, best  # between two good ways, it keeps to the one that it has taken
        if best not in found:
            return replace(decision, rival=_choice(rival, found) if rival else None)
        mode, values, doubt = found[best]
        reason = Reason.TORN if reason == Reason.CONFIDENT and doubt > bar else reason
        confidence = decision.confidence / (1 + min(doubt / bar, 10) ** 2)
        named = mode.named(values)
        return Decision(
            mode.action,
            confidence,
            reason != Reason.CONFIDENT,
            reason,
            _choice(rival, found) if rival else None,
            named,
        )


_Found = dict[str | None, tuple[Mode, Array, float]]  # by label: the values in one state, and the doubt


def _choice(label: str | None, found: _Found) -> Choice:
    if label not in found:
        return Choice(label or "")
    mode, values, _ = found[label]
    return Choice(mode.action, mode.named(values))
