"""A scripted teacher for each task. It gives an action and its values, which are then held to their ranges."""

import math
from typing import Any

State = dict[str, Any]
Choice = tuple[str, dict[str, float]]


def pendulum(state: State) -> Choice:
    angle, spin = math.atan2(state["lean"], state["height"]), state["spin"]
    if state["height"] > 0.8:
        return "push", {"torque": -10 * angle - 2 * spin}
    lacking = 15 * (1 - state["height"]) - spin**2 / 2  # the energy that it needs to reach the top
    return "push", {"torque": 0.5 * lacking * spin}


def mountain_car(state: State) -> Choice:
    return "push", {"force": 100 * state["speed"] + 0.1}


def spread(state: State) -> Choice:
    def mine(mark: State) -> float:
        return math.hypot(mark["x"], mark["y"])

    def theirs(mark: State) -> float:
        return min(math.hypot(mark["x"] - other["x"], mark["y"] - other["y"]) for other in state["others"])

    own = [mark for mark in state["landmarks"] if mine(mark) < theirs(mark)]
    mark = min(own, key=mine) if own else max(state["landmarks"], key=theirs)
    x, y = 2 * mark["x"] - 0.5 * state["vx"], 2 * mark["y"] - 0.5 * state["vy"]
    return "thrust", {"unused": 0, "left": -x, "right": x, "down": -y, "up": y}


def reacher(state: State) -> Choice:
    upper, lower, far = 0.1, 0.11, math.hypot(state["along"], state["across"])
    bend = math.acos(min(max((far**2 - upper**2 - lower**2) / (2 * upper * lower), -0.98), 1))
    tip = math.atan2(lower * math.sin(bend), upper + lower * math.cos(bend))
    turn = math.remainder(math.atan2(state["across"], state["along"]) - tip, math.tau)
    shoulder = 0.5 * turn - 0.08 * state["shoulder_speed"]
    return "move", {"shoulder": shoulder, "elbow": 0.5 * (bend - state["bend"]) - 0.08 * state["elbow_speed"]}
