"""Any scikit-learn classifier as the model, by default under the automatic thresholds."""

import warnings
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.base import clone
from sklearn.utils import all_estimators

from cba_core import plugins
from cba_core.arrays import Array
from cba_core.errors import Failure, InputError, TooFewLessons, unknown
from cba_core.methods.baselines.standardised import StandardisedModel
from cba_core.methods.parts import MODELS, ModelAndGate
from cba_core.methods.schema import Schema

_ENOUGH = 20  # lessons for each action, from which a classifier must be able to learn


class Estimator(ModelAndGate):
    """Fits a scikit-learn classifier, and asks by the automatic thresholds."""

    model = "sklearn"
    gate = "automatic"


class EstimatorModel(StandardisedModel):
    """Fits any scikit-learn classifier.

    `classifier` is an estimator, something that makes one from `parameters`, or a name for either.
    """

    def __init__(
        self, schema: Schema, seed: int, classifier: Any = None, parameters: Mapping[str, Any] | None = None
    ) -> None:
        super().__init__(schema)
        self._name = classifier or "LogisticRegression"
        source = _find(self._name)
        actions = max(len(schema.actions), 2)
        self._enough = _ENOUGH * actions
        try:
            made = hasattr(source, "fit") and not isinstance(source, type)
            self._estimator = (
                clone(source).set_params(**parameters or {}) if made else source(**parameters or {})
            )
            # In a pipeline, each step has a seed of its own.
            unseeded = [
                k for k, v in self._estimator.get_params().items() if k.endswith("random_state") and v is None
            ]
            self._estimator.set_params(**dict.fromkeys(unseeded, seed % 2**32))
            # Find a bad parameter now, not after the first demonstrations.
            points = np.random.default_rng(0).normal(size=(self._enough, len(schema.columns)))
            self._fit(points, np.arange(self._enough) % actions)
        except (TypeError, ValueError, AttributeError) as error:
            raise InputError(f"classifier {self._name}: {error}") from None

    def train(self, points: Array, labels: Array) -> Callable[[Array], Array]:
        try:
            return self._fit(points, labels)
        except (ValueError, IndexError, np.linalg.LinAlgError) as error:
            # Some need more examples than there are yet: five, for the nearest five neighbours.
            kind = TooFewLessons if len(labels) < self._enough else Failure
            raise kind(f"classifier {self._name} cannot learn from {len(labels)} lessons: {error}") from None

    def _fit(self, points: Array, labels: Array) -> Callable[[Array], Array]:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            classify = partial(_confidences, clone(self._estimator).fit(points, labels))
            classify(points[:1])
        return classify


def _find(classifier: Any) -> Any:
    if type(classifier) is not str:
        return plugins.load("model", classifier) if isinstance(classifier, str) else classifier
    # A plain name is looked up, never imported, so that a frozen file cannot run code.
    classes = dict(all_estimators(type_filter="classifier"))
    name = classifier.rpartition(".")[2] if classifier.startswith("sklearn.") else classifier
    if name not in classes:
        raise InputError(unknown("classifier", classifier, [*MODELS, *classes]))
    return classes[name]


def _confidences(fitted: Any, rows: Array) -> Array:
    if hasattr(fitted, "predict_proba"):
        return np.nan_to_num(fitted.predict_proba(rows))
    if not hasattr(fitted, "decision_function"):
        return np.eye(len(fitted.classes_))[fitted.predict(rows)]
    scores = fitted.decision_function(rows)
    return softmax(np.column_stack([-scores, scores]) if scores.ndim == 1 else scores, axis=1)
