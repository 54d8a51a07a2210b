"""Extra trees that ask when they disagree: what one would try first, kept for comparison."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import sklearn
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier

from cba_core.arrays import Array
from cba_core.methods.baselines.fitted import Trees
from cba_core.methods.baselines.standardised import StandardisedModel
from cba_core.methods.examples import check_positive
from cba_core.methods.parts import ModelAndGate
from cba_core.methods.schema import Schema

_LARGEST = 1e30  # scikit-learn's trees work in single precision


class Ensemble(ModelAndGate):
    """Lets extra trees vote, and asks when they disagree."""

    model = "extra_trees"
    gate = "agreement"


class ExtraTreesModel(StandardisedModel):
    """Fits as many extremely randomised trees as `trees` says."""

    def __init__(self, schema: Schema, seed: int, trees: int = 30) -> None:
        check_positive(trees=trees)
        super().__init__(schema)
        self._seed = seed
        self._trees = trees

    def train(self, points: Array, labels: Array) -> Trees:
        template = ExtraTreeClassifier(random_state=np.random.RandomState(self._seed % 2**32))
        return grow(template, points, labels, self._trees)


def grow(template: DecisionTreeClassifier, points: Array, labels: Array, count: int) -> Trees:
    """Fit `count` trees like the template, and return them as plain arrays."""
    points = np.ascontiguousarray(points.clip(-_LARGEST, _LARGEST), dtype=np.float32)
    with sklearn.config_context(skip_parameter_validation=True, assume_finite=True):
        grown = [template.fit(points, labels, check_input=False).tree_ for _ in range(count)]
    trees = as_arrays(grown)
    counts = trees.values[:, 0]
    return replace(trees, values=counts / counts.sum(axis=1, keepdims=True))


def as_arrays(grown: Sequence[Any]) -> Trees:
    """Return scikit-learn's fitted trees as plain arrays. Their values are by node, output and label."""
    sizes = np.array([tree.node_count for tree in grown])
    roots = np.cumsum(sizes) - sizes
    features, thresholds, values, lefts, rights = (
        np.concatenate([getattr(tree, name) for tree in grown])
        for name in ("feature", "threshold", "value", "children_left", "children_right")
    )
    children = np.column_stack([lefts, rights]) + np.repeat(roots, sizes)[:, None]
    children = np.where(lefts[:, None] < 0, np.arange(len(lefts))[:, None], children)
    return Trees(roots, max(tree.max_depth for tree in grown), features.clip(0), thresholds, children, values)
