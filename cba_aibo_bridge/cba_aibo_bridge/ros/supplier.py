"""All that differs between a live robot and a recording of one."""

from typing import Any, Protocol

_SIMULATED = 1e9  # seconds: no wall clock is this near to its zero


class Supplier(Protocol):
    """It passes each message to `Sensors.hear`, and answers these."""

    def now(self) -> float:
        """Seconds on a clock that never jumps."""

    def ros_time(self) -> float:
        """The stamp that a message would have if it were true now."""

    def resolve(self, topic: str) -> str:
        """The full name of one of the session's topics."""

    def published(self, name: str) -> bool | None:
        """Whether the robot has such a topic, or None if that cannot be told."""


def stamp_of(message: Any) -> float:
    """0 for a message with none."""
    stamp = getattr(getattr(message, "header", None), "stamp", None)
    return float(stamp.sec + stamp.nanosec / 1e9) if stamp else 0.0


def is_simulated(stamp: float) -> bool:
    """Return whether a time is of a simulator's clock, or of one that was never set."""
    return stamp < _SIMULATED


def clock_trouble(stamp: float, ros_time: float) -> str:
    """Why a message that has just come may be stamped so far from now."""
    if stamp < _SIMULATED < ros_time:
        return "runs on a simulated or unset clock, and cba on the real one (in a simulator, set 'simulated')"
    if ros_time < _SIMULATED < stamp:
        return (
            "runs on the real clock, and cba on a simulated one (start that node with use_sim_time; "
            "a real robot takes neither 'simulated' nor 'use_sim_time')"
        )
    seconds, side = float(f"{abs(ros_time - stamp):.1g}"), "past" if stamp < ros_time else "future"
    return (
        f"dates its readings {seconds:g} s in the {side}; are the robot's clock and this computer's in step?"
    )
