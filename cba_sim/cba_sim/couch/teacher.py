"""The scripted teacher: it recognises where a carrier is from what that carrier senses, and knows the way."""

from collections import deque
from collections.abc import Iterator
from functools import cache
from itertools import product

import numpy as np

from cba_core.kinds.values import State
from cba_sim.couch.house import ACTIONS, FRONT, REAR, SENSORS, START, Joint, Situation, after


def informed_moves(now: Situation) -> Iterator[tuple[Joint, Situation]]:
    """The joint actions that do something, and that the carriers have the knowledge to choose.

    The hallway looks the same all along, so a carrier climbs if, and only if, it feels or was told of stairs.
    """
    warned = [now.on_stairs(carrier) or now.announced[1 - carrier] for carrier in (FRONT, REAR)]
    choices = [[action for action in ACTIONS if action != ("forward" if w else "stair")] for w in warned]
    for joint in product(choices[FRONT], choices[REAR]):
        if (following := after(now, joint)) != now:
            yield joint, following


@cache
def steps_to_go() -> dict[Situation, int]:
    """The fewest steps to delivery from everywhere that can be reached, by breadth-first search."""
    sources: dict[Situation, list[Situation]] = {START: []}
    frontier = deque([START])
    while frontier:
        now = frontier.popleft()
        for _, following in informed_moves(now):
            if following not in sources:
                frontier.append(following)
            sources.setdefault(following, []).append(now)
    steps = {situation: 0 for situation in sources if situation.delivered}
    frontier.extend(steps)
    while frontier:
        now = frontier.popleft()
        for source in sources[now]:
            if source not in steps:
                steps[source] = steps[now] + 1
                frontier.append(source)
    return steps


def _best(now: Situation) -> tuple[Joint, Situation]:
    return min(informed_moves(now), key=lambda move: steps_to_go().get(move[1], float("inf")))


def route() -> list[Situation]:
    situations = [START]
    while not situations[-1].delivered:
        situations.append(_best(situations[-1])[1])
    return situations


@cache
def _landmarks(carrier: int) -> tuple[np.ndarray, list[str]]:
    """What a carrier sees off the stairs, and what to do there. Of look-alikes, the best route's wins."""
    actions: dict[tuple[float, ...], str] = {}
    for now in (*route(), *steps_to_go()):
        if not (now.delivered or any(now.announced) or now.on_stairs(FRONT) or now.on_stairs(REAR)):
            actions.setdefault(now.view(carrier)[: len(SENSORS)], _best(now)[0][carrier])
    return np.array(list(actions)), list(actions.values())


def acceptable(carrier: int, state: State) -> list[str]:
    *distances, on_stairs, announced, teammate_on_stairs = state
    if on_stairs != announced:
        return ["communicate"]
    if on_stairs or teammate_on_stairs:
        return ["stair"]
    views, actions = _landmarks(carrier)
    return [actions[np.square(views - distances).sum(axis=1).argmin()]]
