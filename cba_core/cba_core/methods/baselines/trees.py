"""scikit-learn's trees as flat arrays, in which all trees take each step together."""

import numpy as np
import sklearn
from sklearn.tree import DecisionTreeClassifier

from cba_core.methods.examples import Array

_LARGEST = 1e30  # scikit-learn's trees work in single precision


class Trees:
    def __init__(self, template: DecisionTreeClassifier, points: Array, labels: Array, count: int):
        """Grow `count` trees. The labels are 0, 1, ..., and each occurs."""
        points = np.ascontiguousarray(points.clip(-_LARGEST, _LARGEST), dtype=np.float32)
        with sklearn.config_context(skip_parameter_validation=True, assume_finite=True):
            grown = [template.fit(points, labels, check_input=False).tree_ for _ in range(count)]
        sizes = np.array([tree.node_count for tree in grown])
        self.roots = np.cumsum(sizes) - sizes
        self.depth = max(tree.max_depth for tree in grown)
        self.features = np.concatenate([tree.feature for tree in grown]).clip(0)
        self.thresholds = np.concatenate([tree.threshold for tree in grown])
        values = np.concatenate([tree.value[:, 0] for tree in grown])
        self.shares = values / values.sum(axis=1, keepdims=True)
        children = np.column_stack(
            [
                np.concatenate([getattr(tree, f"children_{side}") for tree in grown])
                for side in ("left", "right")
            ]
        )
        is_leaf = children[:, 0] < 0
        # A leaf is its own child, so that paths of all lengths can be followed side by side.
        offsets, selves = np.repeat(self.roots, sizes)[:, None], np.arange(len(children))[:, None]
        self.children = np.where(is_leaf[:, None], selves, children + offsets)

    def leaves(self, points: Array) -> Array:
        """The leaf that each point reaches in each tree."""
        if len(points) == 1 and len(self.features) < 200 * self.depth:
            return self._leaves_of_one(points[0])[None]
        flat, starts = points.ravel(), np.arange(0, points.size, points.shape[1])[:, None]
        nodes, children = np.tile(self.roots, (len(points), 1)), self.children.ravel()
        for _ in range(self.depth):
            nodes = children[2 * nodes + (flat[starts + self.features[nodes]] > self.thresholds[nodes])]
        return nodes

    def _leaves_of_one(self, point: Array) -> Array:
        """In small trees it is quicker to decide every split at once, and then follow the arrows."""
        onwards = np.where(point[self.features] > self.thresholds, self.children[:, 1], self.children[:, 0])
        nodes = self.roots
        for _ in range(self.depth):
            nodes = onwards[nodes]
        return nodes
