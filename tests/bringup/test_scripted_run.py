import json
import subprocess
from pathlib import Path

import pytest

from cba_core.config.session_file import load_session
from cba_core.config.yaml_file import read_yaml
from cba_core.sim.offline import OfflineSession
from cba_core.storage.log import Log
from cba_core.storage.store import Store
from cba_experiments.rigs.processes import CBA, probe, read_log, run_to_end, started
from cba_msgs import msg
from support.command import cba
from support.teaching import lessons_in

EXAMPLES = Path(__file__).parents[2] / "examples"
SCRIPTED = ("--teacher", "scripted", "--speed", 1000)


def test_seven_robots_learn_to_home_and_dds_changes_nothing(domain, tmp_path):
    session, out = tmp_path / "session.yaml", tmp_path / "out"
    session.write_text("domain: beacon\nepisode: {evaluations: 30}")
    result = run_to_end(domain, session, "--robots", 7, "--policy", "common", *SCRIPTED, "--out", out)
    assert result["converged"]
    assert result["success"] >= 0.9
    offline = OfflineSession(load_session(session, {"robots": 7, "policy": "common", "teacher": "scripted"}))
    assert offline.run().items() <= result.items()
    assert lessons_in(read_log(out), "beacon") == lessons_in(offline.teaching.log, "beacon") != []


def test_the_starter_task_is_taught_frozen_and_run_with_no_teacher(domain, tmp_path):
    cba("init", tmp_path)
    session, policy = tmp_path / "session.yaml", tmp_path / "policy.json"
    assert run_to_end(domain, session, "--policy", "individual", *SCRIPTED, "--out", tmp_path / "taught")[
        "converged"
    ]
    assert cba("freeze", tmp_path / "taught", policy).status == 0
    options = (
        "--policy",
        "individual",
        "--frozen",
        policy,
        "--when-unsure",
        "act",
        "--teacher",
        "none",
        "--speed",
        50,
    )
    command = (CBA, "run", session, *options, "--out", tmp_path / "deployed", "--json")
    with started(domain, *command, stdout=subprocess.PIPE) as process, probe(domain) as watcher:
        watcher.newest(msg.Control, "teacher/control", lambda control: control.episode >= 5)
        process.terminate()
        result = json.loads(process.communicate(timeout=60)[0])
    with Store.read(tmp_path / "deployed") as store:
        successes = [event.data["success"] for event in store.events() if event.kind == "episode"]
        assert Log(store.entries()).inputs == 0
    assert result["autonomy"] == 1.0
    assert sum(successes) / len(successes) >= 0.7


def test_the_gymnasium_example_is_taught(domain, tmp_path):
    pytest.importorskip("gymnasium")
    # Going on until "ready" would take minutes of live episodes.
    script = {"function": f"{EXAMPLES}/cartpole/teacher.py:balance", "until": "success"}
    scored_on = {"evaluations": 30}  # episodes of 500 steps
    settings = read_yaml(EXAMPLES / "cartpole" / "session.yaml") | {"script": script, "episode": scored_on}
    (tmp_path / "session.yaml").write_text(json.dumps(settings))
    result = run_to_end(domain, tmp_path / "session.yaml", *SCRIPTED, "--out", tmp_path / "out")
    assert result["converged"]
    assert result["success"] >= 0.9


BLINKING = """
class Lamp:
    done, success, steps = False, 0.0, 0

    def __init__(self, rng):
        pass

    def observe(self):
        return {"lit": float(self.steps == 0)}

    def act(self, action):
        self.steps += 1
"""
TIMED = """
domain: python
options: {body: "lamp.py:Lamp"}
script: {function: "teacher.py:teach", budget: 4, evaluate: false}
phases: {start: teleoperation}
task: {name: timed, features: [{name: lit}, {name: dark, high: 60, compute: {op: since, of: lit}}], actions: [wait]}
"""


def test_memories_are_timed_by_the_simulators_clock_at_any_speed(domain, tmp_path):
    (tmp_path / "lamp.py").write_text(BLINKING)
    (tmp_path / "teacher.py").write_text("def teach(state): return 'wait'")
    (tmp_path / "s.yaml").write_text(TIMED)
    run_to_end(
        domain, tmp_path / "s.yaml", "--teacher", "scripted", "--speed", 200, "--out", tmp_path / "out"
    )
    assert [lesson.state[1] for lesson in read_log(tmp_path / "out").standing()] == [0, 2.5, 5, 7.5]
