"""The examples of arms and bases, run by the commands in the headers of their session files."""

import json
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from cba_core.config.yaml_file import read_yaml
from cba_core.frozen import load_frozen
from cba_core.nodes.qos import RECENT
from cba_core.storage.store import Store
from cba_core.task.choice import Choice
from cba_core.vision.picture import Picture
from cba_experiments.rigs.processes import CBA, awaits_release, probe, read_log, run_to_end, started
from cba_msgs import msg, srv
from support.command import cba
from support.teaching import lessons_in

EXAMPLES = Path(__file__).parents[2] / "examples"


@contextmanager
def running(domain, tmp_path, name, namespace, robot, *options):
    """Gives a probe once the robots are released, and what their program has printed."""
    folder, output = EXAMPLES / name, tmp_path / "robot.txt"
    with ExitStack() as stack:
        file = stack.enter_context(output.open("w"))
        stack.enter_context(started(domain, sys.executable, folder / robot[0], *robot[1:], stdout=file))
        stack.enter_context(
            started(domain, CBA, "run", folder / "session.yaml", "--out", tmp_path / "out", *options)
        )
        watcher = stack.enter_context(probe(domain, namespace))
        release(watcher)
        yield watcher, output.read_text


def release(watcher):
    fleet = watcher.newest(msg.Fleet, "teacher/fleet", lambda fleet: fleet.robots)
    for robot in fleet.robots:
        watcher.newest(msg.Observation, f"{robot.name}/observation", awaits_release)
    assert watcher.call(srv.Command, "teacher/release").accepted


def test_two_arms_learn_which_ball_which_bin_and_when_to_pass_and_they_stop(domain, tmp_path):
    arms = "arms.py", "--speed", 10
    with running(domain, tmp_path, "arm", "/arms", arms, "--teacher", "scripted") as (watcher, printed):
        steps = [watcher.heard(msg.Decision, f"{arm}/decision", RECENT) for arm in ("arm1", "arm2")]
        controls = watcher.heard(msg.Control, "teacher/control")

        def goes_on():
            if controls and controls[-1].repositioning:
                watcher.call(srv.Command, "teacher/resume")
            return True

        def alone():
            return {Choice.parse(s.action).action for heard in steps for s in heard if s.chooser == "robot"}

        watcher.until(lambda: goes_on() and alone() >= {"sort", "pass"})
        watcher.until(lambda: goes_on() and "The batch is done." in printed())

        def stopped_in_mid_skill():
            watcher.newest(
                msg.Observation, "arm1/observation", lambda seen: goes_on() and "stage" in seen.progress
            )
            before = len(printed())
            assert watcher.call(srv.Command, "teacher/stop_all").accepted
            watcher.newest(msg.Observation, "arm1/observation", lambda seen: seen.held and seen.names)
            return "arm1: cancelled" in printed()[before:] or release(watcher)

        watcher.until(stopped_in_mid_skill)
    assert {entry.policy for entry in read_log(tmp_path / "out").standing()} == {"sort"}


def test_a_base_learns_to_drive_and_turn_by_camera_and_keeps_its_pictures(domain, tmp_path):
    assert cba("check", EXAMPLES / "camera" / "session.yaml").status == 0
    base = "base.py", "--teach"
    with running(domain, tmp_path, "camera", "/camera", base, "--teacher", "none") as (watcher, printed):
        steps = watcher.heard(msg.Decision, "robot1/decision", RECENT)

        def did_alone(action):
            # A busy computer can starve the camera until the bridge reconnects.
            if "release" in watcher.newest(msg.Observation, "robot1/observation").hold:
                release(watcher)
            return (action, "robot") in {(step.action, step.chooser) for step in steps}

        watcher.until(lambda: did_alone("forward"))
        watcher.until(lambda: did_alone("turn"))
        assert "touched" not in printed()
    lessons = lessons_in(read_log(tmp_path / "out"), "free_or_blocked")
    assert {Picture(lesson.state[0]).pixels.shape for lesson in lessons} == {(240, 320, 3)}
    assert cba("freeze", tmp_path / "out", tmp_path / "policy.json").status == 0
    policy = load_frozen(tmp_path / "policy.json")["free_or_blocked"]
    assert policy.decide([Picture.of(Picture(lessons[0].state[0]).pixels * 0)]).reason == "unfamiliar"


@pytest.mark.long
def test_a_wall_follower_starts_from_a_bag_and_is_finished_by_questions_on_two_emulated_bases(
    domain, tmp_path
):
    folder, bag, out = EXAMPLES / "wall_following", tmp_path / "drive", tmp_path / "out"
    subprocess.run([sys.executable, folder / "record.py", bag], check=True, capture_output=True)
    imported = json.loads(cba("import", out, bag, "--session", folder / "session.yaml", "--json").out)
    assert (imported["commands"], imported["fitted_none"]) == (imported["imported"] + 5, 5)
    script = {"function": f"{folder}/teacher.py:follow_wall", "seconds": 0.1}
    # These evaluations come after the verdict, and only give figures.
    settings = read_yaml(folder / "session.yaml") | {"script": script, "episode": {"evaluations": 1}}
    (tmp_path / "session.yaml").write_text(json.dumps(settings))
    # Faster bases would ask more while each test is played, and an answer begins the test anew.
    emulated = "--body", "emulator", "--teacher", "scripted", "--speed", 2
    result = run_to_end(domain, tmp_path / "session.yaml", *emulated, "--out", out)
    assert (result["converged"], result["autonomy"] > 0.7) == (True, True)
    # On a busy computer a base at twice its speed runs into its guard, and asks about that too.
    with Store.read(out) as store:
        doubts = {
            e.data["id"] for e in store.events() if e.kind == "request" and e.data["reason"] != "blocked"
        }
    assert 0 < len(doubts) < 60
    assert result["ready"]
    assert {entry.robot for entry in read_log(out).standing()} >= {"robot1", "robot2"}
