"""Lessons follow a task that has changed."""

import csv
import shutil
from pathlib import Path

import pytest

from cba_core import InputError
from cba_core.storage.compatibility import check_resumable, remembered
from cba_core.storage.import_export import start_from
from cba_core.storage.store import Store
from support.command import cba
from support.teaching import session_in

FIXTURE = Path(__file__).parents[2] / "fixtures" / "format2"
CHANGED = """\
body: hardware
driver: qrio
task:
  name: line
  features:
    - {name: x_cm, low: 0, high: 1000, unit: cm}
    - {name: side, categories: [near, far]}
    - {name: signal, categories: [down, up], source: shared}
    - {name: signals, compute: {op: count, of: signal, equals: up}, capacity: 2}
    - {name: crowded, compute: {op: full, of: signal, equals: up}, capacity: 2}
  actions: [port, right, wait]
"""
RENAME = {"flag": "signal", "flags": "signals", "left": "port"}
DERIVE = {"x_cm": "100 * x", "side": "'near' if x < 5 else 'far'"}


@pytest.mark.parametrize("source", ["", "policy.json", "demonstrations.csv"])
def test_features_and_actions_are_renamed_rescaled_and_filled_in(tmp_path, source):
    # A CSV file does not say what its counts counted.
    derive = DERIVE | ({"crowded": "flags >= 2"} if source.endswith(".csv") else {})
    options = [
        f"--{k}={a}={b}" for k, pairs in (("rename", RENAME), ("derive", derive)) for a, b in pairs.items()
    ]
    session = session_in(tmp_path, CHANGED, start_from=str(FIXTURE / source), rename=RENAME, derive=derive)
    result = cba("import", tmp_path / "new", FIXTURE / source, "--session", session.path, *options)
    assert result.status == 0, result.err
    start_from(store := Store.in_memory(), session)
    old = list(csv.DictReader((FIXTURE / "demonstrations.csv").read_text().splitlines()))
    expected = [
        ((100 * float(row["x"]), float(row["x"]) >= 5, 0, 0, 0), row["action"].replace("left", "port"))
        for row in old
    ]
    with Store.read(tmp_path / "new") as imported:
        for entries in (store.entries(), imported.entries()):
            assert [(entry.state, entry.action) for entry in entries] == expected


def test_full_is_computed_from_the_counts_that_were_taught(tmp_path):
    beacon = FIXTURE.with_name("default_method")
    session = session_in(
        tmp_path, "domain: beacon\nrobots: 7\noptions: {crowding: full}", start_from=str(beacon)
    )
    start_from(store := Store.in_memory(), session)
    with Store.read(beacon) as old:
        full = [tuple(count >= 1 for count in entry.state[7:]) for entry in old.entries()]
    assert [entry.state[7:] for entry in store.entries()] == full
    assert any(map(any, full))


@pytest.mark.parametrize(
    ("rename", "derive", "said"),
    [
        ({}, DERIVE, "format2: it was not taught with the feature 'signal'; it has x, flag, flags"),
        (RENAME | {"left": "prot"}, DERIVE, "did you mean 'port'"),
        (RENAME | {"stop": "wait"}, DERIVE, "no feature or demonstrated action named 'stop'"),
        (RENAME | {"x": "x_cm"}, {"side": "'far'"}, "the unit of 'x_cm' was 'm' and is now 'cm'"),
        (RENAME, DERIVE | {"x_cm": "100 * y"}, "derive: x_cm: unknown name 'y'"),
        (RENAME, DERIVE | {"x_cm": "100 *"}, "derive: x_cm: invalid syntax"),
        ({"flag": "signal", "flags": "signals"}, DERIVE, "format2: demonstration 1: unknown action 'left'"),
    ],
)
def test_what_cannot_follow_is_said_in_the_words_of_a_session(tmp_path, rename, derive, said):
    with pytest.raises(InputError, match=said) as error:
        start_from(
            Store.in_memory(),
            session_in(tmp_path, CHANGED, start_from=str(FIXTURE), rename=rename, derive=derive),
        )
    assert not {"line", "column", "file"} & set(str(error.value).split())


def test_resuming_runs_no_code_that_a_folder_names(tmp_path):
    with Store.write(shutil.copytree(FIXTURE, tmp_path / "old")) as store:
        store.set(
            overrides={"method": "theirs.py:Method", "seed": 3, "script": {"function": "theirs.py:teach"}}
        )
        assert remembered(store) == {"seed": 3}
        with pytest.raises(InputError, match="give --method again"):
            check_resumable(store, session_in(tmp_path))
