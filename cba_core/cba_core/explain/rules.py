"""A small decision tree that imitates a policy, read out as sentences."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier

from cba_core.arrays import Array
from cba_core.feature import Feature
from cba_core.task import Task
from cba_core.values import State, numbers

FIDELITY = 0.96  # on one held-out part; it is reported on another
_SIZES = (2, 3, 4, 5, 6, 8, 10, 12, 16, 20, 24, 32, 48, 64)
_MOST_PAIRS = 30
Bounds = dict[int, tuple[float, float]]


@dataclass(frozen=True)
class Rules:
    sentences: list[str]  # the most used first
    fidelity: float
    deciding: list[str]  # the features, the most important first


class _Columns:
    """The features, and the difference of each pair that is measured alike."""

    def __init__(self, task: Task) -> None:
        self.features = features = task.features
        alike = [
            (a, b)
            for (a, one), (b, other) in combinations(enumerate(features), 2)
            if not any(f.compute or not f.kind.continuous for f in (one, other))
            and (one.unit, one.range) == (other.unit, other.range)
        ]
        self.pairs = alike if len(alike) <= _MOST_PAIRS else []

    def __call__(self, states: Array) -> Array:
        return np.column_stack([states, *(states[:, a] - states[:, b] for a, b in self.pairs)])

    def words(self, column: int, low: float, high: float) -> str:
        if column >= len(self.features):
            one, other = (self.features[index] for index in self.pairs[column - len(self.features)])
            return f"{_name(one)} minus {_name(other)} {_span(Feature('gap', unit=one.unit), low, high)}"
        feature = self.features[column]
        if feature.codes:
            inside = [str(category) for category, code in feature.codes.items() if low < code <= high]
            return f"{_name(feature)} is {' or '.join(inside)}"
        unseen = feature.unseen is not None and low < feature.unseen <= high
        return f"{_name(feature)} {_span(feature, low, high)}{' or not seen' * unseen}"


def _name(feature: Feature) -> str:
    return f"“{feature.label}”" if feature.label else feature.name


def _span(feature: Feature, low: float, high: float) -> str:
    if math.isinf(low) or math.isinf(high):
        return (
            f"is at most {feature.describe(high)}" if math.isinf(low) else f"is over {feature.describe(low)}"
        )
    return f"is between {feature.describe(low)} and {feature.describe(high)}"


def _leaves(tree: Any, node: int, bounds: Bounds) -> Iterator[tuple[int, Bounds, int]]:
    """How many states each leaf takes, its bounds and its class. Sisters that agree are one leaf."""
    if tree.children_left[node] < 0:
        yield tree.n_node_samples[node], bounds, int(tree.value[node].argmax())
        return
    column, at = int(tree.feature[node]), float(tree.threshold[node])
    low, high = bounds.get(column, (-math.inf, math.inf))
    below = [
        *_leaves(tree, tree.children_left[node], bounds | {column: (low, at)}),
        *_leaves(tree, tree.children_right[node], bounds | {column: (at, high)}),
    ]
    agree = len({label for *_, label in below}) == 1
    yield from [(tree.n_node_samples[node], bounds, below[0][2])] if agree else below


def distil(task: Task, states: Sequence[State], actions: Sequence[str]) -> Rules:
    """The fewest rules that are faithful. The last fifth of the states is used only to say how faithful."""
    columns = _Columns(task)
    points, labels = columns(numbers(states)), np.array(actions)
    fit, choose, test = np.split(np.arange(len(states)), [len(states) * 3 // 5, len(states) * 4 // 5])
    best, tree = -1.0, None
    for size in _SIZES:
        grown = DecisionTreeClassifier(max_leaf_nodes=size, random_state=0).fit(points[fit], labels[fit])
        if (score := grown.score(points[choose], labels[choose])) > best + 0.002:
            best, tree = score, grown
        if best >= FIDELITY:
            break
    assert tree is not None
    sentences = []
    for _, bounds, label in sorted(_leaves(tree.tree_, 0, {}), key=lambda leaf: -leaf[0]):
        conditions = " and ".join(columns.words(column, *span) for column, span in bounds.items())
        sentences.append(
            f"If {conditions}: {tree.classes_[label]}." if bounds else f"Always {tree.classes_[label]}."
        )
    weights = tree.feature_importances_[: len(task.features)].copy()
    for pair, weight in zip(columns.pairs, tree.feature_importances_[len(task.features) :], strict=True):
        weights[list(pair)] += weight / 2
    deciding = [
        task.names[index] for index in np.argsort(-weights, kind="stable") if index not in task.not_numbers
    ]
    if task.not_numbers:
        seen = " and ".join(_name(task.features[at]) for at in task.not_numbers)
        sentences = [
            f"It goes by {seen}, which rules cannot describe.",
            *sentences * (len(sentences) > 1),
        ]
    return Rules(sentences, float(tree.score(points[test], labels[test])), deciding)
