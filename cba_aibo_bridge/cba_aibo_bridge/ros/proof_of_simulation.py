"""A /clock alone does not show that a robot is simulated: a Gazebo may have been left running beside a real one."""

from typing import Any

from cba_aibo_bridge.ros.supplier import stamp_of
from cba_core.robot.simulated_time import SimulatedTime

_NEAR = 5.0  # seconds
_ANOTHER_CLOCK = 1e7  # seconds, which no reset of a simulator explains


class ProofOfSimulation:
    """Needs one message that is stamped by /clock, and none of the robot's own that is stamped by the real clock."""

    def __init__(self, time: SimulatedTime) -> None:
        self._time = time
        self._is_proven = False
        self._real_topic = ""

    def hear(self, topic: str, message: Any) -> None:
        if not self._time.heard:
            return
        # Other programs publish on /tf too, so that proves nothing against the robot.
        parts = getattr(message, "transforms", None)
        for stamp in filter(None, map(stamp_of, [message] if parts is None else parts)):
            gap = abs(stamp - self._time.stamp)
            self._is_proven |= gap < _NEAR
            if parts is None and gap > _ANOTHER_CLOCK:
                self._real_topic = topic

    def complaint(self) -> str:
        if self._real_topic:
            return (
                f"{self._real_topic} has been stamped by the real clock, so this may be a real robot. If it is, "
                "start again with --body hardware; if not, start that topic's node with use_sim_time, and then cba"
            )
        return (
            "" if self._is_proven else "none of its messages is stamped by /clock, so it may be a real robot"
        )
