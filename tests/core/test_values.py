"""Actions with real values."""

import json
import math

import numpy as np
import pytest

from cba_core import Action, Feature, Learner, Parameter, Task
from cba_core.errors import InputError
from cba_core.frozen import load_frozen
from cba_core.records import Control, Goal
from cba_core.robot.interlock import Interlock, Refusal
from cba_core.sim.offline import OfflineSession
from support.command import cba
from support.teaching import open_teaching, session_in

DRIVE = Action("drive", parameters=[Parameter("steer", low=-1, high=1, tolerance=0.1)])
TASK = Task([Feature("offset", -1, 1), Feature("gap", 0, 5)], [DRIVE, "brake"], "lane")
SESSION = json.dumps({"robots": ["a"], "body": "hardware", "driver": "qrio", "task": TASK.to_dict()})


def wanted(offset, gap):
    return ("brake", {}) if gap < 1 else ("drive", {"steer": -math.sin(1.5 * offset)})


def test_it_is_within_the_tolerance_where_it_does_not_ask():
    learner, rng, right = Learner(TASK), np.random.default_rng(0), []
    for state in rng.uniform([-1, 0], [1, 5], (400, 2)):
        decision, (action, values) = learner.decide(state), wanted(*state)
        if decision.ask:
            learner.demonstrate(state, action, values)
        else:
            right.append(TASK.agree(TASK.check_action(action, values), decision.choice))
            if not right[-1]:
                learner.correct(state, action, values)
    assert len(learner.lessons) < 40 and np.mean(right) > 0.95
    assert learner.decide([0, 0.2]).parameters == {} and learner.decide([0.5, 40]).ask


@pytest.mark.parametrize("seed", range(3))
def test_left_and_right_of_a_post_are_never_averaged(seed):
    learner, rng = Learner(Task(TASK.features, [DRIVE]), autonomy=1), np.random.default_rng(seed)
    for state in rng.uniform([-0.1, 1], [0.1, 2], (30, 2)):
        learner.demonstrate(state, "drive", {"steer": rng.choice([-0.7, 0.7]) + rng.normal(0, 0.04)})
    decisions = map(learner.decide, rng.uniform([-0.1, 1], [0.1, 2], (100, 2)))
    assert min(abs(decision.parameters["steer"]) for decision in decisions) > 0.5


@pytest.mark.parametrize("value", ["nan", "inf", "1.5", "left"])
def test_a_value_that_is_not_in_its_range_is_refused_at_every_border(value, tmp_path):
    choice, at = f"drive(steer={value})", open_teaching(session_in(tmp_path, SESSION))
    with pytest.raises(InputError, match="expected"):
        Learner(TASK).demonstrate([0, 2], "drive", {"steer": value})
    assert not at.recorder.demonstrate("", at.ask("a"), choice).accepted

    (interlock := Interlock("boot", TASK)).hear(Control(epoch=1))
    assert interlock.admit(Goal("1", choice, "boot", 1, interlock.observed())) is Refusal.UNKNOWN_ACTION
    assert interlock.admit(Goal("2", "drive(steer=1)", "boot", 1, interlock.observed())) is None

    (tmp_path / "in.csv").write_text(f"offset,gap,steer,action\n0,2,{value},drive\n")
    refused = cba("import", tmp_path / "out", tmp_path / "in.csv", "--session", tmp_path / "session.yaml")
    assert refused.status == 2 and "line 2" in refused.err


def test_values_go_through_csv_to_a_frozen_file_curves_and_a_report(tmp_path):
    session, out = session_in(tmp_path, SESSION), tmp_path / "out"
    states = np.random.default_rng(0).uniform([-1, 0], [1, 5], (40, 2)).tolist()
    rows = [f"{x};{gap};{(how := wanted(x, gap))[1].get('steer', '')};{how[0].upper()}" for x, gap in states]
    (tmp_path / "in.csv").write_text("\r\n".join(["offset;gap;Steer;action", *rows]), "utf-8-sig")
    assert cba("import", out, tmp_path / "in.csv", "--session", session.path).status == 0
    assert (
        cba("export", out, tmp_path / "back.csv").status
        == cba("import", out, tmp_path / "back.csv").status
        == 0
    )
    assert len(cba("export", out).out.splitlines()) == 41

    assert cba("freeze", out, tmp_path / "policy.json").status == 0
    assert "model" in json.loads((tmp_path / "policy.json").read_text())["policies"]["lane"]
    steer = load_frozen(tmp_path / "policy.json")["lane"].decide([0.5, 3]).parameters["steer"]
    assert steer == pytest.approx(-math.sin(0.75), abs=0.05)

    told = json.loads(cba("explain", out, "--json").out)
    assert told["fidelity"] > 0.9 and told["rules"][-1].startswith("In drive, steer follows offset")
    assert cba("report", out).status == 0 and "drive: steer" in (out / "report.html").read_text()


@pytest.mark.parametrize("keep_going", [False, True])
def test_a_robot_can_call_the_teacher_while_it_goes_on(keep_going, tmp_path):
    pytest.importorskip("gymnasium")
    (tmp_path / "teacher.py").write_text("def push(state):\n    return 'act', {'u0': state['x2']}\n")
    session = f"""
domain: gymnasium
options: {{id: Pendulum-v1, solved_at: -200}}
task: {{keep_going: {keep_going}}}
teacher: scripted
script: {{function: "teacher.py:push", evaluate: false}}"""
    offline = OfflineSession(session_in(tmp_path, session))
    executive, moved_while_asking = offline.group.executives["robot1"], 0
    for _ in range(150):
        before = executive.last_decision
        offline.step(examine=False)
        moved_while_asking += bool(executive.request) and executive.last_decision != before
    assert offline.teaching.log.inputs > 1 and (
        moved_while_asking > 10 if keep_going else not moved_while_asking
    )
