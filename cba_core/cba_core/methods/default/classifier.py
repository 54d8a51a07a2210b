"""The default method's model as a scikit-learn classifier."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import validation
from sklearn.utils.multiclass import check_classification_targets

from cba_core.arrays import Array
from cba_core.methods.default.committee import USUAL_MEMBERS
from cba_core.methods.default.committee.vote import fit_committee


class Classifier(ClassifierMixin, BaseEstimator):
    """The committee, with nothing declared about the features."""

    def __init__(
        self, members: Sequence[str] = USUAL_MEMBERS, derive: bool = True, random_state: int = 0
    ) -> None:
        self.members, self.derive, self.random_state = members, derive, random_state

    def fit(self, X: Any, y: Any) -> "Classifier":
        points, y = _validate(self, X, y, dtype=float)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        ranges, count = np.zeros(points.shape[1]), len(self.classes_)
        self.committee_, _ = fit_committee(
            points, labels, ranges, count, self.members, self.random_state, self.derive
        )
        return self

    def predict_proba(self, X: Any) -> Array:
        validation.check_is_fitted(self)
        return self.committee_(_validate(self, X, dtype=float, reset=False))

    def predict(self, X: Any) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


# scikit-learn 1.6 turned the method into a function.
_validate = getattr(validation, "validate_data", None) or BaseEstimator._validate_data
