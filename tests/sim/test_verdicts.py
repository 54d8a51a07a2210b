"""A simulator's episodes earn "Ready" only if they differ, could have failed, and have been seen to succeed."""

import json
import sys
from uuid import uuid4

import numpy as np
import pytest

from cba_core import InputError
from cba_core.enums import EvidenceSource, Reason
from cba_core.method import Decision, Model
from cba_core.readiness.ledger import Ledger
from cba_core.readiness.subject import changed, subject_of
from cba_core.readiness.verdict import verdict_of
from cba_core.robot.policy import Policy
from cba_core.sim.offline import OfflineSession
from cba_core.sim.simulated_test import play_test
from cba_core.storage.log import Log
from cba_core.storage.store import Store
from support.command import cba
from support.teaching import session_in

gymnasium = pytest.importorskip("gymnasium")

ENVIRONMENTS = """
import gymnasium, numpy as np, pettingzoo
from gymnasium.spaces import Box, Dict, Discrete, Tuple


class Doors(gymnasium.Env):
    "Of eight doors, the first four open to the left and the others to the right."
    action_space, observation_space = Discrete(2), Box(0, 7, (1,))

    def __init__(self, starts="seed", prize=1.0, mask="", layout="", jams=False):
        self.jams = jams
        self.starts, self.prize, self.mask, self.resets = starts, float(prize), mask, 0
        if mask == "obs":
            self.observation_space = Dict({"door": Box(0, 7, (1,)), "action_mask": Box(0, 1, (2,), np.int8)})

    def reset(self, seed=None, options=None):
        super().reset(seed=seed)
        self.resets = 0 if seed is not None and self.starts == "rewind" else self.resets + 1
        doors = {"seed": self.np_random.integers(8), "fixed": 0, "noisy": self.np_random.normal(1, 1e-4)}
        self.door = doors.get(self.starts, self.resets % 8)
        return self.seen()

    def seen(self, late=False):
        door, mask = np.array([self.door], np.float32), np.array([self.door < 4, self.door >= 4], np.int8)
        if self.mask == "obs":
            return {"door": door, "action_mask": mask}, {}
        return door, {"action_mask": mask} if self.mask == "info" or (self.mask and late) else {}

    def step(self, action):
        seen, info = self.seen(late=True)
        reward = self.prize * (action == (self.door >= 4)) * (not self.jams or self.resets % 2)
        return seen, reward, True, False, info


class Levers(Doors):
    action_space = gymnasium.spaces.MultiDiscrete([2, 3])

    def seen(self, late=False):
        return np.zeros(1), {"action_mask": (np.array([1, 0]), np.array([0, 1, 1]))}


class Trio(gymnasium.Env):
    action_space, observation_space = Tuple([Discrete(2)] * 3), Tuple([Box(0, 1, (1,))] * 3)

    def __init__(self, reward=4):
        self.reward = reward

    def reset(self, seed=None, options=None):
        return [np.zeros(1)] * 3, {}

    def step(self, actions):
        return [np.zeros(1)] * 3, self.reward, True, False, {}


class Zoo(pettingzoo.ParallelEnv):
    metadata, possible_agents = {}, ["a_0", "a_1", "a_2"]
    action_space, observation_space = (lambda *_: Discrete(2)), (lambda *_: Box(0, 1, (1,)))

    def __init__(self, reward=(4, 4, 4), earned=False):
        self.earned = earned
        self.reward = dict(zip(self.possible_agents, reward))

    def each(self, value):
        return dict.fromkeys(self.possible_agents, value)

    def reset(self, seed=None, options=None):
        self.agents = list(self.possible_agents)
        return self.each(np.zeros(1)), self.each({})

    def step(self, actions):
        self.agents = []
        self.reward = {a: 4 * actions[a] for a in actions} if self.earned else self.reward
        return self.each(np.zeros(1)), self.reward, self.each(True), self.each(False), self.each({})


parallel_env = Zoo
gymnasium.register(f"Doors{__name__}-v0", Doors, reward_threshold=1)
gymnasium.register(f"Levers{__name__}-v0", Levers, reward_threshold=1)
gymnasium.register(f"Trio{__name__}-v0", Trio, reward_threshold=10)
"""
BODY = """
class Body:
    done, success = False, 1.0

    def __init__(self, rng, at_goal=0.0):
        self.dock = 0.0 if rng.random() < at_goal else rng.uniform(1, 2)

    def observe(self):
        return {"dock": self.dock, "beacon": -1}

    def act(self, action):
        self.dock += {"on": -0.5, "back": 0.5}[action]
        self.done = self.dock > 3
        self.success = float(not self.done)
"""
TASK = {"features": [{"name": "dock"}, {"name": "beacon", "unseen": -1}], "actions": ["on", "back"]}


class Chooses(Model):
    """Asks wherever `choose` gives nothing."""

    def __init__(self, choose):
        self.choose = choose

    def decide_all(self, states, autonomy, contexts):
        actions = map(self.choose, states)
        return [
            Decision(one, 1.0, not one, Reason.CONFIDENT if one else Reason.UNFAMILIAR) for one in actions
        ]


def verdict(session, choose):
    test = Ledger(Store.in_memory()).declare(EvidenceSource.BACKGROUND, {}, Log(), session.ready)
    policies = {name: Policy(name, None, Chooses(choose)) for name in session.policies}
    *_, last = play_test(session, test, Log(), policies)
    return verdict_of(last.test), last.notes


@pytest.fixture
def environment(tmp_path):
    module = f"m{uuid4().hex}"
    (tmp_path / f"{module}.py").write_text(ENVIRONMENTS)

    def session(name, make=None, options=None, **keys):
        domain, id = ("pettingzoo", module) if name == "Zoo" else ("gymnasium", f"{module}:{name}{module}-v0")
        data = {
            "domain": domain,
            "simulated": True,
            "options": {"id": id, "make": make or {}, **(options or {})},
        }
        return session_in(tmp_path, json.dumps(data | keys))

    session.file = tmp_path / f"{module}.py"
    yield session
    sys.modules.pop(module, None)


def body(folder, episode, **make):
    (folder / "body.py").write_text(BODY)
    options = {"body": "body.py:Body", "max_steps": 8, "make": make}
    data = {"domain": "python", "simulated": True, "options": options, "task": TASK, "episode": episode}
    return session_in(folder, json.dumps(data))


def by_door(state):
    return str(int(state[0] >= 4))


@pytest.mark.parametrize("starts", ["seed", "turn", "rewind"])
@pytest.mark.parametrize(("choose", "ready"), [(by_door, True), (lambda _: "0", False)])
def test_every_start_of_an_environment_is_tested(environment, starts, choose, ready):
    assert verdict(environment("Doors", {"starts": starts}), choose)[0].ready == ready


def test_a_fault_that_is_hidden_in_every_second_reset_is_met(environment):
    assert verdict(environment("Doors", {"jams": True}), by_door)[0].success == 0.5


def test_an_environment_that_might_be_real_is_not_reset_by_loading_its_session(environment):
    environment.file.write_text(ENVIRONMENTS + "Doors.reset = None")
    assert environment("Doors", {"mask": "info"}, simulated=False).tasks["robot1"].rules


@pytest.mark.parametrize("starts", ["fixed", "noisy"])
def test_episodes_that_are_all_the_same_prove_nothing(environment, starts):
    told, _ = verdict(environment("Doors", {"starts": starts}), by_door)
    assert not told.ready and "proves nothing, because every episode was the same" in told.summary


@pytest.mark.parametrize("episode", [{"seconds": 0.5}, {"success": "dock > 0.4"}])
def test_episodes_that_could_not_have_failed_prove_nothing(tmp_path, episode):
    told, _ = verdict(body(tmp_path, episode), lambda _: "on")
    assert not told.ready and "proves nothing" in told.summary


@pytest.mark.parametrize(("action", "ready"), [("on", True), ("back", False)])
def test_a_run_that_begins_at_its_goal_is_no_attempt(tmp_path, action, ready):
    told, _ = verdict(body(tmp_path, {"success": "dock < 0.2"}, at_goal=0.8), lambda _: action)
    assert (told.ready, told.success) == (ready, float(ready))


def test_a_robot_that_stands_still_has_failed_even_if_its_world_is_content(tmp_path):
    told, _ = verdict(body(tmp_path, {}), lambda _: None)
    assert told.success == 0 and "it stood still" in told.failures[0]


@pytest.mark.parametrize("success", ["beacon < 0.2", "not beacon > 0.2"])
def test_what_is_never_seen_is_never_reached(tmp_path, success):
    assert verdict(body(tmp_path, {"success": success}), lambda _: "on")[0].success == 0


@pytest.mark.parametrize(
    ("name", "reward", "success"),
    [("Trio", 4, 0), ("Trio", 10, 1), ("Trio", [4, 4, 4], 1), ("Zoo", [4, 4, 4], 0), ("Zoo", [3, 4, 5], 1)],
)
def test_a_shared_reward_counts_once(environment, name, reward, success):
    session = environment(name, {"reward": reward}, {"solved_at": 10})
    assert verdict(session, lambda _: "0")[0].success == success


@pytest.mark.parametrize(("make", "options"), [({"earned": True}, {}), ({}, {"shared_reward": False})])
def test_rewards_that_are_equal_only_when_all_do_well_are_added(environment, make, options):
    session = environment("Zoo", make, {"solved_at": 10, **options})
    assert verdict(session, lambda _: "1")[0].success == 1


def test_an_answer_that_the_rules_always_refuse_ends_a_scripted_session(environment, tmp_path):
    (tmp_path / "teacher.py").write_text("def teach(state): return '1' if state['x0'] < 4 else '0'")
    task = {"rules": [{"when": "true", "never": "0"}, {"when": "true", "never": "1"}]}
    session = environment("Doors", task=task, teacher="scripted", script={"function": "teacher.py:teach"})
    with pytest.raises(InputError, match=r"refused each time\. A rule forbids"):
        OfflineSession(session).run()


@pytest.mark.parametrize("prize", ["nan", "inf"])
def test_a_reward_that_is_not_finite_is_no_success(environment, prize):
    assert verdict(environment("Doors", {"prize": prize}), by_door)[0].success == 0


def test_the_best_policy_for_taxi_is_ready(tmp_path):
    id = next(id for id in gymnasium.registry if id.startswith("Taxi"))
    table, values = gymnasium.make(id).unwrapped.P, np.zeros(500)
    _, following, reward, done = np.array([[table[s][a][0] for a in range(6)] for s in range(500)]).T
    for _ in range(40):
        gains = reward + (1 - done) * values[following.astype(int)]
        values = gains.max(axis=0)
    session = session_in(tmp_path, f"domain: gymnasium\nsimulated: true\noptions: {{id: {id}}}")
    assert verdict(session, lambda state: str(gains[:, int(state[0])].argmax()))[0].ready


def test_a_threshold_that_is_missed_brings_a_request_for_a_success_condition(environment):
    session = environment("Doors", {"prize": 0.9})
    assert "episode.success" in verdict(session, by_door)[1][0]
    assert "episode.success" in cba("check", session.path).out


@pytest.mark.parametrize("name", ["Doors", "Zoo"])
def test_an_edit_of_the_environments_module_is_named(environment, name):
    before = subject_of(environment(name, options={"solved_at": 1})).tested(True)
    environment.file.write_text(ENVIRONMENTS + "# edited")
    after = subject_of(environment(name, options={"solved_at": 1})).tested(True)
    assert changed(before, after) == [environment.file.stem]


def test_an_edit_of_a_file_that_the_options_name_is_named(environment, tmp_path):
    digests = []
    for text in ("one room", "two rooms"):
        (tmp_path / "map.txt").write_text(text)
        digests.append(subject_of(environment("Doors", {"layout": "map.txt"})).tested(True))
    assert changed(*digests) == ["map.txt"]


OWN_TASK = {"task": {"features": [{"name": "which"}], "actions": ["left", "right"]}}


@pytest.mark.parametrize(
    ("mask", "read", "keys"),
    [
        ("info", {}, {}),
        ("info", {}, OWN_TASK),
        ("info", {"read": {"which": "obs[0]"}}, {}),
        ("obs", {}, {}),
        ("obs", {}, OWN_TASK),
        ("obs", {"read": {"which": "obs.door[0]"}}, {}),
        ("obs", {"read": {"which": "obs.door[0]"}}, OWN_TASK),
    ],
)
def test_an_action_mask_becomes_never_rules(environment, mask, read, keys):
    session = environment("Doors", {"mask": mask, "starts": "turn"}, read, **keys)
    task, rng = session.tasks["robot1"], np.random.default_rng(0)
    for _ in range(8):
        world = session.simulation.world(rng, session.names)
        reading = world.observe("robot1")
        [door] = [value for name, value in reading.items() if not name.startswith("action_mask")]
        forbidden = [bool(task.forbids(task.check_state(reading), action)) for action in task.actions]
        assert forbidden == [door >= 4, door < 4]
        del world


def test_a_mask_that_comes_only_after_the_first_step_is_found(environment):
    assert len(environment("Doors", {"mask": "late"}).tasks["robot1"].rules) == 2


def test_a_mask_for_each_part_of_an_action_forbids_their_mixes(environment):
    session = environment("Levers")
    task, world = session.tasks["robot1"], session.simulation.world(np.random.default_rng(0), session.names)
    state = task.check_state(world.observe("robot1"))
    assert [action for action in task.actions if not task.forbids(state, action)] == ["0_1", "0_2"]


def test_a_ready_simulation_goes_on_without_asking(tmp_path):
    offline = OfflineSession(session_in(tmp_path, "domain: sorting\nrobots: 2\nteacher: scripted"))
    assert offline.run()["ready"]
    offline.run_episode()
    asked = offline.teaching.timeline.tally.waits
    for _ in range(10):
        offline.run_episode()
    assert offline.teaching.timeline.tally.waits == asked
