"""Measures cba in Gazebo. It needs a ROS workspace with ros_gz."""

import json
import math
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import click
from nav_msgs.msg import Odometry
from rclpy.qos import qos_profile_sensor_data

from cba_core.storage.store import Store
from cba_core.storage.timeline import Timeline
from cba_experiments.rigs import gazebo
from cba_experiments.rigs.processes import CBA, environment, own_domain, probe, started

# Each would drive 0.4 m, and a little more while it brakes.
DRIVES: dict[str, tuple[dict[str, Any], dict[str, Any]]] = {
    "one primitive of 2 s": ({"seconds": 2, "whole": True}, {"success": "x > -0.49"}),
    "an episode of 2 s": ({"seconds": 0.5}, {"seconds": 2}),
}


def _cba(domain: int, *words: object) -> str:
    command = [CBA, *map(str, words)]
    return subprocess.run(
        command, env=environment(domain), stdout=subprocess.PIPE, text=True, check=False
    ).stdout


def distance_driven(folder: Path, drive: str, pace: float) -> float:
    """Deploy a policy whose lessons all say "forward", and return how far Gazebo says that the base went."""
    primitive, episode = DRIVES[drive]
    session = {
        "simulated": True,
        "driver": "base",
        "task": {"features": [{"name": "x", "low": -1, "high": 1}], "actions": ["forward", "wait"]},
        "episode": episode,
        "driver_options": {
            "features": {"x": {"odometry": "odom", "value": "x"}},
            "primitives": {"forward": {"linear": 0.2} | primitive, "wait": {"seconds": 1}},
        },
    }
    file, lessons, policy = folder / "session.yaml", folder / "lessons.csv", folder / "policy.json"
    file.write_text(json.dumps(session))
    lessons.write_text("x,action\n" + "".join(f"{x / 20},forward\n" for x in range(-20, 21)))
    with own_domain() as domain, gazebo.world("dock", domain, pace), probe(domain) as ros:
        _cba(domain, "import", folder / "taught", lessons, "--session", file)
        _cba(domain, "freeze", folder / "taught", policy)
        start = ros.newest(Odometry, "/odom", qos=qos_profile_sensor_data).pose.pose.position
        said = folder / "said.txt"
        with (
            said.open("w") as log,
            started(domain, CBA, "deploy", policy, file, "--release", cwd=folder, stderr=log),
        ):
            ros.until(lambda: "has succeeded" in said.read_text())
            end = ros.newest(Odometry, "/odom", lambda seen: abs(seen.twist.twist.linear.x) < 1e-3)
    return math.dist((start.x, start.y), (end.pose.pose.position.x, end.pose.pose.position.y))


def teach_beacons(folder: Path, seed: int, pace: float, **script: Any) -> dict[str, Any]:
    """Teach in cba's own simulator, and then go on in Gazebo until the script ends."""
    file = folder / "beacons.yaml"
    text = (gazebo.FOLDER / "beacons.yaml").read_text()
    file.write_text(f"{text}script: {json.dumps(script)}\n")
    scripted = "--teacher", "scripted", "--seed", seed, "--json"
    with own_domain() as domain:
        before = _cba(domain, "run", "beacon", "--speed", 1000, "--out", folder / "taught", *scripted)
        with gazebo.world("beacons", domain, pace):
            began = time.monotonic()
            after = _cba(domain, "run", file, "--from", folder / "taught", "--out", folder / "out", *scripted)
    with Store.read(folder / "out") as store:
        scores = [one.success for one in Timeline(store).tally.endings.values() if one.runs]
    figures = {"inputs_before": json.loads(before)["inputs"], "minutes": (time.monotonic() - began) / 60}
    return dict(json.loads(after)) | figures | {"last_episodes": scores}


@click.group(help=__doc__)
def main() -> None:
    if lacking := gazebo.missing():
        raise click.ClickException(f"this needs {', '.join(lacking)}")


@main.command("pace")
def pace_command() -> None:
    """How far the same lessons drive at several shares of real time."""
    for drive in DRIVES:
        for pace in (0.3, 1.0, 2.0):
            with tempfile.TemporaryDirectory() as folder:
                click.echo(
                    f"{drive}, at {pace:g} of real time: {distance_driven(Path(folder), drive, pace):.3f} m"
                )


@main.command("beacons")
@click.option("--seed", default=0)
@click.option("--pace", default=3.0, help="The most that Gazebo may run faster than real time.")
def beacons_command(seed: int, pace: float) -> None:
    """What the modelled person has to add in Gazebo to the lessons from cba's simulator."""
    with tempfile.TemporaryDirectory() as folder:
        click.echo(json.dumps(teach_beacons(Path(folder), seed, pace, person=True)))


if __name__ == "__main__":
    main()
