"""`cba deploy` on real DDS, with no teacher node."""

import json
import signal

import pytest
from std_msgs.msg import String
from std_srvs.srv import Trigger

from cba_core.nodes.qos import RECENT, STREAM
from cba_experiments.rigs.processes import CBA, probe, started, until
from cba_msgs import msg, srv
from support.command import cba
from support.running import run_session


@pytest.fixture(scope="module")
def taught(tmp_path_factory):
    folder = tmp_path_factory.mktemp("taught")
    assert cba("bench", "sorting", "--seeds", 1, "--out", folder).status == 0
    return folder / "seed0"


@pytest.fixture
def barely_taught(tmp_path):
    cba("bench", "sorting", "--seeds", 1, "--budget", 1, "--out", tmp_path / "barely")
    return tmp_path / "barely" / "seed0"


@pytest.fixture(scope="module")
def ready(taught):
    frozen = json.loads(cba("freeze", taught, "--json").out)
    assert frozen["ready"]
    return frozen["file"]


def test_a_ready_policy_finishes_its_episodes_alone(ready):
    assert (
        json.loads(cba("bench", "sorting", "--frozen", ready, "--seeds", 1, "--json").out)["success_alone"]
        >= 0.9
    )


def test_a_live_session_tests_its_policy_in_the_background(barely_taught, tmp_path):
    with (
        run_session(tmp_path, domain="sorting", robots=2, start_from=str(barely_taught)) as session,
        probe(session.domain) as ros,
    ):
        ros.newest(String, "teacher/readiness", lambda verdict: json.loads(verdict.data)["episodes"] > 0)


def test_robots_boot_stopped_share_features_and_obey_every_stop(domain, ready, tmp_path):
    command = CBA, "deploy", ready, "sorting", "--body", "emulator"
    with started(domain, *command, stop=signal.SIGTERM, cwd=tmp_path) as process, probe(domain) as ros:
        steps = ros.heard(msg.Decision, "robot1/decision", RECENT)
        ros.newest(msg.Observation, "robot1/observation", lambda seen: seen.names and seen.held)
        assert ros.newest(msg.Shared, "robot2/shared", lambda shared: shared.names).names == ["queue"]
        assert not steps
        for kind, stop in ((srv.Command, "teacher/stop_all"), (Trigger, "robot1/stop")):
            before = len(steps)
            ros.until(lambda: ros.call(Trigger, "robot1/release").success)
            ros.until(lambda before=before: len(steps) > before)
            ros.call(kind, stop)
            ros.newest(msg.Observation, "robot1/observation", lambda seen: seen.held and not seen.moving)
        assert "teacher" not in ros.node.get_node_names()
    assert process.returncode == 0


def test_a_robot_that_is_unsure_stands_still_and_records_where(domain, barely_taught, tmp_path):
    frozen = json.loads(cba("freeze", barely_taught, "--json").out)
    assert not frozen["ready"]
    record = tmp_path / "field.json"
    with started(domain, CBA, "deploy", frozen["file"], "sorting", "--release", "--record", record):
        until(record.exists)
    assert json.loads(cba("import", barely_taught, record, "--json").out)["spot_checks"] > 0


def test_a_file_that_is_no_field_record_is_not_replaced(ready, tmp_path):
    (tmp_path / "notes.json").write_text("{}")
    run = cba("deploy", ready, "sorting", "--record", tmp_path / "notes.json")
    assert (run.status, (tmp_path / "notes.json").read_text()) == (2, "{}")


@pytest.mark.parametrize(("put_back", "then"), [("true", "It stands until you call"), ("false", "running")])
def test_a_deployed_robot_says_how_its_episode_ended_and_goes_on_only_as_in_its_test(
    domain, ready, tmp_path, put_back, then
):
    text = f"domain: sorting\nrobots: 2\nepisode: {{seconds: 0.3, put_back: {put_back}}}"
    (tmp_path / "s.yaml").write_text(text)
    command = CBA, "deploy", ready, "s.yaml", "--body", "emulator", "--driver", "qrio", "--release"
    with (
        (tmp_path / "said").open("w") as said,
        started(domain, *command, cwd=tmp_path, stderr=said),
        probe(domain) as ros,
    ):
        until(lambda: then in (tmp_path / "said").read_text().partition("its episode has succeeded")[2])
        if put_back == "true":
            for robot in ("robot1", "robot2"):
                assert not ros.newest(
                    msg.Status, f"{robot}/status", lambda s: s.activity == "succeeded", STREAM
                ).episode
            assert ros.call(Trigger, "robot1/release").success
        ros.newest(msg.Decision, "robot1/decision", lambda step: step.episode > 0, RECENT)
