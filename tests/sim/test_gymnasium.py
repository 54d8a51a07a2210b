import gc
import json
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cba_core.config.session_file import load_session
from cba_core.sim.evaluation import assess
from cba_core.sim.offline import OfflineSession
from cba_core.sim.simulated_test import as_tested, fitted
from cba_experiments.rigs.processes import EXAMPLES
from support.command import cba
from support.teaching import session_in

pytest.importorskip("gymnasium")

LIFT = """
import gymnasium
import numpy as np
from gymnasium.spaces import Box, Dict, Discrete

OPEN, MADE = set(), []


class Lift(gymnasium.Env):
    action_space = Discrete(2, start=1)
    observation_space = Dict(
        [("speed", Box(0, 1)), ("gap", Box(10, 20)), ("goal", Box(-9, 9, (2,))), ("door", Discrete(2))]
    )

    def __init__(self, alone=False):
        if alone and OPEN:
            raise RuntimeError("the simulator is in use")
        OPEN.add(id(self))
        MADE.append(1)

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.steps, self.gap = 0, 13.5
        return self.seen(), {}

    def step(self, action):
        assert id(self) in OPEN
        reward = float(action == 1 + (self.gap > 15))
        self.steps, self.gap = self.steps + 1, self.np_random.uniform(10, 20)
        return self.seen(), reward, self.steps == 6, False, {}

    def seen(self):
        return {"door": 1, "goal": np.array([3.0, -4.0]), "gap": np.array([self.gap]), "speed": np.array([0.5])}

    def close(self):
        OPEN.discard(id(self))


gymnasium.register("Lift-v0", Lift, reward_threshold=5)
"""
SEEN = {"speed": 0.5, "gap": 13.5, "goal_x": 3.0, "goal_y": -4.0, "door": 1.0}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lift")
    (folder / "lift_env.py").write_text(LIFT)
    (folder / "teacher.py").write_text("def teach(state):\n    return 'up' if state['gap'] > 15 else 'down'")
    return folder


def lift(folder, names, **options):
    task = {"features": [{"name": name} for name in names], "actions": ["down", "up"]}
    data = {"domain": "gymnasium", "options": {"id": "lift_env:Lift-v0", **options}, "task": task}
    return session_in(folder, json.dumps(data | {"script": {"function": "teacher.py:teach"}}))


def first_reading(session):
    return session.simulation.world(np.random.default_rng(0), session.names).observe("robot1")


@settings(derandomize=True, deadline=None, max_examples=20, database=None)
@given(st.permutations(list(SEEN)), st.integers(0, 2))
def test_features_named_after_keys_get_their_values_in_any_order(folder, names, dropped):
    names = [name for name in names if name not in ("speed", "door")[:dropped]]
    session = lift(folder, names)
    assert first_reading(session) == {name: SEEN[name] for name in names}
    assert session.tasks == lift(folder, sorted(names)).tasks


def test_other_names_take_the_values_in_gymnasiums_order(folder):
    assert list(first_reading(lift(folder, "abcde")).items()) == list(
        zip("abcde", SEEN.values(), strict=True)
    )
    assert first_reading(lift(folder, ["x1", "x0"])) == {"x0": 0.5, "x1": 13.5}


def test_every_environment_is_closed_and_one_at_a_time_gives_the_same_result(folder):
    gc.collect()  # the domains that other tests have dropped keep their environments until then
    results = []
    for alone in (False, True):
        path = lift(folder, SEEN, make={"alone": alone}).path
        assert cba("check", path, "--act").status == 0
        result = cba("bench", path, "--seeds", 2, "--jobs", 1, "--method", "gmm", "--budget", 6, "--json")
        assert result.status == 0, result.err
        assert set() == sys.modules["lift_env"].OPEN
        results.append(json.loads(result.out))
    assert results[0] == results[1]
    assert len(sys.modules["lift_env"].MADE) > 200


def pump(state):
    return "2" if state["x1"] >= 0 else "0"


def balance(state):
    return "1" if state["x2"] + 0.5 * state["x3"] + 0.02 * state["x0"] + 0.1 * state["x1"] > 0 else "0"


@pytest.mark.parametrize(
    ("options", "policy", "success"),
    [
        ("{id: MountainCar-v0, max_steps: 100}", lambda _: "1", 0),
        ("{id: MountainCar-v0, make: {max_episode_steps: 100}}", lambda _: "1", 0),
        ("{id: MountainCar-v0, solved_at: -190}", pump, 1),
        ("{id: CartPole-v1}", balance, 1),
        ("{id: CartPole-v1, max_steps: 200, solved_at: 195}", balance, 1),
        ("{id: CartPole-v1, max_steps: 200}", balance, 0),
    ],
)
def test_an_episode_is_no_success_for_having_been_cut_off(tmp_path, options, policy, success):
    session = session_in(tmp_path, f"domain: gymnasium\noptions: {options}")
    world = session.simulation.world(np.random.default_rng(0), session.names)
    while not world.over:
        world.start("robot1", policy(world.observe("robot1")))
        world.advance()
    assert world.success == success


def test_balancing_is_not_taken_for_going_in_circles():
    changes = {"teacher": "scripted", "script": {"evaluate": False}}
    offline = OfflineSession(session := load_session(EXAMPLES / "cartpole" / "session.yaml", changes))
    while offline.teaching.log.inputs < 30:
        offline.step(examine=False)
    models = as_tested(fitted(session, offline.teaching.log, offline.group.policies))
    episodes = assess(session.simulation, models, 0, 9, 5, 1.0, keep=True).episodes
    assert "circling" not in [request.reason for episode in episodes for request in episode.standstills]
    assert max(len(episode.steps) for episode in episodes) == 500
