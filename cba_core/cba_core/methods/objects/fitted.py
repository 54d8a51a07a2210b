"""Terms once they are chosen: plain data that needs only numpy, so that a frozen file can hold it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from cba_core.arrays import Array
from cba_core.kinds.values import State
from cba_core.method import Model, Wrapper

ANY, COUNT = -1, -2  # what a term may read in place of an attribute
TIE = 1e-7
FAR = 1e12  # the distance to the nearest of no objects
_PAIRS = 30_000  # of objects, that are compared at a time. So many fit in a processor's cache.
Test = tuple[int, float, float]  # an attribute, which must be over the first number and at most the second


@dataclass(frozen=True, eq=False)
class Source:
    """Says where a state has some objects: in a list at `place`, or else as a row of plain features for each."""

    place: int
    members: Array
    unseen: Array  # for each attribute, or NaN
    placing: tuple[int, ...]  # the attributes that say how far off an object is
    # The features that say where the robot is, if positions are to be taken from there.
    origin: tuple[int, ...] = ()
    owner: int = -1  # a feature that names one of the members...
    codes: tuple[float, ...] = ()  # ...by these values
    # For each attribute that is an angle: its index, the start of its range, and its period.
    angles: tuple[tuple[int, float, float], ...] = ()

    def rows(self, states: Sequence[State]) -> Array:
        """Return the objects as a table by state, object and attribute. What is missing or not seen is NaN."""
        if self.place < 0:
            table = np.array(
                [[[s[at] for at in row] for row in self.members.tolist()] for s in states], dtype=float
            )
        else:
            lists = [state[self.place] if type(state[self.place]) is tuple else () for state in states]
            table = np.full((len(states), max(1, *map(len, lists)), len(self.unseen)), np.nan)
            for row, objects in zip(table, lists, strict=True):
                if objects:
                    row[: len(objects)] = objects
        table[table == self.unseen] = np.nan
        if self.origin:
            robots = np.array([[state[at] for at in self.origin] for state in states])
            table[:, :, self.placing] -= robots[:, None]
        for attribute, start, period in self.angles:
            table[:, :, attribute] = start + (table[:, :, attribute] - start) % period
        return table


@dataclass(frozen=True, eq=False)
class Lists:
    """Turns states into a table of objects for each source."""

    sources: tuple[Source, ...]
    neighbours: tuple[tuple[int, ...], ...]  # for each, the others whose objects lie in the same frame

    def __call__(self, states: Sequence[State]) -> list[Array]:
        """Return each source's rows, and then the columns that follow from them. `lists.Listing` names the columns."""
        raw = [source.rows(states) for source in self.sources]
        spots = [rows[:, :, source.placing] for source, rows in zip(self.sources, raw, strict=True)]
        tables = []
        for source, rows, spot, others in zip(self.sources, raw, spots, self.neighbours, strict=True):
            distance = np.sqrt(np.square(spot).sum(axis=2))
            added = [distance]
            if spot.shape[2] > 1:
                added.append(np.abs(spot[:, :, 0]) - np.abs(spot[:, :, 1]))
            if source.owner >= 0:
                added.append(np.array([[state[source.owner]] for state in states]) == source.codes)
            for other in others:
                nearest = _to_nearest(spot, spots[other]) + 0 * distance
                added += [nearest, distance - nearest]
            tables.append(np.concatenate([rows, np.stack(added, axis=2)], axis=2))
        return tables


def _to_nearest(spots: Array, others: Array) -> Array:
    """Return how far each spot in each state is from the nearest of the others in that state."""
    least = np.empty(spots.shape[:2])
    step = max(_PAIRS // (spots.shape[1] * others.shape[1]), 1)
    for start in range(0, len(spots), step):
        some = slice(start, start + step)
        gaps = (spots[some, :, None, axis] - others[some, None, :, axis] for axis in range(spots.shape[2]))
        least[some] = np.fmin.reduce(reduce(np.add, map(np.square, gaps)), axis=2)
    return np.fmin(np.sqrt(least), FAR)


@dataclass(frozen=True)
class Selection:
    """Picks one of a source's objects: of those that pass all tests, that with the least of `sign` times `by`."""

    source: int
    tests: tuple[Test, ...]
    by: int
    sign: int = 1
    then: tuple[int, int] = (0, 0)  # the attribute and sign that settle a tie; else the nearest wins
    otherwise: "Selection | None" = None  # where no object passes

    def ranks(self, table: Array) -> Array:
        """Return the rank of each object in each state, which is infinite for an object that does not pass."""
        keys = self.sign * table[:, :, self.by]
        if self.then[1]:
            keys += TIE * self.then[1] * np.nan_to_num(table[:, :, self.then[0]])
        there = keys == keys
        for test in self.tests:
            there &= passes(test, table)
        return np.where(there, keys, np.inf)

    def picked(self, table: Array) -> "Picked":
        ranks = self.ranks(table)
        counts = (ranks < np.inf).sum(axis=1)
        own = Picked(counts, counts > 0, table[np.arange(len(table)), ranks.argmin(axis=1)])
        if self.otherwise is None:
            return own
        other = self.otherwise.picked(table)
        return Picked(counts, own.there | other.there, np.where(own.there[:, None], own.rows, other.rows))


def passes(test: Test, table: Array) -> Array:
    """Return whether each object in each state passes a test."""
    attribute, low, high = test
    return (table[:, :, attribute] > low) & (table[:, :, attribute] <= high)


@dataclass(frozen=True)
class Term:
    """A term is one number about a list, such as the speed of the nearest car ahead."""

    selection: Selection
    read: int  # an attribute of the object, ANY or COUNT
    missing: float = 0.0  # its value where there is no such object


class Picked(NamedTuple):
    """Says for each state how many objects pass, whether one was picked, and what its attributes are."""

    counts: Array
    there: Array
    rows: Array


@dataclass(frozen=True, eq=False)
class Terms:
    """Works out some terms."""

    lists: Lists
    terms: tuple[Term, ...]

    def __call__(self, states: Sequence[State], filled: bool = True) -> Array:
        """Return the value of each term in each state. Unless it is `filled`, what is missing is NaN."""
        return self.in_tables(self.lists(states), filled)

    def in_tables(self, tables: Sequence[Array], filled: bool) -> Array:
        """Return the same for states of which `lists` has made the tables."""
        columns = np.zeros((len(tables[0]), len(self.terms)))
        picks = {}
        for at, term in enumerate(self.terms):
            if (chosen := term.selection) not in picks:
                picks[chosen] = chosen.picked(tables[chosen.source])
            counts, there, rows = picks[chosen]
            if term.read < 0:
                columns[:, at] = counts if term.read == COUNT else there
            else:
                known = there & (np.abs(rows[:, term.read]) < FAR / 2)
                columns[:, at] = np.where(known, rows[:, term.read], term.missing if filled else np.nan)
        return columns


@dataclass(frozen=True, eq=False)
class TermModel(Wrapper):
    """Gives `model` the `kept` values of each state, and then the terms."""

    kept: tuple[int, ...]
    terms: Terms
    model: Model

    def convert(self, states: Sequence[State]) -> list[State]:
        return to_columns(self.kept, self.terms, states)


def to_columns(kept: Sequence[int], terms: Terms, states: Sequence[State]) -> list[State]:
    """Return each state as its `kept` values, followed by the terms."""
    added = terms(states).tolist()
    return [(*[state[at] for at in kept], *more) for state, more in zip(states, added, strict=True)]
