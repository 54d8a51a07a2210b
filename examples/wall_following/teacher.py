def follow_wall(state: dict[str, float]) -> list[str]:
    """Keep the wall on the right. Near a boundary either action will do; the favourite comes first."""
    front, right = state["front"], state["right"]
    nudges = (0.0, -0.03, 0.03)
    return list(dict.fromkeys(_rule(front + a, right + b) for a in nudges for b in nudges))


def _rule(front: float, right: float) -> str:
    if front < 0.36:
        return "left"
    if right < 0.32:
        return "bear_left"
    return "bear_right" if right > 0.44 else "forward"


def steer(state: dict[str, float]) -> tuple[str, dict[str, float]]:
    """The same with a stick, for stick.yaml."""
    corner = min(max((0.55 - state["front"]) / 0.2, 0), 1)
    along = min(max(3 * (0.42 - state["right"]), -0.55), 0.55)
    return "drive", {"speed": 0.18 * (1 - corner), "turn": (1 - corner) * along + corner * 0.9}
