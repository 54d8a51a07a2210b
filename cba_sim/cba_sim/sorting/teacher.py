"""The scripted teacher: pass a spare ball to an idle teammate, else sort by colour."""

import math

from cba_core.kinds.values import State
from cba_sim.sorting.task import BALLS, BINS


def acceptable(state: State) -> list[str]:
    *seen, queue, teammate_empty = state
    if queue == 0:
        return ["wait"]
    if teammate_empty and queue > 1:
        return ["pass"]

    def likeness(action: str) -> float:
        colour = BALLS[BINS[action]]
        return sum(a * b for a, b in zip(seen, colour, strict=True)) / math.hypot(*colour)

    return [max(BINS, key=likeness)]
