"""An arm whose job has a taught skill that reaches: whose rules hold, and when it will not move."""

import json
from dataclasses import replace

import numpy as np
import pytest

from cba_core import Action, Feature, FrozenJob, InputError, Parameter, Rule, Task
from cba_core.config.session_file import load_session
from cba_core.frozen import frozen_policies, load_frozen
from cba_core.records import Control, Observation
from cba_core.robot.group import RobotGroup
from cba_core.robot.objections import objection
from cba_core.robot.orders import read_order
from cba_core.robot.policy import inline
from cba_core.skills import skill_policies
from cba_core.storage.entries.task_changes import StatementChange
from cba_core.storage.store import Store
from support.command import cba

HAND = {"name": "hand", "point": 2}
TO = {"name": "to", "point": 2, "moves": "hand", "low": [-1, -1], "high": [1, 1]}
POSE = {"topic": "aim", "type": "geometry_msgs/msg/PoseStamped", "message": "to", "stop": "here"}
ARM = {"robots": [{"name": "arm", "address": "arm"}], "body": "hardware", "driver": "base"}
SPOT = {"topic": "wanted", "type": "geometry_msgs/msg/PointStamped"}
GOTO = ARM | {
    "task": {
        "name": "goto",
        "features": [HAND, {"name": "target", "point": 2, "source": "goal"}],
        "actions": [{"name": "reach", "parameters": [TO]}],
    },
    "episode": {"success": "distance(hand, target) < 0.03", "seconds": 8},
    "driver_options": {
        "frame": "map",
        "features": {"hand": {"tf": "tool"}, "target": SPOT},
        "primitives": {"reach": POSE},
    },
}
EACH = [{"name": "id"}, {"name": "x"}, {"name": "y"}, {"name": "met", "compute": "did('visit', it)"}]
PARTS = {
    "topic": "parts",
    "type": "visualization_msgs/msg/MarkerArray",
    "list": "markers",
    "position": "pose",
}
TOUR = ARM | {
    "task": {
        "name": "tour",
        "features": [HAND, {"name": "parts", "each": EACH}],
        "actions": [
            {"name": "visit", "parameters": [{"name": "part", "of": "parts"}]},
            {"name": "reach", "parameters": [TO | {"high": [0.5, 1], "tolerance": 0.01}]},
        ],
        "rules": [{"when": "to.y < -0.3", "never": "reach"}],
    },
    "episode": {"success": "all(p.met for p in parts)"},
    "driver_options": {
        "frame": "map",
        "features": {"hand": {"tf": "tool"}, "parts": PARTS},
        "primitives": {
            "visit": {"policy": "goto.json", "given": {"target": "[part.x, part.y]"}},
            "reach": POSE,
        },
    },
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Both policies are taught from a file. A rule against y over 0.6 is then stated as in the console."""
    folder = tmp_path_factory.mktemp("arm")
    points = (np.random.default_rng(0).uniform(-1, 1, (60, 2, 2)) * [[0.2], [0.8]]).round(2).tolist()
    tables = {
        "goto": ["hand;target;to", *(f"{hand};{at};{at}" for hand, at in points)],
        "tour": ["hand;parts;action", *(f"{hand};{[[1, *at, 0]]};visit(part=0)" for hand, at in points)],
    }
    for name, settings in (("goto", GOTO), ("tour", TOUR)):
        (folder / f"{name}.yaml").write_text(json.dumps(settings))
        (folder / f"{name}.csv").write_text("\n".join(tables[name]) + "\n")
        imported = cba("import", folder / name, folder / f"{name}.csv", "--session", folder / f"{name}.yaml")
        assert imported.status == 0, imported.err
        with Store.write(folder / name) as store:
            stated = [
                StatementChange(
                    revision=store.revision + 1,
                    ref="1",
                    task=name,
                    statement=Rule("to.y > 0.6", never="reach"),
                )
            ]
            store.extend(stated if name == "tour" else [])
        assert cba("freeze", folder / name, folder / f"{name}.json").status == 0
    return folder


class Arm:
    """A deployed robot whose body only records where it is sent."""

    ask = delegate = share = cancel = lambda *_: None

    def __init__(self, folder, name, **overrides):
        session = load_session(folder / f"{name}.yaml", {"frozen": f"{name}.json", "serve": True} | overrides)
        self.group = RobotGroup(
            session, "boot", {"arm": self}, inline, frozen_policies(session), skill_policies(session)
        )
        self.group.hear_entries((), 0)
        self.group.hear_control(Control())
        self.executive = self.group.executives["arm"]
        self.executive.admitted = True
        self.goals = []

    def act(self, _, goal):
        self.goals.append(goal)

    @property
    def places(self):
        return [list(self.executive.senses.task.choice(goal.action).values["to"]) for goal in self.goals]

    def sense(self, outcome="", epoch=0, **reading):
        reading = {"hand": (0.0, 0.0), "target": "unrecorded"} | reading
        seen = Observation(0.0, "body", 0, tuple(reading), tuple(reading.values()), epoch=epoch)
        seen = replace(
            seen, number=self.executive.observation.number + 1 if self.executive.observation else 1
        )
        if outcome:
            seen = replace(seen, last_decision=self.goals[-1].decision_id, outcome=outcome)
        self.executive.observe(seen)
        self.group.step()

    def run(self, name, values, **reading):
        """Return why a goal has ended at once, if it has."""
        self.sense(**reading)
        self.executive.begin(
            read_order(name, values, (), self.executive.jobs.outer, self.executive.senses.task)
        )
        self.sense(**reading)
        return self.executive.run.outcome and self.executive.run.outcome.why


@pytest.mark.parametrize("served_file", [False, True])
@pytest.mark.parametrize(
    ("place", "said"),
    [([0.2, -0.4], "-0.3"), ([0.2, 0.7], "0.6"), ([0.7, 0.2], "allows reach only"), ([0.2, 0.2], "")],
)
def test_a_callers_rules_and_box_hold_for_a_reach_that_is_declared_otherwise(
    folder, served_file, place, said
):
    arm = Arm(folder, "tour", also=["goto.json"])
    goal = ("goto", {"target": place}) if served_file else ("visit", {"part": 1})
    why = arm.run(*goal, parts=[[1, *place]])
    assert said in why if said else why is None
    assert arm.places == ([] if said else [pytest.approx(place)])


def reaching(parameter, *rules):
    features = [Feature("balls", each=[Feature("id"), Feature("size")])]
    return Task(features, [Action("a", [parameter])], rules=[Rule(one, never="a") for one in rules])


METRES = Parameter("to", [-1, -1], [1, 1], point=2)
MILLIMETRES = Parameter("to", [-900, -900], [900, 900], unit="mm", point=2)
BALL = Parameter("ball", of="balls")
GRIP = Parameter("grip", categories=["open", "shut"])


@pytest.mark.parametrize(
    ("own", "rule", "theirs", "choice", "forbidden"),
    [
        (METRES, "to.x > 0.5", MILLIMETRES, "a(to=[400, 0])", False),
        (METRES, "to.x > 0.5", MILLIMETRES, "a(to=[600, 0])", True),
        (METRES, "to.x > 0.5", replace(METRES, name="at"), "a(at=[0, 0])", True),
        (Parameter("v", 0, 1), "v > 0.5", Parameter("v", 0, 2), "a(v=1.5)", True),
        (BALL, "ball.size > 2", BALL, "a(ball=[1, 3])", True),
        (BALL, "ball.size > 2", BALL, "a(ball=[2, 1])", False),
        (GRIP, "grip == 'shut'", replace(GRIP, categories=["open", "closed"]), "a(grip=closed)", True),
        (GRIP, "grip == 'shut'", replace(GRIP, categories=["open", "closed"]), "a(grip=open)", False),
    ],
)
def test_a_skills_values_are_put_in_its_callers_terms_or_else_forbidden(own, rule, theirs, choice, forbidden):
    caller, skill = reaching(own, rule), reaching(theirs)
    state = caller.check_state([[[1, 3], [2, 1]]])
    assert bool(objection(caller, state, skill.choice(choice), skill)) == forbidden


def test_objects_that_share_an_id_move_nothing(folder):
    twins = [[1, 0.2, 0.2], [1, -0.2, 0.2]]
    arm = Arm(folder, "tour")
    assert "2 of the parts have the id 1" in arm.run("", {}, parts=twins)
    with pytest.raises(InputError, match="2 of the parts have the id 1"):
        arm.run("visit", {"part": 1}, parts=twins)
    assert not arm.goals


@pytest.mark.parametrize(
    ("name", "values", "said"),
    [("visit", {"part": True}, "no true or false"), ("goto", {"part": 1}, "unknown policy 'goto'")],
)
def test_a_goal_is_not_guessed_at(folder, name, values, said):
    with pytest.raises(InputError, match=said):
        Arm(folder, "tour").run(name, values, parts=[[1, 0.2, 0.2]])


def test_a_goals_value_is_enough_while_its_source_is_silent(folder):
    arm = Arm(folder, "goto")
    assert "its goal gave no target" in arm.run("", {})
    assert not arm.run("", {"target": [0.2, 0.3]})
    assert arm.places == [pytest.approx([0.2, 0.3])]


def test_a_deployed_arm_gives_up_a_stalled_reach_until_it_is_released(folder, tmp_path):
    (tmp_path / "goto.yaml").write_text(json.dumps(GOTO | {"episode": GOTO["episode"] | {"put_back": False}}))
    arm = Arm(tmp_path, "goto", serve=False, frozen=str(folder / "goto.json"))
    arm.sense(target=(0.2, 0.0))
    for step in range(20):
        arm.sense("blocked", target=(0.2, 0.04 * step))
    assert len(arm.goals) == 3
    arm.group.hear_control(Control(epoch=1))
    arm.sense("cancelled", epoch=1, target=(0.2, 0.2))
    assert len(arm.goals) == 4


def test_a_policy_that_was_taught_from_a_file_keeps_what_ends_its_episodes(folder):
    run = FrozenJob(folder / "goto.json").begin({"target": [0.3, 0.3]})
    assert (run.step({"hand": [0.3, 0.3]}), run.status) == (None, "succeeded")


def test_a_job_may_be_ended_by_a_memory_that_it_was_not_taught_with(folder):
    run = FrozenJob(folder / "goto.json", episode={"success": "times('reach') >= 1"}).begin(
        {"target": [0.3, 0.3]}
    )
    assert (bool(run.step({"hand": [0, 0]})), run.step({"hand": [0, 0.1]}), run.status) == (
        True,
        None,
        "succeeded",
    )


def test_no_place_is_predicted_out_of_bounds(folder):
    states = [{"hand": [0, 0], "target": [x, 0.0]} for x in (0.5, 1.5)]
    inside, outside = load_frozen(folder / "goto.json")["goto"].predict(states)
    assert (inside.values["to"], outside) == (pytest.approx((0.5, 0)), None)


def test_a_row_whose_action_and_columns_disagree_is_refused(folder, tmp_path):
    (tmp_path / "rows.csv").write_text(
        "hand;target;to_x;to_y;action\n[0,0];[1,1];0.2;0.2;reach(to=[0.9, 0.9])\n"
    )
    run = cba("import", tmp_path / "out", tmp_path / "rows.csv", "--session", folder / "goto.yaml")
    assert (run.status, "line 2: its action is" in run.err) == (2, True)


@pytest.mark.parametrize(
    ("place", "said"),
    [
        ("[0, -0.5]", "a rule overrules the action"),
        ('[0, 0.2] from "hands"', "the reading 'hands' is left out"),
    ],
)
def test_an_import_says_which_rows_are_not_taken_as_meant(folder, tmp_path, place, said):
    (tmp_path / "rows.csv").write_text(f"hand;parts;action\n[0,0];[];reach(to={place})\n")
    run = cba("import", tmp_path / "out", tmp_path / "rows.csv", "--session", folder / "tour.yaml")
    assert f"In 1 of the rows, {said}" in run.err
