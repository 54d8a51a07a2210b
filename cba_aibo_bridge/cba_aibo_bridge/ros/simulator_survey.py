"""Looks at the simulator in which a robot runs, to learn how its episodes can be reset. It changes nothing."""

import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from cba_aibo_bridge.ros.interfaces import interface
from cba_aibo_bridge.ros.odometry import yaw_of
from cba_core.errors import InputError

_PLACING = "/set_entity_state"
_PLAIN_SERVICES = ("std_srvs/srv/Trigger", "std_srvs/srv/Empty")
_RESETS = re.compile(r"(^|/)(put_back|reset(_(world|simulation|sim|episode|scene))?)$")
_MOST_ENTITIES = 30

Call = Callable[[Any, str, Any], Any]  # gives the reply of a service of some type to a request, or None


def placing_namespace(services: Mapping[str, str]) -> str:
    """Return the namespace of a simulator's `simulation_interfaces`, or nothing if it has none."""
    offered = (name for name, kind in services.items() if kind.startswith("simulation_interfaces/"))
    return next((name.removesuffix(_PLACING) or "/" for name in offered if name.endswith(_PLACING)), "")


def reset_services(services: Mapping[str, str], prefix: str) -> dict[str, str]:
    """Return the plain services that are named as resets, in a robot's namespace or at the root, with their types."""
    found = {
        name: kind for name, kind in services.items() if kind in _PLAIN_SERVICES and _RESETS.search(name)
    }
    near = (name for name in found if name.rpartition("/")[0] + "/" in (prefix, "/"))
    return {name.removeprefix(prefix): found[name] for name in near}


def entities(namespace: str, call: Call) -> dict[str, list[float]]:
    """Return the x, y and yaw of each entity, or an empty list for one whose place is not known."""
    poses: dict[str, list[float]] = {}
    root = namespace.rstrip("/")
    with suppress(InputError):
        listing, state = (
            interface(f"simulation_interfaces/{name}", "srv") for name in ("GetEntities", "GetEntityState")
        )
        listed = call(listing, f"{root}/get_entities", listing.Request())
        for name in sorted(listed.entities if listed else ())[:_MOST_ENTITIES]:
            reply = call(state, f"{root}/get_entity_state", state.Request(entity=name))
            if reply and reply.result.result == reply.result.RESULT_OK:
                at = reply.state.pose.position
                # Gazebo reports the origin, or a place below it, for a body that has yet to move.
                is_known = bool(at.x or at.y) and at.z > -0.005
                poses[name] = [at.x, at.y, yaw_of(reply.state.pose.orientation)] if is_known else []
    return poses
