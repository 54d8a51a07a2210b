"""Checks that need more than the session file: plugins' options, other files, and the folder."""

import os
from collections.abc import Iterator, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np

from cba_aibo_bridge.fleet import make_drivers
from cba_bringup.options import say
from cba_core.config.session import Session
from cba_core.errors import InputError, about
from cba_core.frozen import check_frozen_meanings, frozen_policies
from cba_core.kinds.values import State
from cba_core.methods.chain import make_method
from cba_core.nodes.distribution import FAST_DDS, middleware
from cba_core.nodes.network import can_be_confined, check_room, is_local, ros_environment
from cba_core.skills import check_skill_meanings, skill_policies
from cba_core.storage.compatibility import check_resumable
from cba_core.storage.import_export import Source
from cba_core.storage.store import Store, holds_session
from cba_core.task import Task


def check_session(session: Session, out: Path | None = None) -> None:
    """Raise what the nodes would, before any of them starts. Nothing is written."""
    with about(str(session.path)):
        settle_middleware(session)
        with about(f"method {session.method}"):
            make_method(
                session.method, next(iter(session.policies.values())), session.seed, session.method_options
            )
        if session.teacher == "scripted" or session.script.function:
            with about("script.function"):
                _ = session.acceptable
        if session.teacher == "scripted" and session.frozen:
            raise InputError("teacher: a frozen policy cannot be taught; use 'none', or 'web' to watch it")
        make_drivers(session)
    skill_policies(session)
    say(check_skill_meanings(session))
    if session.frozen:
        frozen_policies(session)
        say(check_frozen_meanings(session))
    elif "when_unsure" in session.overrides:
        raise InputError("--when-unsure would have no effect: it is for a frozen policy; see --frozen")
    taught = False
    if out and holds_session(out):
        with Store.read(out) as store:
            say(check_resumable(store, session))
            taught = bool(store.entries())
    if taught and "start_from" in session.overrides:
        raise InputError(
            f"--from starts a new session, and {out} holds one already. Resume it without --from, or add the "
            f"demonstrations with: cba import {out} {session.start_from}"
        )
    if session.overrides.keys() & {"rename", "derive"} and (taught or not session.start_from):
        raise InputError("--rename and --derive would have no effect: they are for --from, in a new session")
    if session.start_from and not taught:
        source = Source.of_start(session)
        source.check()
        say(source.notes)
    say(_idle_options(session))


def settle_middleware(session: Session) -> None:
    """Call this before ROS is imported, which loads its middleware for good.

    A local session leaves the shell's for one that can be confined, unless it has a ROS robot, which would not follow.
    """
    ros_environment(session.network, session.peers)
    if not is_local(session.network, session.peers):
        return
    check_room()
    if can_be_confined(rmw := middleware()):
        return
    why = f"{rmw} cannot be kept to this computer, or is not installed in this ROS"
    if any(robot.body == "hardware" and robot.driver == "base" for robot in session.robots):
        raise InputError(f"network: {why}; set 'network: subnet', or run the robot and cba on Fast DDS")
    say([f"This session uses Fast DDS, since {why}."])
    os.environ["RMW_IMPLEMENTATION"] = FAST_DDS


def _idle_options(session: Session) -> Iterator[str]:
    """These are not refused, since a rehearsal is the real command with another --body."""
    bodies = {robot.body for robot in session.robots}
    for key, flag, needs in (
        ("addresses", "--address", {"hardware"}),
        ("driver", "--driver", {"emulator", "hardware"}),
        ("speed", "--speed", {"sim", "emulator"}),
    ):
        if key in session.overrides and not bodies & needs:
            yield f"{flag} has no effect, since no robot's body is {' or '.join(sorted(needs))}."


def try_world(session: Session) -> None:
    """Take each action once in the simulated world, and put each state to the scripted teacher."""
    domain = session.simulation
    if domain is None:
        return
    tasks = {robot: session.body_task(robot) for robot in session.names}
    with about(str(session.path)), closing(domain):
        for number in range(max(len(task.actions) for task in tasks.values())):
            world = domain.world(np.random.default_rng(session.seed), session.names)
            for robot, task in tasks.items():
                with about(f"the body of {robot}"):
                    state = _state(task, world.observe(robot))
                samples = task.samples_in(state) if state else ()
                if state and samples and not task.forbids(state, choice := samples[number % len(samples)]):
                    world.start(robot, choice)
            for robot in world.advance():
                with about(f"the body of {robot}"):
                    state = _state(tasks[robot], world.observe(robot))
                if state and session.script.function and tasks[robot] is session.tasks[robot]:
                    session.acceptable(robot, state)


def _state(task: Task, reading: Mapping[str, Any]) -> State:
    """Return the state for a reading, which is empty for a robot that waits for its turn."""
    names = (feature.name for feature in task.sensed)
    return task.assemble(dict(zip(names, task.check_reading(reading), strict=True))) if reading else ()
