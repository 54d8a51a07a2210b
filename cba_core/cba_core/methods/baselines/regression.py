"""What one would otherwise use for an action with real values."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.neural_network import MLPRegressor

from cba_core.arrays import Array, squared_distances
from cba_core.enums import Reason
from cba_core.errors import InputError, unknown
from cba_core.kinds.values import State
from cba_core.method import NO_CONTEXT, Context, Decision, Lesson, Model
from cba_core.methods.default.model import Default
from cba_core.methods.examples import Standardiser, check_positive, milestone
from cba_core.methods.gated import leeway
from cba_core.methods.values.grouping import scaled
from cba_core.task import Task
from cba_core.task.action import Action
from cba_core.task.choice import Choice

# For some points: the values, from -1 to 1, and the doubt about each point.
Guess = Callable[[Array], tuple[Array, Array]]
_TUNED_ON = 150  # lessons


def _only_action(task: Task) -> Action:
    if len(task.actions) > 1 or not task.parameters:
        raise InputError("this method is for a task with one action, which has parameters")
    return task.action(task.actions[0])


class Regression:
    """`gp` asks by its variance and `trees` by their spread, each in tolerances. `network` asks by the distance to
    the nearest lesson, in standard deviations, as CRSAIL does (arXiv 2512.00453).
    """

    takes_values = True

    def __init__(self, task: Task, seed: int, model: str = "gp", threshold: float = 1.0) -> None:
        models = {"gp": self._gp, "trees": self._trees, "network": self._network}
        if model not in models:
            raise InputError(unknown("model", model, models))
        check_positive(threshold=threshold)
        self._task, self._action, self._seed = task, _only_action(task), seed
        self._fit, self._threshold = models[model], threshold
        self._tolerances = np.array([2 * p.tolerance / (p.high - p.low) for p in self._action.parameters])
        self._tuned: tuple[Sequence[Lesson], Any] = (), None

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            return _Model(self._action, self._arrays(lessons)[0], self._fit(lessons), self._threshold)

    def _arrays(self, lessons: Sequence[Lesson]) -> tuple[Standardiser, Array, Array]:
        states = np.array([lesson.state for lesson in lessons], dtype=float)
        standardise = Standardiser.of(self._task, states)
        return standardise, standardise(states), scaled(self._action, [lesson.action for lesson in lessons])

    def _gp(self, lessons: Sequence[Lesson]) -> Guess:
        if (early := lessons[: milestone(len(lessons), 1.2)]) != self._tuned[0]:
            _, points, values = self._arrays(early)
            step = len(points) // _TUNED_ON + 1
            kernel = ConstantKernel(1, (0.1, 30)) * RBF(np.ones(points.shape[1]), (0.1, 30)) + WhiteKernel(
                0.01, (1e-4, 0.3)
            )
            self._tuned = early, GaussianProcessRegressor(kernel).fit(points[::step], values[::step]).kernel_
        kernel, (_, points, values) = self._tuned[1], self._arrays(lessons)
        process = GaussianProcessRegressor(kernel.k1, alpha=kernel.k2.noise_level, optimizer=None).fit(
            points, values
        )

        def guess(points: Array) -> tuple[Array, Array]:
            mean, deviation = (x.reshape(len(points), -1) for x in process.predict(points, return_std=True))
            return mean, (deviation / self._tolerances).max(axis=1)

        return guess

    def _trees(self, lessons: Sequence[Lesson]) -> Guess:
        _, points, values = self._arrays(lessons)
        trees = ExtraTreesRegressor(30, random_state=self._seed).fit(points, _squeezed(values)).estimators_

        def guess(points: Array) -> tuple[Array, Array]:
            single = points.astype(np.float32)
            votes = np.array(
                [tree.predict(single, check_input=False).reshape(len(points), -1) for tree in trees]
            )
            # Trees that have seen only a few lessons agree everywhere.
            doubts = (votes.std(axis=0) / self._tolerances).max(axis=1) if len(lessons) > 10 else np.inf
            return votes.mean(axis=0), doubts + np.zeros(len(points))

        return guess

    def _network(self, lessons: Sequence[Lesson]) -> Guess:
        _, shown, values = self._arrays(lessons)
        network = MLPRegressor(
            hidden_layer_sizes=(32, 32), solver="lbfgs", alpha=0.01, max_iter=100, random_state=self._seed
        )
        network.fit(shown, _squeezed(values))

        def guess(points: Array) -> tuple[Array, Array]:
            gaps = np.sqrt(squared_distances(points, shown).min(axis=1).clip(0) / shown.shape[1])
            return network.predict(points).reshape(len(points), -1), gaps

        return guess


def _squeezed(values: Array) -> Array:
    return values[:, 0] if values.shape[1] == 1 else values


@dataclass(frozen=True, eq=False)
class _Model(Model):
    action: Action
    standardise: Standardiser
    guess: Guess
    threshold: float

    def decide_all(
        self, states: Sequence[State], autonomy: float, contexts: Sequence[Context]
    ) -> list[Decision]:
        decisions, bar = [], self.threshold * leeway(autonomy) ** 0.5
        values, doubts = self.guess(self.standardise(states))
        for row, doubt in zip(values.tolist(), doubts.tolist(), strict=True):
            pairs = zip(self.action.parameters, row, strict=True)
            named = {p.name: p.held((p.low + p.high + x * (p.high - p.low)) / 2) for p, x in pairs}
            reason = Reason.TORN if doubt > bar else Reason.CONFIDENT
            decisions.append(Decision(self.action.name, 1 / (1 + doubt), doubt > bar, reason, None, named))
        return decisions

    def predict(self, states: Sequence[State]) -> list[Choice]:
        return [d.choice or Choice("") for d in self.decide_all(states, 1.0, [NO_CONTEXT] * len(states))]


class Bins:
    """The default method on a few levels of each parameter. The first 27 mixes that are shown are its actions."""

    takes_values = True

    def __init__(self, task: Task, seed: int, levels: int = 5) -> None:
        if levels < 2:
            raise InputError(f"levels: expected 2 or more, got {levels}")
        self._task, self._action, self._seed, self._levels = task, _only_action(task), seed, levels

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        values = scaled(self._action, [lesson.action for lesson in lessons])
        rounded = np.round((values + 1) / 2 * (self._levels - 1)) / (self._levels - 1)
        mixes = np.array(list(dict.fromkeys(map(tuple, rounded.tolist())))[:27])
        parameters = self._action.parameters
        choices = [
            self._action.choice(
                {p.name: p.low + x * (p.high - p.low) for p, x in zip(parameters, mix, strict=True)}
            )
            for mix in mixes
        ]
        labels = squared_distances(rounded, mixes).argmin(axis=1)
        method = Default(Task(self._task.features, list(map(str, range(len(mixes))))), self._seed)
        return _Binned(
            method.fit([replace(x, action=Choice(str(at))) for x, at in zip(lessons, labels, strict=True)]),
            choices,
        )


@dataclass(frozen=True, eq=False)
class _Binned(Model):
    model: Model
    choices: Sequence[Choice]

    def decide_all(
        self, states: Sequence[State], autonomy: float, contexts: Sequence[Context]
    ) -> list[Decision]:
        decisions = self.model.decide_all(states, autonomy, [NO_CONTEXT] * len(states))
        chosen = (self.choices[int(decision.action or 0)] for decision in decisions)
        return [Decision.of(c, d.confidence, d.ask, d.reason) for d, c in zip(decisions, chosen, strict=True)]

    def predict(self, states: Sequence[State]) -> list[Choice]:
        return [self.choices[int(label)] for label in self.model.predict(states)]
