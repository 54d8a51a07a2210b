"""Pairs the objects of two lists one to one."""

from bisect import bisect_left
from collections.abc import Sequence

Gaps = Sequence[Sequence[float]]


def widest_gap(gaps: Gaps) -> float:
    """Return the widest gap in the pairing that makes it least. `gaps` is square, with a row for each object."""
    least = max(*map(min, gaps), *map(min, zip(*gaps, strict=True)))
    if _can_pair(gaps, least):
        return least
    wider = sorted({gap for row in gaps for gap in row if gap > least})
    return wider[bisect_left(wider, True, key=lambda limit: _can_pair(gaps, limit))]


def _can_pair(gaps: Gaps, limit: float) -> bool:
    """Return whether every object can have a partner of its own within a limit, by augmenting paths."""
    near = [[column for column, gap in enumerate(row) if gap <= limit] for row in gaps]
    partners: dict[int, int] = {}

    def place(row: int, tried: set[int]) -> bool:
        for column in sorted(near[row], key=partners.__contains__):
            if column not in tried:
                tried.add(column)
                if column not in partners or place(partners[column], tried):
                    partners[column] = row
                    return True
        return False

    return all(place(row, set()) for row in range(len(gaps)))
