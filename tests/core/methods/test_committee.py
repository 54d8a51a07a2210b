"""The committee's arithmetic, against slow sums that need no search and no approximation."""

import numpy as np
import pytest
from scipy.special import ndtr

from cba_core import Feature, Learner, Task
from cba_core.methods.default.committee import forest, probit
from cba_core.methods.default.committee.bases import BASES


def over_all_trees(points, labels, spans, actions):
    counts = np.bincount(labels, minlength=actions)
    total = np.exp(forest._as_leaf(counts[None, None], np.ones((1, actions))).item())
    for column, span in zip(points.T, spans, strict=True) if counts.max() < len(labels) else ():
        values = np.unique(column)
        for low, gap in zip(values, np.diff(values), strict=False):
            left, right = (
                over_all_trees(points[side], labels[side], spans, actions)
                for side in (column <= low, column > low)
            )
            total += gap / span / len(spans) / 2 * left * right
    return total


@pytest.mark.parametrize("seed", range(5))
def test_the_search_finds_nearly_all_the_evidence_and_counts_none_twice(seed):
    points, labels = np.random.default_rng(seed).normal(size=(6, 2)).round(1), np.arange(6) % 3
    found = np.exp(forest.Forest(points, labels, np.full(2, 0.5), seed).evidence)
    assert 0.9 < found / over_all_trees(points, labels, np.ptp(points, axis=0), 3) < 1 + 1e-9


def test_the_trees_belief_crosses_a_gap_evenly():
    points = np.array([[0.0], [1], [2], [6], [7], [8]])
    trees = forest.Forest(points, np.array([0, 0, 0, 1, 1, 1]), np.ones(1), 0)
    beliefs = trees.average(np.array([[2.0], [3], [4], [5], [6]]))
    assert beliefs.sum(axis=1) == pytest.approx(1)
    assert beliefs[:, 1] == pytest.approx([0, 0.25, 0.5, 0.75, 1], abs=0.1)


@pytest.mark.parametrize("seed", range(3))
def test_a_line_s_evidence_is_that_of_weights_drawn_from_its_prior(seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(10, 3))
    sides, basis = np.sign(points @ [1, 1, 0]), BASES["lines"](points, np.ones(3))
    weights = rng.normal(size=(200_000, 4)) * np.sqrt(probit._SLAB * np.array([2, 1, 1, 1]))
    weights[:, 1:] *= rng.random((len(weights), 3)) < basis.chances
    agreement = ndtr((weights[:, :1] + weights[:, 1:] @ points.T) * sides)
    drawn = np.log((probit._SLIP + (1 - 2 * probit._SLIP) * agreement).prod(axis=1).mean())
    _, evidence = probit.fit_boundaries(basis, points, np.arange(10)[None], sides[None])
    assert evidence[0] == pytest.approx(drawn, abs=0.7)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("values", [[1.0], [0.0, 1.0], [-1e30, 1e30, 0.0, 5e-324, 1e-200], [1e9, 1e9 + 1e-6]])
@pytest.mark.parametrize(("features", "actions", "lessons"), [(1, 2, 3), (9, 27, 60), (70, 3, 210)])
def test_awkward_numbers_with_random_answers_still_give_a_decision(values, features, actions, lessons):
    rng = np.random.default_rng(0)
    learner = Learner(Task([Feature(f"x{n}") for n in range(features)], [f"a{n}" for n in range(actions)]))
    states = rng.choice(values, (lessons, features))
    for state in states:
        learner.demonstrate(state, rng.choice(learner.task.actions).item())
    assert all(0 < learner.decide(state).confidence <= 1 for state in (states[0], states[1] / 2))
