"""What the release with format 5 wrote still opens, and decides as it did. A fixture is never rewritten."""

import csv
import json
import shutil
from pathlib import Path

import pytest

from cba_core.frozen import freeze, load_frozen
from cba_core.storage.store import Store
from support.command import cba
from support.teaching import open_teaching, session_in

FIXTURES = Path(__file__).parents[1] / "fixtures"
MODELS = FIXTURES / "format5_models"
# That release made these decisions from each file, in states that are not among the file's own checks.
DECISIONS = json.loads((MODELS / "decisions.json").read_text())


@pytest.mark.parametrize("name", DECISIONS)
def test_a_frozen_policy_decides_as_before_in_new_states(name):
    policy = load_frozen(MODELS / f"{name}.json")["job"]
    for state, action, parameters, ask, reason, confidence in DECISIONS[name]:
        decision = policy.decide(state)
        assert (decision.action, decision.ask, decision.reason) == (action, ask, reason)
        assert decision.parameters == pytest.approx(parameters, abs=1e-5)
        assert decision.confidence == pytest.approx(confidence, abs=1e-5)


@pytest.mark.parametrize("name", ["list_with_gate", "bins"])
def test_a_policy_that_had_to_be_fitted_on_loading_is_converted_to_one_that_need_not(
    name, tmp_path, monkeypatch
):
    assert cba("convert", MODELS / f"{name}.json", tmp_path / "new.json").status == 0
    monkeypatch.delattr("cba_core.frozen.make_method")
    policy = load_frozen(tmp_path / "new.json")["job"]
    assert [policy.decide(row[0]).reason for row in DECISIONS[name]] == [row[4] for row in DECISIONS[name]]


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FIXTURES / "format5", tmp_path / "old")


@pytest.mark.parametrize(("file", "flags"), [("demonstrations.csv", ()), ("events.csv", ("--events",))])
def test_a_session_exports_all_that_it_did(folder, file, flags):
    then = list(csv.DictReader((folder / file).read_text().splitlines()))
    now = list(csv.DictReader(cba("export", folder, *flags).out.splitlines()))
    assert [{key: new[key] for key in old} for old, new in zip(then, now, strict=True)] == then


def test_a_session_resumes_with_its_settings_and_statements(folder):
    with Store.write(folder) as store:
        at = open_teaching(session_in(folder.parent, (folder / "session.yaml").read_text()), store)
        told = at.log.told(at.teaching.tasks["line"])
        assert at.log.autonomy("b") == 0.25
    assert [(rule.when, rule.do or rule.never) for rule in told.rules] == [
        ("x < 0.3", "right"),
        ("x > 9", "wait"),
    ]
    assert told.define == {"off": "abs(x - 5)"}


def test_a_session_keeps_its_failed_test(folder):
    run = cba("freeze", folder, folder.parent / "new.json")
    assert "0 of 1 episodes" in run.out + run.err


def test_a_session_is_frozen_with_the_same_lessons_and_decisions(folder):
    then = json.loads((folder / "policy.json").read_text())["policies"]["line"]
    with Store.read(folder) as store:
        now = json.loads(json.dumps(freeze(store)))["policies"]["line"]
    assert (now["lessons"], now["checks"]) == (then["lessons"], then["checks"])
