"""A policy runs only on the robot that it was taught on, and only one runs at a time."""

import json
import sqlite3
from contextlib import closing

import pytest

from cba_aibo_bridge.control_lock import ControlLock
from cba_aibo_bridge.fleet import hold, make_drivers
from cba_bringup.plan import make_plan
from cba_core.config.session_file import load_session, merged
from cba_core.errors import Failure, InputError
from cba_core.records import Request
from cba_core.storage.field_record import FieldRecord, read_field_record
from cba_core.storage.meaning import meaning_on
from cba_core.storage.store import Store
from cba_core.teacher.state import TeachingState
from cba_experiments.rigs.processes import probe
from support.command import cba

SESSION = {
    "body": "hardware",
    "driver": "base",
    "addresses": ["tb1"],
    "task": {
        "features": [{"name": name, "high": 2} for name in ("front", "side")],
        "actions": ["go", "turn"],
    },
    "driver_options": {
        "features": {
            "front": {"scan": "scan", "from": -10, "to": 10},
            "side": {"scan": "/tb1/scan", "from": 80, "to": 100},
        },
        "primitives": {"go": {"linear": 0.05, "seconds": 1}, "turn": {"angular": 1, "seconds": 1}},
    },
}
OTHERWISE = {"features": {"front": {"scan": "rear_scan"}}, "primitives": {"go": {"linear": 0.3}}}
NAMED = (
    "features.front was {scan: scan} and is now {scan: rear_scan}; "
    "primitives.go was {linear: 0.05} and is now {linear: 0.3}"
)


@pytest.fixture
def lab(tmp_path, monkeypatch):
    """A taught session in `out`, frozen in `policy.json`. Gives a function that rewrites its `lab.yaml`."""

    def write(options=None, **changes):
        (tmp_path / "lab.yaml").write_text(
            json.dumps(merged(SESSION, changes | {"driver_options": options or {}}))
        )
        return "lab.yaml"

    monkeypatch.chdir(tmp_path)
    (tmp_path / "rows.csv").write_text("front,side,action\n0.2,1,turn\n0.3,0.5,turn\n1.5,1,go\n1.8,0.5,go\n")
    assert cba("import", "out", "rows.csv", "--session", write()).status == 0
    assert cba("freeze", "out", "policy.json").status == 0
    return write


@pytest.mark.parametrize(
    "command",
    [
        "deploy policy.json lab.yaml",
        "run lab.yaml --frozen policy.json",
        "run lab.yaml --out out",
        "run lab.yaml --from out",
        "run lab.yaml --from policy.json",
        "import out rows.csv --session lab.yaml",
        "import new out --session lab.yaml",
    ],
)
def test_a_changed_source_or_primitive_is_named_and_refused(lab, command):
    lab(OTHERWISE)
    done = cba(*command.split())
    assert (done.status, NAMED in done.err, "--accept-changes" in done.err) == (2, True, True)


def test_a_change_is_accepted_once_for_a_session_and_never_by_its_file(lab, tmp_path):
    done = cba("import", "out", "rows.csv", "--session", lab(OTHERWISE), "--accept-changes")
    assert (done.status, NAMED in done.err) == (0, True)
    assert make_plan("lab.yaml", {}, tmp_path / "out").nodes
    assert make_plan("lab.yaml", {"frozen": "policy.json", "accept_changes": True}).nodes
    assert cba("check", lab(OTHERWISE, frozen="policy.json", accept_changes=True)).status == 2
    with pytest.raises(InputError, match=r"was {linear: 0\.3} and is now {linear: 0\.05}"):
        make_plan(lab(), {}, tmp_path / "out")


def test_a_new_namespace_or_another_spelling_is_no_change(lab, tmp_path):
    same = {"features": {"side": {"scan": "/tb2/scan"}}, "primitives": {"go": {"angular": 0, "seconds": 1.0}}}
    assert make_plan(lab(same | {"patience": 1}, addresses=["tb2"]), {}, tmp_path / "out").nodes
    assert make_plan("lab.yaml", {"frozen": "policy.json"}).nodes


def test_a_session_that_kept_only_its_drivers_options_is_checked_too(lab, tmp_path):
    with closing(sqlite3.connect("out/session.db")) as database, database:
        database.execute("DELETE FROM meta WHERE key = 'meanings'")
    with pytest.raises(InputError, match="laser_yaw: 180"):
        make_plan(lab({"laser_yaw": 180}), {}, tmp_path / "out")


def test_a_robot_whose_host_has_another_file_does_not_join(lab):
    session = load_session(lab())
    teaching, ((policy, task),) = TeachingState(session, Store.in_memory()), session.policies.items()
    recipe = session.recipe | {"meaning": meaning_on(load_session(lab(OTHERWISE)).robots[0])}
    with pytest.raises(InputError, match="rear_scan"):
        teaching.join("robot1", policy, task, recipe)


def test_a_frozen_file_whose_names_were_swapped_is_refused(lab, tmp_path):
    file = tmp_path / "policy.json"
    file.write_text(file.read_text().replace("front", "@").replace("side", "front").replace("@", "side"))
    done = cba("deploy", file, "lab.yaml")
    assert (done.status, "has been edited" in done.err) == (2, True)


@pytest.mark.parametrize("command", ["deploy policy.json lab.yaml", "run lab.yaml"])
def test_a_robot_has_one_master_under_any_name(lab, command):
    with hold(make_drivers(load_session("lab.yaml")).values()):
        done = cba(*command.split(), "--name", "other")
    assert (done.status, "/tb1/cmd_vel" in done.err, "--name" in done.err) == (1, True, False)


def test_a_misspelt_type_is_found_whatever_the_body(lab):
    sonar = {"topic": "sonar", "type": "sensor_msgs/msg/Rang", "field": "range"}
    for body in ("sim", "emulator"):
        done = cba("check", lab({"bumper": sonar}, domain="walls", body=body))
        assert (done.status, "'Rang'" in done.err) == (2, True)


def test_of_two_computers_that_drive_one_robot_the_younger_ends(lab, domain):
    started = []

    def bridge(name):
        session = load_session(lab(name=name, peers=["127.0.0.1"]))
        control_lock = ControlLock(
            ros.node, session, list(make_drivers(session).values()), lambda: started.append(name)
        )
        control_lock._claims.close()  # as on a computer of its own
        return control_lock

    with probe(domain) as ros:
        bridge("elder").watch()
        ros.until(lambda: started)
        bridge("younger").watch()
        with pytest.raises(Failure, match=r"the session 'elder' on .* is driving /tb1/cmd_vel"):
            ros.until(lambda: len(started) > 1)
    assert started == ["elder"]


def test_a_field_record_that_was_cut_off_keeps_its_whole_states(lab, tmp_path):
    tasks = load_session("lab.yaml").policies
    record, file = FieldRecord(tasks), tmp_path / "field.json"
    for state in ((0.1, 0.1), (1.9, 1.9)):
        record.hear(Request("id", "robot1", *tasks, state, reason="torn"))
    for text, whole in ((record.to_json()[:-9], 1), (record.to_json()[:30] + "\0" * 9, 0), ("", 0)):
        file.write_text(text)
        assert len(read_field_record(file, tasks).standstills) == whole
    file.write_text("my notes")
    done = cba("deploy", "policy.json", "lab.yaml", "--record", file)
    assert (done.status, "--force" in done.err, file.read_text()) == (2, False, "my notes")


def test_an_export_holds_no_terminal_escapes(lab, tmp_path):
    (tmp_path / "rows.csv").write_text("front,side,cba.teacher,action\n1,1,Ann\x1b[2J\x9b0m,go\n")
    assert cba("import", "out", "rows.csv").status == 0
    assert "Ann\ufffd[2J\ufffd0m" in cba("export", "out").out
