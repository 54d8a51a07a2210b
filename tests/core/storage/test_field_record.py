import json

import pytest

from cba_bringup.deploying import earlier_record
from cba_core.records import Request
from cba_core.storage.field_record import MOST_STATES, FieldRecord
from cba_core.storage.store import Store
from cba_core.task import Task
from cba_core.task.feature import Feature
from cba_core.teacher.views import Views
from support.command import cba
from support.teaching import SESSION, open_teaching, session_in


def test_the_record_is_bounded_and_keeps_what_matters():
    record = FieldRecord({"p": Task([Feature(name, 0, 100) for name in "xyz"], ["go"])})
    for state, reason in [((0.0, 0.0, 0.0), "blocked")] + [((50.0, 50.0, 50.1), "torn")] * 3:
        record.hear(Request("id", "a", "p", state, "go", reason=reason))
    for n in range(2000):
        record.hear(
            Request(
                "id", "a", "p", (n % 20 * 5.0, n // 20 % 20 * 5.0, 5.0 + n // 400 * 5), "go", reason="torn"
            )
        )
    assert len(record.standstills) == MOST_STATES
    assert [(kept.reason, kept.times) for kept in record.standstills[:2]] == [("blocked", 1), ("torn", 3)]


@pytest.fixture
def field(tmp_path):
    record = FieldRecord(session_in(tmp_path).policies)
    for x, reason in [(1.2, "torn"), (8.0, "unfamiliar"), (8.6, "unfamiliar"), (4.0, "blocked")]:
        record.hear(Request("id", "elsewhere", "line", (x, 0.0, 0.0), "left", reason=reason))
    (tmp_path / "field.json").write_text(record.to_json())
    return tmp_path / "field.json"


def test_field_states_are_spot_checks_most_useful_first_and_freeze_says_what_changed(tmp_path, field):
    session, out = session_in(tmp_path), tmp_path / "out"
    with Store.write(out) as store:
        at = open_teaching(session, store)
        at.recorder.demonstrate("", at.ask("a", 1.0), "left")
    assert [cba("import", out, field, "--json").out for _ in range(2)] == ['{"spot_checks": 4}\n'] * 2
    with Store.write(out) as store:
        at, offered = open_teaching(session, store), []
        views, waiting = Views(at.teaching), at.ask("b", 1.0)
        assert [item.request.id for item in views.queue()] == [waiting]
        at.recorder.demonstrate("", waiting, "left")
        while queue := views.queue():
            offered.append(x := queue[0].request.state[0])
            assert at.recorder.demonstrate("", queue[0].request.id, "right" if x > 3 else "left").accepted
    assert offered == [4.0, 8.6, 8.0, 1.2]
    frozen = json.loads(cba("freeze", out, "--json").out)
    assert {change["state"]["x"]: change["after"] for change in frozen["changes"]} == {
        x: ["right" if x > 3 else "left", False] for x in offered
    }
    assert "Not ready" in cba("freeze", out).out


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (('"high": 10', '"high": 1'), "range of 'x'"),
        (('"times": 1', '"times": "a"'), "damaged"),
        (('"down", "flags', '"dwn", "flags'), "unknown category"),
    ],
)
def test_a_record_that_does_not_fit_is_refused(tmp_path, field, damage, message):
    field.write_text(field.read_text().replace(*damage))
    (tmp_path / "session.yaml").write_text(SESSION)
    run = cba("import", tmp_path / "new", field, "--session", tmp_path / "session.yaml")
    assert (run.status, message in run.err, (tmp_path / "new").exists()) == (2, True, False)


def test_the_states_of_a_policy_that_is_no_longer_served_are_kept_and_not_imported(tmp_path):
    session = session_in(tmp_path)
    record = FieldRecord(session.policies | {"other": Task([Feature("y")], ["go"])})
    record.hear(Request("1", "a", "other", (1.0,), "go", reason="torn"))
    record.hear(Request("2", "a", "line", (1.0, 0.0, 0.0), "left", reason="torn"))
    (file := tmp_path / "field.json").write_text(record.to_json())
    assert json.loads(earlier_record(file, session).to_json()) == json.loads(record.to_json())
    run = cba("import", tmp_path / "new", file, "--session", session.path, "--json")
    assert (run.out, "Left out the states of other" in run.err) == ('{"spot_checks": 1}\n', True)
