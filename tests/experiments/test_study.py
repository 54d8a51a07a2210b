import csv
import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from cba_experiments.reports.curves import _paired, curves, interval
from support.command import cba

PAGE = (Path(__file__).parents[2] / "docs" / "tutorials" / "study.md").read_text()
SMALL = ("session.yaml", "--jobs", 1, "--budget", 12, "--set", "options.episodes=3")


@pytest.fixture
def lab(tmp_path, monkeypatch):
    assert cba("init", tmp_path, "--shared").status == 0
    monkeypatch.chdir(tmp_path)
    Path("gate.py").write_text(re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1])
    return tmp_path


def done(*arguments):
    result = cba(*arguments)
    assert result.status == 0, result.err
    return result


def table(folder):
    return list(csv.DictReader(Path(folder, "results.csv").read_text().splitlines()))


def test_the_page_runs(tmp_path, monkeypatch):
    """As it is written, but for fewer inputs, seeds and episodes."""
    monkeypatch.chdir(tmp_path)
    for language, block in re.findall(r"```(\w+)\n(.*?)```", PAGE, re.DOTALL):
        if language == "python":
            Path("gate.py").write_text(block)
            continue
        for line in (
            block.replace("\\\n", "")
            .replace("budget 70", "budget 12")
            .replace("seeds 8", "seeds 2")
            .splitlines()
        ):
            program, *words = shlex.split(line)
            if program == "cd":
                monkeypatch.chdir(*words)
            else:
                last = done(*words, *["--jobs", 1, "--set", "options.episodes=3"] * (words[0] == "bench"))
    rows = table("study")
    arms = ["default", *(f"default gate=gate.py:margin below={below}" for below in (0.3, 0.8))]
    expected = [(arm, seed, at) for arm in arms for seed in "01" for at in ("5", "10", "12")]
    assert [(row["method"], row["seed"], row["checkpoint"]) for row in rows] == expected
    assert all(float(row["teacher_seconds"]) == 2 * int(row["inputs"]) for row in rows)
    assert any(float(row["measure.picked"]) > 0 for row in rows)
    # That gate asks for its first ten lessons, and the default one does not wait so long.
    wrong = {row["method"]: int(row["wrong_steps"]) for row in rows if row["checkpoint"] == "5"}
    assert wrong[arms[1]] == wrong[arms[2]] == 0
    for name in ("success-inputs", "wrong_steps-teacher_seconds", "success-inputs-paired"):
        assert Path(f"study/figures/{name}.pdf").read_bytes().startswith(b"%PDF")
        assert b"<svg" in Path(f"study/figures/{name}.svg").read_bytes()
    assert all(said in last.out for said in ("Success alone", "Asked", "charge"))
    session = Path("study", rows[-1]["folder"])
    assert "--code" in cba("freeze", session, "own.json").err
    done("freeze", session, "own.json", "--code", ".")
    done("bench", "session.yaml", "--frozen", "own.json", "--method", arms[2], "--seeds", 1, *SMALL[-2:])


def test_a_study_resumes_and_never_reuses_a_result_of_edited_code(lab):
    def study(seeds):
        methods = ("--method", "gmm", "--method", "gmm gate=gate.py:margin", "--checkpoints", 12)
        return done("bench", *SMALL, *methods, "--curve", "--seeds", seeds, "--out", "study").err

    study(2)
    whole = table("study")
    # What an interruption leaves: a session that has no result.
    Path("study", whole[-1]["folder"]).with_suffix(".json").unlink()
    assert "3 of 4 runs are done" in study(2)
    assert table("study") == whole
    Path("gate.py").write_text(Path("gate.py").read_text() + "# edited\n")
    assert "2 of 4 runs are done" in study(2)
    Path("study/results.csv").write_text("my notes")
    assert "--force" in cba("bench", *SMALL, "--out", "study").err


def test_listed_values_give_the_same_runs_as_separate_commands(lab):
    common = ("bench", *SMALL, "--seeds", 1, "--json")
    listed = ("--method", "gmm", "--method", "svm", "--set", "options.make.drain=2,9")
    arms = json.loads(done(*common, *listed, "--out", "study").out)["arms"]
    assert [arm["arm"] for arm in arms] == [
        f"{m} options.make.drain={d}" for m in ("gmm", "svm") for d in (2, 9)
    ]
    alone = json.loads(done(*common, "--method", "svm", "--set", "options.make.drain=9").out)
    assert alone["runs"][0].items() <= arms[3]["runs"][0].items()
    assert not alone["runs"][0].items() <= arms[2]["runs"][0].items()
    assert [row["set.options.make.drain"] for row in table("study")] == ["2", "9"] * 2


def test_a_run_with_nothing_more_to_learn_keeps_its_figures(lab):
    Path("gate.py").write_text("def never(moment):\n    return False")
    options = (
        "--method",
        "gmm gate=gate.py:never",
        "--set",
        "script.corrections=false",
        "--set",
        "script.spot_checks=false",
        "--checkpoints",
        "6,9",
    )
    curve = json.loads(done("bench", *SMALL, *options, "--curve", "--seeds", 1, "--json").out)["runs"][0][
        "curve"
    ]
    assert [point.pop("checkpoint") for point in curve] == [6, 9, 12]
    assert curve[0] == curve[2] and curve[0]["inputs"] < 6


def test_an_ablation_on_several_tasks_is_one_command(monkeypatch):
    monkeypatch.setattr("cba_experiments.benchmarks.rules.STEPS", 40)
    options = ("--method", "gmm threshold=0.1,0.9", "--seeds", 1, "--jobs", 1)
    out = done("bench", "round", "slanted", *options).out
    assert re.search(r"gmm threshold=0.1 +\| 1.00", out)
    assert not re.search(r"gmm threshold=0.9 +\| 1.00", out)


def test_a_frozen_policy_is_scored_action_by_action(lab):
    Path("rows.csv").write_text(
        "battery,to_shelf,charging,charger_taken,action\n50,1,0,0,wait\n60,-1,0,0,wait\n"
    )
    done("import", "idle", "rows.csv", "--session", "session.yaml")
    done("freeze", "idle", "idle.json")
    score = json.loads(
        done("bench", "session.yaml", "--frozen", "idle.json", "--seeds", 1, "--json", *SMALL[-2:]).out
    )
    assert (score["success"], score["success_alone"], score["agreement"]) == (0, 0, 0)
    assert (
        score["asked"] > 0.5 and score["actions"]["left"]["steps"] > 0 == score["actions"]["left"]["agreed"]
    )
    Path("teacher.py").write_text(
        "def teach(state):\n    return ['pick', 'wait'] if state['battery'] > 60 else 'left'"
    )
    score = json.loads(
        done("bench", "session.yaml", "--frozen", "idle.json", "--seeds", 1, "--json", *SMALL[-2:]).out
    )
    assert [score["actions"][a]["agreement"] for a in ("pick", "left", "charge")] == [1, 0, None]


PARTS = """
from cba_sim.sorting import Sorting

class Slow(Sorting):
    tick = 2.0

def newest_first(line):
    return line.requests[::-1]

def forgetful(line):
    return []

def broken(line):
    return 1 / 0
"""


def test_a_domain_and_an_order_need_no_packaging(lab):
    (lab / "elsewhere").mkdir()
    (lab / "elsewhere" / "parts.py").write_text(PARTS)
    (lab / "elsewhere" / "s.yaml").write_text("domain: parts.py:Slow\nrobots: 2\nmethod: gmm")
    Path("mine.py").write_text(PARTS)
    options = ("--set", "script.evaluate=false", "--budget", 4, "--seeds", 1, "--jobs", 1, "--json")
    assert json.loads(done("bench", "elsewhere/s.yaml", *options).out)["time"] % 2 == 0
    orders = ("--set", "arbitration=fifo,mine.py:newest_first", "--method", "gmm")
    first, last = json.loads(done("bench", "session.yaml", *options, *orders).out)["arms"]
    assert first["mean_wait"] != last["mean_wait"]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--set arbitration=mine.py:forgetful", "each of line.requests once"),
        ("--set arbitration=mine.py:broken", "mine.py: line 14: ZeroDivisionError"),
        ("--set domain=world.py:Warehouse", "options.world"),
        ("--method gate.py:margin", "gate=FILE.py:NAME"),
        ("--method 'gmm gate=gate.py:margin belw=1'", "did you mean 'below'"),
        ("--method gmm --method gmm", "listed twice"),
        ("--checkpoints 5", "it is for --curve"),
        ("--curve --checkpoints 0,x", "whole numbers"),
        ("--curve --baseline dagger", "--curve does not work"),
    ],
)
def test_a_wrong_study_is_explained(lab, options, said):
    Path("mine.py").write_text(PARTS)
    result = cba("bench", *SMALL, "--seeds", 1, *shlex.split(options))
    assert (result.status, said in result.err) == (2, True), result.err


def test_bands_and_paired_differences_are_scipys():
    rng = np.random.default_rng(0)
    values = {"a": rng.random((6, 2)), "b": rng.random((6, 2))}
    rows = [
        {"arm": arm, "seed": str(seed), "checkpoint": at, "inputs": at, "success": values[arm][seed, place]}
        for arm in values
        for seed in rng.permutation(6)
        for place, at in enumerate((10, 20))
    ]
    found = curves(rows, "inputs", "success")
    expected = stats.ttest_1samp(values["a"][:, 0], 0).confidence_interval()
    assert [bound[0] for bound in interval(found["a"].values)[1:]] == pytest.approx(list(expected))
    test, last = stats.ttest_rel(values["b"][:, 1], values["a"][:, 1]), _paired("success", found)[1]
    assert [last["low"], last["high"], last["p"]] == pytest.approx([*test.confidence_interval(), test.pvalue])
