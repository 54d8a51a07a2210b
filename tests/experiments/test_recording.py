"""Logs as people have them."""

import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cba_core import InputError
from cba_core.storage.tables import Layout
from cba_core.terminal import progress
from cba_experiments.benchmarks.recording import read_recording
from support.command import cba

FRAME = pd.DataFrame(np.random.default_rng(0).random((30, 2)).round(2), columns=["front", "left"])
FRAME["action"] = np.where(FRAME.front > 0.5, "forward", "turn")
CLEAN = FRAME.to_csv(index=False)
STEPS = [({"front": front, "left": left}, action) for front, left, action in FRAME.itertuples(index=False)]


def read(folder, text, **options):
    (folder / "log.csv").write_text(text)
    recording = read_recording(folder / "log.csv", **options)
    steps = [(recording.task.named(state), action) for state, action in recording.steps()]
    return steps, " ".join(recording.notes)


def beside(**columns):
    return FRAME.assign(**columns).to_csv(index=False)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (beside(notes=["ok", "slow"] * 15), "'notes' was left out"),
        (beside(seen=["a cat"] + [""] * 29), "'seen' was left out"),
        (beside(**{"%time": 1.7e18 + 1e8 * (np.arange(30) // 2)}), "'%time' was left out: it only grows"),
        (beside(odometer=np.arange(30) ** 1.5), "'odometer' was left out: it only grows"),
        (beside(at=pd.date_range("2024-03-01", periods=30, freq="s")), "'at' was left out"),
        (FRAME.to_csv(), "Column 1 was left out"),
        (FRAME.set_axis(range(30, 0, -1)).to_csv(index_label="Unnamed: 0"), "Column 1 was left out"),
        (CLEAN + "0.9,0.1,forw", "Line 32 was left out: it is cut short at 'forw'"),
        (CLEAN + "0.9,0.", "Line 32 was left out"),
        (CLEAN + "0.9,0.1,", "Line 32 was left out"),
        (beside(notes="fine") + "0.9,0.1,t", "Line 32 was left out"),
        ("Run 3, 2024\n" + CLEAN, "above line 2 was taken as a title"),
        ("Wall following, lab B, Monday\n" + CLEAN, "title"),
        ("Wall following, lab B, Monday, 3 May\n\n" + CLEAN.replace("action", "move"), "title"),
        ("A, B, C\n" + CLEAN.replace(",", ";").replace(".", ","), "title"),
        ("# " + CLEAN, ""),
    ],
    ids=lambda value: value[:25],
)
def test_what_is_no_lesson_is_left_out_and_said(tmp_path, text, said):
    steps, notes = read(tmp_path, text)
    assert steps == STEPS
    assert said in notes


@settings(derandomize=True, deadline=None, max_examples=10, database=None)
@given(st.permutations(["front", "left", "action", "notes"]))
def test_the_order_of_columns_changes_nothing(tmp_path_factory, columns):
    text = FRAME.assign(notes="fine")[columns].to_csv(index=False)
    steps, _ = read(tmp_path_factory.mktemp("order"), text)
    assert (steps, list(steps[0][0])) == (STEPS, ["front", "left"])


def test_a_last_row_that_is_whole_is_kept(tmp_path):
    assert read(tmp_path, CLEAN + "1,1,stop") == ([*STEPS, ({"front": 1, "left": 1}, "stop")], "")


def test_a_feature_that_grows_can_be_kept(tmp_path):
    steps, notes = read(tmp_path, beside(x=range(30)), keep=["x"])
    assert (steps[-1][0]["x"], notes) == (29, "")


def test_labels_that_are_the_same_number_are_one_action(tmp_path):
    steps, _ = read(tmp_path, "x,action\n5,1.0\n2,0.0\n4,1\n1,-0.0\n")
    assert [action for _, action in steps] == ["1", "0", "1", "0"]


def test_a_file_with_no_header_is_read_once_its_columns_are_named(tmp_path):
    text = FRAME.to_csv(index=False, header=False)
    with pytest.raises(InputError, match="--columns"):
        read(tmp_path, text)
    assert read(tmp_path, text, layout=Layout(columns=FRAME.columns.tolist())) == (STEPS, "")
    assert json.loads(cba("replay", tmp_path / "log.csv", "--columns", "a, b,c", "--json").out)["steps"] == 30


def test_another_format_is_named(tmp_path):
    np.save(tmp_path / "log.npy", np.ones(3))
    (tmp_path / "renamed.csv").write_bytes((tmp_path / "log.npy").read_bytes())
    (tmp_path / "bag").mkdir()
    (tmp_path / "bag" / "metadata.yaml").touch()
    for name, kind in (("log.npy", "a NumPy file"), ("renamed.csv", "a NumPy file"), ("bag", "a ROS bag")):
        for command in (["replay"], ["import", tmp_path / "new", "--session", "sorting"]):
            result = cba(*command, tmp_path / name)
            assert (result.status, f"{name}: this is {kind}" in result.err) == (2, True)


def test_long_work_shows_its_progress(tmp_path, monkeypatch):
    monkeypatch.setattr(progress, "PERIOD", 0)
    (tmp_path / "log.csv").write_text(FRAME.to_csv())
    result = cba("replay", tmp_path / "log.csv", "--method", "gmm", "--json")
    assert all(text in result.err for text in ("Reading log.csv: 9 rows", "Replaying: 9 of 30", "left out"))
    assert json.loads(result.out)["steps"] == 30


def test_memory_grows_with_a_log_by_little_more_than_its_size(tmp_path, monkeypatch):
    monkeypatch.setattr("cba_core.storage.csv_survey._BATCH_CELLS", 300)
    monkeypatch.setattr("cba_core.limits.DATA_FILE_BYTES", 2**18)
    peaks = []
    for copies in (100, 500):
        (tmp_path / "log.csv").write_text(CLEAN + CLEAN.partition("\n")[2] * copies)
        tracemalloc.start()
        read_recording(tmp_path / "log.csv")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 4 * 400 * len(CLEAN)
