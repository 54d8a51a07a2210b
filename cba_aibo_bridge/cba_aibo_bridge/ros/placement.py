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
)
_APART = 0.5  # metres
_DRAWS = 1000
_TRIES = 3
_REPLY_SECONDS = 10.0
_LANDING_SECONDS = 0.2
_FURTHEST_OFF = 0.15  # metres


class Spot(NamedTuple):
    x: float
    y: float
    z: float | None  # None keeps its height
    yaw: float


class Regions:
    """Where each entity may be put. Each coordinate is a number, or the two ends of a span."""

    def __init__(self, regions: Mapping[str, Mapping[str, Any]], apart: float) -> None:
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
        def one(span: Any) -> Any:
            return rng.uniform(*span) if isinstance(span, list) else None if span is None else float(span)

        return {
            name: Spot(one(region["x"]), one(region["y"]), one(region.get("z")), one(region.get("yaw", 0)))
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
            self.name = check_topic(
                f"/{options.get('simulator', 'gzserver').strip('/')}/set_entity_state".replace("//", "/")
            )
        with about("place"):
            self._kinds = [
                interface(f"simulation_interfaces/srv/{verb}EntityState", "srv") for verb in ("Get", "Set")
            ]
        self._clock = clock
        self._rng = rng
        self._heights: dict[str, float] = {}  # as they were first seen

    def attach(self, node: Node, on_loop: Callable[..., None]) -> None:
        self._get = node.create_client(self._kinds[0], self.name.replace("/set_entity_", "/get_entity_"))
        self._set = node.create_client(self._kinds[1], self.name)

    def complaint(self) -> str:
        if self._get.service_is_ready() and self._set.service_is_ready():
            return ""
        return (
            f"nothing offers {self.name}; start Gazebo with the gzserver of ros_gz_sim, "
            "or name the namespace of that service as 'simulator'"
        )

    async def run(self) -> None:
        for _ in range(_TRIES):
            spots = self._regions.draw(self._rng)
            for name in spots.keys() - self._heights.keys():
                self._heights[name] = (await self._position(name)).z
            await asyncio.gather(*map(self._put, spots, spots.values()))
            await self._clock.sleep(_LANDING_SECONDS)
            gaps = {}
            for name, spot in spots.items():
                at = await self._position(name)
                gaps[name] = math.dist((at.x, at.y), spot[:2])
            worst = max(gaps, key=gaps.__getitem__)
            if gaps[worst] <= _FURTHEST_OFF:
                return
        raise Failed(f"{worst} is {gaps[worst]:.2f} m from where it was put; is its region free?")

    async def _position(self, name: str) -> Any:
        return (await self._call(self._get, entity=name)).state.pose.position

    async def _put(self, name: str, spot: Spot) -> None:
        position = {"x": spot.x, "y": spot.y, "z": self._heights[name] if spot.z is None else spot.z}
        orientation = {"z": math.sin(spot.yaw / 2), "w": math.cos(spot.yaw / 2)}
        # From version 2, a request says which parts of the state it sets.
        parts = {"set_pose", "set_twist"} & self._kinds[1].Request.get_fields_and_field_types().keys()
        state = {"pose": {"position": position, "orientation": orientation}}
        await self._call(self._set, entity=name, state=state, **dict.fromkeys(parts, True))

    async def _call(self, client: Any, **fields: Any) -> Any:
        """Both services are safe to repeat, and a reply can be lost just after discovery."""
        request = fill(client.srv_type.Request, fields)
        for _ in range(_TRIES):
            if reply := await reply_of(client, client.call_async(request), _REPLY_SECONDS / _TRIES):
                result = reply.result
                if result.result == result.RESULT_OK:
                    return reply
                why = result.error_message or f"result {result.result}"
                raise Failed(f"{client.srv_name} failed for {fields['entity']!r}: {why:.120}")
        raise Failed(f"{client.srv_name} did not answer in {_REPLY_SECONDS:g} s")

    def halt(self) -> None:
        """Nothing goes on after `run`."""
