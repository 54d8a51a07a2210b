"""Pairs the objects of two lists one to one."""

from bisect import bisect_left

import numpy as np

from cba_core.arrays import Array


def widest_gap(gaps: Array) -> float:
    """Return the widest gap in the pairing that makes it least. `gaps` is square, with a row for each object."""
    least = float(max(gaps.min(axis=0).max(), gaps.min(axis=1).max()))
    if _can_pair(gaps, least):
        return least
    wider = np.unique(gaps[gaps > least])
    # The answer is seldom far above the least, so the search for it begins there.
    end = 1
    while end < len(wider) and not _can_pair(gaps, wider[end - 1]):
        end *= 8
    places = range(end // 8, min(end, len(wider)) - 1)
    return float(wider[places.start + bisect_left(places, True, key=lambda at: _can_pair(gaps, wider[at]))])


def _can_pair(gaps: Array, limit: float) -> bool:
    """Return whether every object can have a partner of its own within a limit, by augmenting paths.

    A set of partners is a whole number with a bit for each.
    """
    near = [int.from_bytes(row, "big") for row in map(bytes, np.packbits(gaps <= limit, axis=1))]
    rows: dict[int, int] = {}  # by partner
    taken = tried = 0

    def place(row: int) -> bool:
        nonlocal taken, tried
        while untried := (near[row] & ~taken or near[row] & ~tried):
            partner = untried & -untried
            tried |= partner
            if partner not in rows or place(rows[partner]):
                rows[partner] = row
                taken |= partner
                return True
        return False

    for row in range(len(near)):
        tried = 0
        if not place(row):
            return False
    return True
