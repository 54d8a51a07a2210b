"""The baselines' rules for asking."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import compress

import numpy as np
from scipy.spatial import cKDTree

from cba_core.arrays import Array
from cba_core.errors import InputError, TooFewLessons
from cba_core.method import Lesson
from cba_core.methods.baselines.fitted import ConfidenceGate, DistanceGate
from cba_core.methods.examples import Examples, Standardiser, check_positive, milestone
from cba_core.methods.gated import Predictor, best_two
from cba_core.methods.parts import GatePart, ModelPart
from cba_core.methods.schema import Schema

FOLDS = 3


def _distance_gate(examples: Examples, reach: float, thresholds: Array) -> DistanceGate:
    """Return a gate that asks beyond `reach` times the mean distance between neighbouring lessons, or under a
    threshold.
    """
    standardise = Standardiser.of(examples.schema, examples.states)
    points = standardise(examples.states)
    gap = cKDTree(points).query(points, k=2)[0][:, 1].mean() if len(points) > 1 else 0
    return DistanceGate(standardise, points, float(reach * gap + 1e-9), thresholds)


class AutomaticGate(GatePart):
    """Asks by the automatic thresholds of Confidence-Based Autonomy (Chernova and Veloso, 2009)."""

    def __init__(self, schema: Schema, seed: int, reach: float = 3.0) -> None:
        check_positive(reach=reach)
        self._reach = reach
        self._thresholds = lru_cache(maxsize=2)(partial(_boundary_thresholds, schema))

    def fit(self, examples: Examples, predictor: Predictor, model: ModelPart) -> DistanceGate:
        known = self._thresholds(model, tuple(examples.lessons[: milestone(len(examples.lessons))]))
        thresholds = [[known.get((a, b), 0.0) for b in predictor.actions] for a in predictor.actions]
        return _distance_gate(examples, self._reach, np.array(thresholds))


def _boundary_thresholds(
    schema: Schema, model: ModelPart, lessons: Sequence[Lesson]
) -> dict[tuple[str, str], float]:
    """Return, for each best and second-best action, the mean confidence of held-out points misclassified there."""
    mistakes = defaultdict(list)
    examples = Examples(schema, lessons)
    for fold in range(FOLDS if len(lessons) >= FOLDS else 0):
        held = np.arange(len(lessons)) % FOLDS == fold
        with suppress(TooFewLessons):
            predictor = model.fit_some(examples, ~held)
            tests = list(compress(lessons, held))
            for lesson, belief in zip(tests, predictor([lesson.state for lesson in tests]), strict=True):
                best, second = (predictor.actions[index] for index in best_two(belief))
                if best != lesson.action:
                    mistakes[best, second].append(belief.max())
    return {boundary: float(np.mean(values)) for boundary, values in mistakes.items()}


class AgreementGate(GatePart):
    """Asks when the confidence, which for trees is their share of the vote, is under `agreement`."""

    def __init__(self, schema: Schema, seed: int, agreement: float = 0.7, reach: float = 3.0) -> None:
        check_positive(reach=reach)
        if not 0 <= agreement <= 1:
            raise InputError(f"agreement: expected a number from 0 to 1, got {agreement!r}")
        self._agreement = agreement
        self._reach = reach

    def fit(self, examples: Examples, predictor: Predictor, model: ModelPart) -> DistanceGate:
        thresholds = np.full([len(predictor.actions)] * 2, self._agreement)
        return _distance_gate(examples, self._reach, thresholds)


class UnfamiliarGate(AgreementGate):
    """Asks only in a state that is far from every lesson."""

    def __init__(self, schema: Schema, seed: int, reach: float = 3.0) -> None:
        super().__init__(schema, seed, 0.0, reach)


class ThresholdGate(GatePart):
    """Asks under a confidence that the teacher sets and the autonomy moves, as in the imitation paper."""

    def __init__(self, schema: Schema, seed: int, threshold: float = 0.5) -> None:
        if not 0 < threshold < 1:
            raise InputError(f"threshold: expected a number between 0 and 1, got {threshold!r}")
        self._gate = ConfidenceGate(threshold)

    def fit(self, examples: Examples, predictor: Predictor, model: ModelPart) -> ConfidenceGate:
        return self._gate
