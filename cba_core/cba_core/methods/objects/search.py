"""Chooses a few terms out of thousands, by growing decision trees in which each split must pay its term's price."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from cba_core.arrays import Array
from cba_core.methods.objects.fitted import ANY, COUNT, FAR, Lists, Selection, Term
from cba_core.methods.objects.grammar import Grammar
from cba_core.methods.objects.lists import Listing
from cba_core.values import State, numbers

# These bound the time of a search.
_BINS, _ROWS, _TREES, _SPLITS, _REFINEMENTS = 24, 300, 3, 10, 2
_SELECTIONS = 5  # that are kept
_LEAST_GAIN = 2.5  # nats, for a split to be worth its threshold
_COUNTING = (
    1.5  # the price of a count, which would not carry over to more objects if it were chosen by chance
)
_OPEN_MIND = 25  # lessons up to which the nearest object is kept in any case


@dataclass(frozen=True)
class _Columns:
    """Terms, as the bin that each lesson falls in."""

    terms: list[tuple[Selection, int]]
    bins: Array
    prices: Array


class Search:
    def __init__(
        self, lists: Lists, listings: Sequence[Listing], states: Sequence[State], labels: Array
    ) -> None:
        rows = _sample(labels)
        states, self._labels = [states[row] for row in rows], np.unique(labels[rows], return_inverse=True)[1]
        self._lists, self._listings, self._tables = lists, listings, lists(states)
        self._grammars = [
            Grammar(at, listing, table, source.placing)
            for at, (source, listing, table) in enumerate(
                zip(lists.sources, listings, self._tables, strict=True)
            )
        ]
        self._edges = [list(map(_edges, grammar.values)) for grammar in self._grammars]
        self._bins = [
            np.stack([np.searchsorted(one, table[:, :, at]) for at, one in enumerate(edges)], axis=2).astype(
                np.uint8
            )
            for table, edges in zip(self._tables, self._edges, strict=True)
        ]
        grouped = {int(at) for source in lists.sources for at in source.members.ravel()}
        plain = [x for at, x in enumerate(numbers(states).T) if np.ptp(x) and at not in grouped]
        self._plain = np.array([np.searchsorted(_edges(np.sort(x)), x) for x in plain]).reshape(-1, len(rows))
        counts = np.arange(len(rows) + 1, dtype=np.float32)
        self._n_log_n = counts * np.log(counts.clip(1))

    def terms(self, seed: int) -> tuple[Term, ...]:
        credit: dict[Selection, float] = defaultdict(float)
        reads: dict[Selection, set[int]] = defaultdict(set)
        if self._labels.any():
            pool = self._columns(pair for grammar in self._grammars for pair in grammar.selections())
            rng = np.random.default_rng(seed)
            for tree in range(_TREES if pool.terms else 0):
                for (selection, read), worth in self._grow(pool, rng, bool(tree)):
                    credit[selection] += worth
                    reads[selection].add(read)
        kept = sorted((one for one in credit if credit[one] > 0), key=lambda one: -credit[one])[:_SELECTIONS]
        for grammar, source, listing in zip(self._grammars, self._lists.sources, self._listings, strict=True):
            alike = [one for one in kept if self._lists.sources[one.source].place == source.place]
            if source.place >= 0 and (not alike or len(self._labels) < _OPEN_MIND):
                kept.append(grammar.nearest)
                reads[grammar.nearest] |= set(range(listing.own))
        return tuple(
            Term(one, read, self._missing(one, read))
            for one in dict.fromkeys(kept)
            for read in sorted(reads[one] | self._usual(one, reads[one]))
        )

    def plainest(self) -> list[Term]:
        """The terms that take the fewest words, whatever they explain."""
        return [
            Term(one, read)
            for own in self._grammars
            for one in own.plainest()
            for read in (ANY, *own.varying)
        ]

    def _usual(self, selection: Selection, reads: set[int]) -> set[int]:
        """Whoever attends to an object attends to where it is."""
        return {ANY, *(self._lists.sources[selection.source].placing if max(reads) >= 0 else ())}

    def _missing(self, selection: Selection, read: int) -> float:
        """No object is like one that is far off, on the side on which it was looked for."""
        if read < 0 or not len(values := self._grammars[selection.source].values[read]):
            return 0.0
        margin = 0.2 * (values[-1] - values[0] or 1)
        sides = [(low >= 0) - (high <= 0) for at, low, high in selection.tests if at == read]
        side = sum(sides) if values[0] < 0 else 1
        return float(values[-1] + margin if side > 0 else values[0] - margin if side < 0 else 0)

    def _columns(self, priced: Iterable[tuple[Selection, float]]) -> _Columns:
        """Of terms that the lessons cannot tell apart, the cheapest."""
        every, seen = np.arange(len(self._labels)), set()
        found: dict[bytes, tuple[tuple[Selection, int], float]] = {}
        for selection, price in sorted(priced, key=lambda pair: pair[1]):
            ranks = selection.ranks(table := self._tables[selection.source])
            picks, counts = (
                ranks.argmin(axis=1),
                (ranks < np.inf).sum(axis=1).clip(max=_BINS - 1).astype(np.uint8),
            )
            there = counts > 0
            found.setdefault(there.tobytes(), ((selection, ANY), price))
            found.setdefault(counts.tobytes(), ((selection, COUNT), price + _COUNTING))
            if (key := (selection.source, np.where(there, picks, -1).tobytes())) in seen:
                continue
            seen.add(key)
            bins, edges = self._bins[selection.source][every, picks], self._edges[selection.source]
            known = there[:, None] & (np.abs(table[every, picks]) < FAR / 2)
            varying = self._grammars[selection.source].varying
            if not known.all():
                missing = [edge.searchsorted(self._missing(selection, at)) for at, edge in enumerate(edges)]
                bins = np.where(known, bins, np.array(missing, dtype=np.uint8))
            for read in varying:
                found.setdefault(bins[:, read].tobytes(), ((selection, read), price + math.log(len(varying))))
        bins = np.frombuffer(b"".join(found), np.uint8).reshape(len(found), len(every))
        return _Columns([term for term, _ in found.values()], bins, np.array([x for _, x in found.values()]))

    def _grow(
        self, pool: _Columns, rng: np.random.Generator, wander: bool
    ) -> list[tuple[tuple[Selection, int], float]]:
        """One tree's terms, each with what it explained beyond its price. A selection is paid for only once."""
        used = []
        nodes, paid = [np.arange(len(self._labels))], self._columns(())
        for _ in range(_SPLITS):
            if not (nodes := sorted((n for n in nodes if np.ptp(self._labels[n])), key=len)):
                break
            rows = nodes.pop()
            score, gain, term, goes = self._best(pool, rows, rng if wander else None)
            if term:
                score, gain, term, goes = self._refined((score, gain, term, goes), rows)
            plain = _Columns([], self._plain, np.zeros(len(self._plain)))
            options = [(score, gain, term, goes), self._best(paid, rows), self._best(plain, rows)]
            score, gain, term, goes = max(options, key=lambda option: option[0])
            if gain < _LEAST_GAIN:
                continue
            nodes += [rows[goes], rows[~goes]]
            if term:
                used.append((term, (score + gain) / 2 - _LEAST_GAIN))
                paid = self._columns((selection, 0.0) for (selection, _), _ in used)
        return used

    def _refined(self, best: "_Split", rows: Array) -> "_Split":
        for _ in range(_REFINEMENTS):
            score, gain, term, _ = best
            assert term
            varied = self._columns(self._grammars[term[0].source].variations(term[0]))
            price = (
                gain - score - (math.log(len(self._grammars[term[0].source].varying)) if term[1] >= 0 else 0)
            )
            better = self._best(_Columns(varied.terms, varied.bins, varied.prices + price), rows)
            if better[0] <= score:
                break
            best = better
        return best

    def _best(self, columns: _Columns, rows: Array, rng: np.random.Generator | None = None) -> "_Split":
        if not len(columns.bins):
            return -math.inf, 0.0, None, np.zeros(len(rows), dtype=bool)
        labels, bins = np.unique(self._labels[rows], return_inverse=True)[1], columns.bins[:, rows]
        kinds, width = labels.max() + 1, len(bins)
        cells = (labels * _BINS + bins.astype(np.int32)) * width + np.arange(width)[:, None]
        below = (
            np.bincount(cells.ravel(), minlength=kinds * _BINS * width)
            .reshape(kinds, _BINS, width)
            .cumsum(axis=1)
        )
        totals, sizes, n_log_n = below[:, -1:, :1], below.sum(axis=0), self._n_log_n
        gains = (
            (n_log_n[below] + n_log_n[totals - below]).sum(axis=0)
            - n_log_n[sizes]
            - n_log_n[len(rows) - sizes]
        )
        gains += n_log_n[len(rows)] - n_log_n[totals].sum()
        scores = gains.max(axis=0) - columns.prices
        at = int((scores + (rng.gumbel(size=width) if rng else 0)).argmax())
        term = columns.terms[at] if columns.terms else None
        return float(scores[at]), float(gains[:, at].max()), term, bins[at] <= gains[:, at].argmax()


# What it explains less its price, what it explains, its term unless it is a plain feature, and who goes left.
_Split = tuple[float, float, tuple[Selection, int] | None, Array]


def _edges(ordered: Array) -> Array:
    """Between bins that hold about as many values each. Zero is always an edge."""
    if not len(ordered):
        return ordered
    distinct = np.unique(ordered)
    if len(distinct) >= _BINS - 1:
        distinct = ordered[np.linspace(0, len(ordered) - 1, _BINS - 2).astype(int)]
    return np.unique([*distinct, 0.0])


def _sample(labels: Array) -> Array:
    """The newest lessons, with as many of each rare action as there is room for."""
    seen: Counter[int] = Counter()
    ranks = []
    for label in labels[::-1].tolist():
        ranks.append(seen[label])
        seen[label] += 1
    return np.sort(len(labels) - 1 - np.argsort(ranks, kind="stable")[:_ROWS])
