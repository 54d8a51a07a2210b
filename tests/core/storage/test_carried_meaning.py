"""What a value or a rule meant is carried into a new session, or the import is refused."""

import csv
import io
import json

import pytest

from cba_core.storage.store import Store
from support.command import cba
from support.teaching import open_teaching, session_in


def session_text(feature, **task):
    task = {"name": "t", "features": [{"name": "x", **feature}], "actions": ["left", "right"], **task}
    return json.dumps({"robots": ["a"], "body": "hardware", "driver": "qrio", "task": task})


@pytest.fixture
def taught(tmp_path):
    """A session in metres, with a lesson in which nothing was seen and a stated "never"."""
    with Store.write(tmp_path / "old") as store:
        at = open_teaching(session_in(tmp_path, session_text({"unit": "m", "unseen": -1})), store)
        for x in (-1.0, 2.0):
            at.recorder.demonstrate("", at.ask("a", x), "left")
        assert at.recorder.configure("", "", "say", json.dumps({"when": "x > 5", "never": "right"})).accepted
    assert cba("export", tmp_path / "old", tmp_path / "old.csv").status == 0
    return tmp_path


def imported(folder, source, text, *options):
    (folder / "new.yaml").write_text(text)
    run = cba("import", folder / "new", folder / source, "--session", folder / "new.yaml", *options)
    return run.err if run.status else list(csv.DictReader(io.StringIO(cba("export", folder / "new").out)))


def test_what_was_unseen_stays_so_through_an_export(taught):
    rows = imported(taught, "old.csv", session_text({"unit": "cm", "unseen": 999}), "--derive", "x=x*100")
    assert [float(row["x"]) for row in rows] == [999, 200]


def test_an_export_with_another_unseen_value_is_refused(taught):
    assert "-1 stood for" in imported(taught, "old.csv", session_text({"unit": "m", "unseen": 999}))


def test_a_never_that_no_longer_fits_is_not_dropped_until_it_is_written_anew(taught):
    feature, options = {"unit": "cm", "unseen": -1}, ("--derive", "x=x*100")
    assert "Write it anew" in imported(taught, "old", session_text(feature), *options)
    rules = [{"when": "x > 500", "never": "right"}]
    assert len(imported(taught, "old", session_text(feature, rules=rules), *options)) == 2


def test_a_parameter_is_derived_from_a_column_of_its_own(tmp_path):
    (tmp_path / "log.csv").write_text("x,w,action\n1,60,turn\n")
    actions = [{"name": "turn", "parameters": [{"name": "w", "low": 0, "high": 13}]}, "stop"]
    [row] = imported(tmp_path, "log.csv", session_text({}, actions=actions), "--derive", "turn.w=w/10")
    assert row["action"] == "turn(w=6)"
