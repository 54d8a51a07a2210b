"""Teaching through the bridge. The scripted teacher's examination itself runs in simulation."""

import json

import pytest

from aibo_bridge.bench import pair, served
from cba_core.storage.store import Store
from cba_experiments.rigs.emulated import play_episodes
from cba_experiments.rigs.processes import CBA, awaits_release, probe, started, until
from cba_msgs import msg, srv
from support.command import cba

EMULATED = ("--teacher", "scripted", "--speed", 10)
MIXED = [{"name": "tekkotsu", "driver": "tekkotsu"}, {"name": "urbi", "driver": "urbi"}]


def write(folder, **session):
    (folder / "session.yaml").write_text(json.dumps(session))
    return folder / "session.yaml"


def test_two_emulated_qrios_sort_a_batch_of_balls(domain, tmp_path):
    with (
        started(domain, CBA, "run", "sorting", "--body", "emulator", *EMULATED, "--out", tmp_path),
        probe(domain) as watcher,
    ):
        watcher.newest(msg.Control, "teacher/control", lambda control: control.episode >= 1)
    with Store.read(tmp_path) as store:
        steps = [
            event
            for event in store.events()
            if event.kind == "step" and event.data["action"].endswith("_bin")
        ]
    assert len(steps) >= 6
    assert {step.robot for step in steps} == {"robot1", "robot2"}


@pytest.mark.long
def test_a_policy_from_simulation_homes_through_both_aibo_drivers(domain, tmp_path):
    path = write(tmp_path, domain="beacon", robots=MIXED, driver_options={"patience": 2})
    # test_bench.py scores this domain in full.
    few = ("--seeds", 1, "--set", "episode.evaluations=30")
    assert json.loads(cba("bench", path, *few, "--out", tmp_path / "sim", "--json").out)["converged"]
    assert cba("freeze", tmp_path / "sim" / "seed0", tmp_path / "policy.json").status == 0
    options = ("--body", "emulator", "--frozen", tmp_path / "policy.json", "--when-unsure", "act")
    assert sum(play_episodes(domain, tmp_path / "out", 2, path, *options)) >= 1.5


def test_hardware_boots_stopped_and_shares_a_session_with_other_bodies(domain, tmp_path):
    robots = [{"name": body, "body": body} for body in ("hardware", "emulator", "sim")]
    path = write(
        tmp_path,
        domain="beacon",
        robots=robots,
        driver="tekkotsu",
        policy="individual",
        script={"seconds": 0.1},
    )
    driver, stand_in = pair("tekkotsu", speed=1)
    with served(driver, stand_in) as address, probe(domain) as watcher:
        with started(
            domain, CBA, "run", path, "--address", address, "--teacher", "scripted", "--out", tmp_path / "out"
        ):

            def taught(names):
                return lambda fleet: (
                    {robot.name for robot in fleet.robots if robot.inputs and robot.steps} == names
                )

            watcher.newest(msg.Observation, "hardware/observation", awaits_release)
            watcher.newest(msg.Fleet, "teacher/fleet", taught({"emulator", "sim"}))
            assert (stand_in.stopped, stand_in.motions, stand_in.pan) == (True, [], 0)
            watcher.call(srv.Command, "teacher/release")
            watcher.newest(msg.Fleet, "teacher/fleet", taught({"hardware", "emulator", "sim"}))
            watcher.until(lambda: stand_in.motions and stand_in.sounds)
        until(lambda: stand_in.stopped)
