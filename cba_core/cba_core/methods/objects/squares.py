"""Tells from some terms whether they describe a grid."""

from collections.abc import Sequence

import numpy as np

from cba_core.arrays import Array
from cba_core.methods.grid import MOVES, Grid
from cba_core.methods.objects.fitted import ANY, Selection, Source, Term

_MOST_OBJECTS = 3  # bounds the time of a fit


def find_grid(columns: Sequence[Term | None], sources: Sequence[Source]) -> Grid | None:
    """Return the grid, if the terms among some columns look at the squares around the robot and place an object."""
    terms = {term: columns.index(term) for term in columns if term}
    steps = {}
    squares = {}
    for term, at in terms.items():
        source = term.selection.source
        if term.read == ANY and (bounds := _square(term.selection, sources[source])) is not None:
            steps[source] = np.ptp(bounds, axis=1)
            squares[source, tuple(np.round(bounds.mean(axis=1) / steps[source]))] = at
    gridded = [one for one in steps if all((one, tuple(move)) in squares for move in MOVES)]
    reads = {(term.selection, term.read): at for term, at in terms.items()}
    placed = [
        selection
        for selection in dict.fromkeys(term.selection for term in terms)
        if selection.source in gridded
        and all((selection, axis) in reads for axis in sources[selection.source].placing)
    ]
    # The nearest object is always there to be read, and stands in only where none has been chosen.
    chosen = {one.source for one in placed if not _is_nearest(one, sources[one.source])}
    placed = [one for one in placed if not (one.source in chosen and _is_nearest(one, sources[one.source]))]
    placed = placed[:_MOST_OBJECTS]
    if not placed:
        return None
    return Grid(
        np.array([[reads[one, axis] for axis in sources[one.source].placing] for one in placed]),
        np.array([steps[one.source] for one in placed]),
        np.array([[squares[source, tuple(move)] for source in gridded] for move in MOVES]),
        np.flatnonzero([term is not None for term in columns]),
    )


def _square(selection: Selection, source: Source) -> Array | None:
    """Return the two bounds on each axis, if a selection does nothing but look at one square."""
    tests = {at: bounds for at, *bounds in selection.tests}
    if source.place < 0 or len(selection.tests) != 2 or tests.keys() != set(source.placing):
        return None
    bounds = np.array([tests[axis] for axis in source.placing])
    return bounds if np.isfinite(bounds).all() else None


def _is_nearest(selection: Selection, source: Source) -> bool:
    return selection == Selection(selection.source, (), len(source.unseen))
