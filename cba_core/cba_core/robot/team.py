"""What a process knows of every robot's shared features."""

from collections.abc import Mapping, Sequence

from cba_core.records import Shared


class Team:
    def __init__(self) -> None:
        self.episode = 0
        self._shared: dict[str, tuple[Shared, dict[str, float]]] = {}
        self._alive: dict[str, str] = {}

    def hear(self, shared: Shared) -> bool:
        """Take a robot's shared features, and say whether they are news."""
        known = self._shared.get(shared.robot)
        self._shared[shared.robot] = shared, dict(zip(shared.names, shared.values, strict=False))
        return known is None or known[0] != shared

    def alive(self, robot: str, boot_id: str) -> None:
        self._alive[robot] = boot_id

    def gone(self, robot: str) -> None:
        self._alive.pop(robot, None)

    def teammates(self, robot: str) -> Sequence[Mapping[str, float]]:
        """A latched value outlives its sender, so it counts only while that very run is alive."""
        return [
            values
            for name, (shared, values) in self._shared.items()
            if name != robot and shared.episode == self.episode and self._alive.get(name) == shared.boot_id
        ]
