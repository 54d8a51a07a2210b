"""A robot whose actions have values asks when it gets nowhere."""

import numpy as np
import pytest

from cba_core import Action, Feature, Learner, Parameter, Task

TASK = Task([Feature("height", 0, 1)], [Action("move", [Parameter("speed", -1, 1)]), "grip"])


@pytest.fixture
def hovering():
    """It was shown three still frames before each grip."""
    learner = Learner(TASK)
    for _ in range(4):
        for height in (0.9, 0.7, 0.5, 0.3, 0.1, 0.1, 0.1):
            learner.demonstrate([height], "move", {"speed": 0.1 - height})
        learner.demonstrate([0.1], "grip")
    return learner


def reasons(learner, heights):
    return {learner.decide([height]).reason for height in heights}


@pytest.mark.parametrize("noise", [0, 0.002])
def test_a_robot_that_hovers_asks(hovering, noise):
    hovering.autonomy = 0.9
    assert "circling" in reasons(hovering, np.random.default_rng(0).normal(0.1, noise, 60))


def test_one_answer_teaches_it_to_hold_still(hovering):
    hovering.autonomy = 0.9
    hovering.demonstrate([0.1], "move", {"speed": 0})
    assert "circling" not in reasons(hovering, [0.1] * 60)


def test_slow_headway_is_headway(hovering):
    assert reasons(hovering, np.linspace(0.62, 0.58, 60)) == {"confident"}
