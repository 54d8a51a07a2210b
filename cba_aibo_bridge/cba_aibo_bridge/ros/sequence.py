"""Carries out an action by its skills, one after another, with the values of a choice filled in."""

import asyncio
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, cast

from rclpy.node import Node

from cba_aibo_bridge.clocks import RobotClock
from cba_aibo_bridge.driver import Failed, NoReading
from cba_aibo_bridge.ros.payload import Verbatim
from cba_aibo_bridge.ros.poses import Pose
from cba_aibo_bridge.ros.reach import Reach
from cba_aibo_bridge.ros.skills import Action, Message, Skill, make_skill
from cba_aibo_bridge.ros.targets import Target, Targets
from cba_core.errors import InputError, about, unknown
from cba_core.kinds.point import Point
from cba_core.task import action as actions
from cba_core.task.moves import check_used
from cba_core.task.parameter import Parameter

_RETRY_SECONDS = 0.05


class SkillSequence:
    """A primitive's own skill, and those that follow it by `then`. It lives on the driver's loop.

    Args:
        options: The primitive, as the session file has it.
        resolve: Gives the full form of a ROS name.
        robot: A name for the robot that outlasts the bridge.
        action: The task's action that it carries out.
        targets: Says what its places and objects stand for.
        clock: The robot's clock.
    """

    def __init__(
        self,
        options: Mapping[str, Any],
        resolve: Callable[[str], str],
        robot: str,
        action: actions.Action,
        targets: Targets,
        clock: RobotClock,
    ) -> None:
        self._clock = clock
        self._action = action
        self._targets = targets
        with about("values"):
            self._tables = _tables(action, options.get("values", {}))
        own = {key: value for key, value in options.items() if key != "values"}
        self.skills = self._build(own, resolve, robot)
        check_used(action, [name for skill in self.skills for name in skill.payload.used])
        self.name = self.skills[0].name
        self.seconds = sum(
            skill.seconds + (skill.arrival_seconds if self._place_of(skill) else 0) for skill in self.skills
        )
        self._running = self.skills[0]
        self._hold_still: Callable[[], bool] | None = None
        self._stopping: asyncio.Task[None] | None = None

    def _build(self, options: Any, resolve: Callable[[str], str], robot: str) -> list[Skill]:
        if not isinstance(options, Mapping):
            raise InputError(f"expected a skill, got {options!r:.40}")
        own = {key: value for key, value in options.items() if key != "then"}
        skill = make_skill(own, resolve, robot, self._targets.frame, self._clock)
        with about(skill.keys[1]):
            for values in self._examples():
                skill.payload.message(values)
        self._check_stop(skill)
        with about("then"):
            return [skill, *(self._build(options["then"], resolve, robot) if "then" in options else ())]

    def _examples(self) -> list[dict[str, Any]]:
        """Return values with each end of each range, and each category, which their fields must all hold."""
        samples = {one.name: self._samples(one) for one in self._action.parameters}
        count = max(map(len, samples.values()), default=1)
        return [{name: own[at % len(own)] for name, own in samples.items()} for at in range(count)]

    def _samples(self, parameter: Parameter) -> list[Any]:
        if parameter.is_number:
            return [parameter.low, parameter.high]
        if parameter.categories is None:
            return [self._targets.example(parameter)]
        return [self._filled(parameter, category) for category in parameter.categories]

    def _check_stop(self, skill: Skill) -> None:
        place = self._place_of(skill)
        if skill.stops_here and not (isinstance(skill, Message) and place and place.moves):
            raise InputError("'stop: here' is for a topic that is sent a place whose parameter has 'moves'")
        if place and not skill.can_be_stopped:
            other = ", or 'stop: here' to send it the place where it is" * isinstance(skill, Message)
            raise InputError(f"nothing could stop a robot on its way to {place.name!r}; add a 'stop'{other}")

    def _place_of(self, skill: Skill) -> Parameter | None:
        """Return the place at which a skill ends, which is the last of those that it is sent."""
        places = [p for p in self._action.parameters if p.point and p.name in skill.payload.used]
        return next((one for one in reversed(places) if one.moves), places[-1] if places else None)

    @property
    def action_names(self) -> list[str]:
        return [skill.name for skill in self.skills if isinstance(skill, Action)]

    @property
    def can_be_stopped(self) -> bool:
        return all(skill.can_be_stopped for skill in self.skills)

    @property
    def unfinished(self) -> str:
        """What may still be moving the robot, in words."""
        if self._stopping and not self._stopping.done():
            return f"no stop can be sent on {self.name} until the point that it moves is seen"
        return f"a skill has yet to end ({self.name})" * any(skill.busy for skill in self.skills)

    @property
    def feedback(self) -> str:
        return self._running.feedback

    def attach(self, node: Node, on_loop: Callable[..., None]) -> None:
        for skill in self.skills:
            skill.attach(node, on_loop)

    def complaint(self) -> str:
        return next(filter(None, (skill.complaint() for skill in self.skills)), "")

    def advice(self) -> str:
        return "; ".join(dict.fromkeys(filter(None, (skill.advice() for skill in self.skills))))

    async def run(self, values: Mapping[str, Any]) -> None:
        """Run each skill in turn, with values that the action has checked. The first that fails ends it."""
        parameters = self._action.parameters
        try:
            filled = {one.name: self._filled(one, values[one.name]) for one in parameters}
            sent: set[str] = set()
            for skill in self.skills:
                # An object is looked for again when its turn comes. After that it may be in the gripper.
                due = [one for one in parameters if one.name in skill.payload.used - sent]
                filled |= {one.name: self._filled(one, values[one.name]) for one in due}
                sent |= skill.payload.used
                await self._run(skill, filled)
        except (InputError, NoReading) as error:
            raise Failed(str(error)) from None

    async def _run(self, skill: Skill, filled: Mapping[str, Any]) -> None:
        place = self._place_of(skill)
        reach = None
        if place and place.moves and skill.stall:
            position = partial(self._targets.position, place)
            goal = filled[place.name].pose_in("")
            reach = Reach(place.moves, position, goal, place.tolerance, skill.stall, self._clock.now)
        message = skill.payload.message(filled)
        self._running = skill
        if place and skill.stops_here:
            self._hold_still = partial(self._send_here, cast(Message, skill), place, filled)
        await skill.run(message, reach)
        self._hold_still = None

    def _filled(self, parameter: Parameter, value: Any) -> float | Verbatim | Target:
        if parameter.is_number:
            return float(value)
        if parameter.categories is None:
            return self._targets.now(parameter, value)
        table = self._tables.get(parameter.name)
        return Verbatim(table[parameter.kind.chosen(value)] if table else value)

    def _send_here(self, skill: Message, place: Parameter, filled: Mapping[str, Any]) -> bool:
        """Send the point its own position, and return whether it could. An old one would send it back."""
        if (here := self._targets.position(place)) is None:
            return False
        kind = cast(Point, place.kind)
        rotation = filled[place.name].pose_in("").rotation if here.rotation is None else here.rotation
        value = Pose(here.at, rotation).value(kind.size, kind.orientation)
        try:
            skill.send(skill.payload.message({**filled, place.name: self._targets.now(place, value)}))
        except InputError:
            return False
        return True

    def halt(self) -> None:
        if hold_still := self._hold_still:
            self._hold_still = None
            if not hold_still():
                self._stopping = asyncio.create_task(_until(hold_still))
        for skill in self.skills:
            skill.halt()


async def _until(succeeds: Callable[[], bool]) -> None:
    while not succeeds():
        await asyncio.sleep(_RETRY_SECONDS)


def _tables(action: actions.Action, given: Any) -> dict[str, dict[Any, Any]]:
    """Return what is sent for each category, of the parameters for which the primitive says so."""
    categories = {one.name: one for one in action.parameters if one.categories is not None}
    if not (isinstance(given, Mapping) and all(isinstance(table, Mapping) for table in given.values())):
        raise InputError("expected a table for each parameter, as in {grip: {open: 0.08, closed: 0}}")
    tables = {}
    for name, table in given.items():
        if name not in categories:
            raise InputError(unknown("parameter with categories", name, categories))
        kind = categories[name].kind
        with about(name):
            tables[name] = {kind.chosen(category): sent for category, sent in table.items()}
            if missing := [one for one in kind.codes if kind.chosen(one) not in tables[name]]:
                raise InputError(f"expected an entry for {missing[0]!r}")
    return tables
