from itertools import combinations
from math import dist, pi

import numpy as np
import pytest

from cba_core.methods.default.folding import folding
from cba_core.methods.schema import Schema
from cba_core.sim.evaluation import evaluate
from cba_sim.beacon import Beacon, Claim
from cba_sim.beacon.arena import ROBOT_DIAMETER
from support.policies import Rule, names, teachers


def perform(world, robot, action):
    world.start(robot, action)
    while robot not in world.advance():
        pass
    return world.observe(robot)


def test_a_beacon_out_of_view_has_the_published_values():
    world = Beacon(names(1), noise=0).world(np.random.default_rng(0), names(1))
    world.arena.place("robot1", 0, 0, pi / 2 - 0.3)
    seen = perform(world, "robot1", "Stop")
    assert (seen["B1_d"], seen["B1_a"]) == pytest.approx((1000 * world.arena.layout.ring, 0.3))
    assert (seen["B2_d"], seen["B2_a"], seen["myBeaconID"]) == (4000, 1.8, -1)


def test_a_claim_lasts_from_a_stop_within_reach_to_the_next_move():
    claim, held = Claim(reach=500), []
    for action, distance in [("Stop", 600), ("Forward", 400), ("Stop", 400), ("Stop", 520), ("Search", 400)]:
        claim.update(action, {2: distance, 3: 2000})
        held.append(claim.beacon)
    assert held == [-1, -1, 2, 2, -1]


def test_an_overfull_beacon_counts_for_nobody():
    world = Beacon(names(3)).world(np.random.default_rng(0), names(3))
    for robot, x in (("robot1", -0.2), ("robot2", 0.2)):
        world.arena.place(robot, x, world.arena.layout.ring - 0.4, pi / 2)
    successes = []
    for robot in ("robot1", "robot2"):
        perform(world, robot, "Stop")
        perform(world, robot, "Stop")
        successes.append(world.success)
    assert successes == pytest.approx([1 / 3, 0])


def test_robots_stay_apart_and_inside_the_wall():
    robots = names(12)
    arena = Beacon(robots).world(np.random.default_rng(0), robots).arena
    for robot in robots:
        arena.place(robot, *arena.pose(robot)[:2], pi / 2)
    for _ in range(60):
        for robot in robots:
            arena.move(robot, 0.3, 0, 0.5)
        spots = [arena.pose(robot)[:2] for robot in robots]
        assert min(dist(*pair) for pair in combinations(spots, 2)) >= ROBOT_DIAMETER - 1e-9
        assert max(dist(spot, (0, 0)) for spot in spots) < arena.layout.wall


@pytest.mark.parametrize(("robots", "crowding"), [(1, "count"), (6, "full"), (50, "count")])
def test_the_teacher_parks_any_fleet(robots, crowding):
    domain = Beacon(names(robots), crowding)
    assert domain.layout.capacity == -(-robots // 3)
    assert evaluate(domain, teachers(domain), 0, 0, episodes=3) >= 0.95


def test_ignoring_teammates_fails():
    domain = Beacon(names(6))
    selfish = Rule(lambda state: domain.acceptable("", (*state[:7], 0, 0, 0))[0])
    assert evaluate(domain, dict.fromkeys(domain.robots, selfish), 0, 0, episodes=15) < 0.8


def test_the_declared_symmetries_are_true_of_the_teacher():
    domain = Beacon(names(7))
    task, models = domain.task("robot1"), teachers(domain)
    evaluate(domain, models, 0, 0, episodes=10)
    states = models["robot1"].states
    for state, folded, renamed in zip(states, *folding(Schema.of(task))(np.array(states)), strict=True):
        expected = [task.actions[renamed[task.actions.index(a)]] for a in domain.acceptable("", state)]
        assert domain.acceptable("", tuple(folded)) == expected


def test_by_the_papers_rule_being_near_is_enough_and_the_teacher_still_parks_the_fleet():
    claim, held = Claim(reach=500, by_nearness=True), []
    for action, distance in [("Stop", 600), ("Forward", 400), ("Search", 400), ("Forward", 520)]:
        claim.update(action, {2: distance, 3: 2000})
        held.append(claim.beacon)
    assert held == [-1, 2, 2, -1]
    domain = Beacon(names(6), occupy="near")
    assert evaluate(domain, teachers(domain), 0, 0, episodes=10) >= 0.95


def test_the_teacher_has_an_answer_for_a_distance_that_was_misread_as_negative():
    state = (3868.0, -0.19, 4054.0, 0.88, -10.0, 0.64, -1, 0, 0, 0)
    assert Beacon(["robot1", "robot2", "robot3"]).acceptable("", state) == ["Stop"]
