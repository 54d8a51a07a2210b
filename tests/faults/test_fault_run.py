import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


def can_make_hosts():
    tools = all(map(shutil.which, ("ip", "unshare", "nsenter"))) and Path("/dev/net/tun").exists()
    return tools and subprocess.run(["unshare", "--net", "true"], stderr=subprocess.DEVNULL).returncode == 0


pytestmark = [
    pytest.mark.skipif(
        not can_make_hosts(), reason="needs iproute2, and the right to make network namespaces"
    ),
    pytest.mark.timeout(400),
]


def fault_run(folder, *options):
    command = [
        "unshare",
        "--net",
        sys.executable,
        "-m",
        "faults.run",
        "--folder",
        folder,
        "--faults",
        "1",
        *options,
    ]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], stdout=subprocess.PIPE)
    return done.returncode, json.loads(done.stdout)


@pytest.mark.long
def test_a_session_over_five_hosts_survives_every_kind_of_fault(tmp_path):
    status, result = fault_run(tmp_path)
    assert status == 0, result
    assert {"kill teacher", "pause", "loss", "delay", "partition"} <= result["by_kind"].keys()
    assert result["accepted"] > 10
    assert result["motions"] > 10


@pytest.mark.long
def test_the_run_catches_a_broken_build(tmp_path):
    status, result = fault_run(tmp_path, "--broken", "wrong_state,overconfident,forgetful_stop")
    assert status == 1
    assert result["misplaced"] > 0
    assert {"while stopped", "not confident"} <= result["reasons"].keys()


def test_a_localhost_session_binds_loopback_alone_and_no_other_host_finds_it(tmp_path):
    command = ["unshare", "--net", sys.executable, "-m", "faults.outsider", tmp_path]
    done = subprocess.run(command, cwd=Path(__file__).parents[1], stdout=subprocess.PIPE, check=True)
    loopback, anywhere = "0100007F", "00000000"
    addresses = json.loads(done.stdout).pop("addresses")
    assert (addresses["closed"], anywhere in addresses["open"]) == ([loopback], True)
    assert json.loads(done.stdout) == {"open": True, "closed": False, "addresses": addresses}
