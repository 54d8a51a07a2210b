"""What one would otherwise use for an action with real values."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel
from sklearn.neural_network import MLPRegressor

from cba_core.arrays import Array, squared_distances
from cba_core.errors import InputError, unknown
from cba_core.method import Lesson, Model
from cba_core.methods.baselines.ensemble import as_arrays
from cba_core.methods.baselines.fitted_regression import (
    BinModel,
    NetworkRegressor,
    ProcessRegressor,
    RegressionModel,
    Regressor,
    TreeRegressor,
)
from cba_core.methods.default.model import Default
from cba_core.methods.examples import Standardiser, check_positive, milestone
from cba_core.methods.schema import Schema
from cba_core.methods.values.grouping import scaled
from cba_core.task.action import Action
from cba_core.task.choice import Choice

_TUNED_ON = 150  # lessons
_FEW = 10  # lessons, after which trees still agree everywhere
_MOST_BINS = 27


def _only_action(schema: Schema) -> Action:
    if len(schema.actions) > 1 or not schema.valued or schema.task.points_at_things:
        raise InputError("this method is for a task with one action, whose parameters are real values")
    return schema.valued[schema.actions[0]]


class Regression:
    """Fits one regressor to the values of a task's only action.

    `gp` asks by its variance and `trees` by their spread, each in tolerances. `network` asks by the distance to the
    nearest lesson, in standard deviations, as CRSAIL does (arXiv 2512.00453).
    """

    takes_schema = True
    takes_values = True

    def __init__(self, schema: Schema, seed: int, model: str = "gp", threshold: float = 1.0) -> None:
        models = {"gp": self._gp, "trees": self._trees, "network": self._network}
        if model not in models:
            raise InputError(unknown("model", model, models))
        check_positive(threshold=threshold)
        self._schema = schema
        self._action = _only_action(schema)
        self._seed = seed
        self._fit = models[model]
        self._threshold = threshold
        self._tolerances = np.array([2 * p.tolerance / (p.high - p.low) for p in self._action.parameters])
        self._tuned: tuple[Sequence[Lesson], Any] = (), None

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            return RegressionModel(
                self._action, self._arrays(lessons)[0], self._fit(lessons), self._threshold
            )

    def _arrays(self, lessons: Sequence[Lesson]) -> tuple[Standardiser, Array, Array]:
        states = np.array([lesson.state for lesson in lessons], dtype=float)
        standardise = Standardiser.of(self._schema, states)
        return standardise, standardise(states), scaled(self._action, [lesson.action for lesson in lessons])

    def _gp(self, lessons: Sequence[Lesson]) -> Regressor:
        kernel = self._tuned_kernel(lessons[: milestone(len(lessons), 1.2)])
        _, points, values = self._arrays(lessons)
        smooth = kernel.k1
        noise = kernel.k2
        process = GaussianProcessRegressor(smooth, alpha=noise.noise_level, optimizer=None).fit(
            points, values
        )
        return ProcessRegressor(
            height=float(smooth.k1.constant_value),
            lengths=np.atleast_1d(smooth.k2.length_scale),
            points=points,
            weights=process.alpha_,
            whiten=np.linalg.inv(process.L_),
            tolerances=self._tolerances,
        )

    def _tuned_kernel(self, lessons: Sequence[Lesson]) -> Any:
        if lessons != self._tuned[0]:
            _, points, values = self._arrays(lessons)
            step = len(points) // _TUNED_ON + 1
            smooth = ConstantKernel(1, (0.1, 30)) * RBF(np.ones(points.shape[1]), (0.1, 30))
            process = GaussianProcessRegressor(smooth + WhiteKernel(0.01, (1e-4, 0.3)))
            self._tuned = lessons, process.fit(points[::step], values[::step]).kernel_
        return self._tuned[1]

    def _trees(self, lessons: Sequence[Lesson]) -> Regressor:
        _, points, values = self._arrays(lessons)
        forest = ExtraTreesRegressor(30, random_state=self._seed).fit(points, _squeezed(values))
        trees = as_arrays([tree.tree_ for tree in forest.estimators_])
        trees = replace(trees, values=trees.values[:, :, 0])
        return TreeRegressor(trees, self._tolerances, has_few_lessons=len(lessons) <= _FEW)

    def _network(self, lessons: Sequence[Lesson]) -> Regressor:
        _, points, values = self._arrays(lessons)
        network = MLPRegressor(
            hidden_layer_sizes=(32, 32), solver="lbfgs", alpha=0.01, max_iter=100, random_state=self._seed
        )
        network.fit(points, _squeezed(values))
        return NetworkRegressor(tuple(network.coefs_), tuple(network.intercepts_), points)


def _squeezed(values: Array) -> Array:
    return values[:, 0] if values.shape[1] == 1 else values


class Bins:
    """Fits the default method to a few levels of each parameter. The first 27 mixes that are shown are its actions."""

    takes_schema = True
    takes_values = True

    def __init__(self, schema: Schema, seed: int, levels: int = 5) -> None:
        if levels < 2:
            raise InputError(f"levels: expected 2 or more, got {levels}")
        self._schema = schema
        self._action = _only_action(schema)
        self._seed = seed
        self._levels = levels

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        values = scaled(self._action, [lesson.action for lesson in lessons])
        rounded = np.round((values + 1) / 2 * (self._levels - 1)) / (self._levels - 1)
        mixes = np.array(list(dict.fromkeys(map(tuple, rounded.tolist())))[:_MOST_BINS])
        parameters = self._action.parameters
        choices = [
            self._action.choice(
                {p.name: p.low + x * (p.high - p.low) for p, x in zip(parameters, mix, strict=True)}
            )
            for mix in mixes
        ]
        labels = squared_distances(rounded, mixes).argmin(axis=1)
        method = Default(self._schema.with_labels(map(str, range(len(mixes)))), self._seed)
        return BinModel(
            method.fit([replace(x, action=Choice(str(at))) for x, at in zip(lessons, labels, strict=True)]),
            tuple(choices),
        )
