"""Each class of entry, its flat row, and the log of a release that has them all."""

import inspect
import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from cba_core.config.session_file import load_session
from cba_core.errors import InputError
from cba_core.storage.entries.entry import Entry
from cba_core.storage.entries.evidence import ReadyRegion
from cba_core.storage.entries.rows import Row, from_row, to_row
from cba_core.storage.entries.teachers import RefusedUndo
from cba_core.storage.log import Log
from cba_core.storage.store import FORMAT, Store

FIXTURES = Path(__file__).parents[2] / "fixtures"
RELEASED = FIXTURES / "format5_every_entry"
NEW_IN_FORMAT_6 = [
    ReadyRegion(revision=1, input_id="a", policy="line", test=2, region='{"low": [0]}'),
    RefusedUndo(revision=2, input_id="b", teacher="Ann", refused=1, why="It has been changed."),
]


def concrete_subclasses(base):
    below = {one for child in base.__subclasses__() for one in concrete_subclasses(child)}
    return below if inspect.isabstract(base) else below | {base}


def amounts_to(log):
    """Return what the release wrote down about its own log."""
    return {
        "lessons": [[e.revision, e.kind, e.action, e.teacher, log.relabeller(e)] for e in log.standing()],
        "undoable": {name: [e.revision for e in own] for name, own in log.undoable.items() if own},
        "taken_over": {robot: [e.teacher, e.previous, e.is_hold] for robot, e in log.taken_over.items()},
        "said": {ref: str(statement) for ref, statement in log.said("line").items()},
        "robots": [[log.phase(robot), log.autonomy(robot)] for robot in "abc"],
        "queue": [log.arbitration, log.shows_suggestions],
        "revisions": [log.test, log.changed["line"], log.restated, log.last_surprise],
        "inputs": log.inputs,
        "as_taught": [r for r in range(max(0, log.revision - 3), log.revision) if log.as_taught_at(r)],
    }


def test_a_released_log_amounts_to_the_same_after_every_entry():
    recorded = (RELEASED / "log_at_each_revision.jsonl").read_text().splitlines()
    with Store.read(RELEASED) as store:
        log = Log((), load_session(RELEASED / "session.yaml").first_settings, store.tasks())
        entries = store.entries()
    for entry, then in zip(entries, map(json.loads, recorded), strict=True):
        log.append(entry)
        receipt = then.pop("receipt")  # empty for what no teacher gave
        assert amounts_to(log) == then, entry
        # A lesson is now named by its number, and a statement by its title.
        assert entry.describe(log).startswith(re.sub("(?<=Stated: ).*|the lesson of .*", "", receipt))


@pytest.mark.parametrize("folder", sorted(path.parent.name for path in FIXTURES.glob("*/session.db")))
def test_every_released_row_reads_back_whole(folder):
    with Store.read(FIXTURES / folder) as store:
        assert list(map(to_row, store.entries())) == store.rows() != []


def test_the_entries_that_no_release_has_written_read_back_whole():
    store = Store.in_memory()
    store.extend(NEW_IN_FORMAT_6)
    assert store.entries() == NEW_IN_FORMAT_6


def test_no_class_of_entry_is_left_out_of_these_tests():
    with Store.read(RELEASED) as store:
        assert set(map(type, [*store.entries(), *NEW_IN_FORMAT_6])) == concrete_subclasses(Entry)


def test_a_session_of_format_5_is_migrated_with_its_log_untouched(tmp_path):
    folder = shutil.copytree(RELEASED, tmp_path / "old")

    def version_and_log():
        with closing(sqlite3.connect(folder / "session.db")) as database:
            (version,) = database.execute("PRAGMA user_version").fetchone()
            return version, database.execute("SELECT * FROM log").fetchall()

    version, rows = version_and_log()
    Store.write(folder).close()
    assert (version, version_and_log()) == (5, (FORMAT, rows))


@pytest.mark.parametrize(
    "row", [Row(3, kind="wish"), Row(3, key="wish"), Row(3, key="phase", value="x"), Row(3, key="outcome")]
)
def test_a_row_that_means_nothing_is_refused_by_its_revision(row):
    with pytest.raises(InputError, match="entry 3 of the log cannot be read"):
        from_row(row)
