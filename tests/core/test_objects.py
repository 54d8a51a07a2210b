"""Lists of objects, from a learner to a frozen file."""

import json
import math
import subprocess
import sys

import numpy as np
import pytest

from cba_core import Feature, Learner, Task
from cba_core.errors import InputError
from cba_core.explain.deciding import deciding_object
from cba_core.explain.rules import distil
from cba_core.frozen import load_frozen
from support.command import cba
from support.teaching import session_in

BALL = [Feature("x"), Feature("y"), Feature("colour", categories=["red", "blue"])]
TASK = Task([Feature("balls", each=BALL, most=10)], ["wait", "grab", "left", "right"], "balls")


def balls(rng, count):
    places, colours = rng.uniform(-5, 5, (count, 2)).tolist(), rng.choice(["red", "blue"], count).tolist()
    return {"balls": [{"x": x, "y": y, "colour": c} for (x, y), c in zip(places, colours, strict=True)]}


def wanted(state):
    red = [
        (math.hypot(ball["x"], ball["y"]), ball["y"]) for ball in state["balls"] if ball["colour"] == "red"
    ]
    if not red:
        return "wait"
    distance, y = min(red)
    return "grab" if distance < 1.5 else "left" if y > 0 else "right"


@pytest.fixture(scope="module")
def taught():
    learner, rng = Learner(TASK), np.random.default_rng(0)
    for state in (balls(rng, 3) for _ in range(600)):
        if (decision := learner.decide(state)).ask or decision.action != wanted(state):
            (learner.demonstrate if decision.ask else learner.correct)(state, wanted(state))
    return learner


def test_a_few_lessons_among_three_objects_carry_over_to_ten(taught):
    rng = np.random.default_rng(1)
    states = [balls(rng, 10) for _ in range(300)]
    assert len(taught.lessons) < 50
    assert np.mean(np.array(taught.predict(states)) == list(map(wanted, states))) > 0.95
    assert taught.predict([{"balls": []}]) == ["wait"]


def test_order_changes_nothing(taught):
    rng = np.random.default_rng(2)
    for state in (balls(rng, 6) for _ in range(20)):
        turned = [[[ball["x"], ball["y"], ball["colour"]] for ball in state["balls"][::-1]]]
        assert TASK.check_state(turned) == TASK.check_state(state)
        assert taught.model.decide(TASK.check_state(turned), 0.5) == taught.model.decide(
            TASK.check_state(state), 0.5
        )


def test_the_object_that_decided_is_found(taught):
    state = TASK.check_state([[[0.5, -0.5, "blue"], [2, 2, "red"], [3, -3, "red"]]])
    assert deciding_object(TASK, taught.model, state) == ("balls", 1)


def test_its_rules_speak_of_objects_and_each_holds_by_itself(taught):
    rng = np.random.default_rng(3)
    states = TASK.check_states([balls(rng, 3) for _ in range(1000)])
    chosen = taught.model.predict(states)
    rules = distil(TASK, states, chosen, taught.model)
    assert rules.fidelity > 0.95 and len(rules.sentences) <= 5
    assert any("the nearest ball with colour red" in sentence for sentence in rules.sentences)
    assert sum(rule is not None for rule in rules.adoptable) >= 3
    for rule in filter(None, rules.adoptable):
        told = TASK.told((rule,))
        there = [
            choice for state, choice in zip(states, chosen, strict=True) if rule.applies(told.known(state))
        ]
        assert there.count(rule.do) > 0.9 * len(there) > 10


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ([[1, 2, "red"]] * 11, "at most 10 objects"),
        ([[1, 2]], "each object to have x, y, colour"),
        ([[1, math.nan, "red"]], "finite"),
        ([[1, 2, "rde"]], "red"),
        (3, "a list of objects"),
    ],
)
def test_a_wrong_list_is_refused(given, said):
    with pytest.raises(InputError, match=said):
        Learner(TASK).decide({"balls": given})


def test_teammates_are_objects():
    mates = {"name": "mates", "each": [{"name": "x"}], "compute": {"op": "teammates"}, "most": 2}
    task = Task([Feature("x", source="shared"), Feature.from_dict(mates)], ["go"])
    assert task.assemble({"x": 0.0}, [{"x": 9.0}, {"x": -1.0}, {}, {"x": 4.0}]) == (0.0, ((-1.0,), (4.0,)))


def test_objects_go_through_csv_and_a_frozen_file_that_needs_only_numpy(taught, tmp_path):
    session = session_in(tmp_path, json.dumps({"body": "hardware", "driver": "qrio", "task": TASK.to_dict()}))
    cells = [(TASK.features[0].write(one.state[0]).replace('"', '""'), one.action) for one in taught.lessons]
    (tmp_path / "in.csv").write_text("balls,action\n" + "".join(f'"{a}",{b}\n' for a, b in cells))
    assert cba("import", tmp_path / "out", tmp_path / "in.csv", "--session", session.path).status == 0
    assert cba("export", tmp_path / "out", tmp_path / "back.csv").status == 0
    assert cba("import", tmp_path / "out", tmp_path / "back.csv").status == 0
    assert len(cba("export", tmp_path / "out").out.splitlines()) == len(cells) + 1
    assert cba("freeze", tmp_path / "out", tmp_path / "policy.json").status == 0
    assert load_frozen(tmp_path / "policy.json")["balls"].decide([[[3, 3, "red"]]]).action == "left"
    code = f"""
import sys
sys.modules.update(dict.fromkeys(["scipy", "sklearn"]))
from cba_core.frozen import load_frozen
print(load_frozen({str(tmp_path / "policy.json")!r})["balls"].decide([[[3, -3, "red"]]]).action)"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True, cwd=tmp_path) == "right\n"

    session.path.write_text(session.path.read_text().replace('"name": "y"', '"name": "z"'))
    refused = cba("import", tmp_path / "out", tmp_path / "in.csv", "--session", session.path)
    assert refused.status == 2 and "had x, y, colour and now has x, z, colour" in refused.err
