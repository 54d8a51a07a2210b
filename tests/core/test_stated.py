"""Rules and definitions that a teacher states."""

import json
from dataclasses import replace

import numpy as np
import pytest

from cba_core import Feature, Learner, Rule, Task
from cba_core.config.packaged import open_session
from cba_core.errors import InputError
from cba_core.frozen import frozen_policies, load_frozen
from cba_core.sim.offline import OfflineSession
from cba_core.storage.import_export import start_from
from cba_core.storage.log import Log
from cba_core.storage.store import Store
from cba_core.symmetry import Symmetry
from support.command import cba
from support.teaching import SESSION, open_teaching, session_in

FEATURES, ACTIONS = [Feature("front", 0, 5), Feature("speed", 0, 2)], ["forward", "left", "back"]
NEVER = Rule(when="front < 1", never="forward")


def say(at, **parts):
    return at.recorder.configure("", "", "say", json.dumps(parts))


@pytest.mark.parametrize("method", ["default", "svm", "gmm", "ensemble"])
def test_a_never_holds_against_lessons_with_every_method(method):
    learner, rng = (
        Learner(Task(FEATURES, ACTIONS, rules=[NEVER]), method, autonomy=1),
        np.random.default_rng(0),
    )
    for state in rng.uniform(0, 2, (40, 2)):
        learner.correct(state, "left" if state[1] > 1.7 else "forward")
    states = rng.uniform(0, 2, (500, 2))
    decided = [learner.decide(state) for state in states[:100]]
    assert all(
        "forward" not in (d.action, d.rival) for d, s in zip(decided, states, strict=False) if s[0] < 1
    )
    assert {
        (x < 1, a) for (x, _), a in zip(states, learner.predict(states), strict=True) if a == "forward"
    } == {(False, "forward")}
    assert "overrules" in learner.model.notes[0]


def test_a_rule_needs_no_lesson_and_a_never_outranks_it():
    learner = Learner(Task(FEATURES, ACTIONS, rules=[Rule("speed < 1", do="forward"), NEVER]))
    assert [(d.action, d.ask) for d in map(learner.decide, ([2, 0], [0.5, 0], [2, 1.5]))] == [
        ("forward", False),
        (None, True),
        (None, True),
    ]


def test_with_nothing_left_it_stands_and_says_why():
    rules = [Rule("front < 1", never=action) for action in ACTIONS]
    decision = Learner(Task(FEATURES, ACTIONS, rules=rules)).decide([0.5, 1])
    assert (decision.action, decision.ask, decision.reason) == (None, True, "forbidden")
    assert "If front is under 1, never back." in decision.detail


def test_a_defined_feature_saves_lessons():
    def accuracy(define):
        learner, rng = Learner(Task(FEATURES, ACTIONS, define=define)), np.random.default_rng(0)
        states = rng.uniform(0.1, 2, (530, 2))
        labels = np.where(np.sin(6 * states[:, 0] * states[:, 1]) > 0, "forward", "left")
        for state, label in zip(states[:30], labels.tolist(), strict=False):
            learner.demonstrate(state, label)
        return np.mean(learner.predict(states[30:]) == labels[30:])

    assert accuracy({"wave": "sin(6 * front * speed)"}) > 0.9 > 0.75 > accuracy({})


@pytest.mark.parametrize(
    ("rule", "said"),
    [
        ({"when": "frnt < 1", "do": "left"}, "front.*at character 1"),
        ({"when": "front <", "do": "left"}, "at character"),
        ({"when": "__import__('os')", "do": "left"}, "unknown function"),
        ({"when": "front.real > 0", "do": "left"}, "no part named"),
        ({"when": "front < 1", "never": "froward"}, "forward"),
        ({"when": "front < 1"}, "either 'do' or 'never'"),
        ({"when": "-" * 30 + "front", "do": "left"}, "deep"),
        ({"when": "front + " * 300 + "1", "do": "left"}, "at most 2000"),
    ],
)
def test_a_wrong_rule_is_refused(rule, said):
    with pytest.raises(InputError, match=said):
        Task(FEATURES, ACTIONS, rules=[Rule(**rule)])


def test_statements_are_entries_with_undo(tmp_path):
    at = open_teaching(session_in(tmp_path))
    assert (
        say(at, name="gap", expression="10 - x").accepted and say(at, when="gap < 2", never="right").accepted
    )
    assert "unknown name" in say(at, when="gpa < 2", never="right").message
    assert "unknown name 'gap'" in at.recorder.configure("", "", "unsay", "1").message

    request = at.ask("a", 9.0)
    assert "If gap is under 2 m, never right." in at.recorder.demonstrate("", request, "right").message
    assert at.recorder.configure("", "", "unsay", "2").accepted and list(at.log.said("line")) == ["1"]
    assert at.recorder.undo("").accepted and list(at.log.said("line")) == ["1", "2"]
    assert at.recorder.undo("").accepted and at.recorder.demonstrate("", request, "right").accepted
    assert Log(at.teaching.store.entries()).said("line") == at.log.said("line")


def test_a_correction_against_a_rule_is_pointed_out(tmp_path):
    at = open_teaching(session_in(tmp_path, SESSION + "  rules: [{when: x < 2, do: left}]\n"))
    assert "contradicts a rule" in at.recorder.correct("", at.step("a", 1.0), "right").message
    assert at.recorder.correct("", at.step("a", 3.0), "right").accepted and at.log.inputs == 1


@pytest.mark.parametrize("phase", ["teleoperation", "confident", "autonomous"])
def test_robots_obey_a_never_from_the_moment_that_it_is_stated(phase):
    changes = {"teacher": "scripted", "phases": {"start": phase}, "script": {"evaluate": False}}
    offline = OfflineSession(open_session("beacon", changes))
    started, execute = [], offline.simulation.execute
    offline.simulation.execute = lambda robot, goal: (started.append(goal.action), execute(robot, goal))
    while "Forward" not in started:
        offline.step(examine=False)
    assert say(offline, when="true", never="Forward").accepted
    started.clear()
    for _ in range(150):
        offline.step(examine=False)
    assert "Forward" not in started


def test_statements_reach_the_frozen_file_and_a_new_session(tmp_path):
    session = session_in(tmp_path)
    with Store.write(tmp_path / "out") as store:
        at = open_teaching(session, store)
        for x in (1.0, 5.0, 9.0):
            at.recorder.demonstrate("", at.ask("a", x), "right")
        say(at, when="x > 8", never="right")
    assert cba("freeze", tmp_path / "out", tmp_path / "policy.json").status == 0
    frozen = load_frozen(tmp_path / "policy.json")["line"]
    assert [frozen.decide([x, "down", 0]).action for x in (5, 9)] == ["right", None]
    assert (
        json.loads(cba("explain", tmp_path / "out", "--json").out)["rules"][0]
        == "As stated: If x is over 8 m, never right."
    )

    for source in ("out", "policy.json"):
        start_from(store := Store.in_memory(), session_in(tmp_path, start_from=source))
        assert list(Log(store.entries()).said("line").values()) == [Rule("x > 8", never="right")]

    stricter = session_in(
        tmp_path, SESSION + "  rules: [{when: x > 4, never: right}]\n", frozen="policy.json"
    )
    assert frozen_policies(stricter)["line"].decide((5.0, 0.0, 0.0), 1).action is None


def test_rules_can_be_added_to_a_packaged_task(tmp_path):
    session = session_in(tmp_path, "domain: beacon\ntask:\n  rules: [{when: B1_d < 300, never: Forward}]\n")
    assert session.simulation.task("robot1").rules == (Rule("B1_d < 300", never="Forward"),)
    unseen = session.tasks["robot1"].check_state([4000, 1.8] * 3 + [-1, 0, 0, 0])
    assert not Rule("B1_d > 300", do="Forward").applies(session.tasks["robot1"].known(unseen))


@pytest.mark.parametrize("listed", [False, True])
def test_a_defined_feature_is_worked_out_again_in_a_mirror_image(listed):
    features = [Feature(name) for name in "abcd"] + [Feature("things", each=[Feature("x")])] * listed
    mirror = Symmetry(negate=list("abcd"), actions=[("left", "right")])
    task = Task(features, ["left", "right"], symmetries=[mirror], define={"aim": "a * b * c + d / 10"})
    states = [[*row, *[[]] * listed] for row in np.random.default_rng(0).uniform(-1, 1, (330, 4)).tolist()]
    wanted = ["left" if a * b * c + d / 10 > 0 else "right" for a, b, c, d, *_ in states]
    learner = Learner(task)
    for state, action in zip(states[:30], wanted, strict=False):
        learner.demonstrate(state, action)
    assert np.mean(np.array(learner.predict(states[30:])) == wanted[30:]) > 0.93


def test_an_option_that_states_a_rule_keeps_the_files_task_and_its_rules(tmp_path):
    task = Task(FEATURES, ACTIONS, rules=[NEVER])
    path = session_in(
        tmp_path, json.dumps({"body": "hardware", "driver": "qrio", "task": task.to_dict()})
    ).path
    session = open_session(str(path), {"task": {"rules": [{"when": "speed > 1", "do": "back"}]}})
    assert session.robots[0].task == replace(task, rules=[Rule(when="speed > 1", do="back"), NEVER])
