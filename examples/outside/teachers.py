"""A scripted teacher for each task. It decides from the features alone, and lists its favourite action first."""

import math
from typing import Any

State = dict[str, Any]


def highway(state: State) -> list[str]:
    def free(side: int) -> bool:
        lane = [car for car in state["cars"] if abs(car["y"] - 4 * side) < 2]
        return -2 < state["offset"] + 4 * side < 10 and not any(-10 < car["x"] < 30 for car in lane)

    gap = min((car["x"] for car in state["cars"] if car["x"] > 0 and abs(car["y"]) < 2), default=math.inf)
    if gap > 30:
        return ["FASTER", "IDLE"][: 1 + (gap < 40)] if state["speed"] < 23 else ["IDLE"]
    passes = [action for action, side in (("LANE_LEFT", -1), ("LANE_RIGHT", 1)) if free(side)]
    wanted = passes or ["SLOWER", "IDLE"][: 1 + (state["speed"] < (23 if gap > 18 else 17))]
    return wanted + ["IDLE"] * (gap > 25)


def _aim(state: State) -> tuple[float, float]:
    """Towards its landmark, less what the robot will coast anyway."""

    def mine(mark: State) -> float:
        return math.hypot(mark["x"], mark["y"])

    def theirs(mark: State) -> float:
        return min(math.hypot(mark["x"] - other["x"], mark["y"] - other["y"]) for other in state["others"])

    marks = state["landmarks"]
    own = [mark for mark in marks if mine(mark) < theirs(mark)]
    mark = min(own, key=mine) if own else max(marks, key=theirs)
    return mark["x"] - 0.3 * state["vx"], mark["y"] - 0.3 * state["vy"]


def spread(state: State) -> list[str]:
    x, y = _aim(state)
    gains = {"left": -x, "right": x, "down": -y, "up": y, "coast": 0.1}
    best = max(gains.values())
    return sorted(
        (action for action in gains if gains[action] > min(best / 3, best - 0.1)), key=lambda a: -gains[a]
    )


def foraging(state: State) -> list[str]:
    if not state["food"]:
        return ["NONE"]
    x, y = min(((food["x"], food["y"]) for food in state["food"]), key=lambda place: place[::-1])
    if abs(x) + abs(y) == 1:
        return ["LOAD"]
    other = state["other"][0]["x"], state["other"][0]["y"]
    taken = {other, *((food["x"], food["y"]) for food in state["food"])}
    moves = {"NORTH": (0, -1), "SOUTH": (0, 1), "WEST": (-1, 0), "EAST": (1, 0)}
    gains = {name: dx * x + dy * y for name, (dx, dy) in moves.items() if (dx, dy) not in taken}
    ranked = sorted(gains, key=lambda name: -gains[name])
    # Two robots that step onto one square both stay where they are, so the more southern one gives way.
    if other[::-1] < (0, 0) and abs(other[0] - x) + abs(other[1] - y) > 1:
        ranked = [name for name in ranked if math.dist(moves[name], other) > 1 and gains[name] > 0] or [
            "NONE"
        ]
    return [name for name in ranked if gains.get(name, 0) > 0] or ranked[:1]


def warehouse(state: State) -> list[str]:
    ahead, left, other = state["ahead"], state["left"], state["other"][0]
    if ahead == left == 0:
        return ["NOOP" if state["loaded"] == "yes" else "TOGGLE_LOAD"]
    if (other["ahead"], other["left"]) == (1, 0):
        return ["RIGHT"]
    if ahead > 0 or ((other["ahead"], other["left"]) == (0, 1) and left > 1):
        return ["FORWARD"]
    return ["LEFT"] if left > 0 else ["RIGHT"] if left < 0 else ["RIGHT", "LEFT"]
