import numpy as np
import pytest

from cba_core import InputError, plugins
from cba_core.scene import Scene
from cba_core.sim.evaluation import evaluate
from support.policies import Rule, names, teachers

TEAMS = {"beacon": 7, "driving": 1, "couch": 2, "sorting": 2}


@pytest.fixture(params=TEAMS)
def domain(request):
    return plugins.load("domain", request.param)(names(TEAMS[request.param]))


def test_the_teacher_succeeds_from_valid_states(domain):
    models = teachers(domain)
    assert evaluate(domain, models, 0, 0, episodes=domain.evaluation_episodes // 2) >= 0.95
    for robot, model in models.items():
        assert [domain.task(robot).check_state(state) for state in model.states] == model.states


def test_no_single_action_succeeds(domain):
    for action in domain.task("robot1").actions:
        assert (
            evaluate(domain, dict.fromkeys(domain.robots, Rule(lambda _, a=action: a)), 0, 0, episodes=2)
            < 0.1
        )


def test_episodes_follow_from_seed_and_stream(domain):
    def states(seed, stream):
        models = teachers(domain)
        evaluate(domain, models, seed, stream, episodes=1)
        return models["robot1"].states

    assert states(0, 1) == states(0, 1)
    assert states(0, 2) != states(0, 1) != states(1, 1)


def test_a_world_stands_still_without_actions(domain):
    world = domain.world(np.random.default_rng(0), domain.robots)
    before = world.scene()
    world.start("robot1", domain.task("robot1").actions[0])
    world.halt("robot1")
    assert not any(world.advance() for _ in range(500))
    assert (world.over, world.scene()) == (False, before)


def test_scenes_show_every_robot_within_bounds(domain):
    scene = Scene.from_json(domain.world(np.random.default_rng(0), domain.robots).scene().to_json())
    left, bottom, right, top = scene.bounds
    assert len({shape.id for shape in scene.shapes}) == len(scene.shapes)
    assert [shape.robot for shape in scene.shapes if shape.kind == "robot"] == list(domain.robots)
    assert all(left <= shape.x <= right and bottom <= shape.y <= top for shape in scene.shapes)


def test_an_untaught_robot_fails(domain):
    assert evaluate(domain, teachers(domain) | {"robot1": None}, 0, 0) == 0


@pytest.mark.parametrize(
    ("name", "robots", "options", "message"),
    [
        ("couch", 3, {}, "couch takes exactly 2"),
        ("driving", 2, {}, "driving takes exactly 1"),
        ("beacon", 3, {"crowding": "ful"}, "did you mean 'full'"),
        ("beacon", 3, {"view": 300}, "view: expected a number from 60 to 180"),
    ],
)
def test_bad_options_are_explained(name, robots, options, message):
    with pytest.raises(InputError, match=message):
        plugins.load("domain", name)(names(robots), **options)


def test_giving_up_saves_work_only_on_a_failing_policy():
    domain = plugins.load("domain", "couch")(names(2))
    stuck, able = teachers(domain, lambda _: "back"), teachers(domain)
    assert evaluate(domain, stuck, 0, 0, give_up_below=0.95) == 0
    assert evaluate(domain, able, 0, 0, give_up_below=0.95) == 1
    assert len(stuck["robot1"].states) < 10 * 39
    assert len(able["robot1"].states) == 100 * 39
