"""The Python API and frozen policies take values that have names by those names."""

import json
from collections import namedtuple
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cba_core import Feature, InputError, Learner, Task
from cba_core.config.session_file import load_session
from cba_core.frozen import frozen_policies, load_frozen
from support.teaching import SESSION, session_in

FIXTURE = Path(__file__).parents[1] / "fixtures" / "format2"
TASK = Task([Feature("left"), Feature("right"), Feature("door", categories=["open", "shut"])], ["go", "stay"])
quick = settings(derandomize=True, deadline=None, max_examples=25, database=None)


@quick
@given(st.permutations([("left", 4), ("right", 1.5), ("door", "shut"), ("action", "go")]))
def test_the_order_of_named_values_changes_nothing(pairs):
    named = dict(pairs)
    frame = pd.DataFrame([named, named])
    rows = [named, pd.Series(named), namedtuple("Row", named)(**named), next(frame.itertuples())]
    for states in (rows, frame, frame.to_records()):
        assert set(TASK.check_states(states)) == {(4.0, 1.5, 1.0)}


def test_a_learner_decides_on_a_series_by_name():
    learner = Learner(Task([Feature("left"), Feature("right")], ["to_left", "to_right"]))
    for _ in range(3):
        learner.demonstrate([4, 1], "to_left")
        learner.demonstrate({"right": 4, "left": 1}, "to_right")
    assert learner.decide(pd.Series({"right": 1, "left": 4})).action == "to_left"


def test_values_without_names_go_in_order():
    unnamed = [pd.Series([4, 1, "open"]), np.array([4.0, 1.0, 0.0]), namedtuple("P", "a b c")(4, 1, "open")]
    assert TASK.check_states(unnamed) == TASK.check_states(pd.DataFrame([[4, 1, "open"]] * 3))
    assert TASK.check_states(unnamed) == [(4.0, 1.0, 0.0)] * 3


@pytest.mark.parametrize(
    ("state", "said"),
    [
        (pd.Series({"a": 1, "b": 2, "c": "open"}), "expected one value named 'left', got a, b, c"),
        (pd.Series([1, 2, 3, "open"], ["left", "left", "right", "door"]), "one value named 'left'"),
        ({"left": 1, "door": "open"}, "named 'right'"),
        (pd.DataFrame([[1, 2, "open"]], columns=TASK.names), "expected a state"),
        ({1, 2, "open"}, "expected a state"),
        ([np.array([1.0]), 2, "open"], "left: expected a finite number"),
        ([1, 2, 1], "door: unknown category 1"),
        ([1, 2, "1"], "door: unknown category '1'"),
        ([1, 2, True], "door: unknown category True"),
        ({"left": 1, "right": 2, "door": 1.0}, "door: unknown category 1.0"),
    ],
)
def test_a_state_that_could_be_misread_is_refused(state, said):
    with pytest.raises(InputError, match=said):
        TASK.check_state(state)


def test_a_number_is_the_category_of_that_name():
    gear = Feature("gear", categories=["reverse", 1, 2, "0"])
    assert [gear.decode(gear.encode(value)) for value in (0, "1", 2)] == ["0", 1, 2]


@pytest.mark.parametrize("action", [np.array(["go"]), ["go"], pd.Series(["go"]), None, b"go"])
def test_only_a_word_is_an_action(action):
    learner = Learner(TASK)
    with pytest.raises(InputError, match="unknown action"):
        learner.demonstrate([1, 2, "open"], action)
    assert learner.lessons == ()
    learner.demonstrate([1, 2, "open"], np.str_("go"))
    assert type(learner.lessons[0].action.action) is str


@pytest.mark.parametrize("name", ["beacon", "couch", "driving", "sorting"])
def test_a_tasks_dict_is_a_session_files_task(tmp_path, name):
    robots = 1 if name == "driving" else 2
    task = session_in(tmp_path, f"domain: {name}\nrobots: {robots}").tasks["robot1"]
    text = json.dumps({"body": "hardware", "driver": "qrio", "task": task.to_dict()})
    assert session_in(tmp_path, text).tasks["robot1"] == task == Task.from_dict(task.to_dict())


@quick
@given(st.permutations(range(3)))
def test_a_frozen_policy_runs_under_its_features_in_any_order(tmp_path_factory, order):
    folder = tmp_path_factory.mktemp("order")
    task = session_in(folder).tasks["a"].to_dict()
    task["features"] = [task["features"][place] for place in order]
    session = load_session(folder / "session.yaml", {"task": task, "frozen": str(FIXTURE / "policy.json")})
    states = [(x, "down", 0) for x in (0.5, 7.0, 9.8)]
    expected = load_frozen(FIXTURE / "policy.json")["line"].predict(states)
    moved = [[state[place] for place in order] for state in states]
    assert frozen_policies(session)["line"].model.predict(moved) == expected
    assert len(set(expected)) > 1


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("high: 10", "high: 1", "the range of 'x' was 0 to 10 m and is now 0 to 1 m"),
        (
            "  actions:",
            "  symmetries: [{negate: [x]}]\n  actions:",
            r"symmetries were none and are now \(negate x\)",
        ),
    ],
)
def test_a_frozen_policy_is_not_run_on_other_ranges_or_symmetries(tmp_path, old, new, said):
    with pytest.raises(InputError, match=said):
        frozen_policies(session_in(tmp_path, SESSION.replace(old, new), frozen=str(FIXTURE / "policy.json")))
