"""The scalability paper's method: a one-against-one RBF SVM."""

from itertools import combinations

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from cba_core.arrays import Array
from cba_core.methods.baselines.fitted import PairwiseSvm
from cba_core.methods.baselines.standardised import StandardisedModel
from cba_core.methods.examples import check_positive
from cba_core.methods.parts import ModelAndGate
from cba_core.methods.schema import Schema


class Svm(ModelAndGate):
    """Fits an SVM, and asks in an unfamiliar state."""

    model = "svm"
    gate = "unfamiliar"  # with the automatic thresholds, a fleet never stops asking


class SvmModel(StandardisedModel):
    """Fits a one-against-one SVM with an RBF kernel.

    `c` is the SVM's penalty, and `gamma` its kernel's sharpness times the number of features.
    """

    def __init__(self, schema: Schema, seed: int, c: float = 100.0, gamma: float = 3.0) -> None:
        check_positive(c=c, gamma=gamma)
        super().__init__(schema)
        self._c = c
        self._gamma = gamma / len(schema.columns)

    def train(self, points: Array, labels: Array) -> PairwiseSvm:
        # States and options have been checked already, and checking again takes longer than a small fit.
        with config_context(assume_finite=True, skip_parameter_validation=True):
            return as_pairwise(SVC(C=self._c, gamma=self._gamma).fit(points, labels))


def as_pairwise(svc: SVC) -> PairwiseSvm:
    """Return scikit-learn's fitted SVM as plain arrays."""
    count = len(svc.classes_)
    owner = np.repeat(np.arange(count), svc.n_support_)
    # scikit-learn flips the sign when there are only two classes.
    sign = -1.0 if count == 2 else 1.0
    weights = np.zeros((len(owner), count, count))
    offsets = np.diag(np.full(count, np.inf))
    for (a, b), offset in zip(combinations(range(count), 2), svc.intercept_, strict=True):
        own = sign * (svc.dual_coef_[b - 1] * (owner == a) + svc.dual_coef_[a] * (owner == b))
        weights[:, a, b], weights[:, b, a] = own, -own
        offsets[a, b], offsets[b, a] = sign * offset, -sign * offset
    return PairwiseSvm(svc.gamma, svc.support_vectors_, weights, offsets)
