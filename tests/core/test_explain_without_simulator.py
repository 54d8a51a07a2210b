"""What an explanation says of itself, on sessions with no simulator."""

import json
import threading

import numpy as np
import pytest

from cba_bringup.commands import explain as explain_command
from cba_core import Feature, Task
from cba_core.explain import questions, suspects
from cba_core.explain.rules import distil
from cba_core.explain.rules_sheet import rules_sheet
from cba_core.explain.session import explain, summary
from cba_core.explain.states import fitted, states_near
from cba_core.method import Lesson
from cba_core.methods.stated.fitted import ActiveRules
from cba_core.storage.entries.lessons import Demonstration
from cba_core.storage.store import Store
from support.command import cba

ORDER = "The first rule that fits decides."


def plain(features, actions):
    return Task([Feature(f"f{at}", 0, 1) for at in range(features)], [f"a{at}" for at in range(actions)])


def lessons_of(task, states, labels):
    return [
        Lesson(task.check_state(state), task.choice(task.actions[label]))
        for state, label in zip(states, labels, strict=True)
    ]


def fill(store, task, states, labels):
    store.set_tasks({task.name: task})
    recipe = {"policy": "common", "method": "default", "method_options": {}, "seed": 0}
    store.set(robots={"robot": task.name}, recipe=recipe)
    for at, one in enumerate(lessons_of(task, states, labels), 1):
        names = {"policy": task.name, "ref": str(at), "revision": at, "input_id": str(at)}
        store.append(Demonstration(state=one.state, action=one.action, **names))


def explained(task, states, labels, **options):
    with Store.in_memory() as store:
        fill(store, task, states, labels)
        return explain(store, **options)


def test_the_match_of_27_actions_holds_in_fresh_states_and_each_action_has_a_rule():
    task, rng = plain(3, 27), np.random.default_rng(0)
    states = rng.random((800, 3))
    (one,) = explained(task, states, (3 * states).astype(int) @ [9, 3, 1]).values()
    assert {sentence.split()[-1] for sentence in one.rules.sentences} == {f"{x}." for x in task.actions}

    # The same states to fit to give the same rules, which are then tested on states that nobody made up.
    near = states_near(task, one.lessons, 5000).states[: fitted(5000)]
    mixed = [*near, *map(task.check_state, rng.random((1000, 3)))]
    fresh = distil(task, mixed, one.model.predict(mixed), one.model)
    assert fresh.sentences == one.rules.sentences
    assert one.rules.fidelity == pytest.approx(fresh.fidelity, abs=0.025)


def test_a_rule_that_is_often_wrong_is_named_and_cannot_be_adopted():
    task, rng = plain(1, 3), np.random.default_rng(0)
    states = list(map(task.check_state, rng.random((2000, 1))))
    choices = ["a0" if x < 0.5 else "a1" if rng.random() < 0.6 else "a2" for (x,) in states]
    rules = distil(task, states, choices, lessons=lessons_of(task, states[:3], range(3)))
    adoptable = [rule for rule in rules.adoptable if rule]
    assert [rule.do for rule in adoptable] == ["a0"]
    told = task.told(tuple(adoptable))
    assert [bool(ActiveRules.of(told, told.known((x,))).command) for x in (0.4, 0.6)] == [True, False]
    assert "” matches only" in rules.notes[0] and "a0”" not in " ".join(rules.notes)


def test_an_action_that_is_in_no_rule_is_named():
    task = plain(1, 4)
    states = list(map(task.check_state, np.random.default_rng(0).random((2000, 1))))
    choices = ["a2", *("a0" if x < 0.5 else "a1" for (x,) in states[1:])]
    assert distil(task, states, choices, lessons=lessons_of(task, states[:4], range(4))).notes == [
        "No rule leads to a2, although the policy sometimes chooses it.",
        "No rule leads to a3, and in none of these states did the policy choose it.",
    ]


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_action_gets_its_rule_and_its_lessons_are_not_doubted(seed):
    task, rng = plain(4, 3), np.random.default_rng(seed)
    states = rng.random((400, 4))
    rare = np.argsort(-states[:, 1:3].min(axis=1))[:8]
    labels = (states[:, 0] > 0.5).astype(int)
    labels[rare] = 2
    told = summary(explained(task, states, labels))
    assert any(rule.endswith(": a2.") for rule in told["rules"])
    assert not set(rare + 1) & set(told["suspects"])


def test_slips_into_a_rare_action_are_still_doubted():
    task = plain(2, 3)
    states = np.random.default_rng(0).random((300, 2))
    labels = np.where(states[:, 1] > 0.96, 2, states[:, 0] > 0.5)
    slips = np.flatnonzero(states[:, 1] < 0.7)[:3]
    labels[slips] = 2
    assert set(summary(explained(task, states, labels))["suspects"][:3]) == set(slips + 1)


def test_every_front_end_has_the_same_match_and_can_count_the_doubtful_lessons(tmp_path):
    task = plain(2, 2)
    states = np.random.default_rng(0).random((400, 2))
    labels = (states[:, 0] > 0.5).astype(int)
    labels[:30] ^= 1
    with Store.write(tmp_path) as store:
        fill(store, task, states, labels)
    told = json.loads(cba("explain", tmp_path, "--json").out)
    assert set(told) >= {"rules", "adoptable", "fidelity", "fidelity_on", "notes", "suspects", "ready"}
    assert set(told["suspects"]) >= set(range(1, 29)) and told["match"].endswith(ORDER)
    printed = " ".join(cba("explain", tmp_path).out.split())
    assert told["match"] in printed and f"Those are 20 of {len(told['suspects'])}," in printed
    console = questions.rules(str(tmp_path), "")
    assert (len(console["doubts"]), console["suspects"]) == (10, told["suspects"])
    assert console["match"].startswith("These rules match")


def test_a_long_session_is_checked_in_fewer_parts_and_says_which_it_is_at(monkeypatch):
    monkeypatch.setattr(suspects, "_WORK", 1000)
    monkeypatch.setattr(suspects, "_COMPARED", 100)
    task, heard = plain(2, 2), []
    states = np.random.default_rng(0).random((300, 2))
    labels = (states[:, 0] > 0.5).astype(int)
    slips = np.flatnonzero(abs(states[:, 0] - 0.5) > 0.2)[:6]
    labels[slips] ^= 1
    assert set(summary(explained(task, states, labels, tell=heard.append))["suspects"][:6]) == set(slips + 1)
    assert [x.split(", ")[-1] for x in heard[-3:]] == ["part 1 of 3", "part 2 of 3", "part 3 of 3"]


def test_progress_is_shown_in_the_middle_of_a_stage(monkeypatch):
    shown = threading.Event()
    monkeypatch.setattr(explain_command, "_PERIOD", 0.01)
    monkeypatch.setattr("click.echo", lambda line, err: err and line == "Explaining: fitting" and shown.set())
    with explain_command._progress() as tell:
        tell("fitting")
        assert shown.wait(60)


@pytest.mark.parametrize(("origin", "scale"), [((0, 0, 0), 1), ((48.137, -122.42, 520), 1e-3)])
def test_slanted_boundaries_are_scores_wherever_the_features_lie(origin, scale):
    task = Task([Feature("north"), Feature("east", unit="m"), Feature("up", unit="s")], ["a", "b", "c"])
    shares = np.random.default_rng(0).random((600, 3))
    x, y, z = shares.T
    found = explained(task, origin + scale * shares, np.argmax([x - z / 2, y - z, 0.2 + 0 * x], axis=0))
    told, note = summary(found), rules_sheet(found).note
    assert told["rules"][0] == "Take the action with the highest score." and told["fidelity"] > 0.95
    assert ("(north minus 48.13" in " ".join(told["rules"])) == any(origin)
    assert note.startswith("These scores match") and ORDER not in note
