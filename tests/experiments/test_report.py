import json
import re

import pytest

from cba_core.records import Event
from cba_core.storage.entries.lessons import Demonstration
from cba_core.storage.store import Store
from cba_experiments.reports.history import History
from support.command import cba
from support.teaching import open_teaching, session_in


def write_session(folder, labels=None, inputs=3):
    """Two robots: a waits from 0 to 4 s, b from 2 to 8 s, and a again from 12 to 13 s."""
    events = []
    for robot, since, until in (("a", 0, 4), ("b", 2, 8), ("a", 12, 13)):
        events += [
            (since, "request", robot, {"id": "", "reason": "torn"}),
            (until, "closed", robot, {"id": "", "waited": until - since, "outcome": "answered"}),
            (until, "step", robot, {"id": "", "chooser": "teacher", "resting": False}),
        ]
    events += [
        (14, "episode", "", {"episode": 0, "success": 0.5}),
        (15, "step", "a", {"id": "", "chooser": "robot", "resting": False, "wrong": False}),
        (16, "step", "b", {"id": "", "chooser": "robot", "resting": True, "wrong": False}),
        (20, "episode", "", {"episode": 1, "success": 1.0}),
    ]
    with Store.write(folder) as store:
        store.set(robots={"a": "p", "b": "p"}, labels=labels or {})
        store.record(Event(at, 0.0, *rest) for at, *rest in sorted(events, key=lambda event: event[0]))
        for n, (at, predicted) in enumerate([(4, ""), (8, "go"), (13, "go")][:inputs], 1):
            store.append(
                Demonstration(
                    revision=n,
                    input_id=str(n),
                    policy="p",
                    robot="a",
                    ref=str(n),
                    state=(0.0,),
                    action="go",
                    predicted=predicted,
                    time=at,
                )
            )
    return folder


def test_the_measures_of_a_known_session(tmp_path):
    with Store.read(write_session(tmp_path)) as store:
        history = History(store)
    expected = {
        "inputs": 3,
        "autonomy": 1 / 4,
        "training_time": 13,
        "longest_busy": 8,
        "several_waiting": 2,
        "mean_wait": 11 / 3,
        "share_waiting": 11 / 40,
        "inputs_to_clean_episode": 3,
    }
    assert {key: history.figures()[key] for key in expected} == pytest.approx(expected)
    assert history.time_by_queue_length.tolist() == [11, 7, 2]
    assert history.waiting_over_time(2)[1].tolist() == [0.5, 0.05]
    assert history.windowed_accuracy(2)[1].tolist() == [0, 0.5, 1]
    assert [episode.requests for episode in history.episodes] == [3, 0]


def test_a_report_gives_the_verdict_and_tells_an_episode_given_up_from_a_failure(tmp_path):
    with Store.write(tmp_path / "out") as store:
        at = open_teaching(session_in(tmp_path, ready={"success": 0.5}, policy="common"), store)
        at.recorder.demonstrate("", at.ask("a"), "left")
        at.teaching.command("new_episode")
        assert at.recorder.configure("", "", "test", "on").accepted
        while at.log.test:
            at.teaching.command("resume")
            for robot in "abc":
                at.step(robot)
            at.recorder.configure("", "", "outcome", "good")
        at.teaching.timeline.save()
    assert json.loads(cba("report", tmp_path / "out", "--json").out)["ready"]
    text = (tmp_path / "out" / "report.html").read_text()
    assert "Ready on real robots" in text and "Episode 1 does not count: it was given up." in text


def test_a_benchmark_becomes_one_self_contained_page(tmp_path):
    short = ("--method", "svm", "--budget", 60, "--set", "options.steps=30")
    assert cba("bench", "driving", "--seeds", 1, "--out", tmp_path, *short).status == 0
    figures = json.loads(cba("report", tmp_path, "--json").out)
    page = (tmp_path / "report.html").read_text()
    assert (figures["inputs"], figures["converged"]) == (60, False)
    titles = {
        "Autonomy",
        "Prediction accuracy",
        "Waiting",
        "Requests",
        "Collisions",
        "Lane",
    }
    assert titles <= set(re.findall("<h3>(.*?)</h3>", page))
    assert all(source.startswith("data:") for source in re.findall('(?:src|href)="(.*?)"', page))
    again = ("bench", "driving", "--seeds", 1, "--out", tmp_path, *short)
    assert "1 of 1 runs are done" in cba(*again).err
    assert "a session here already" in cba(*again, "--fallible").err


def test_a_session_in_which_nothing_happened_has_a_report(tmp_path):
    Store.write(tmp_path).close()
    assert json.loads(cba("report", tmp_path, "--json").out)["inputs"] == 0


def test_sessions_are_compared_by_label_and_labels_stay_text(tmp_path):
    odd = r"<script>$\frac$"
    for name, condition, practice, inputs in (
        ("p", odd, "no", 1),
        ("q", odd, "no", 3),
        ("r", "b", "no", 2),
        ("s", "b", "yes", 3),
    ):
        write_session(tmp_path / name, {"condition": condition, "practice": practice}, inputs)
    figures = json.loads(cba("report", tmp_path, "--without", "practice=yes", "--json").out)
    assert figures["by"] == "condition"
    assert {name: [s["inputs"] for s in group] for name, group in figures["groups"].items()} == {
        odd: [1, 3],
        "b": [2],
    }
    assert "<script>" not in (tmp_path / "report.html").read_text()
    assert "did you mean 'condition'" in cba("report", tmp_path, "--by", "conditon").err


def test_a_report_never_overwrites_the_record(tmp_path):
    assert "not a session folder" in cba("report", tmp_path).err
    assert cba("report", write_session(tmp_path), "--out", tmp_path / "session.db").status == 2
