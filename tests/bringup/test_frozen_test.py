"""`cba test`."""

import json
import subprocess

from cba_experiments.rigs.processes import CBA, started
from support import corridor
from support.command import cba


def verdict(folder, *arguments):
    run = cba("test", folder / "errand.json", *arguments, "--record", folder / "failed.json", "--json")
    return run.status, json.loads(run.out)


def test_a_policy_that_is_ready_exits_with_0(corridor_files):
    status, found = verdict(corridor_files, corridor_files / "errand.yaml")
    assert (status, found["ready"], found["record"]) == (0, True, None)
    assert found["episodes"] >= 40


def test_in_a_harder_world_it_exits_with_1_and_its_failures_can_be_taught(corridor_files):
    options = corridor.ERRAND["options"] | {"make": {"reach": 90}}
    harder = corridor.write(corridor_files, "harder", corridor.ERRAND | {"options": options})
    status, found = verdict(corridor_files, harder)
    assert (status, found["ready"]) == (1, False)
    session = corridor_files / "session"
    assert cba("import", session, corridor_files / "errand.json", "--session", harder).status == 0
    assert json.loads(cba("import", session, found["record"], "--json").out)["spot_checks"] > 0


def test_an_episode_that_fails_with_no_question_is_recorded_too(corridor_files):
    episode = corridor.ERRAND["episode"] | {"failure": "abs(x) > 2"}
    status, found = verdict(
        corridor_files, corridor.write(corridor_files, "strict", corridor.ERRAND | {"episode": episode})
    )
    states = json.loads((corridor_files / "failed.json").read_text())["states"]
    assert (status, {state["reason"] for state in states}) == (1, {"failed"})
    assert "x is over 2 either way" in found["readiness"]["failures"][0]


def test_a_file_that_is_no_policy_is_bad_input(corridor_files):
    assert cba("test", corridor_files / "go.yaml", corridor_files / "go.yaml").status == 2


def test_emulated_robots_are_tested_unattended(domain, tmp_path):
    (tmp_path / "s.yaml").write_text("domain: sorting\nrobots: 2\nready: {success: 0.3}")
    assert cba("bench", tmp_path / "s.yaml", "--seeds", 1, "--budget", 1, "--out", tmp_path / "b").status == 0
    assert cba("freeze", tmp_path / "b" / "seed0", tmp_path / "p.json").status == 0
    command = (
        CBA,
        "test",
        "p.json",
        "s.yaml",
        "--body",
        "emulator",
        "--driver",
        "qrio",
        "--speed",
        10,
        "--json",
    )
    with started(domain, *command, cwd=tmp_path, stdout=subprocess.PIPE) as process:
        found = json.loads(process.communicate(timeout=100)[0])
    assert (process.returncode, found["readiness"]["source"], found["episodes"] > 1) == (1, "emulated", True)
    assert json.loads((tmp_path / found["record"]).read_text())["states"]
