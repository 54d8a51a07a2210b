"""Taught skills and `never` rules on a robot with the ROS driver."""

import asyncio
import json

import pytest

from aibo_bridge.bench import eventually
from aibo_bridge.test_skills import arm, play
from cba_aibo_bridge.connection import Connection
from cba_aibo_bridge.fleet import make_drivers
from cba_aibo_bridge.safety import Outlets, SafetyController
from cba_core import Feature, InputError, Rule, Task
from cba_core.config.session_file import load_session
from cba_core.config.yaml_file import read_yaml
from cba_core.methods.chain import make_method
from cba_core.records import Control
from cba_core.robot.executive import Executive, Situation, step_all
from cba_core.robot.policy import Policy
from cba_core.robot.team import Team
from cba_core.skills import check_skill_meanings
from cba_core.storage.log import Log
from cba_experiments.rigs.processes import EXAMPLES
from support.command import cba

WALLS = EXAMPLES / "wall_following" / "session.yaml"
PATROL = {"policy": "follow.json", "episode": {"seconds": 3}}


class Link:
    def __init__(self, controller):
        self.cancel = controller.cancel
        self.act = lambda _, goal: controller.execute(goal)
        self.ask = self.share = lambda _: None


def test_a_never_rule_cancels_a_ros_action_that_is_under_way(domain):
    rules = [Rule(when="cup < 1", never="linger"), Rule(when="cup > 1", do="linger")]
    task = Task([Feature("cup", unseen=9)], ["linger", "succeed"], rules=rules)

    async def scenario(driver, robot):
        def report(seen):
            executive.observe(seen)
            asyncio.get_running_loop().call_soon(step_all, [executive])

        connection = Connection(
            driver, lambda news: (controller.hear_learner(), controller.hear_connection(news))
        )
        controller = SafetyController("body", task, 5.0, False, Outlets(connection.obey, report, print))
        log = Log(first_settings={"phase": "confident", "autonomy": "0.5"})
        situation = Situation(log, Team(), Control(), current=True)
        policy = Policy("p", None, make_method("default", task, 0).fit([]))
        executive = Executive("r", "boot", task, policy, Link(controller), situation)
        executive.admitted = True
        controller.hear_learner()
        controller.hear_control(Control())
        running = asyncio.create_task(connection.run())
        await eventually(
            lambda: robot.goals and executive.observation.moving and not executive.observation.steerable
        )
        assert robot.goals[0].is_active
        driver._sensors.values = lambda: {"cup": 0.5}
        await eventually(lambda: executive.request and not robot.goals[0].is_active)
        assert (len(robot.goals), executive.observation.outcome) == (1, "cancelled")
        running.cancel()

    play(domain, scenario, {"linger": arm("linger"), "succeed": arm("succeed")}, task)


@pytest.fixture(scope="module")
def follower(tmp_path_factory):
    folder = tmp_path_factory.mktemp("follower")
    (folder / "lessons.csv").write_text("front,right,action\n0.9,0.4,forward\n0.2,0.4,left\n")
    assert cba("import", folder / "taught", folder / "lessons.csv", "--session", WALLS).status == 0
    assert cba("freeze", folder / "taught", folder / "follow.json").status == 0
    return folder


def outer(folder, actions, features, primitives):
    session = {
        "body": "hardware",
        "driver": "base",
        "task": {"features": [{"name": "front", "low": 0, "high": 1.0, "unit": "m"}], "actions": actions},
        "driver_options": {
            "features": {"front": {"scan": "scan", "from": -35, "to": 35}} | features,
            "primitives": primitives,
        },
    }
    (folder / "outer.yaml").write_text(json.dumps(session))
    return load_session(folder / "outer.yaml")


def test_a_skill_brings_its_own_sources_and_primitives(follower):
    [driver] = make_drivers(outer(follower, ["patrol"], {}, {"patrol": PATROL})).values()
    taught = read_yaml(WALLS)["driver_options"]
    assert {key: driver.options[key] for key in taught} == taught


def test_a_skill_keeps_its_own_meaning_of_a_name_that_its_caller_has_too(follower):
    faster = {"linear": 0.3, "seconds": 1}
    session = outer(follower, ["patrol", "forward"], {}, {"patrol": PATROL, "forward": faster})
    [driver] = make_drivers(session).values()
    inner = driver.options["primitives"][session.skills["follow"].actions["forward"]]
    assert (driver.options["primitives"]["forward"], inner["linear"]) == (faster, 0.2)


def test_another_source_for_a_skills_feature_is_refused(follower):
    session = outer(
        follower, ["patrol"], {"right": {"scan": "scan", "from": 40, "to": 70}}, {"patrol": PATROL}
    )
    with pytest.raises(InputError, match=r"sensed or moved otherwise: .*right"):
        check_skill_meanings(session)


def test_a_skill_that_never_ends_is_refused(follower):
    with pytest.raises(InputError, match="says when it is done"):
        outer(follower, ["patrol"], {}, {"patrol": {"policy": "follow.json"}})


def test_a_driver_is_not_asked_for_what_is_remembered_of_an_object(tmp_path):
    each = [{"name": "frame", "categories": ["a", "b"]}, {"name": "x"}]
    tags = {"name": "tags", "each": [*each, {"name": "met", "compute": "ever(it.x < 1)"}]}
    options = {"features": {"tags": {"frames": ["a", "b"]}}, "primitives": {"grasp": arm("succeed")}}
    session = {"body": "hardware", "driver": "base", "driver_options": options}
    (tmp_path / "s.yaml").write_text(
        json.dumps(session | {"task": {"features": [tags], "actions": ["grasp"]}})
    )
    [driver] = make_drivers(load_session(tmp_path / "s.yaml")).values()
    assert driver.setup.task.features[0].kind.names == ["frame", "x"]
