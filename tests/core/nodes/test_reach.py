"""How far a node reaches when it is started by hand, in a shell that has sourced ROS."""

import json

import pytest

from cba_core.nodes.network import CONFINED, PEERS, RANGE, SERVER, claim, claim_confined
from cba_core.nodes.reach import environment_for


@pytest.fixture(autouse=True)
def sourced(monkeypatch, domain):
    monkeypatch.setenv(RANGE, "SUBNET")
    monkeypatch.setenv("ROS_DOMAIN_ID", str(domain))
    for key in (CONFINED, PEERS, SERVER):
        monkeypatch.delenv(key, raising=False)


@pytest.mark.parametrize(
    ("text", "overrides", "reach"),
    [
        ("domain: beacon", {}, "SYSTEM_DEFAULT"),
        ("network: subnet", {}, "SUBNET"),
        ("network: subnet", {"network": "localhost"}, "SYSTEM_DEFAULT"),
        ("network: [", {}, "SYSTEM_DEFAULT"),
    ],
)
@pytest.mark.parametrize("in_a_file", [False, True])
def test_the_session_decides(tmp_path, text, overrides, reach, in_a_file):
    (tmp_path / "lab.yaml").write_text(text)
    parameters = {"session": str(tmp_path / "lab.yaml"), "overrides": json.dumps(overrides)}
    (tmp_path / "parameters.yaml").write_text(json.dumps({"/**": {"ros__parameters": parameters}}))
    on_the_line = [word for name, value in parameters.items() for word in ("-p", f"{name}:='{value}'")]
    arguments = ["--params-file", str(tmp_path / "parameters.yaml")] if in_a_file else on_the_line
    environment = environment_for(["node", "--ros-args", *arguments])
    assert (environment[RANGE], bool(environment[CONFINED])) == (reach, reach != "SUBNET")


def test_a_front_end_stays_on_this_computer_unless_its_session_is_open():
    def is_confined():
        return bool(environment_for(["node", "--ros-args", "-r", "__ns:=/lab"], front_end=True).get(CONFINED))

    assert is_confined()
    with claim("/lab/teacher"):
        assert not is_confined()
        with claim_confined("/lab/teacher"):
            assert is_confined()
