def balance(state: dict[str, float]) -> list[str]:
    """Push the cart under the pole. When it is nearly balanced, either push will do."""
    lean = state["tilt"] + 0.5 * state["spin"] + 0.02 * state["position"] + 0.1 * state["speed"]
    best_first = ["right", "left"] if lean > 0 else ["left", "right"]
    return best_first if abs(lean) < 0.02 else best_first[:1]
