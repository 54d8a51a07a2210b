"""The array type, and the one sum that every layer does with it."""

from typing import Any

import numpy as np

Array = np.ndarray[Any, Any]


def squared_distances(rows: Array, others: Array) -> Array:
    squares = (rows * rows).sum(axis=1)[:, None] + (others * others).sum(axis=1)
    return np.maximum(squares - 2 * rows @ others.T, 0.0)
