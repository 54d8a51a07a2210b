"""A task that gains a feature or an action keeps its lessons."""

import json

import numpy as np
import pytest

from cba_core import Feature, Learner, Task
from cba_core.frozen import load_frozen
from cba_core.kinds.values import Unrecorded
from cba_core.storage.log import Log
from cba_core.storage.store import Store
from support.command import cba
from support.teaching import SESSION, lessons_in, open_teaching, session_in

BATTERY = "    - {name: battery, low: 0, high: 1}\n"
GROWN = SESSION.replace("    - {name: x,", BATTERY + "    - {name: x,").replace("[left,", "[dock, left,")
X, Y, DOOR = Feature("x", 0, 1), Feature("y", 0, 1), Feature("door", categories=["open", "shut"])


def before(x, y, *_):
    return "enter" if x > 0.7 else "left" if y > 0.5 else "right"


def after(x, y, door):
    return "knock" if x > 0.7 and door == "shut" else before(x, y)


def teach(learner, rule, states):
    asked = wrong = 0
    for state in states:
        decision = learner.decide(state)
        if decision.ask:
            asked += 1
            learner.demonstrate(state, rule(*state))
        elif decision.action != rule(*state):
            wrong += 1
            learner.correct(state, rule(*state))
    return asked + wrong


def grown_learner(rng, method="default"):
    learner = Learner(Task([X, Y, DOOR], ["enter", "left", "right", "knock"]), method)
    for x, y in rng.random((80, 2)).tolist():
        learner.demonstrate([x, y, "unrecorded"], before(x, y))
    return learner


def visits(rng, count):
    return [[*rng.random(2).tolist(), ["open", "shut"][rng.integers(2)]] for _ in range(count)]


@pytest.mark.parametrize("method", ["default", "gmm"])
def test_it_asks_about_each_habit_at_each_new_value_and_suggests_what_it_did(method):
    learner = grown_learner(np.random.default_rng(0), method)
    for state in ([0.3, 0.8, "open"], [0.3, 0.8, "shut"], [0.9, 0.5, "open"], [0.9, 0.5, "shut"]):
        decision = learner.decide(state)
        assert (decision.ask, decision.reason, decision.action) == (True, "unfamiliar", before(*state))
        learner.demonstrate(state, after(*state))
    assert learner.predict([[0.1, 0.9, "shut"], [0.9, 0.1, "open"], [0.9, 0.5, "shut"]]) == [
        "left",
        "enter",
        "knock",
    ]


def test_a_grown_task_costs_fewer_inputs_than_starting_again():
    rng = np.random.default_rng(1)
    grown, states, test = grown_learner(rng), visits(rng, 200), visits(rng, 300)
    assert teach(grown, after, states) < teach(Learner(grown.task), after, states)
    assert np.mean([a == after(*state) for a, state in zip(grown.predict(test), test, strict=True)]) > 0.92


def test_a_task_can_grow_twice():
    learner = Learner(Task([X, Y, DOOR], ["left", "right"]))
    for x in (0.1, 0.2, 0.8, 0.9):
        learner.demonstrate([x, "unrecorded", "unrecorded"], "left" if x < 0.5 else "right")
    learner.demonstrate([0.15, 0.5, "unrecorded"], "left")
    learner.demonstrate([0.15, 0.5, "open"], "left")
    assert learner.predict([[0.1, 0.5, "open"], [0.9, 0.5, "shut"]]) == ["left", "right"]
    assert learner.decide([0.9, 0.5, "shut"]).ask


@pytest.fixture
def taught(tmp_path):
    with Store.write(tmp_path / "out") as store:
        at = open_teaching(session_in(tmp_path), store)
        for x in (1.0, 2.0, 8.0, 9.0):
            at.recorder.demonstrate("", at.ask("a", x), "left" if x < 5 else "right")
        store.set(result={"revision": 4, "success": 1.0})
    return tmp_path / "out"


def test_resuming_keeps_every_lesson_through_export_import_and_freezing(tmp_path, taught):
    for _ in range(2):
        with Store.write(taught) as store:
            lessons = lessons_in(open_teaching(session_in(tmp_path, GROWN), store).log, "line")
            assert (store.verdict(), len(store.entries())) == ({}, 5)
    assert [(type(x.state[0]), x.state[1]) for x in lessons] == [(Unrecorded, x) for x in (1, 2, 8, 9)]
    assert cba("export", taught, tmp_path / "all.csv").status == 0
    copied = cba(
        "import", tmp_path / "copy", tmp_path / "all.csv", "--session", tmp_path / "session.yaml", "--json"
    )
    assert json.loads(copied.out)["imported"] == 4
    assert cba("export", tmp_path / "copy").out == cba("export", taught).out
    assert cba("freeze", taught, tmp_path / "policy.json").status == 0
    decision = load_frozen(tmp_path / "policy.json")["line"].decide([0.5, 8.5, "down", 0])
    assert (decision.action, decision.ask) == ("right", True)
    assert cba("explain", taught).status == cba("report", taught).status == 0


def test_a_new_session_grows_from_an_old_one_but_does_not_guess_at_a_renamed_feature(tmp_path, taught):
    session = session_in(tmp_path, GROWN).path
    assert cba("import", tmp_path / "new", taught, "--session", session).status == 0
    with Store.read(tmp_path / "new") as store:
        assert len(lessons_in(Log(store.entries()), "line")) == 4
    session_in(tmp_path, GROWN.replace("name: x", "name: place"))
    refused = cba("import", tmp_path / "other", taught, "--session", session)
    assert (refused.status, "--rename" in refused.err) == (2, True)
    options = "--rename", "x=place"
    assert cba("import", tmp_path / "other", taught, "--session", session, *options).status == 0


def test_a_remembered_action_keeps_its_name_when_the_task_gains_another(tmp_path):
    text = SESSION.replace("  actions:", "    - {name: did, compute: {op: last_action}}\n  actions:")
    (tmp_path / "log.csv").write_text("x,flag,flags,cba.capacity.flags,did,action\n1,up,0,2,right,left\n")
    cba("import", tmp_path / "out", tmp_path / "log.csv", "--session", session_in(tmp_path, text).path)
    with Store.write(tmp_path / "out") as store:
        open_teaching(session_in(tmp_path, text.replace("[left,", "[dock, left,")), store)
    assert cba("export", tmp_path / "out").out.endswith(",right,left\n")
