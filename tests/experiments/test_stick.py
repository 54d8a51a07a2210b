"""The benchmark in which a modelled stick teaches a wall follower in ir-sim."""

import pytest

pytest.importorskip("irsim")

from cba_core.learner import Learner
from cba_experiments.benchmarks.stick import KEYS, STICK, go_round, passes, taught_by_keys, trial
from cba_experiments.rigs.stepped_base import Base


def test_a_short_drive_teaches_a_follower_from_a_few_of_its_moments():
    result = trial(0, every=30, most=30, episodes=1, laps=0.5)
    assert result["ready"] and result["laps"] >= 0.5
    assert 3 < result["lessons"] <= 30 / 0.8
    assert result["collisions"] == 0 < result["turn_change"]


def test_a_follower_that_only_drives_straight_fails_the_test_and_stands():
    base = Base(STICK, "room.yaml", 0)
    learner = Learner(base.task)
    learner.demonstrate(base.sense(), "drive", {"speed": 0.2, "turn": 0})
    assert not passes(base, learner.model, episodes=1)
    hall = go_round(Base(STICK, "hall.yaml", 0), learner.model, laps=1)
    assert hall["laps"] < 1 and hall["seconds_standing"] >= 30


def test_the_follower_with_fixed_actions_is_taught_for_comparison():
    hall = go_round(Base(KEYS, "hall.yaml", 0), taught_by_keys(0), laps=0.25)
    assert hall["laps"] >= 0.25 and hall["collisions"] == 0
