"""Any scikit-learn classifier, named in the session file, under the automatic thresholds."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.utils import all_estimators

from cba_core.errors import InputError, unknown
from cba_core.methods.baselines.automatic import AutomaticThresholds
from cba_core.methods.baselines.gate import Classifier
from cba_core.methods.examples import Array
from cba_core.task import Task


class Estimator(AutomaticThresholds):
    """`classifier` is the name of a class in scikit-learn, and `parameters` are its arguments."""

    def __init__(
        self,
        task: Task,
        seed: int,
        classifier: str = "LogisticRegression",
        parameters: Mapping[str, Any] | None = None,
        reach: float = 3.0,
    ) -> None:
        super().__init__(task, reach)
        # Names are looked up, never imported, so that a session file cannot run code.
        classes = dict(all_estimators(type_filter="classifier"))
        name = classifier.rpartition(".")[2] if classifier.startswith("sklearn.") else classifier
        if name not in classes:
            raise InputError(unknown("classifier", classifier, classes))
        try:
            self._estimator = classes[name](**(parameters or {}))
            if self._estimator.get_params().get("random_state", 0) is None:
                self._estimator.set_params(random_state=seed % 2**32)
            # Find a bad parameter now, not after the first demonstrations.
            labels = np.arange(20 * max(len(task.actions), 2)) % max(len(task.actions), 2)
            self._fit(np.random.default_rng(0).normal(size=(len(labels), len(task.features))), labels)
        except (TypeError, ValueError) as error:
            raise InputError(f"classifier {name}: {error}") from None

    def train(self, points: Array, labels: Array) -> Classifier:
        try:
            return self._fit(points, labels)
        except (ValueError, IndexError, np.linalg.LinAlgError):
            # Some classifiers need more examples than there are yet, five for the nearest five neighbours.
            return DummyClassifier().fit(points, labels).predict_proba

    def _fit(self, points: Array, labels: Array) -> Classifier:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            fitted = clone(self._estimator).fit(points, labels)

            def classify(rows: Array) -> Array:
                if hasattr(fitted, "predict_proba"):
                    return np.nan_to_num(fitted.predict_proba(rows))
                if not hasattr(fitted, "decision_function"):
                    return np.eye(len(fitted.classes_))[fitted.predict(rows)]
                scores = fitted.decision_function(rows)
                return softmax(np.column_stack([-scores, scores]) if scores.ndim == 1 else scores, axis=1)

            classify(points[:1])
        return classify
