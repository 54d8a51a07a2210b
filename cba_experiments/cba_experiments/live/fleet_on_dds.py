"""Start-up time, memory and pace of a scripted beacon session on real DDS, whose robots are already taught.

python -m cba_experiments.live.fleet_on_dds --robots 500

Most of the start is discovery, of 19 endpoints for each robot, and closing them is as slow.
"""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import click
import psutil
import rclpy

from cba_core.nodes.network import ros_environment
from cba_core.nodes.qos import LATCHED
from cba_core.sim.offline import OfflineSession
from cba_core.storage.store import Store
from cba_experiments.benchmarks.teaching import scripted_session
from cba_msgs import msg

TAUGHT_SECONDS = 120


def taught(robots: int, lessons: Path) -> str:
    """Return the folder of a session in which the fleet has learned to walk to the beacons."""
    folder = lessons.absolute() / f"beacon{robots}"
    if not folder.exists():
        with Store.write(folder) as store:
            offline = OfflineSession(scripted_session("beacon", 100, "", {"robots": robots}), store)
            while offline.teaching.timeline.time < TAUGHT_SECONDS:
                offline.step(examine=False)
    return str(folder)


@click.command()
@click.option("--robots", default=50)
@click.option("--speed", default=1.0)
@click.option("--seconds", default=30.0, help="How long to watch once every robot is online.")
@click.option("--lessons", type=click.Path(path_type=Path), help="Keep the teaching here for the next run.")
def main(robots: int, speed: float, seconds: float, lessons: Path | None) -> None:
    os.environ.update(ros_environment())
    rclpy.init()
    node = rclpy.create_node("benchmark")
    fleet = [msg.Fleet()]
    node.create_subscription(msg.Fleet, "/cba/teacher/fleet", lambda m: fleet.__setitem__(0, m), LATCHED)
    with tempfile.TemporaryDirectory() as folder:
        # It must not end at success, or stop the clock to evaluate, while it is being measured.
        session = {"domain": "beacon", "robots": robots, "speed": speed, "teacher": "scripted"}
        session["start_from"] = taught(robots, lessons or Path(folder))
        Path(folder, "s.yaml").write_text(json.dumps(session | {"script": {"evaluate": False}}))
        started = time.monotonic()
        run = psutil.Popen(
            [Path(sys.executable).with_name("cba"), "run", f"{folder}/s.yaml", "--out", f"{folder}/out"],
            stdout=subprocess.DEVNULL,
        )
        try:
            while sum(robot.online for robot in fleet[0].robots) < robots or not fleet[0].time:
                if run.poll() is not None or time.monotonic() - started > 300:
                    raise click.ClickException("the session never became ready")
                rclpy.spin_once(node, timeout_sec=0.1)
            ready = time.monotonic()
            first = fleet[0]
            processes = [run, *run.children()]
            click.echo(f"CPU seconds to start: {[round(_cpu([one])) for one in processes]}", err=True)
            cpu = _cpu(processes)
            memory = 0
            while time.monotonic() - ready < seconds:
                rclpy.spin_once(node, timeout_sec=1)
                memory = max(memory, sum(process.memory_info().rss for process in processes))
            click.echo(f"CPU seconds in all: {[round(_cpu([one])) for one in processes]}", err=True)
            elapsed = time.monotonic() - ready
            figures = {
                "robots": robots,
                "ready_seconds": round(ready - started, 1),
                "peak_rss_mib": memory // 2**20,
                "times_real_time": round((fleet[0].time - first.time) / elapsed, 2),
                "cores_used": round((_cpu(processes) - cpu) / elapsed, 2),
                "steps_a_second": round((_steps(fleet[0]) - _steps(first)) / elapsed),
            }
        finally:
            run.send_signal(signal.SIGINT)
            run.wait()
    click.echo(json.dumps(figures))


def _steps(fleet: msg.Fleet) -> int:
    return sum(robot.steps for robot in fleet.robots)


def _cpu(processes: list[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


if __name__ == "__main__":
    main()
