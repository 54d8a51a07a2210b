"""Screens thousands of one source's selections, each kept as the object that it picks in every lesson."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial

import numpy as np

from cba_core.arrays import Array
from cba_core.methods.objects.fitted import ANY, COUNT, FAR, Selection, Term, passes
from cba_core.methods.objects.grammar import Grammar, likeness
from cba_core.methods.objects.splits import BINS, edges, gains

# The share of its price that a rival must explain, since the committee was fitted to the selection in use.
_LENIENT = 0.5
_MOST_FIRSTS = 40  # selections that are given a fallback


class Pool:
    """Holds one source's selections, each as the object that it picks in every lesson.

    A pick is an object's place in the table. One past the last, `none`, stands for no object.
    """

    def __init__(self, grammar: Grammar, table: Array) -> None:
        self.grammar = grammar
        self.none = table.shape[1]
        self._every = np.arange(len(table))
        self._table = np.concatenate([table, np.full_like(table[:, :1], np.nan)], axis=1)
        self._table[np.abs(self._table) > FAR / 2] = np.nan
        bins = [edges(x).searchsorted(self._table[:, :, at]) for at, x in enumerate(grammar.values)]
        self._bins = np.where(np.isnan(self._table).transpose(2, 0, 1), BINS - 1, bins).astype(np.uint8)
        self._passes = cache(partial(passes, table=table))
        self._ranks = cache(lambda *order: Selection(0, (), *order).ranks(table))
        self._picked = cache(self._pick)
        self._columns = cache(self._columns_near)
        self._gains: dict[tuple[Selection | None, bytes], Array] = {}

    @cached_property
    def _known(self) -> list[Selection]:
        return self._distinct(self.grammar.selections())

    def term(self, selection: Selection, read: int) -> Term:
        """Return a term, for which a missing object counts as far off on the side on which it was looked for."""
        if read < 0 or not len(values := self.grammar.values[read]):
            return Term(selection, read)
        margin = 0.2 * (values[-1] - values[0] or 1)
        sides = [(low >= 0) - (high <= 0) for at, low, high in selection.tests if at == read]
        # A lane with nothing in it is free for a long way ahead.
        axes = self.grammar.placing
        free = not sides and read in axes and any(at in axes for at, _, _ in selection.tests)
        side = 1 if free or values[0] >= 0 else sum(sides)
        missing = values[-1] + margin if side > 0 else values[0] - margin if side < 0 else 0
        return Term(selection, read, float(missing))

    def values(self, term: Term, outcomes: Array | None = None) -> Array:
        """Return a term's value in each lesson.

        With `outcomes`, it is the value that the term would have with those picks or counts. Their last axis is for the
        lessons.
        """
        outcomes = self._outcomes(term.selection, term.read) if outcomes is None else outcomes
        if term.read < 0:
            return outcomes if term.read == COUNT else outcomes < self.none
        read = self._table[self._every, outcomes, term.read]
        return np.where(read == read, read, term.missing)

    def agreement(self, one: Selection, other: Selection) -> int:
        """Return in how many lessons two selections pick the same object."""
        picks = self._picked(one)[0]
        return int(((picks == self._picked(other)[0]) & (picks < self.none)).sum())

    def splitting(
        self, groups: Sequence[Array], labels: Array, used: Collection[Selection]
    ) -> list[tuple[float, Term]]:
        """Return, for each group of lessons, the best gain less its price, and the term that has it."""
        scored: list[list[tuple[float, Term]]] = [[] for _ in groups]
        for near in (None, *self._own(used)):
            selections, reads, bins = self._columns(near)
            # The best of many attributes explains something by chance.
            reading = np.where(
                reads < 0, self.grammar.reading(COUNT) * (reads == COUNT), math.log(len(self._bins))
            )
            prices = self._prices(selections, used) + reading
            for rows, found in zip(groups, scored, strict=True):
                if (key := (near, rows.tobytes())) not in self._gains:
                    self._gains[key] = gains(bins[:, rows], labels[rows]).max(axis=0)
                at = (scores := self._gains[key] - prices).argmax()
                found.append((scores[at], self.term(selections[at], int(reads[at]))))
        return [max(found, key=lambda one: one[0]) for found in scored]

    def rivals(self, term: Term, fits: Array, others: Collection[Selection]) -> list[Selection]:
        """Return selections that might serve better than the term's.

        `fits` scores each pick or count in each lesson.
        """
        own = self.values(term)
        found = []
        fallbacks = self._with_fallbacks(fits) if term.read >= 0 else []
        for selections in filter(
            None, (self._known, list(self.grammar.variations(term.selection)), fallbacks)
        ):
            outcomes = np.array([self._outcomes(one, term.read) for one in selections])
            scores = fits[outcomes, self._every].sum(axis=1) - _LENIENT * self._prices(selections, others)
            scores[(self.values(term, outcomes) == own).all(axis=1)] = -np.inf
            # Of thresholds that do equally well, the middle one is the safest.
            tied = np.flatnonzero(scores > scores.max() - 1e-6)
            found += [selections[tied[len(tied) // 2]]] if len(tied) else []
        return found

    def _with_fallbacks(self, fits: Array) -> list[Selection]:
        """Return the likeliest ways to say "this one, or else that one"."""
        picks = np.array([self._picked(one)[0] for one in self._known])
        prices = self._prices(self._known, ())
        scores = fits[picks, self._every]
        lacking = picks == self.none
        seconds = [at for at, one in enumerate(self._known) if not one.tests]
        totals = (scores * ~lacking).sum(axis=1)[:, None] + lacking @ scores[seconds].T
        totals -= _LENIENT * (prices[:, None] + prices[seconds])
        ranked = np.argsort(-totals.max(axis=1), kind="stable")
        firsts = [at for at in ranked if self._known[at].tests and lacking[at].any()][:_MOST_FIRSTS]
        return [
            replace(self._known[at], otherwise=self._known[seconds[totals[at].argmax()]]) for at in firsts
        ]

    def _outcomes(self, selection: Selection, read: int) -> Array:
        picks, counts = self._picked(selection)
        return counts if read == COUNT else picks

    def _pick(self, selection: Selection) -> tuple[Array, Array]:
        """Return, for each lesson, the object that a selection picks and how many objects pass."""
        ranks = self._ranks(selection.by, selection.sign, selection.then)
        there = ranks < np.inf
        for test in selection.tests:
            there = there & self._passes(test)
        counts = there.sum(axis=1)
        lacking = self._picked(selection.otherwise)[0] if selection.otherwise else self.none
        return np.where(counts, np.where(there, ranks, np.inf).argmin(axis=1), lacking), counts

    def _distinct(self, selections: Iterable[Selection]) -> list[Selection]:
        """Return the cheapest of each group of selections that the lessons cannot tell apart."""
        found: dict[bytes, Selection] = {}
        for selection in sorted(selections, key=self.grammar.price):
            found.setdefault(b"".join(map(np.ndarray.tobytes, self._picked(selection))), selection)
        return list(found.values())

    def _columns_near(self, near: Selection | None) -> tuple[Sequence[Selection], Array, Array]:
        """Return the selection and read of each distinct term, and the bin that each lesson is in."""
        found: dict[bytes, tuple[Selection, int]] = {}
        for selection in self._distinct(self.grammar.variations(near)) if near else self._known:
            picks, counts = self._picked(selection)
            found.setdefault((picks < self.none).tobytes(), (selection, ANY))
            found.setdefault(counts.clip(max=BINS - 1).astype(np.uint8).tobytes(), (selection, COUNT))
            bins = self._bins[:, self._every, picks]
            for at in self.grammar.varying:
                found.setdefault(bins[at].tobytes(), (selection, at))
        selections, reads = zip(*found.values(), strict=True)
        return selections, np.array(reads), np.frombuffer(b"".join(found), np.uint8).reshape(len(found), -1)

    def _own(self, selections: Iterable[Selection]) -> list[Selection]:
        return [one for one in selections if one.source == self.grammar.nearest.source]

    def _prices(self, selections: Sequence[Selection], used: Collection[Selection]) -> Array:
        paid = {likeness(test) for one in self._own(used) for test in one.tests}
        price = cache(lambda one: 0.0 if one in used else self.grammar.price(one, paid))
        return np.array(list(map(price, selections)))
