"""What a process knows of every robot's shared features, and the states that follow from them."""

from collections.abc import Mapping

from cba_core.kinds.values import State
from cba_core.records import Shared
from cba_core.task import Task


class Team:
    def __init__(self, in_step: bool = True) -> None:
        """Deployed robots are not `in_step`: each computer counts episodes by itself."""
        self._in_step = in_step
        self._episode = 0
        self._shared: dict[str, Shared] = {}
        self._alive: dict[str, str] = {}
        self._counted: dict[str, dict[str, float]] = {}
        self._computed: dict[object, list[tuple[str, float]]] = {}

    def begin(self, episode: int) -> None:
        self._episode = episode
        for robot in self._shared:
            self._review(robot)

    def hear(self, shared: Shared) -> None:
        self._shared[shared.robot] = shared
        self._review(shared.robot)

    def alive(self, robot: str, boot_id: str) -> None:
        if self._alive.get(robot) != boot_id:
            self._alive[robot] = boot_id
            self._review(robot)

    def gone(self, robot: str) -> None:
        self.alive(robot, "")

    def state(self, robot: str, task: Task, reading: Mapping[str, float]) -> State:
        """Robots that share the same have the same teammates' values, so a fleet needs few computations."""
        key = id(task), self._shared[robot].values if robot in self._counted else None
        if key not in self._computed:
            others = [values for other, values in self._counted.items() if other != robot]
            state = task.assemble(reading, others)
            names = ("" if feature.compute else feature.name for feature in task.features)
            self._computed[key] = list(zip(names, state, strict=True))
        return tuple([reading[name] if name else value for name, value in self._computed[key]])

    def _review(self, robot: str) -> None:
        """A latched value outlives its sender, so it counts only while that very run is alive."""
        shared = self._shared.get(robot)
        current = shared and (shared.episode == self._episode or not self._in_step)
        if shared and current and self._alive.get(robot) == shared.boot_id:
            self._counted[robot] = dict(zip(shared.names, shared.values, strict=False))
        else:
            self._counted.pop(robot, None)
        self._computed.clear()
