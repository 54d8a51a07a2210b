import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from cba_core import Feature, Task
from cba_core.explain import questions
from cba_core.explain.rules import distil
from cba_core.methods.stated.fitted import ActiveRules
from cba_experiments.benchmarks.teaching import teach
from cba_sim.beacon.task import make_task
from cba_sim.beacon.teacher import acceptable
from support.command import cba
from support.teaching import SESSION, session_in


def test_rules_and_suspects_of_a_policy_with_planted_mistakes(tmp_path):
    rng = np.random.default_rng(0)
    rows = [
        [x, flag, 0, "wait" if flag == "up" else "left" if x < 4 else "right"]
        for x, flag in zip(rng.uniform(0, 10, 100), rng.choice(["down", "up"], 100), strict=True)
    ]
    planted = set(rng.permutation(100)[:5] + 1)
    for row in planted:
        rows[row - 1][3] = {"wait": "left", "left": "right", "right": "wait"}[rows[row - 1][3]]
    (tmp_path / "in.csv").write_text(
        "x,flag,flags,action\n" + "\n".join(",".join(map(str, row)) for row in rows)
    )
    session = session_in(tmp_path, SESSION.replace(", capacity: 2", ""))
    cba("import", tmp_path / "out", tmp_path / "in.csv", "--session", session.path)
    told = json.loads(cba("explain", tmp_path / "out", "--json").out)
    assert (told["fidelity"] >= 0.95, told["ready"]) == (True, False)
    assert "If flag is up: wait." in told["rules"] and len(told["rules"]) <= 6
    assert len(planted & set(told["suspects"][:10])) >= 4
    assert cba("report", tmp_path / "out", "--map", "x", "flag").status == 0
    assert "If flag is up: wait." in (tmp_path / "out" / "report.html").read_text()

    folder = str(tmp_path / "out")
    why = questions.why(folder, "", "line", 100, [3.0, 0.0, 0.0], "left")
    assert why["feature"] == "x" and re.fullmatch(
        r".*“x” is 3 m. At [34]\.\d+ m, it would choose right.", why["text"]
    )
    assert not questions.why(folder, "", "line", 100, [3.0, 0.0, 0.0], "wait")["text"]
    doubt = questions.rules(folder, "")["doubts"][0]
    assert doubt["instead"] == {"left": "wait", "right": "left", "wait": "right"}[doubt["action"]]


@pytest.mark.parametrize("least", [0, 3])
@pytest.mark.parametrize("scale", [1e-9, 1e-7, 1e-3])
def test_a_threshold_among_values_that_lie_close_together_keeps_its_digits(least, scale):
    task = Task([Feature("a"), Feature("constant")], ["stop", "go"])
    shares = np.random.default_rng(0).random(500)
    rules = distil(task, [(least + scale * x, 3.0) for x in shares], np.where(shares > 0.4, "go", "stop"))
    assert rules.fidelity >= 0.98
    assert "constant" not in rules.sentences[0]


def test_a_simulator_of_the_users_own_is_run_only_with_their_code(tmp_path):
    examples = Path(__file__).parents[2] / "examples" / "cartpole"
    teach(str(examples / "session.yaml"), 0, folder=tmp_path, script={"budget": 12, "evaluate": False})
    told = [json.loads(cba("explain", tmp_path, "--json", *code).out) for code in ([], ["--code", examples])]
    assert [one["fidelity_on"] for one in told] == ["states near its lessons", "simulated episodes"]
    assert cba("freeze", tmp_path, "--code", examples).status == 0


def test_a_rule_that_is_adopted_keeps_its_words_and_gives_way_to_what_was_stated():
    task = make_task(capacity=1, teammates=2, farthest=4000, crowding="count")
    rng = np.random.default_rng(0)

    def state():
        seen = rng.uniform([200, -1], [3500, 1], (3, 2))
        sights = np.where(rng.random((3, 1)) < 0.6, seen, [f.unseen for f in task.features[:2]])
        return task.check_state([*sights.ravel(), -1, *rng.integers(2, size=3)])

    states = [state() for _ in range(1500)]
    choices = [acceptable(one, 550, 1, True)[0] for one in states]
    for _ in range(2):
        rules = distil(task, states, choices)
        learned = [pair for pair in zip(rules.sentences, rules.adoptable, strict=True) if pair[1]]
        assert len(learned) == len(rules.sentences) - len(task.rules) <= 8 and "beacon" in learned[0][0]
        for sentence, rule in learned:
            told = task.told((rule,))
            assert str(told.words.of(rule)).startswith(sentence)
            commands = [ActiveRules.of(told, told.known(one)).command for one in states]
            assert (
                np.mean([one.do == choice for one, choice in zip(commands, choices, strict=True) if one])
                > 0.9
            )
        task = task.told((replace(learned[0][1], adopted=False),))
