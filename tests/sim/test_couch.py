from itertools import product

import numpy as np

from cba_core.sim.evaluation import evaluate, play
from cba_sim.couch import Couch
from cba_sim.couch.house import ACTIONS, FRONT, REAR, START, Situation, after
from cba_sim.couch.q_learning import q_learning
from cba_sim.couch.teacher import route, steps_to_go
from cba_sim.couch.world import OPTIMUM
from support.policies import names, teachers

COUCH = Couch(names(2))


def test_search_proves_the_optimum_and_the_teacher_takes_it():
    assert steps_to_go()[START] == OPTIMUM == 39
    world = next(play(COUCH, teachers(COUCH), [COUCH.world(np.random.default_rng(0), COUCH.robots)]))
    assert (world.measures()["steps"], world.success) == (39, 1)


def test_no_policy_can_pass_the_stairs_in_silence():
    """The rear must walk in one place and climb in the next, and cannot tell them apart."""
    climbing = next(now for now in route() if now.on_stairs(FRONT))
    walking = Situation(climbing.middle - climbing.heading, climbing.heading)
    silent = list(product(set(ACTIONS) - {"communicate"}, repeat=2))

    def onwards(now):
        return [joint for joint in silent if after(now, joint).middle == now.middle + now.heading]

    assert walking.view(REAR) == climbing.view(REAR)
    assert (onwards(walking), onwards(climbing)) == ([("forward", "forward")], [("stair", "stair")])
    mute = teachers(COUCH, lambda action: "stair" if action == "communicate" else action)
    assert evaluate(COUCH, mute, 0, 0, episodes=3) == 0


def test_only_communicating_changes_the_teammates_bit():
    reached = next(now for now in route() if now.on_stairs(FRONT))
    for joint in product(ACTIONS, repeat=2):
        assert after(reached, joint).view(REAR)[-1] == (joint[FRONT] == "communicate")


def test_an_intent_is_held_until_both_exist():
    world = COUCH.world(np.random.default_rng(0), COUCH.robots)
    world.start("robot1", "forward")
    assert not world.advance()
    world.start("robot2", "forward")
    assert list(world.advance()) == ["robot1", "robot2"]


def test_q_learning_gets_there_slowly():
    assert not q_learning(0, most_steps=2000)["converged"]
    assert q_learning(0)["converged"]
