"""No command replaces what would be lost, and none ignores an option."""

import json
import shutil
from pathlib import Path

import pytest

from cba_core import InputError
from cba_core.storage.store import Store
from support.command import cba
from support.teaching import open_teaching, session_in

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def taught(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # The page's drawings take seconds, and are not what is tested.
    monkeypatch.setattr("cba_bringup.commands.report.session_report", lambda h, *_: f"<p>{h.log.revision}")
    monkeypatch.setattr("cba_bringup.commands.report._policy", lambda *_: [])
    return shutil.copytree(FIXTURES / "format2", tmp_path / "taught")


def change(folder, how):
    with Store.write(folder) as store:
        at = open_teaching(session_in(folder.parent, (folder / "session.yaml").read_text()), store)
        assert how(at).accepted


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize(
    "command",
    [
        ("export", "taught"),
        ("export", "--events", "taught"),
        ("freeze", "taught"),
        ("report", "taught", "--out"),
    ],
)
def test_an_output_replaces_only_itself(taught, command):
    assert cba(*command, "mine").status == cba(*command, "mine").status == 0
    written = Path("mine").read_text()
    for precious in ("robots: 3\n", written + "my notes\n", "My title\n" + written):
        Path("mine").write_text(precious)
        result = cba(*command, "mine")
        assert (result.status, Path("mine").read_text(), "--force" in result.err) == (2, precious, True)
    assert (cba(*command, "mine", "--force").status, Path("mine").read_text()) == (0, written)
    for record in ("session.db", "control.json"):
        assert cba(*command, taught / record, "--force").status == 2


def test_an_export_and_a_report_may_grow_but_a_backup_and_a_policy_stay(taught):
    commands = [("export", taught, "a.csv"), ("report", taught), ("freeze", taught, "a.json")]
    assert [cba(*command).status for command in commands] == [0, 0, 0]
    change(taught, lambda at: at.recorder.demonstrate("", at.ask("a"), "left"))
    assert [cba(*command).status for command in commands] == [0, 0, 2]
    change(taught, lambda at: at.recorder.undo(""))
    assert cba(*commands[0]).status == 2
    assert cba("report", FIXTURES / "default_method", "--out", taught / "report.html").status == 2


def test_reproduce_refuses_before_it_starts(taught):
    assert "--force" in cba("reproduce", "--out", taught / "session.yaml").err


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("control.json", "{}", "would replace its control.json"),
        ("session.db", "", "it is empty"),
        ("session.db-wal", "x", "would replace"),
    ],
)
def test_a_folder_that_is_no_session_is_left_as_it_was(taught, name, content, said):
    other = Path("runs/seed0")
    other.mkdir(parents=True)
    (other / name).write_text(content)
    for command in (
        ("run", "sorting", "--out", other),
        ("import", other, taught, "--session", taught / "session.yaml"),
    ):
        result = cba(*command)
        assert (result.status, said in result.err) == (2, True)
    assert cba("bench", "sorting", "--out", "runs").status == 2
    with pytest.raises(InputError, match=said):
        Store.write(other)
    assert contents(other.parent) == {other / name: content.encode()}


@pytest.mark.parametrize(
    ("command", "said"),
    [
        (
            "run taught/session.yaml --out taught --from taught/policy.json "
            "--address 127.0.0.2 --address 127.0.0.3 --address 127.0.0.4",
            "cba import",
        ),
        ("run sorting --when-unsure act", "--when-unsure"),
        ("run sorting --frozen p.json --method svm", "--method"),
        ("run sorting --frozen p.json --from taught", "--from"),
        ("run sorting --only robot1 --out new", "--out"),
        ("run driving --address 127.0.0.2 --address 127.0.0.3", "2 were given, for 1 robot"),
        ("import taught taught/policy.json --session sorting", "it taught line, not sorting"),
        ("import taught taught/policy.json --label x", "for a CSV file"),
        ("bench sorting --tuned", "no tuning"),
        ("bench turtlebot --method svm --tuned", "no tuning"),
        ("bench sorting --baseline dagger --fallible", "--fallible"),
        ("bench sorting --baseline dagger --until-clean", "--until-clean"),
        ("bench sorting --baseline dagger --set script.wrong=0.1", "script.wrong"),
        ("bench sorting --baseline requests --set script.corrections=true", "script.corrections"),
        ("bench couch --baseline q-learning --method svm", "--method"),
        ("bench sorting --set teacher=web", "--set teacher"),
        ("bench sorting --method svm --set method=gmm", "contradicts --method"),
        ("measure speed --log a.csv", "--log"),
        ("measure speed --seeds 3", "--seeds"),
        ("report taught --by method --window 5", "--window"),
        ("replay taught/demonstrations.csv --holdout 0.01", "keeps none back"),
        ("replay taught/demonstrations.csv --ignore action", "two roles"),
    ],
)
def test_an_option_that_would_have_no_effect_is_refused(taught, command, said):
    before = contents(taught.parent)
    result = cba(*command.split())
    assert (result.status, contents(taught.parent)) == (2, before)
    assert said in result.err


def test_a_benchmark_with_no_evaluation_claims_no_success():
    options = ("sorting", "--method", "gmm", "--seeds", 1, "--budget", 5, "--set", "script.evaluate=false")
    figures = json.loads(cba("bench", *options, "--json").out)
    assert (figures["inputs"], figures.keys() & {"success", "converged"}) == (5, set())
    assert "success was not evaluated" in cba("bench", *options).out
