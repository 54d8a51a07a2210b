"""What every method needs to turn confidences into a decision."""

import numpy as np

from cba_core.methods.examples import Array


def leeway(autonomy: float) -> float:
    """How much more doubt than usual is put up with: from 1/4 at autonomy 0, through 1, to 4."""
    return float(16 ** (autonomy - 0.5))


def best_two(confidences: Array) -> tuple[int, int]:
    """The best action and the second best, which are the same if only one is known."""
    order = np.argsort(-confidences, kind="stable")
    return int(order[0]), int(order[min(1, len(order) - 1)])
