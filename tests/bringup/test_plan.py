import json
from pathlib import Path

import pytest

from cba_bringup.exits import MOST_RESTARTS, Exits
from cba_bringup.plan import NodeSpec, make_plan
from cba_bringup.supervisor import command_line
from cba_core.storage.compatibility import register_session
from cba_core.storage.store import Store
from support.command import cba


@pytest.fixture(autouse=True)
def own_names(monkeypatch):
    monkeypatch.setenv("ROS_DOMAIN_ID", "99")


def names(plan):
    return [node.name for node in plan.nodes]


def test_the_body_is_the_only_change_between_simulation_and_hardware():
    real = {"body": "hardware", "addresses": ["127.0.0.1", "127.0.0.2", "127.0.0.3"]}
    assert names(make_plan("beacon", {})) == ["teacher", "console", "simulator", "learners"]
    assert names(make_plan("beacon", real)) == ["teacher", "console", "learners", "bridge"]
    assert names(make_plan("beacon", real, only=["robot2"])) == ["learners_robot2", "bridge_robot2"]


def test_discovery_stays_on_localhost_whatever_the_shell_says(monkeypatch):
    monkeypatch.setenv("ROS_AUTOMATIC_DISCOVERY_RANGE", "SUBNET")
    monkeypatch.setenv("ROS_STATIC_PEERS", "elsewhere")
    environment = make_plan("beacon", {}).environment
    assert (environment["ROS_AUTOMATIC_DISCOVERY_RANGE"], environment["ROS_STATIC_PEERS"]) == (
        "SYSTEM_DEFAULT",
        "",
    )
    assert environment["FASTRTPS_DEFAULT_PROFILES_FILE"].endswith("loopback.xml")


def test_a_session_on_a_network_resends_quickly_unless_the_user_has_a_profile(monkeypatch):
    key = "FASTRTPS_DEFAULT_PROFILES_FILE"
    monkeypatch.delenv(key, raising=False)
    assert "heartbeatPeriod" in Path(make_plan("beacon", {"network": "subnet"}).environment[key]).read_text()
    monkeypatch.setenv(key, "mine.xml")
    assert key not in make_plan("beacon", {"network": "subnet"}).environment


def test_resuming_remembers_the_fleet_and_labels_but_never_the_body(tmp_path):
    first = {
        "robots": 1,
        "policy": "individual",
        "body": "hardware",
        "addresses": ["127.0.0.1"],
        "labels": {"a": "1"},
    }
    with Store.write(tmp_path) as store:
        register_session(store, make_plan("beacon", first, tmp_path).session)
    session = make_plan("beacon", {}, tmp_path).session
    assert (session.simulated, session.policy, session.labels) == (("robot1",), "individual", {"a": "1"})


def test_the_consoles_token_is_on_no_command_line(tmp_path):
    (tmp_path / "s.yaml").write_text(json.dumps({"domain": "beacon", "console": {"token": "secret"}}))
    nodes = make_plan(str(tmp_path / "s.yaml"), {}).nodes
    assert not any("secret" in word for node in nodes for word in command_line(node, "/cba"))
    assert [node.name for node in nodes if "secret" in node.environment.values()] == ["console"]


def test_a_node_that_keeps_dying_ends_the_session():
    exits, node = Exits(lambda: 0.0), NodeSpec("learners", ["learners"])
    verdicts = [exits.judge(node, -9) for _ in range(MOST_RESTARTS + 1)]
    assert [verdict.restart for verdict in verdicts] == [True] * MOST_RESTARTS + [False]
    assert (verdicts[-1].status, Exits().judge(node, 2).status) == (1, 2)


def test_a_check_moves_nothing_that_might_be_real(tmp_path):
    cba("init", tmp_path)
    body, session = tmp_path / "body.py", tmp_path / "session.yaml"
    session.write_text(session.read_text().replace("simulated: true", "#"))
    body.write_text(
        f"{body.read_text()}\n[v for v in list(vars().values()) if hasattr(v, 'act')][0].act = None\n"
    )
    assert [cba("check", tmp_path / "session.yaml", *flags).status for flags in ([], ["--act"])] == [0, 2]
