import csv
import json
import shutil
import sqlite3
import subprocess
from contextlib import closing, contextmanager
from itertools import permutations
from pathlib import Path
from unittest.mock import ANY

import pytest

from cba_core import InputError
from cba_core.config.session_file import load_session
from cba_core.errors import Failure
from cba_core.frozen import load_frozen
from cba_core.storage.store import Store
from cba_core.teacher.state import TeachingState
from support.command import cba
from support.teaching import SESSION, open_teaching, session_in

FIXTURES = Path(__file__).parents[2] / "fixtures"
ADDRESSES = [f"--address=127.0.0.{number}" for number in (2, 3, 4)]


@pytest.fixture
def folder(tmp_path):
    with Store.write(tmp_path / "out") as store:
        at = open_teaching(session_in(tmp_path), store)
        for x in range(300):
            at.recorder.demonstrate("", at.ask("a", x / 30), "left")
    return tmp_path / "out"


@contextmanager
def untouched(folder):
    before = (folder / "session.db").read_bytes()
    yield
    assert (folder / "session.db").read_bytes() == before


@contextmanager
def small_disk(path):
    path.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=2m", "tmpfs", path], capture_output=True
    ).returncode:
        pytest.skip("needs the right to mount a tmpfs")
    try:
        yield path
    finally:
        subprocess.run(["umount", "--lazy", path], check=True)


def test_resuming_keeps_the_log_the_stop_and_the_input_ids(tmp_path):
    session = session_in(tmp_path)
    with Store.write(tmp_path / "out") as store:
        at = open_teaching(session, store)
        receipt = at.recorder.demonstrate("mine", at.ask("a"), "left")
        at.teaching.stop_state.command("stop_all")
    with Store.write(tmp_path / "out") as store:
        again = open_teaching(session, store)
        assert (again.log.entries, again.teaching.control) == (at.log.entries, at.teaching.control)
        assert again.recorder.demonstrate("mine", "forgotten", "left") == receipt


def test_a_damaged_stop_state_counts_as_stopped(folder):
    (folder / "control.json").write_text("{")
    with Store.write(folder) as store:
        assert TeachingState(session_in(folder.parent), store).control.stopped


def test_a_second_writer_is_refused_but_a_reader_is_not(folder):
    with Store.write(folder):
        with pytest.raises(Failure, match="a running session is using this folder"):
            Store.write(folder)
        assert cba("export", folder).out.count("\n") == 301


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"junk" * 500,
        lambda data: data[: len(data) // 2],
        lambda data: data[:-9000] + b"\xff" * 9000,
    ],
    ids=["junk", "cut short", "overwritten"],
)
def test_a_damaged_store_is_named_and_left_alone(folder, damage):
    (folder / "session.db").write_bytes(damage((folder / "session.db").read_bytes()))
    with untouched(folder):
        with pytest.raises(InputError, match="is damaged"):
            Store.write(folder)
        assert "is damaged" in cba("run", folder.parent / "session.yaml", "--out", folder).err


def test_a_store_from_a_newer_version_is_left_alone(folder):
    with closing(sqlite3.connect(folder / "session.db")) as database:
        database.execute("PRAGMA user_version = 99")
    with untouched(folder), pytest.raises(InputError, match="written by a newer cba"):
        Store.write(folder)


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("name: x", "name: y", "the features were x, flag, flags"),
        ("unit: m", "unit: mm", "the unit of 'x' was 'm'"),
        ("high: 10", "high: 20", "the range of 'x' was 0 to 10 m and is now 0 to 20 m"),
        ("  actions:", "  symmetries: [{negate: [x]}]\n  actions:", "the symmetries were none"),
        ("[down, up]", "[up, down]", "the categories of 'flag'"),
        ("capacity: 2", "capacity: 3", "the capacity of 'flags' was 2 and is now 3"),
        (", wait]", "]", "the action 'wait' is gone"),
        ("name: line", "name: other", "it taught line, not other"),
        ("task:", "policy: individual\ntask:", "the policy was common"),
    ],
)
def test_resuming_with_a_changed_task_is_refused(folder, old, new, said):
    session = session_in(folder.parent, SESSION.replace(old, new))
    with untouched(folder):
        result = cba("run", session.path, "--out", folder, "--only", "teacher", *ADDRESSES)
    assert result.status == 2
    assert said in result.err


def test_on_a_full_disk_inputs_are_refused_a_stop_is_kept_and_teaching_resumes(tmp_path):
    session = session_in(tmp_path)
    with small_disk(tmp_path / "disk") as disk:
        with Store.write(disk / "out") as store:
            at = open_teaching(session, store)
            at.recorder.demonstrate("", at.ask("a"), "left")
            with pytest.raises(OSError, match="No space"):
                (disk / "filler").write_bytes(bytes(4 * 2**20))
            request = at.ask("a", 2.0)
            refusal = at.recorder.demonstrate("again", request, "right")
            assert (refusal.accepted, at.log.revision, len(at.teaching.queue)) == (False, 1, 1)
            assert "disk is full" in refusal.message
            assert at.teaching.stop_state.command("stop_all").message == ""
            (disk / "filler").unlink()
            assert at.recorder.demonstrate("again", request, "right").accepted
        with Store.write(disk / "out") as store:
            teaching = TeachingState(session, store)
            assert (teaching.log.inputs, teaching.control.stopped) == (2, True)


def test_a_read_only_session_exports_but_does_not_resume(folder, tmp_path):
    with small_disk(tmp_path / "disk") as disk:
        shutil.copytree(folder, disk / "out")
        subprocess.run(["mount", "-o", "remount,ro", disk], check=True)
        assert cba("export", disk / "out").out == cba("export", folder).out
        with pytest.raises(InputError, match="cannot write a session here: Read-only"):
            Store.write(disk / "out")


def rows(text):
    """An export's cells by column, with the data of events unpacked."""
    return [row | json.loads(row.pop("data", "{}")) for row in csv.DictReader(text.splitlines())]


@pytest.mark.parametrize("version", [1, 2, 4])
def test_a_session_stored_in_any_released_format_opens_whole(tmp_path, version):
    """A fixture is never rewritten. A release of a new format brings a fixture of its own."""
    folder = shutil.copytree(FIXTURES / f"format{version}", tmp_path / "old")

    def exports_all_that_it_did():
        for file, flags in (("demonstrations.csv", ()), ("events.csv", ("--events",))):
            then, now = rows((folder / file).read_text()), rows(cba("export", folder, *flags).out)
            assert all(old.items() <= new.items() for old, new in zip(then, now, strict=True))

    with untouched(folder):
        exports_all_that_it_did()
    assert cba("report", folder).status == 0
    Store.write(folder).close()
    exports_all_that_it_did()
    assert load_frozen(folder / "policy.json")["line"].predict([[0.5, "down", 0]]) == ["left"]
    with Store.write(folder) as store:
        at = open_teaching(session_in(tmp_path, (folder / "session.yaml").read_text()), store)
        assert (at.teaching.control.stopped, at.log.autonomy("b")) == (True, 0.25)
        at.recorder.undo("")
        assert store.entries() == at.log.entries


def test_a_released_session_of_the_default_method_opens_whole_and_its_policy_is_converted(tmp_path):
    folder = shutil.copytree(FIXTURES / "default_method", tmp_path / "old")
    recorded = json.loads((folder / "policy.json").read_text())
    assert recorded["method"] == "default"
    with Store.write(folder) as store:
        TeachingState(load_session(folder / "session.yaml"), store)
    then = rows((folder / "demonstrations.csv").read_text())
    exported = rows(cba("export", folder).out)
    assert exported == [
        row | {"cba.teacher": ""} | {key: exported[0][key] for key in ("cba.units", "cba.unseen")}
        for row in then
    ]
    with pytest.raises(InputError, match="cba convert"):
        load_frozen(folder / "policy.json")
    assert cba("convert", folder / "policy.json", tmp_path / "new.json").status == 0
    assert cba("freeze", folder, tmp_path / "again.json").status == 0
    old = recorded["policies"]["beacon"]
    states, actions, _ = zip(*old["checks"], strict=True)
    for file in (tmp_path / "new.json", tmp_path / "again.json"):
        assert json.loads(file.read_text())["policies"]["beacon"]["lessons"] == old["lessons"]
        now = load_frozen(file)["beacon"].predict(states)
        assert sum(a == b for a, b in zip(now, actions, strict=True)) > 0.9 * len(states)


def test_the_stores_file_stands_alone_after_every_input(tmp_path):
    """A copy taken while the writer runs is what a kill leaves."""
    (tmp_path / "copy").mkdir()
    with Store.write(tmp_path / "out") as store:
        at = open_teaching(session_in(tmp_path), store)
        with Store.read(tmp_path / "out") as report:
            for count in range(1, 52):
                at.recorder.demonstrate("", at.ask("a", count / 10), "left")
                shutil.copy(tmp_path / "out" / "session.db", tmp_path / "copy")
                assert cba("export", tmp_path / "copy").out.count("\n") == 1 + count
            assert report.entries() == []


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_resuming_with_the_features_in_another_order_keeps_every_lesson(tmp_path, order):
    task = session_in(tmp_path).tasks["a"].to_dict()
    task["features"] = [task["features"][place] for place in order]
    folder = shutil.copytree(FIXTURES / "format2", tmp_path / "old")
    with Store.write(folder) as store:
        TeachingState(session_in(tmp_path, task=task), store)
    assert rows(cba("export", folder).out) == [
        row | {"cba.teacher": "", "cba.lesson": ANY, "cba.units": '{"x": "m"}'}
        for row in rows((folder / "demonstrations.csv").read_text())
    ]


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("high: 10", "high: 9", "the range of 'x'"),
        ("[left, right, wait]", "[right, left, wait]", "the actions were"),
        ("  actions:", "  symmetries: [{actions: [[left, right]]}]\n  actions:", "swap left and right"),
    ],
)
def test_a_robot_that_would_learn_something_else_cannot_join(tmp_path, old, new, said):
    session = session_in(tmp_path)
    other = session_in(tmp_path, SESSION.replace(old, new)).tasks["a"]
    with pytest.raises(InputError, match=said):
        open_teaching(session).teaching.join("d", "line", other, session.recipe)
