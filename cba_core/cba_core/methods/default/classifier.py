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
    """Classifies by the default method's committee, with nothing declared about the features.

    Args:
        members: Which of `trees`, `curves`, `bumps` and `lines` vote.
        derive: Whether trees may also split on a comparison of two features, or on the extreme of a run of them.
        random_state: The seed of the search for trees.
    """

    def __init__(
        self, members: Sequence[str] = USUAL_MEMBERS, derive: bool = True, random_state: int = 0
    ) -> None:
        self.members = members
        self.derive = derive
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> "Classifier":
        """Fit the labels `y` to the rows of numbers `X`, and return the classifier."""
        points, y = _validate(self, X, y, dtype=float)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        ranges = np.zeros(points.shape[1])
        count = len(self.classes_)
        self.committee_, _ = fit_committee(
            points, labels, ranges, count, self.members, self.random_state, self.derive
        )
        return self

    def predict_proba(self, X: Any) -> Array:
        """Return, for each row of `X`, the probability of each of `classes_`."""
        validation.check_is_fitted(self)
        return self.committee_(_validate(self, X, dtype=float, reset=False))

    def predict(self, X: Any) -> Array:
        """Return the likeliest class for each row of `X`."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


# scikit-learn 1.6 turned the method into a function.
_validate = getattr(validation, "validate_data", None) or BaseEstimator._validate_data
