"""Environments that others wrote, with a robot for each agent."""

import json
from pathlib import Path

import numpy as np
import pytest

from cba_core.config.session_file import load_session
from cba_core.method import Model
from cba_core.sim.evaluation import assess
from cba_core.sim.offline import OfflineSession
from support.command import cba
from support.teaching import session_in

pytest.importorskip("pettingzoo")
EXAMPLES = Path(__file__).parents[2] / "examples"
RELAY = """
import numpy as np
from gymnasium.spaces import Box, Discrete
from pettingzoo import ParallelEnv


class Relay(ParallelEnv):
    metadata, possible_agents, drawn = {"render_modes": ["rgb_array"]}, ["runner_0", "runner_1", "coach"], 0

    def __init__(self, render_mode=None, fails=False):
        self.render_mode, self.fails = render_mode, fails

    def observation_space(self, agent):
        return Box(0, 9, (1 + (agent == "coach"),))

    def action_space(self, agent):
        return Discrete(2 + (agent == "coach"))

    def reset(self, seed=None, options=None):
        self.agents, self.steps = list(self.possible_agents), 0
        return self.seen(), {}

    def seen(self):
        return {agent: np.full(self.observation_space(agent).shape, self.steps) for agent in self.agents}

    def step(self, actions):
        assert set(actions) == set(self.agents) and not self.fails, "the track is closed"
        self.steps += 1
        seen, done = self.seen(), {agent: self.steps >= 4 or agent == "runner_0" for agent in self.agents}
        self.agents = [agent for agent in self.agents if not done[agent]]
        return seen, dict(actions), done, dict.fromkeys(done, False), {agent: {"steps": self.steps} for agent in done}

    def render(self):
        Relay.drawn += 1
        return np.full((30, 40, 3), 50 * self.steps, np.uint8)


def one(state):
    return "1"
"""
TEAM = "domain: pettingzoo\noptions: {id: 'relay.py:Relay'}\nepisode: {success: reward == info.steps}\n"


class Scripted(Model):
    def __init__(self, session, robot):
        self.predict = lambda states: [session.acceptable(robot, state)[0] for state in states]


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("[oc][uo][tn]*/*.yaml")), ids=lambda path: path.stem)
def test_each_example_has_a_teacher_that_succeeds(path):
    session = load_session(path)
    models = {robot: Scripted(session, robot) for robot in session.names}
    assert assess(session.simulation, models, 0, 0, 1 if path.stem == "highway" else 3).success == 1
    assert path.parent.name != "outside" or len(path.read_text().splitlines()) <= 25


def test_agents_may_differ_and_leave_early_and_no_frame_is_drawn_unasked(tmp_path):
    (tmp_path / "relay.py").write_text(RELAY)
    session = session_in(tmp_path, TEAM, teacher="scripted", script={"function": "relay.py:one"})
    assert session.names == ("runner_0", "runner_1", "coach")
    assert session.policy_of("runner_0") == session.policy_of("runner_1") != session.policy_of("coach")
    assert OfflineSession(session).run()["success"] == 1

    from relay import Relay

    world = session.simulation.world(np.random.default_rng(0), session.names)
    assert Relay.drawn == 0
    assert world.scene().picture.startswith("data:image/jpeg") and world.scene() and Relay.drawn == 1
    world.start("runner_0", "1")
    assert not world.advance()
    world.start("runner_1", "1")
    world.start("coach", "1")
    assert world.advance() == ["runner_1", "coach"]


def test_a_turn_based_game_is_taught_with_only_legal_moves(tmp_path):
    (tmp_path / "first.py").write_text(
        "def free(state):\n    return next(str(n) for n in range(9) if state[f'action_mask_{n}'])\n"
    )
    text = """
domain: pettingzoo
options: {id: classic/tictactoe-v3}
episode: {success: "reward == (1 if agent == 0 else -1)", evaluations: 2}
teacher: scripted
script: {function: "first.py:free"}"""
    result = OfflineSession(session_in(tmp_path, text)).run()
    assert result["success"] == 1 and result["inputs"] <= 12


@pytest.mark.parametrize(
    ("id", "said"),
    [
        ("highway-fast-v0", ["LANE_LEFT [1]", "from objects"]),
        ("mpe2.simple_adversary_v3", ["adversary_0, agent_0, agent_1", "0 [0]"]),
        ("lbforaging:Foraging-8x8-2p-2f-coop-v3", ["robot1, robot2", "LOAD"]),
        ("Pendulum-v1", ["x0, x1, x2 to act"]),
    ],
)
def test_init_writes_a_session_in_the_environments_own_words(id, said, tmp_path):
    assert cba("init", tmp_path, "--from", id).status == 0
    checked = cba("check", tmp_path / "session.yaml")
    assert checked.status == 0 and [words for words in said if words not in checked.out] == []


def test_names_may_be_changed_in_what_init_wrote(tmp_path):
    cba("init", tmp_path, "--from", "CartPole-v1")
    path = tmp_path / "session.yaml"
    path.write_text(path.read_text().replace("x2", "tilt").replace('"1"', "right"))
    task = json.loads(cba("check", path, "--json").out)["policies"]["CartPole-v1"]
    assert (task["features"], task["actions"]) == (["x0", "x1", "tilt", "x3"], ["0", "right"])


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("domain: gymnasium\noptions: {id: CartPol-v1}", "CartPole-v1"),
        ("domain: pettingzoo\noptions: {id: mpe2.simple_sprad_v3}", "simple_spread_v3"),
        ("domain: pettingzoo\noptions: {id: nowhere.game_v0}", "install its package"),
        (
            "domain: gymnasium\noptions: {id: CartPole-v1, picture: {bounds: [0, 1, 1, 0], robot: obs}}",
            "bottom < top",
        ),
        (
            "domain: gymnasium\noptions: {id: CartPole-v1, picture: {bounds: [0, 0, 1, 1], robot: ob}}",
            "'obs'",
        ),
        (TEAM + "robots: 2", "it has 3 agents"),
        (TEAM.replace("Relay'", "Relay', make: {fails: true}"), "the track is closed"),
        (TEAM.replace("reward ==", "rewrd =="), "reward"),
    ],
)
def test_bad_input_is_named(text, said, tmp_path):
    (tmp_path / "relay.py").write_text(RELAY)
    (tmp_path / "s.yaml").write_text(text)
    refused = cba("check", tmp_path / "s.yaml", "--act")
    assert refused.status == 2 and said in refused.err
