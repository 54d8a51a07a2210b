"""Puts a simulator's robots and things at random places, through `simulation_interfaces`."""

import asyncio
import math
from collections.abc import Callable, Mapping
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from rclpy.node import Node

from cba_aibo_bridge.clocks import RobotClock
from cba_aibo_bridge.driver import Failed
from cba_aibo_bridge.option_schemas import NUMBER, TEXT, record, table
from cba_aibo_bridge.ros.interfaces import check_topic, fill, interface
from cba_aibo_bridge.ros.skills import reply_of
from cba_core.config.yaml_file import check
from cba_core.errors import InputError, about

_SPAN = {"type": ["number", "array"], "items": NUMBER, "minItems": 2, "maxItems": 2}
_OPTIONS = record(
    "place",
    place=table(record("x", "y", x=_SPAN, y=_SPAN, z=_SPAN, yaw=_SPAN))
    | {"minProperties": 1, "maxProperties": 100},
    apart=NUMBER | {"minimum": 0},
    simulator=TEXT,
    set_pose=TEXT,
)
SET_POSE = "ros_gz_interfaces/srv/SetEntityPose"
_GAZEBO = "/gzserver"
_APART = 0.5  # metres
_DROP = 0.1  # metres
_DRAWS = 1000
_TRIES = 3
_REPLY_SECONDS = 10.0
_LANDING_SECONDS = 0.2
_FURTHEST_OFF = 0.15  # metres


class Spot(NamedTuple):
    x: float
    y: float
    z: float  # NaN keeps its height
    yaw: float


class Regions:
    """Where each entity may be put. Each coordinate is a number, or the two ends of a span."""

    def __init__(self, regions: Mapping[str, Mapping[str, Any]], apart: float) -> None:
        self.names = tuple(regions)
        self._regions = regions
        self._apart = apart
        for name, region in regions.items():
            for key, span in region.items():
                with about(f"place.{name}.{key}"):
                    _check_span(key, *np.broadcast_to(span, 2))
        rng = np.random.default_rng(0)
        if sum(self._are_apart(self._any(rng)) for _ in range(_DRAWS)) < _DRAWS / 50:
            raise InputError(
                f"place: these regions leave too little room to keep all {apart:g} m apart; "
                "widen them, or set a smaller 'apart'"
            )

    def draw(self, rng: np.random.Generator) -> dict[str, Spot]:
        while not self._are_apart(spots := self._any(rng)):
            pass
        return spots

    def _any(self, rng: np.random.Generator) -> dict[str, Spot]:
        def one(span: Any) -> float:
            return float(rng.uniform(*span) if isinstance(span, list) else span)

        return {
            name: Spot(
                one(region["x"]), one(region["y"]), one(region.get("z", math.nan)), one(region.get("yaw", 0))
            )
            for name, region in self._regions.items()
        }

    def _are_apart(self, spots: Mapping[str, Spot]) -> bool:
        return all(math.dist(a[:2], b[:2]) >= self._apart for a, b in combinations(spots.values(), 2))


def _check_span(key: str, low: float, high: float) -> None:
    if low > high:
        raise InputError(f"expected the lower end first, got [{low:g}, {high:g}]")
    if key == "yaw" and max(-low, high) > math.tau + 0.1:
        raise InputError(f"expected radians, as in [-3.14, 3.14], got {max(low, high, key=abs):g}")


class Placement:
    """Lives on the driver's loop. Gazebo reports success for whatever it is told, so each move is checked."""

    def __init__(self, options: Mapping[str, Any], clock: RobotClock, rng: np.random.Generator) -> None:
        check(options, _OPTIONS)
        self._regions = Regions(options["place"], options.get("apart", _APART))
        with about("simulator"):
            self._root = check_topic(f"/{options.get('simulator', _GAZEBO).strip('/')}/x".replace("//", "/"))[
                :-2
            ]
            self._get_kind = interface("simulation_interfaces/srv/GetEntityState", "srv")
        self._by_pose = "set_pose" in options
        with about("set_pose"):
            self.name = check_topic(
                "/" + options.get("set_pose", f"{self._root}/set_entity_state").lstrip("/")
            )
            self._set_kind = interface(
                SET_POSE if self._by_pose else "simulation_interfaces/srv/SetEntityState", "srv"
            )
        self._clock = clock
        self._rng = rng
        self._heights: dict[str, float] = {}  # as they were first seen
        self._may_pin = self._root == _GAZEBO and not self._by_pose

    def attach(self, node: Node, on_loop: Callable[..., None]) -> None:
        self._get = node.create_client(self._get_kind, f"{self._root}/get_entity_state")
        self._set = node.create_client(self._set_kind, self.name)

    def complaint(self) -> str:
        if not self._get.service_is_ready():
            return (
                f"nothing offers {self._get.srv_name}; start Gazebo with the gzserver of ros_gz_sim, "
                "or name the namespace of that service as 'simulator'"
            )
        return (
            ""
            if self._set.service_is_ready()
            else f"nothing offers {self.name}; see that this service is bridged"
        )

    async def run(self) -> None:
        await self.find_entities()
        for _ in range(_TRIES):
            spots = {
                name: spot._replace(z=self._heights[name]) if math.isnan(spot.z) else spot
                for name, spot in self._regions.draw(self._rng).items()
            }
            if self._may_pin:
                await self._refuse_pinning(spots)
            landed = await self._put_all(spots)
            gaps = {name: math.dist((at.x, at.y), spots[name][:2]) for name, at in landed.items()}
            worst = max(gaps, key=gaps.__getitem__)
            if gaps[worst] <= _FURTHEST_OFF:
                return
        raise Failed(f"{worst} is {gaps[worst]:.2f} m from where it was put; see that its region is free")

    async def find_entities(self) -> None:
        """Note how high each entity is. A name that the simulator does not know fails here, before any is moved."""
        for name in self._regions.names:
            if name not in self._heights:
                # Until a body has moved, Gazebo says that its first link is at the origin, and the rest underground.
                self._heights[name] = max((await self._position(name)).z, 0.0)

    async def _refuse_pinning(self, spots: Mapping[str, Spot]) -> None:
        """Gazebo Harmonic keeps the speed of 0 that this service sets, so what is dropped there only sinks."""
        lifted = {name: spot._replace(z=spot.z + _DROP) for name, spot in spots.items()}
        for name, at in (await self._put_all(lifted)).items():
            if 1e-4 < lifted[name].z - at.z < _DROP / 2:
                raise Failed(
                    f"this Gazebo holds {name} still once set_entity_state has moved it. Restart Gazebo, bridge "
                    "its /world/NAME/set_pose, and name that service as 'set_pose' beside 'place'"
                )
        self._may_pin = False

    async def _put_all(self, spots: Mapping[str, Spot]) -> dict[str, Any]:
        """Return where each entity is a moment later."""
        await asyncio.gather(*map(self._put, spots, spots.values()))
        await self._clock.sleep(_LANDING_SECONDS)
        return {name: await self._position(name) for name in spots}

    async def _position(self, name: str) -> Any:
        return (await _call(self._get, name, {"entity": name})).state.pose.position

    async def _put(self, name: str, spot: Spot) -> None:
        orientation = {"z": math.sin(spot.yaw / 2), "w": math.cos(spot.yaw / 2)}
        pose = {"position": {"x": spot.x, "y": spot.y, "z": spot.z}, "orientation": orientation}
        if self._by_pose:
            await _call(self._set, name, {"entity": {"name": name}, "pose": pose})
            return
        # From version 2, a request says which parts of the state it sets.
        parts = {"set_pose", "set_twist"} & self._set_kind.Request.get_fields_and_field_types().keys()
        await _call(self._set, name, {"entity": name, "state": {"pose": pose}} | dict.fromkeys(parts, True))

    def halt(self) -> None:
        """Nothing goes on after `run`."""


async def _call(client: Any, entity: str, fields: Mapping[str, Any]) -> Any:
    """These services are safe to repeat, and a reply can be lost just after discovery."""
    request = fill(client.srv_type.Request, fields)
    for _ in range(_TRIES):
        if reply := await reply_of(client, client.call_async(request), _REPLY_SECONDS / _TRIES):
            result = getattr(reply, "result", None)
            if result.result == result.RESULT_OK if result else reply.success:
                return reply
            why = (result.error_message or f"result {result.result}") if result else "it was refused"
            raise Failed(f"{client.srv_name} failed for {entity!r}: {why:.120}")
    raise Failed(f"{client.srv_name} did not answer in {_REPLY_SECONDS:g} s")
