"""Extra trees that ask when they disagree: the gate that one would try first, kept for comparison."""

from collections.abc import Sequence

import numpy as np
from sklearn.tree import ExtraTreeClassifier

from cba_core.errors import InputError
from cba_core.method import Lesson, Model
from cba_core.methods.baselines.automatic import check_positive
from cba_core.methods.baselines.gate import GatedModel, Neighbours
from cba_core.methods.baselines.trees import Trees
from cba_core.methods.examples import Array, Examples, Standardiser
from cba_core.task import Task


class Ensemble:
    """Asks when a smaller share of the trees than `agreement` vote for the best action."""

    def __init__(
        self, task: Task, seed: int, trees: int = 30, agreement: float = 0.7, reach: float = 3.0
    ) -> None:
        check_positive(trees=trees, reach=reach)
        if not 0 <= agreement <= 1:
            raise InputError(f"agreement: expected a number from 0 to 1, got {agreement!r}")
        self._task, self._seed, self._trees, self._agreement, self._reach = (
            task,
            seed,
            trees,
            agreement,
            reach,
        )

    def fit(self, lessons: Sequence[Lesson]) -> Model:
        examples = Examples.of(self._task, lessons)
        standardise = Standardiser(self._task, examples.states)
        points = standardise(examples.states)
        template = ExtraTreeClassifier(random_state=np.random.RandomState(self._seed % 2**32))
        trees = Trees(template, points, examples.labels, self._trees)

        def votes(rows: Array) -> Array:
            return trees.shares[trees.leaves(rows)].mean(axis=1)

        neighbours = Neighbours(points, self._reach)
        return GatedModel(examples.actions, standardise, votes, neighbours, lambda *_: self._agreement)
