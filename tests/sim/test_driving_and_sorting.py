import numpy as np
import pytest

from cba_core.sim.evaluation import evaluate, play
from cba_sim.driving import Driving
from cba_sim.sorting import Sorting
from support.policies import Rule, names, teachers

DRIVING, SORTING = Driving(names(1), steps=1000), Sorting(names(2))


def episode(domain, models):
    return next(play(domain, models, [domain.world(np.random.default_rng(0), domain.robots)]))


def test_driving_straight_on_collides_about_as_published():
    assert episode(DRIVING, {"robot1": Rule(lambda _: "stay")}).measures()["collisions"] == pytest.approx(
        0.3, abs=0.03
    )


def test_hiding_on_a_shoulder_is_safe_but_no_success():
    world = episode(DRIVING, {"robot1": Rule(lambda _: "left")})
    assert (world.measures()["collisions"], world.success) == (0, 0)


def test_the_teacher_uses_every_lane_and_hits_nothing():
    measures = episode(DRIVING, teachers(DRIVING)).measures()
    assert measures["collisions"] == 0
    assert min(share for key, share in measures.items() if key.startswith("lane: ")) > 0


def test_sorting_fails_without_passing():
    loner = Rule(lambda state: SORTING.acceptable("", (*state[:4], 0))[0])
    models = dict.fromkeys(SORTING.robots, loner)
    assert episode(SORTING, models).measures() == {"passes": 0, "misplaced": 0}
    assert evaluate(SORTING, models, 0, 0) == 0


def test_a_ball_in_the_wrong_bin_fails():
    world = episode(SORTING, teachers(SORTING, lambda action: action.replace("red", "blue")))
    assert world.measures()["misplaced"] > 0
    assert world.success == 0
