"""A choice is a type inside, and text at the borders."""

import json
import pickle

import pytest

from cba_core import Action, Feature, Learner, Parameter, Rule, Task
from cba_core.frozen import load_frozen
from cba_core.storage.store import Store
from support.command import cba
from support.teaching import open_teaching, session_in

ODD_NAMES = ["goto(room=kitchen)", "goto(room=1)", "f(x=1, x=2)", "wait()"]
DRIVE = Action("drive", [Parameter("turn", -1, 1)])


def test_a_choice_has_its_parts_and_is_its_own_text():
    choice = Task([Feature("x")], [DRIVE]).choice("drive( turn = 0.40 )")
    assert (choice.action, choice.values, json.dumps(choice)) == ("drive", {"turn": 0.4}, '"drive(turn=0.4)"')
    assert pickle.loads(pickle.dumps(choice)).values == {"turn": 0.4}


def test_a_decisions_choice_and_its_rival_are_of_one_type():
    learner = Learner(Task([Feature("x", 0, 1)], [DRIVE, "stop"]))
    for x in (0.0, 0.1, 0.2):
        learner.demonstrate([x], "drive", {"turn": 0.5})
        learner.demonstrate([1 - x], "stop")
    decision = learner.decide([0.5])
    assert {decision.choice.action, decision.rival.action} == {"drive", "stop"}


@pytest.mark.parametrize("name", ODD_NAMES)
def test_a_plain_action_may_look_like_a_choice(name):
    task = Task([Feature("x", 0, 1)], [name, DRIVE], rules=[Rule("x > 0.9", never=name)])
    learner = Learner(task)
    for x in (0.0, 0.1, 0.2):
        learner.demonstrate([x], name)
        learner.demonstrate([0.8 - x], "drive", {"turn": 0.5})
    decision = learner.decide([0.1])
    assert (decision.action, decision.parameters, learner.predict([[0.1]])) == (name, {}, [name])


@pytest.mark.parametrize("name", ODD_NAMES)
def test_such_an_action_is_stored_exported_imported_and_frozen(tmp_path, name):
    task = {"name": "t", "features": [{"name": "x"}], "actions": [name, "stop"]}
    text = json.dumps({"robots": ["a"], "body": "hardware", "driver": "qrio", "task": task})
    with Store.write(tmp_path / "out") as store:
        at = open_teaching(session_in(tmp_path, text), store)
        assert at.recorder.demonstrate("", at.ask("a"), name).message == f"a: {name}"
    with Store.write(tmp_path / "copy") as store:
        open_teaching(session_in(tmp_path, text), store)
    for command in (["export", "out", "l.csv"], ["import", "copy", "l.csv"], ["freeze", "copy", "p.json"]):
        run = cba(command[0], *(tmp_path / part for part in command[1:]))
        assert run.status == 0, run.err
    assert load_frozen(tmp_path / "p.json")["t"].decide([1.0]).action == name
