"""Gazebo and its bridge, from a ROS workspace that has ros_gz, running a world of examples/gazebo."""

import os
import subprocess
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path

from cba_experiments.rigs.processes import EXAMPLES, started

FOLDER = EXAMPLES / "gazebo"
_PROGRAMS = ("ros_gz_sim/gzserver", "ros_gz_bridge/parameter_bridge")


def _installed(program: str) -> Path | None:
    prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    return next((path for prefix in prefixes if (path := Path(prefix, "lib", program)).exists()), None)


def missing() -> list[str]:
    """Name what this computer lacks to run the worlds."""
    programs = [program for program in _PROGRAMS if not _installed(program)]
    return programs + [name for name in ("simulation_interfaces", "ros_gz_interfaces") if not find_spec(name)]


@contextmanager
def world(name: str, domain: int, pace: float = 1.0) -> Iterator[None]:
    """Run a world at most at this share of real time, unseen by any other Gazebo."""
    server, bridge = map(_installed, _PROGRAMS)
    apart = ["env", "GZ_IP=127.0.0.1", f"GZ_PARTITION={uuid.uuid4().hex}", f"GZ_SIM_RESOURCE_PATH={FOLDER}"]
    with tempfile.TemporaryDirectory() as folder, ExitStack() as running:
        text = (FOLDER / f"{name}.sdf").read_text()
        file = Path(folder, "world.sdf")
        file.write_text(text.replace("<real_time_factor>1<", f"<real_time_factor>{pace}<"))
        commands: list[list[object]] = [
            [*apart, server, "--ros-args", "-p", f"world_sdf_file:={file}", "-p", "verbosity_level:=1"],
            [*apart, bridge, "--ros-args", "-p", f"config_file:={FOLDER / f'{name}.bridge.yaml'}"],
        ]
        if name == "beacons":
            commands.append([sys.executable, FOLDER / "sightings.py"])
        for command in commands:
            running.enter_context(started(domain, *command, stdout=subprocess.DEVNULL))
        yield
