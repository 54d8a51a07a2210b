"""All that differs between the distributions of ROS 2 and their middlewares. It imports neither."""

import os
from contextlib import suppress
from importlib import metadata
from pathlib import Path

FAST_DDS = "rmw_fastrtps_cpp"
CYCLONE_DDS = "rmw_cyclonedds_cpp"
_NAMES = {3: "humble", 4: "iron", 7: "jazzy", 9: "kilted", 10: "lyrical"}  # by rclpy's first number


def rclpy_version() -> tuple[int, ...]:
    """ROS_DISTRO would not do: the wheels do not set it, and a shell may have set it for another ROS."""
    with suppress(metadata.PackageNotFoundError, ValueError):
        return tuple(map(int, metadata.version("rclpy").split(".")))
    return ()


def name() -> str:
    return _NAMES.get(next(iter(rclpy_version()), 0), "of an unknown distribution")


def from_wheels() -> bool:
    return any(metadata.distributions(name="ros-rclpy"))


def has_static_peers() -> bool:
    """And a discovery range."""
    return name() != "humble"


def events_module() -> str:
    return "rclpy.qos_event" if name() == "humble" else "rclpy.event_handler"


def has_fast_dds_3() -> bool:
    return rclpy_version() >= (9,)


def middleware() -> str:
    return os.environ.get("RMW_IMPLEMENTATION") or FAST_DDS


def is_installed(rmw: str) -> bool:
    folders = os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)
    return any((Path(folder) / f"lib{rmw}.so").exists() for folder in folders if folder)
