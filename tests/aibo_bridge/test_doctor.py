"""`cba doctor` and `cba calibrate`, with emulators standing in for hardware."""

import json
import math
import socket
import subprocess
from contextlib import ExitStack

import pytest

from aibo_bridge.bench import pair, served
from cba_aibo_bridge.aibo.beacons import Look, hue_gap
from cba_experiments.rigs.processes import CBA, environment
from support.command import cba


def doctor(domain, *arguments):
    command = [CBA, "doctor", *map(str, arguments), "--json"]
    done = subprocess.run(command, env=environment(domain), capture_output=True, text=True, timeout=120)
    findings = json.loads(done.stdout)["findings"]
    return done.returncode, {(found["subject"], found["check"]): found for found in findings}


def test_robots_are_examined_and_none_moves(domain, tmp_path):
    pairs = {name: pair(name, speed=1) for name in ("tekkotsu", "urbi")}
    with ExitStack() as stack:
        closed = stack.enter_context(socket.socket())
        closed.bind(("127.0.0.1", 0))
        robots = [
            {"name": name, "driver": name, "address": stack.enter_context(served(*pairs[name]))}
            for name in pairs
        ]
        robots.append({"name": "off", "driver": "urbi", "address": f"127.0.0.1:{closed.getsockname()[1]}"})
        # The wrong driver for a robot that is there.
        robots.append(
            {"name": "odd", "driver": "qrio", "address": stack.enter_context(served(*pair("urbi")))}
        )
        session = {
            "domain": "beacon",
            "body": "hardware",
            "robots": robots,
            "driver_options": {"patience": 2},
        }
        (tmp_path / "lab.yaml").write_text(json.dumps(session))
        status, found = doctor(domain, tmp_path / "lab.yaml")
    assert status == 1
    assert {key for key, finding in found.items() if finding["status"] == "failed"} == {
        ("off", "connection"),
        ("odd", "connection"),
    }
    assert "nothing listens" in found["off", "connection"]["detail"]
    assert "expected a JSON object" in found["odd", "connection"]["detail"]
    for name, (_, emulator) in pairs.items():
        assert found[name, "battery"]["detail"] == "80%"
        assert (emulator.motions, emulator.pan) == ([], 0)
    assert pairs["tekkotsu"][1].stopped
    assert not pairs["urbi"][1].values["motors"]


@pytest.mark.parametrize("name", ["tekkotsu", "urbi"])
def test_calibration_recovers_a_beacons_colour_and_size(name):
    true = {"color": "#d02090", "diameter": 0.15, "height": 0.25}
    driver, emulator = pair(name, speed=1, beacons={"1": true})
    arena = emulator.shared.world.arena
    arena.place("robot1", 0.0, arena.beacons[0].y - 1, math.pi / 2)
    with served(driver, emulator) as address:
        result = cba(
            "calibrate", "--driver", name, "--address", address, "--beacon", 1, "--distance", 1, "--json"
        )
    look = Look(**json.loads(result.out))
    assert hue_gap(look.hsv[0], Look(**true).hsv[0]) < 0.01
    assert (look.diameter, look.height) == pytest.approx((0.15, 0.25), abs=0.015)
    assert emulator.motions == []
