"""Passes the ball that lies furthest towards an idle teammate, or else sorts the nearest ball by its colour."""

import math

COLOURS = {"red": (0.85, 0.2, 0.2), "yellow": (0.9, 0.75, 0.2), "blue": (0.2, 0.35, 0.85)}
ALIKE = 0.02  # metres; of two balls that are about equally near, either will do


def least(lengths: list[float]) -> list[int]:
    order = sorted(range(len(lengths)), key=lengths.__getitem__)
    return [index for index in order if lengths[index] < min(lengths) + ALIKE]


def colour(ball: dict) -> str:
    def likeness(name: str) -> float:
        seen = ball["red"], ball["green"], ball["blue"]
        return sum(a * b for a, b in zip(seen, COLOURS[name], strict=True)) / math.hypot(*COLOURS[name])

    return max(COLOURS, key=likeness)


def sort(state: dict) -> list:
    balls = state["balls"]
    if not balls:
        return ["wait"]
    if state["teammate_left"] == 0 and len(balls) > 1:
        return [("pass", {"ball": index}) for index in least([-ball["x"] for ball in balls])]
    nearest = least([math.hypot(ball["x"], ball["y"]) for ball in balls])
    return [("sort", {"ball": index, "bin": colour(balls[index])}) for index in nearest]
