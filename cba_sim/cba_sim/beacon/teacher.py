"""The scripted teacher: go to the nearest beacon in view that has room, and leave one that is overfull."""

import math

from cba_core.kinds.values import State
from cba_sim.beacon.task import NO_BEACON, UNSEEN_ANGLE

# For each choice: where the teacher changes its own mind, and the span in which it accepts either action.
STOP_AT, STOP_SPAN = 0.85, (0.7, 1.0)  # of the reach
TURN_AT, TURN_SPAN = 0.35, (0.2, 0.5)  # rad
AS_NEAR = 1.15  # a beacon this much further off than the nearest is as good


def acceptable(state: State, reach: float, full_at: int, by_nearness: bool) -> list[str]:
    mine, crowds = int(state[6]), state[7:10]
    if mine != NO_BEACON and crowds[mine - 1] < full_at:
        return ["Stop"]
    if mine != NO_BEACON and not by_nearness:
        return ["Search"]
    sights = zip(state[0:6:2], state[1:6:2], crowds, strict=True)
    free = sorted((d, angle) for d, angle, crowd in sights if angle != UNSEEN_ANGLE and crowd < full_at)
    if not free:
        return ["Search"]
    farthest = AS_NEAR * max(free[0][0], 0)  # a misread distance may be negative
    # By nearness, the robot is told when it has arrived.
    near = [(math.inf if by_nearness else d / reach, angle) for d, angle in free if d <= farthest]
    choices = [action for reaches, angle in near for action in _approach(reaches, angle)]
    return list(dict.fromkeys(choices))


def _approach(reaches: float, angle: float) -> list[str]:
    turn = "Left" if angle > 0 else "Right"
    steering = _either("Forward", turn, abs(angle), TURN_AT, TURN_SPAN)
    stopping = _either("Stop", "go", reaches, STOP_AT, STOP_SPAN)
    return [action for choice in stopping for action in (steering if choice == "go" else [choice])]


def _either(below: str, above: str, value: float, at: float, span: tuple[float, float]) -> list[str]:
    ranked = [below, above] if value < at else [above, below]
    return ranked if span[0] <= value <= span[1] else ranked[:1]
