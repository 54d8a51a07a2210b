import numpy as np
import pytest

from cba_core import Feature, Learner, Task
from cba_core.config.packaged import open_session
from cba_core.sim.offline import OfflineSession
from support.teaching import lessons_in


@pytest.mark.parametrize("seed", [0, 2, 4])
def test_a_teacher_who_only_answers_is_asked_about_every_action(seed):
    script = {"corrections": False, "evaluate": False}
    run = OfflineSession(open_session("beacon", {"seed": seed, "teacher": "scripted", "script": script}))
    while run.teaching.timeline.time < 240:
        run.step(examine=False)
    assert {"Forward", "Search", "Stop"} <= {
        lesson.action for lesson in lessons_in(run.teaching.log, "beacon")
    }
    assert run.teaching.timeline.tally.wrong < 0.15 * run.teaching.timeline.tally.steps.total()


def sorting_cubes(rng):
    """An arm's states and the right actions. The colour says nothing until a cube is held."""
    red = did = outcome = 0
    for colour in rng.choice([0.1, 0.9], 15):
        holding = 0
        while not holding:
            yield [red, 0, did, outcome], "look"
            red = np.clip(rng.normal(colour, 0.05), 0, 1)
            yield [red, 0, 1, 1], "grasp"
            holding = int(rng.random() > 1 / 3)
            did, outcome = 2, 2 - holding
        yield [red, 1, did, outcome], "red_bin" if red > 0.5 else "blue_bin"
        did = 3 if red > 0.5 else 4


def test_a_cube_never_goes_to_the_wrong_bin_because_the_right_one_was_never_shown():
    counted = {"holding": 2, "did": 5, "outcome": 3}
    features = [Feature("red", 0, 1), *(Feature(name, categories=range(n)) for name, n in counted.items())]
    task = Task(features, ["look", "grasp", "red_bin", "blue_bin"])
    for seed in range(12):
        learner, answers = Learner(task, seed=seed), 0
        for state, right in sorting_cubes(np.random.default_rng(seed)):
            decision = learner.decide(state)
            if decision.ask:
                learner.demonstrate(state, right)
                answers += 1
            else:
                assert decision.action == right, (seed, state)
        assert answers <= 15
