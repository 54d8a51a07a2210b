"""Teaching through the bridge. The scripted teacher's examination itself runs in simulation."""

import json

from bridge.bench import pair, served
from bridge.rig import WALL_FOLLOWING, play_episodes

from cba_core.store import Store
from cba_msgs import msg, srv
from support.command import CBA, cba
from support.live import probe, read_log, run_to_end, started, until

EMULATED = ("--teacher", "scripted", "--speed", 10)
MIXED = [{"name": "tekkotsu", "driver": "tekkotsu"}, {"name": "urbi", "driver": "urbi"}]


def write(folder, **session):
    (folder / "session.yaml").write_text(json.dumps(session))
    return folder / "session.yaml"


def test_the_wall_following_example_is_taught_on_two_emulated_bases(domain, tmp_path):
    result = run_to_end(
        domain, WALL_FOLLOWING, "--body", "emulator", "--driver", "base", *EMULATED, "--out", tmp_path
    )
    assert result["converged"]
    assert {entry.robot for entry in read_log(tmp_path).entries} >= {"robot1", "robot2"}


def test_simulated_and_emulated_robots_share_a_session(domain, tmp_path):
    robots = [*MIXED, {"name": "simulated", "body": "sim"}]
    path = write(tmp_path, domain="beacon", body="emulator", robots=robots, policy="individual")
    command = (CBA, "run", path, *EMULATED, "--out", tmp_path / "out")
    with started(domain, *command), probe(domain) as watcher:
        watcher.newest(
            msg.Fleet,
            "teacher/fleet",
            lambda fleet: [r.inputs > 0 < r.steps for r in fleet.robots] == [True] * 3,
        )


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


def test_a_policy_from_simulation_homes_through_both_aibo_drivers(domain, tmp_path):
    path = write(tmp_path, domain="beacon", robots=MIXED, driver_options={"patience": 2})
    assert run_to_end(domain, path, "--teacher", "scripted", "--speed", 1000, "--out", tmp_path / "sim")[
        "converged"
    ]
    assert cba("freeze", tmp_path / "sim", tmp_path / "policy.json").status == 0
    options = ("--body", "emulator", "--frozen", tmp_path / "policy.json", "--when-unsure", "act")
    assert sum(play_episodes(domain, tmp_path / "out", 2, path, *options)) >= 1.5


def test_hardware_needs_only_an_address_and_boots_stopped(domain, tmp_path):
    driver, emulator = pair("tekkotsu", speed=1)
    with served(driver, emulator) as address, probe(domain) as watcher:
        options = ("--robots", 1, "--body", "hardware", "--address", address, "--teacher", "scripted")
        with started(domain, CBA, "run", "beacon", *options, "--out", tmp_path):
            watcher.newest(msg.Observation, "robot1/observation", lambda seen: seen.names and seen.held)
            watcher.newest(
                msg.Fleet, "teacher/fleet", lambda fleet: [r.activity for r in fleet.robots] == ["held"]
            )
            assert (emulator.stopped, emulator.motions, emulator.pan) == (True, [], 0)
            watcher.call(srv.Command, "teacher/release")
            watcher.until(lambda: emulator.motions)
            assert emulator.sounds
        until(lambda: emulator.stopped)
