"""Carries out a session's `episode.reset`, which puts robots and things back between episodes."""

import asyncio
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from rclpy.node import Node

from cba_aibo_bridge.driver import Failed, Setup
from cba_aibo_bridge.ros.placement import Placement
from cba_aibo_bridge.ros.skills import Skill, make_skill
from cba_core.errors import InputError, about

_NAMES = ("action", "service", "topic")
_ABSENT_SECONDS = 5.0  # for which a server may be missing
_POLL = 0.1


class Reset:
    """Lives on the driver's loop.

    Each robot runs skills with relative names in its own namespace. What is the same for all, only the first runs.
    """

    def __init__(self, setup: Setup, resolve: Callable[[str], str], rng: np.random.Generator) -> None:
        self._setup = setup
        self._resolve = resolve
        self._rng = rng
        steps = list(self._build(setup.reset)) if setup.reset else []
        for_all = {is_for_all for _, is_for_all in steps}
        if len(for_all) > 1 and len(setup.team) > 1:
            raise InputError(
                "it mixes steps for each robot with steps for the whole world ('place', or a name that begins "
                "with /), which several robots cannot take in order; use one sort"
            )
        is_own = setup.robot in setup.team[:1] or True not in for_all
        self._steps = [step for step, _ in steps if is_own]

    def _build(self, options: Any) -> Iterator[tuple[Skill | Placement, bool]]:
        """Yield each step, and whether it is for the whole world."""
        if not isinstance(options, Mapping) or not options.keys() & {"place", *_NAMES}:
            raise InputError("expected one of the keys place, service, action, topic")
        own = {key: value for key, value in options.items() if key != "then"}
        if "place" in own:
            if not self._setup.clock.simulated:
                raise InputError("place: only a simulator can do that; add 'simulated: true' if this is one")
            yield Placement(own, self._setup.clock, self._rng), True
        else:
            robot = self._setup.address.strip("/") or self._setup.robot
            skill = make_skill(own, self._resolve, robot, clock=self._setup.clock)
            with about(skill.keys[1]):
                skill.payload.message({})
            if skill.stops_here:
                raise InputError("'stop: here' is for a primitive that is sent a place")
            yield skill, own[skill.keys[0]].startswith("/")
        if "then" in options:
            with about("then"):
                yield from self._build(options["then"])

    @property
    def is_empty(self) -> bool:
        return not self._steps

    @property
    def unfinished(self) -> str:
        busy = (step.name for step in self._steps if isinstance(step, Skill) and step.busy)
        return next((f"its reset has yet to end ({name})" for name in busy), "")

    def attach(self, node: Node, on_loop: Callable[..., None]) -> None:
        for step in self._steps:
            step.attach(node, on_loop)

    async def check(self) -> None:
        for step in self._steps:
            await _await_server(step)
            if isinstance(step, Placement):
                await step.find_entities()

    async def run(self) -> None:
        """Take each step in turn, or raise Failed."""
        for step in self._steps:
            await _await_server(step)
            await (step.run(step.payload.message({})) if isinstance(step, Skill) else step.run())

    def halt(self) -> None:
        for step in self._steps:
            step.halt()


async def _await_server(step: Skill | Placement) -> None:
    for _ in range(round(_ABSENT_SECONDS / _POLL)):
        if not (complaint := step.complaint()):
            return
        await asyncio.sleep(_POLL)
    raise Failed(complaint)
