import numpy as np
import pytest
from sklearn.tree import DecisionTreeClassifier

from cba_core.explain.clauses import decided, fitting
from cba_core.explain.quantity import Span
from cba_core.explain.tree import Tree


def grown(points, labels, size, columns=None):
    points = np.array(points, dtype=float)
    tree = Tree(points, np.arange(points.shape[1]) if columns is None else columns, np.array(labels))
    tree.grow(size)
    return tree


@pytest.mark.parametrize("seed", range(4))
def test_it_decides_as_the_tree_of_scikit_learn_does(seed):
    rng = np.random.default_rng(seed)
    points = rng.integers(-20, 20, (2000, 4)).astype(float)
    labels = np.digitize(points @ rng.normal(size=4), [-15, 10])
    points[rng.random(2000) < 0.2, 1] = np.nan
    theirs = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=8, random_state=0).fit(points, labels)
    ours = grown(points, labels, 8)
    assert decided(ours.clauses, points).tolist() == theirs.predict(points).tolist()
    assert ours.importances == pytest.approx(theirs.feature_importances_, abs=1e-3)
    assert (sum(fitting(conditions, points) for conditions, _ in ours.clauses) == 1).all()


def test_a_threshold_lies_midway_between_the_points_on_its_sides():
    tree = grown([[1], [2], [6], [7]], [0, 0, 3, 3], 5)
    assert tree.clauses == [({0: Span(high=4)}, 0), ({0: Span(low=4)}, 3)]


def test_whether_a_value_is_seen_can_be_a_condition():
    tree = grown([[1], [5], [np.nan]], [0, 0, 1], 2)
    spans = {label: conditions[0] for conditions, label in tree.clauses}
    assert spans[0] == Span()
    assert spans[1].missing
    assert not spans[1].holds(np.array([-100, 3, 100])).any()


def test_two_conditions_that_matter_only_together_are_found():
    points = np.array([[0, 0], [0, 1], [1, 0], [1, 1]] * 5)
    labels = points[:, 0] ^ points[:, 1]
    assert decided(grown(points, labels, 4).clauses, points).tolist() == labels.tolist()


def test_columns_that_are_not_allowed_never_seen_or_constant_give_no_split():
    tree = grown([[0, np.nan, 2], [1, np.nan, 2], [1, np.nan, 2]], [0, 1, 1], 4, columns=[1, 2])
    assert tree.clauses == [({}, 1)]
    assert not tree.importances.any()
