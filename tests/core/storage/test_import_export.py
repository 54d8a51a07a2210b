import csv
import io
import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cba_core import InputError, limits
from cba_core.frozen import load_frozen
from cba_core.storage.import_export import rescaled_count, start_from
from cba_core.storage.log import Log
from cba_core.storage.store import Store
from cba_core.storage.tables import read_table
from support.command import cba
from support.teaching import SESSION, lessons_in, open_teaching, session_in

PLAIN = SESSION.replace(", capacity: 2", "")
CLEAN = "x,flag,flags,action\n0.5,down,0,left\n0.001,up,1,right\n7,down,2,wait\n"


def lessons(folder, policy="line"):
    with Store.read(folder) as store:
        return lessons_in(Log(store.entries()), policy)


def bring_in(tmp_path, content, name="new", session=PLAIN):
    (tmp_path / "in.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return cba(
        "import",
        tmp_path / name,
        tmp_path / "in.csv",
        "--session",
        session_in(tmp_path, session).path,
        "--json",
    )


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + CLEAN.encode(),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        "My robot, day 2\n\n" + CLEAN,
        "My robot, day 2, lab B, 3, Monday\n" + CLEAN,
        "My robot, 2\n" + CLEAN,
        "My robot,,,\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("\n", "\n,,,\n\n"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.upper(),
        CLEAN.replace("0.001", "1e-3"),
        CLEAN.replace("0.5", '"0,5"').replace("0.001", '"0,001"'),
        "action,flags,flag,x\nleft,0,down,0.5\nright,1,up,0.001\nwait,2,down,7",
    ],
)
def test_a_file_as_people_save_it_imports_like_a_clean_one(tmp_path, content):
    assert bring_in(tmp_path, CLEAN, "clean").status == bring_in(tmp_path, content).status == 0
    assert lessons(tmp_path / "new") == lessons(tmp_path / "clean")


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (CLEAN + "1,down,0,lefft\n", "line 5: unknown action 'lefft'; did you mean 'left'?"),
        (CLEAN + "nan,down,0,left\n", "line 5: x: expected a finite number"),
        (CLEAN + "1,sideways,0,left\n", "line 5: flag: unknown category"),
        (CLEAN + "1,1,0,left\n", "line 5: flag: unknown category '1'"),
        (CLEAN + "1,5,down,0,left\n", "line 5: 5 cells, but the header has 4"),
        (CLEAN.replace("x,", "y,"), "no column for the feature 'x'"),
        (CLEAN.replace("flags", "X"), "appears twice"),
        ("0.5,1,0,left\n1.5,0,0,right\n", "expected a header row"),
        ("x;flag;flags;action\n1,234;up;0;left\n", "could have decimals or thousands"),
        ("x;flag;flags;action\n0,5;up;1.000;left\n", "'1.000' could have decimals or thousands"),
        ("x;flag;flags;action\n0,5;up;1;left\nn/a;up;1;left\n", "line 3: x: expected a finite number"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        ("", "expected a header row"),
    ],
)
def test_a_bad_file_imports_nothing_and_says_why(tmp_path, content, said):
    result = bring_in(tmp_path, content)
    assert (result.status, (tmp_path / "new").exists()) == (2, False)
    assert "in.csv: " in result.err
    assert said in result.err


def test_a_file_past_the_limit_is_refused(tmp_path):
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(limits.DATA_FILE_BYTES + 1)
    with pytest.raises(InputError, match="larger than the limit"):
        read_table(tmp_path / "big.csv")


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.text(",;\t\r\n\"'x1.-= ", max_size=40))
def test_any_text_gives_a_table_or_a_clear_error(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "fuzz.csv"
    path.write_bytes(text.encode())
    try:
        table = read_table(path)
    except InputError as error:
        assert "fuzz.csv" in str(error)
    else:
        assert [len(row) for _, row in table.rows()] == [len(table.columns)] * table.size


@pytest.mark.parametrize(
    "actions", [["=cmd|' /C calc'!A0", "-2+3", "'@x"], ["no", "1", "1,5"], ["a;b", 'say "hi"', "é"]]
)
def test_an_export_is_safe_in_a_spreadsheet_and_imports_back_unchanged(tmp_path, actions):
    text = SESSION.replace("[left, right, wait]", json.dumps(actions)).replace("name: x", "name: '=x'")
    with Store.write(tmp_path / "old") as store:
        at = open_teaching(session_in(tmp_path, text), store)
        at.step("b", action=actions[0])
        for x, action in zip((-0.1, 1e-300, 1 / 3), actions, strict=True):
            at.recorder.demonstrate("", at.ask("a", x), action)
        at.recorder.correct("", at.step("b", 1 / 3), actions[2])
    exported = cba("export", tmp_path / "old").out
    cells = [cell for row in csv.reader(io.StringIO(exported)) for cell in row]
    assert [cell for cell in cells if cell.startswith(tuple("=+-@"))] == ["-0.1"]
    assert json.loads(bring_in(tmp_path, exported, session=text).out)["imported"] == 4
    assert cba("export", tmp_path / "new").out == exported
    assert lessons(tmp_path / "new") == lessons(tmp_path / "old")
    assert json.loads(bring_in(tmp_path, exported, session=text).out)["imported"] == 0


def test_counts_keep_their_meaning_in_a_fleet_of_another_size(tmp_path):
    rows = "x,flag,flags,cba.capacity.flags,action\n1,up,0,1,left\n1,up,1,1,right\n1,up,4,5,left\n1,up,6,5,right\n"
    bring_in(tmp_path, rows, session=SESSION)
    assert [lesson.state[2] for lesson in lessons(tmp_path / "new")] == [0, 2, 1, 3]
    assert "needs its capacity" in bring_in(tmp_path, CLEAN, "other", SESSION).err
    for old, new, count in (
        (old, new, count) for old in range(1, 8) for new in range(1, 8) for count in range(9)
    ):
        assert (rescaled_count(count, old, new) >= new) == (count >= old)


def test_a_common_policys_demonstrations_go_to_every_individual_one(tmp_path):
    bring_in(tmp_path, CLEAN, "common")
    individual = session_in(tmp_path, PLAIN + "policy: individual").path
    assert cba("import", tmp_path / "each", tmp_path / "common", "--session", individual).status == 0
    assert all(lessons(tmp_path / "each", robot) == lessons(tmp_path / "common") for robot in "abc")


def test_export_never_replaces_the_record(tmp_path):
    bring_in(tmp_path, CLEAN)
    assert cba("export", tmp_path / "new", tmp_path / "new" / "session.db").status == 2
    assert len(lessons(tmp_path / "new")) == 3


def test_a_frozen_policy_that_no_longer_runs_still_gives_its_lessons(tmp_path):
    fixture = Path(__file__).parents[2] / "fixtures" / "format2"
    data = json.loads((fixture / "policy.json").read_text())
    (tmp_path / "policy.json").write_text(json.dumps(data | {"method": "default"}))
    with pytest.raises(InputError, match=r"no longer makes .* `cba convert`"):
        load_frozen(tmp_path / "policy.json")
    store = Store.in_memory()
    start_from(store, session_in(tmp_path, start_from="policy.json"))
    with Store.read(shutil.copytree(fixture, tmp_path / "old")) as old:
        assert lessons_in(Log(store.entries()), "line") == lessons_in(Log(old.entries()), "line") != []


@settings(derandomize=True, deadline=None, max_examples=10, database=None)
@given(st.permutations(range(4)))
def test_the_order_of_columns_changes_no_lesson(tmp_path_factory, order):
    folder = tmp_path_factory.mktemp("order")
    rows = [line.split(",") for line in CLEAN.splitlines()]
    bring_in(folder, "".join(",".join(row[place] for place in order) + "\n" for row in rows))
    taken = [(*lesson.state, lesson.action) for lesson in lessons(folder / "new")]
    assert taken == [(0.5, 0, 0, "left"), (0.001, 1, 1, "right"), (7, 0, 2, "wait")]


def test_import_reads_what_replay_reads(tmp_path):
    numbered = PLAIN.replace("[left, right, wait]", "[0, 1]")
    result = bring_in(
        tmp_path,
        ",%time,x,flag,flags,action,notes\n0,5,1,up,0,1.0,hm\n1,6,2,up,0,-0.0,\n2,7,3",
        session=numbered,
    )
    assert [lesson.action for lesson in lessons(tmp_path / "new")] == ["1", "0"]
    assert all(said in result.err for said in ("Column 1", "Line 4", "%time, notes"))
    (tmp_path / "bare.csv").write_text("1,5,up,0\n")
    assert (
        cba(
            "import", tmp_path / "new", tmp_path / "bare.csv", "--columns", "do,x,flag,flags", "--label", "do"
        ).status
        == 0
    )
    assert lessons(tmp_path / "new")[-1].state == (5, 1, 0)


@pytest.mark.parametrize("digits", [".15g", ".9f"])
def test_an_export_saved_by_a_spreadsheet_adds_nothing_and_an_edit_relabels(tmp_path, digits):
    with Store.write(tmp_path / "new") as store:
        at = open_teaching(session_in(tmp_path), store)
        for x, action in ((1 / 3, "left"), (1 / 3, "right"), (0.1 + 0.2, "left"), (0.3, "left")):
            at.teaching.advance(1 / 7)
            at.recorder.demonstrate("", at.ask("a", x), action)
    saved = pd.read_csv(io.StringIO(cba("export", tmp_path / "new").out))
    for first, changes in (("left", 0), ("right", 1), ("right", 0), ("wait", 1)):
        saved.loc[0, "action"] = first
        counts = json.loads(
            bring_in(tmp_path, saved.to_csv(index=False, float_format=f"%{digits}"), session=SESSION).out
        )
        assert (counts["imported"], counts["relabelled"], counts["inputs"]) == (0, changes, 4)
        assert [lesson.action for lesson in lessons(tmp_path / "new")] == [first, "right", "left", "left"]


@pytest.mark.parametrize(
    ("battery", "said"),
    [
        ("low: 0, high: 1", "the range of 'x' was 0 to 100 % and is now 0 to 1"),
        ("low: 0, high: 1, unit: share", "the unit of 'x' was '%' and is now 'share'"),
        ("low: 0, high: 1, unit: '%'", "2 of 3 values of 'x' are far outside its range of 0 to 1"),
    ],
)
def test_lessons_on_another_scale_are_refused(tmp_path, battery, said):
    percent = PLAIN.replace("high: 10, unit: m", "high: 100, unit: '%'")
    bring_in(tmp_path, CLEAN.replace("0.5", "55"), session=percent + "method: gmm")
    cba("freeze", tmp_path / "new", tmp_path / "p.json")
    other = PLAIN.replace("low: 0, high: 10, unit: m", battery)
    for source, expected in (("new", said), ("p.json", said), ("in.csv", "far outside its range")):
        store = Store.in_memory()
        with pytest.raises(InputError, match=expected):
            start_from(store, session_in(tmp_path, other, start_from=source))
        assert store.entries() == []


@pytest.mark.parametrize("robots", [2, 7, 50])
def test_a_fleets_lessons_serve_a_fleet_of_another_size(tmp_path, robots):
    fixture = Path(__file__).parents[2] / "fixtures" / "default_method"
    store = Store.in_memory()
    start_from(store, session_in(tmp_path, "domain: beacon", robots=robots, start_from=str(fixture)))
    assert len(store.entries()) == 13


def test_a_session_takes_no_more_than_its_limit(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "DEMONSTRATIONS", 3)
    assert "more rows than the limit of 3" in bring_in(tmp_path, CLEAN + "1,up,0,left\n").err
    assert bring_in(tmp_path, CLEAN).status == 0
    assert "limit of 3 demonstrations" in bring_in(tmp_path, CLEAN.replace("7", "8")).err
    assert len(lessons(tmp_path / "new")) == 3
