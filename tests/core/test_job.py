"""A frozen policy run from Python, with its memory, its ends and its taught skills."""

import json
import subprocess
import sys

import pytest

from cba_core import FrozenJob, InputError


def drive(run, x=0.0, shelf=4.0):
    """Yield each place that a robot comes to, until its run ends."""
    time = 0.0
    while choice := run.step({"x": x, "shelf": shelf - x}, time):
        x += 0.5 if choice == "up" else -0.5
        time += 0.5
        yield x


def test_a_run_goes_through_its_skills_and_succeeds(corridor_files):
    run = FrozenJob(corridor_files / "errand.json").begin()
    places = list(drive(run))
    assert (max(places), places[-1], run.status, run.reason) == (4.0, 0.0, "succeeded", "")


def test_a_run_says_what_it_does_and_remembers(corridor_files):
    run = FrozenJob(corridor_files / "errand.json").begin()
    told = [(run.steps, run.state["been"]) for _ in drive(run)]
    assert (told[0], told[-1]) == ((["fetch", "up"], 0), (["home", "down"], 1))


def test_each_run_begins_with_nothing_remembered(corridor_files):
    job = FrozenJob(corridor_files / "errand.json")
    assert list(drive(job.begin())) == list(drive(job.begin()))


def test_a_run_is_unsure_far_from_all_that_it_was_shown(corridor_files):
    run = FrozenJob(corridor_files / "go.json").begin({"gap": 900})
    assert (run.step({}), run.status) == (None, "unsure")


def test_a_run_fails_when_its_time_is_up(corridor_files):
    run = FrozenJob(corridor_files / "go.json").begin()
    assert run.step({"gap": 3}, time=0) == "up"
    assert (run.step({"gap": 3}, time=31), run.status) == (None, "failed")
    assert "30 s passed" in run.reason


def test_a_skill_that_fails_is_a_failed_step_of_its_caller(corridor_files):
    run = FrozenJob(corridor_files / "errand.json").begin()
    run.step({"x": 0, "shelf": 4}, time=0)
    assert (run.step({"x": 0, "shelf": 4}, time=31), run.status) == (None, "failed")
    assert run.reason.startswith("a step failed: go: 30 s passed")


def test_a_blocked_step_ends_the_run(corridor_files):
    run = FrozenJob(corridor_files / "go.json").begin()
    run.step({"gap": 3})
    assert (run.step({"gap": 3}, outcome="blocked"), run.status, run.reason) == (
        None,
        "failed",
        "it was blocked",
    )


def test_a_cancelled_run_chooses_nothing_more(corridor_files):
    run = FrozenJob(corridor_files / "go.json").begin()
    run.step({"gap": 3})
    run.cancel()
    assert (run.step({"gap": 2.5}), run.status) == (None, "cancelled")


def test_a_caller_cannot_give_what_the_robot_senses(corridor_files):
    with pytest.raises(InputError, match="cannot give 'x'"):
        FrozenJob(corridor_files / "errand.json").begin({"x": 3})


def test_policies_that_are_steps_of_each_other_are_refused(corridor_files):
    go = json.loads((corridor_files / "go.json").read_text())
    go["policies"]["go"]["skills"] = {"up": {"policy": "errand.json"}}
    (corridor_files / "go.json").write_text(json.dumps(go))
    with pytest.raises(InputError, match=r"circle: errand\.json > go\.json > errand\.json"):
        FrozenJob(corridor_files / "errand.json")


def test_a_job_needs_only_numpy(corridor_files):
    program = (
        "import sys\n"
        "sys.modules.update(dict.fromkeys(['scipy', 'sklearn', 'rclpy', 'jsonschema', 'ruamel', 'joblib']))\n"
        "from cba_core import FrozenJob\n"
        "assert FrozenJob('errand.json').begin().step({'x': 0, 'shelf': 4}) == 'up'"
    )
    subprocess.run([sys.executable, "-c", program], cwd=corridor_files, check=True)
