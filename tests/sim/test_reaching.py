"""An environment whose actions are speeds takes places, with no wrapper."""

import gymnasium
import numpy as np
import pytest

from cba_core import Action, Feature, InputError, Parameter, Task
from cba_core.task.episode import Episode
from cba_experiments.benchmarks.arms import taught
from cba_experiments.rigs.processes import EXAMPLES
from cba_sim.own.gym import GymnasiumBodies


class Gantry(gymnasium.Env):
    """Its action is the grip and then two speeds. A wall stands at x = 0.5, and the gripper closes slowly."""

    observation_space = gymnasium.spaces.Box(-1, 1, (3,), float)
    action_space = gymnasium.spaces.Box(-1, 1, (3,), float)
    way = 0.02  # in one step at full speed

    def reset(self, *, seed=None, options=None):
        self.state = np.zeros(3)
        return self.state.copy(), {}

    def step(self, action):
        self.state += [self.way * action[1], self.way * action[2], 0.2 * action[0]]
        self.state = self.state.clip([-1, -1, 0], [0.5, 1, 1])
        return self.state.copy(), 0.0, False, False, {}


gymnasium.register("Gantry", Gantry)
TO = Parameter("to", point=2, moves="tool", low=[-1, -1], high=[1, 1])
TASK = Task([Feature("tool", point=2), Feature("closed", 0, 1)], [Action("go", [TO]), "grip"])


def gantry(tmp_path, task=TASK, **reach):
    settings = {"order": [1, 2, 0], "values": {"grip": 1}} | reach
    read = {"tool": "obs[:2]", "closed": "obs[2]"}
    domain = GymnasiumBodies(
        ["r"], {"r": task}, tmp_path, Episode(seconds=999), True, "Gantry", None, read, settings
    )
    return domain.world(np.random.default_rng(0), ["r"])


def path_of(world, choice):
    world.start("r", TASK.choice(choice))
    path = []
    while not world.advance():
        path.append(world.observe("r"))
    return [*path, world.observe("r")]


def test_it_goes_to_a_place_in_a_straight_line(tmp_path):
    world = gantry(tmp_path)
    path = np.array([reading["tool"] for reading in path_of(world, "go(to=[0.4, -0.2])")])
    assert path[-1] == pytest.approx([0.4, -0.2], abs=0.005)
    assert path[:, 0] == pytest.approx(-2 * path[:, 1])
    assert not world.blocked("r")


def test_a_reach_that_stalls_is_blocked(tmp_path):
    world = gantry(tmp_path)
    path_of(world, "go(to=[0.8, 0])")
    assert world.blocked("r") == "it has stalled 0.3 m short of the place"


def test_one_that_may_push_is_blocked_only_when_it_cannot_move_at_all(tmp_path):
    world = gantry(tmp_path, pushes=True)
    blocked = [path_of(world, "go(to=[0.8, 0])") and bool(world.blocked("r")) for _ in range(2)]
    assert blocked == [False, True]


@pytest.mark.parametrize("pushes", [False, True])
@pytest.mark.parametrize(
    ("step", "said", "furthest"),
    [(-0.02, "tool has moved away", 0.13), (0.3, "has not arrived in 200 steps", 0.6)],
)
def test_a_reach_that_goes_astray_or_swings_for_ever_is_blocked(
    tmp_path, monkeypatch, pushes, step, said, furthest
):
    monkeypatch.setattr(Gantry, "way", step)
    world = gantry(tmp_path, pushes=pushes)
    path = path_of(world, "go(to=[-0.4, 0])")
    assert max(abs(reading["tool"][0]) for reading in path) <= furthest
    assert all(words in world.blocked("r") for words in ("the reach to -0.4, 0 m", said, "'gain'", "'order'"))


def test_a_reach_that_is_on_its_way_when_its_steps_run_out_is_not_blocked(tmp_path):
    world = gantry(tmp_path, steps=8)
    assert path_of(world, "go(to=[0.4, 0])")[-1]["tool"] == pytest.approx((0.16, 0))
    assert not world.blocked("r")


def test_a_stop_ends_the_reach(tmp_path):
    world = gantry(tmp_path)
    world.start("r", TASK.choice("go(to=[0.4, 0])"))
    world.advance()
    world.halt("r")
    world.advance()
    assert world.observe("r")["tool"] == pytest.approx((0.02, 0))


def test_a_grip_lasts_until_it_has_closed_and_is_kept_while_it_moves(tmp_path):
    world = gantry(tmp_path, wait=0)
    assert path_of(world, "grip")[-1] == {"tool": (0, 0), "closed": 1}
    assert path_of(world, "go(to=[0.1, 0])")[-1]["closed"] == 1


@pytest.mark.parametrize(
    ("reach", "problem"),
    [
        ({"gian": 3}, "did you mean 'gain'"),
        ({"gain": 0}, "gain: expected a number above 0"),
        ({"order": [0, 0, 1]}, "order: expected different whole numbers from 0 to 2"),
        ({"order": [1, 2]}, "'grip' needs 3 numbers"),
        ({"values": {"grab": 1}}, "unknown category or action 'grab'"),
    ],
)
def test_senseless_settings_are_refused(tmp_path, reach, problem):
    with pytest.raises(InputError, match=problem):
        gantry(tmp_path, **reach)


def test_the_modelled_person_gets_a_meta_world_task_ready_from_a_few_places():
    pytest.importorskip("metaworld")
    run = taught(str(EXAMPLES / "metaworld" / "session.yaml"), "reach", seed=0)
    assert run["ready"] and run["inputs"] <= 10 and run["success_alone"] >= 0.9


def test_an_environment_that_has_failed_to_draw_is_not_asked_again(tmp_path, monkeypatch):
    asked = []
    monkeypatch.setattr(Gantry, "render", lambda self, mode: asked.append(mode) or 1 / 0)
    domain = GymnasiumBodies(["r"], {}, tmp_path, Episode(seconds=9), True, "Gantry")
    scenes = [domain.world(np.random.default_rng(seed), ["r"]).scene() for seed in range(2)]
    assert len(asked) == 1 and all("ZeroDivisionError" in scene.to_json() for scene in scenes)
