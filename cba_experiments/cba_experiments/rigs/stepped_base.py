"""A base in ir-sim that is stepped in this process, with no DDS and no real time."""

import json
import math
import tempfile
from pathlib import Path
from types import SimpleNamespace

import irsim
import numpy as np
import shapely

from cba_aibo_bridge.driver import Blocked
from cba_aibo_bridge.ros.guard import check_laser
from cba_aibo_bridge.ros.laser import Laser
from cba_core.config.packaged import open_session
from cba_core.config.yaml_file import read_yaml
from cba_core.kinds.values import State
from cba_core.task.choice import Choice
from cba_core.task.moves import Speeds, moves_of
from cba_experiments.rigs.processes import EXAMPLES

SCAN_SECONDS = 0.2
_STEPS_IN_A_SCAN = 2
_RAYS = 72
_GUARD, _PATIENCE = {"distance": 0.2, "angle": 70}, 0.45  # the driver's defaults


class Base:
    """The base of the ir-sim example, with the driver's own laser and guard. ir-sim has one generator of noise."""

    def __init__(self, session: Path, room: str, seed: int) -> None:
        [self.task] = open_session(str(session), {}).policies.values()
        self._options = read_yaml(session)["driver_options"]
        world = read_yaml(EXAMPLES / "ir_sim" / room)
        world["world"]["step_time"] = SCAN_SECONDS / _STEPS_IN_A_SCAN
        world["robot"][0]["sensors"][0] |= {"number": _RAYS, "angle_range": math.tau * (1 - 1 / _RAYS)}
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder) / room).write_text(json.dumps(world))
            self._env = irsim.make(
                str(file), display=False, disable_all_plot=True, log_level="ERROR", seed=seed
            )
        self._lidar = self._env.robot.sensors.pop()
        self._moves = moves_of(self.task, self._options)
        self.walls = shapely.LineString(world["obstacle"][0]["shape"]["vertices"])
        self.radius = world["robot"][0]["shape"]["radius"]
        self._env.step([0.0, 0.0])
        self._laser = Laser()
        self.track: list[tuple[complex, float]] = []  # its place and turn rate at each scan

    def sense(self) -> State:
        self._lidar.step(self._env.robot.state[:3])
        scan = self._lidar.get_scan()
        yaw = self._lidar.offset[2, 0]
        mounting = np.array([[math.cos(yaw), -math.sin(yaw)], [math.sin(yaw), math.cos(yaw)], [0, 0]])
        self._laser.update(SimpleNamespace(**scan | {"ranges": scan["ranges"] * scan["valid"]}), mounting)
        sectors = ((self._options["features"][one.name], one.high or math.inf) for one in self.task.features)
        return tuple(min(self._laser.nearest(at["from"], at["to"]) or 0.0, high) for at, high in sectors)

    def move(self, choice: Choice | None) -> bool:
        """Go on until the next scan. It stands, and gives False, if there is no choice or the guard refuses it."""
        speeds = Speeds()
        robot = self._env.robot
        if choice:
            speeds = self._moves[choice.action].speeds(choice.values)
        try:
            check_laser(self._laser, _GUARD, _PATIENCE, speeds)
        except Blocked:
            speeds = Speeds()
            choice = None
        for _ in range(_STEPS_IN_A_SCAN):
            robot.step(np.array([[speeds.linear], [speeds.angular]]))
        self.track.append((complex(*robot.state[:2, 0]), float(robot.velocity[1, 0])))
        return bool(choice)
