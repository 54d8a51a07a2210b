"""Decisions a second of a live session on a 640x480 stream, with the camera example's task and 60 lessons.

The pictures are rendered beforehand and sent at 30 Hz, so the time of rendering is left out.
"""

import json
import runpy
import subprocess
import tempfile
import time
from array import array
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from typing import Any

import psutil
from geometry_msgs.msg import Twist
from sensor_msgs.msg import Image

from cba_core.config.yaml_file import read_yaml
from cba_core.nodes.qos import RECENT
from cba_core.vision.picture import Picture
from cba_experiments.rigs.processes import CBA, EXAMPLES, awaits_release, own_domain, probe, started
from cba_msgs import msg, srv

_ROOM = runpy.run_path(str(EXAMPLES / "camera" / "room.py"))
Room = _ROOM["Room"]
acceptable = _ROOM["acceptable"]
LESSONS = 60
RATE = 30
SECONDS = 10


def prepare(folder: Path) -> Iterator[Image]:
    """Writes the session and its lessons, and gives a stream in which no picture is seen twice."""
    room = Room(3)
    rows = ["view,action"]
    ahead: Any = None
    for _ in range(LESSONS):
        room.place()
        rows.append(f'"{Picture.of(pixels := room.picture()).uri}",{acceptable(room.clear())[0]}')
        ahead = pixels if room.clear() > 1 else ahead
    room.close()
    (folder / "lessons.csv").write_text("\n".join(rows) + "\n")
    session = read_yaml(EXAMPLES / "camera" / "session.yaml")
    session |= {"start_from": "lessons.csv", "phases": {"start": "autonomous"}}
    (folder / "session.yaml").write_text(json.dumps(session))
    for shade in cycle(range(256**2)):
        ahead[:8, :8], ahead[:8, 8:16] = shade * 8 % 256, shade // 32 * 8 % 256
        yield Image(height=480, width=640, encoding="rgb8", step=3 * 640, data=array("B", ahead.tobytes()))


def cpu_seconds(process: subprocess.Popen[str]) -> float:
    return sum(sum(child.cpu_times()[:2]) for child in psutil.Process(process.pid).children(recursive=True))


def main() -> None:
    with own_domain() as domain, tempfile.TemporaryDirectory() as name, probe(domain, "/camera") as ros:
        folder = Path(name)
        next(stream := prepare(folder))
        camera = ros.node.create_publisher(Image, "/camera/image_raw", 1)
        ros.node.create_timer(1 / RATE, lambda: camera.publish(next(stream)))
        ros.heard(Twist, "/cmd_vel", 1)
        command = CBA, "run", folder / "session.yaml", "--teacher", "none", "--out", folder / "out"
        with started(domain, *command, stdout=subprocess.DEVNULL) as process:
            steps = ros.heard(msg.Decision, "robot1/decision", RECENT)
            ros.newest(msg.Observation, "robot1/observation", awaits_release)
            ros.call(srv.Command, "teacher/release")
            ros.until(lambda: len(steps) > 20)
            before = len(steps)
            cpu = cpu_seconds(process)
            began = time.monotonic()
            ros.until(lambda: time.monotonic() > began + SECONDS)
            count = len(steps) - before
            cpu = cpu_seconds(process) - cpu
    print(
        f"{count / SECONDS:.1f} decisions a second; {1000 * cpu / count:.0f} ms of the session's CPU for each"
    )


if __name__ == "__main__":
    main()
