"""`domain: walls`: the task, the laser sectors and the primitives are those that the session gives its driver."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from cba_core.config.yaml_file import check
from cba_core.domain import Domain
from cba_core.errors import InputError, about
from cba_core.kinds.values import State
from cba_core.task import Task
from cba_core.task.moves import Speeds, moves_of
from cba_sim.walls.room import rays_between
from cba_sim.walls.world import LAP_SECONDS, TICK, Base, Guard, WallsWorld

_NUMBER = {"type": "number"}
_SPEED = {"type": ["number", "string"]}  # or the name of a parameter
_SECTOR = {"type": "object", "required": ["from", "to"], "properties": {"from": _NUMBER, "to": _NUMBER}}
_PRIMITIVE = {
    "type": "object",
    "required": ["seconds"],
    "properties": {
        **dict.fromkeys(Speeds._fields, _SPEED),
        "seconds": _NUMBER | {"exclusiveMinimum": 0},
    },
}
_LIMITS = ("patience", *(f"max_{axis}" for axis in Speeds._fields))
_SIZES = {"type": ["object", "boolean"], "properties": {"distance": _NUMBER, "angle": _NUMBER}}
# The base driver's defaults. A policy that was taught without its guard would be blocked on the robot.
GUARD, PATIENCE = {"distance": 0.2, "angle": 70}, 0.45


class Walls(Domain):
    tick = TICK
    evaluation_episodes = 20
    has_teacher = False
    virtual = True
    ending = (
        f"A lap succeeds if the robot passes every green mark within {LAP_SECONDS:g} s, and touches no wall."
    )

    def __init__(
        self,
        robots: Sequence[str],
        tasks: Mapping[str, Task],
        driver_options: Mapping[str, Mapping[str, Any]],
    ) -> None:
        super().__init__(robots)
        if set(robots) - set(tasks):
            raise InputError("needs a 'task' whose features are laser sectors")
        self._tasks = tasks
        with about("driver_options"):
            self._bases = {robot: _base(tasks[robot], driver_options[robot]) for robot in robots}

    def task(self, robot: str) -> Task:
        return self._tasks[robot]

    def world(self, rng: np.random.Generator, robots: Sequence[str]) -> WallsWorld:
        return WallsWorld({robot: self._bases[robot] for robot in robots}, rng)

    def evaluation_world(self, rng: np.random.Generator) -> WallsWorld:
        return WallsWorld(self._bases, rng, alone=True)

    def acceptable(self, robot: str, state: State) -> Sequence[str]:
        raise NotImplementedError("the session's script.function is the teacher")


def _each(names: Sequence[str], schema: Mapping[str, Any]) -> dict[str, Any]:
    return {"type": "object", "required": list(names), "properties": dict.fromkeys(names, schema)}


def _base(task: Task, options: Mapping[str, Any]) -> Base:
    sensed = [feature.name for feature in task.sensed]
    tables = {"features": _each(sensed, {"type": "object"}), "primitives": _each(task.actions, _PRIMITIVE)}
    check(
        dict(options),
        {
            "required": list(tables),
            "properties": tables | {"guard": _SIZES} | dict.fromkeys(_LIMITS, _NUMBER),
        },
    )
    sectors, bearings = {}, {}
    for feature in task.sensed:
        sector = options["features"][feature.name]
        with about(f"features.{feature.name}"):
            if "scan" not in sector:
                raise InputError("only laser sectors are simulated; drop 'domain' and use 'body: hardware'")
            check(sector, _SECTOR)
            rays = rays_between(sector["from"], sector["to"])
            if feature.high is None or not len(rays):
                raise InputError("a sector needs a width of a degree or more, and a 'high' in the task")
        sectors[feature.name] = rays, feature.high
        bearings[feature.name] = sector["from"], sector["to"]
    moves, given = moves_of(task, options), options.get("guard", True)
    if skills := [action for action in task.actions if action not in moves]:
        raise InputError(
            f"primitives.{skills[0]}: skills are not simulated; drop 'domain' and use 'body: hardware'"
        )
    sizes: dict[str, float] = GUARD | dict(given if isinstance(given, Mapping) else {})
    guard = Guard(sizes["distance"], abs(sizes["angle"]), options.get("patience", PATIENCE))
    return Base(task, sectors, moves, None if given is False else guard, bearings)
