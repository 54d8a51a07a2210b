"""A released session whose rules would now be refused still opens, and means what it did."""

import json
import re
import shutil
import sqlite3
from contextlib import closing, nullcontext
from pathlib import Path

import pytest

from cba_core import InputError, Rule
from cba_core.config.session_file import load_session
from cba_core.frozen import load_frozen
from cba_core.storage.compatibility import changed_meaning, check_resumable
from cba_core.storage.log import Log
from cba_core.storage.store import Store
from cba_core.task.choice import choice_text
from cba_core.task.statements import statement
from cba_core.teacher.state import TeachingState
from support.command import cba
from support.teaching import lessons_in

FIXTURE = Path(__file__).parents[2] / "fixtures" / "unchecked_rules"


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FIXTURE, tmp_path / "old")


@pytest.fixture
def corrected(folder):
    text = re.sub(r".*(nearest:|'Person'|front-left <).*\n", "", (folder / "session.yaml").read_text())
    (folder / "corrected.yaml").write_text(text)
    return load_session(folder / "corrected.yaml")


def test_its_session_file_is_refused(folder):
    with pytest.raises(InputError, match=r"session\.yaml: task: define: nearest"):
        load_session(folder / "session.yaml")


def test_it_is_exported_whole(folder):
    assert [line.split(",")[-1] for line in cba("export", folder).out.splitlines()] == [
        line.split(",")[-1] for line in (folder / "demonstrations.csv").read_text().splitlines()
    ]


def test_explain_points_out_its_rules(folder):
    assert "Write: not seen(dock)" in " ".join(cba("explain", folder).out.split())


def test_its_frozen_policy_decides_as_recorded():
    checks = json.loads((FIXTURE / "policy.json").read_text())["policies"]["survey"]["checks"]
    policy = load_frozen(FIXTURE / "policy.json")["survey"]
    decisions = [policy.decide(state) for state, _, _ in checks]
    assert [[d.choice and to_six_digits(d.choice), d.ask] for d in decisions] == [x[1:] for x in checks]


def test_its_task_keeps_its_meaning_and_fits_the_corrected_file(folder, corrected):
    with Store.read(folder) as store:
        [task] = store.tasks().values()
    assert (task.features[4].kind.period, task.features[5].position) == (0, ("speed",))
    assert not changed_meaning(task, corrected.tasks["a"])


def test_resuming_keeps_every_lesson_and_what_was_stated(folder, corrected):
    with Store.write(folder) as store:
        before = lessons_in(Log(store.entries()), "survey")
        log = TeachingState(corrected, store).log
    assert lessons_in(log, "survey") == before
    assert Rule("dock == -1", never="stop") in log.told(corrected.tasks["a"]).faults


def test_an_old_rule_cannot_be_stated_anew(folder):
    with Store.read(folder) as store, pytest.raises(InputError, match="not seen"):
        told = Log(store.entries()).told(store.tasks()["survey"])
        told.told((statement('{"when": "dock == -1", "never": "go", "stored": true}'),))


def to_six_digits(choice):
    return choice_text(choice.action, {name: f"{value + 0.0:.6g}" for name, value in choice.values.items()})


@pytest.mark.parametrize(
    ("wraps", "refused"), [("", True), (", wraps: false", False), (", wraps: true", False)]
)
def test_a_heading_does_not_begin_to_wrap_unasked_under_a_rule(folder, corrected, wraps, refused):
    with closing(sqlite3.connect(folder / "session.db")) as db, db:
        db.execute(
            "UPDATE meta SET value = replace(value, 'ratio > 6', 'heading - 90 > 6') WHERE key = 'tasks'"
        )
    corrected.path.write_text(corrected.path.read_text().replace("unit: deg", f"unit: deg{wraps}"))
    with (
        Store.read(folder) as store,
        pytest.raises(InputError, match="would now wrap") if refused else nullcontext(),
    ):
        assert check_resumable(store, load_session(corrected.path)) == []
