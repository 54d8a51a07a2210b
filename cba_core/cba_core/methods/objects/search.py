"""Chooses a few terms out of thousands. Quick screens propose a change, which is kept if it makes the lessons
likelier to a small committee by more than it costs."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations, islice

import numpy as np

from cba_core.arrays import Array
from cba_core.kinds.values import State, numbers
from cba_core.methods.default.committee.expectation import SLIP
from cba_core.methods.default.committee.fitted import Committee
from cba_core.methods.default.committee.vote import fit_committee
from cba_core.methods.objects.fitted import ANY, COUNT, Lists, Selection, Term
from cba_core.methods.objects.grammar import Grammar, likeness
from cba_core.methods.objects.lists import Listing
from cba_core.methods.objects.pool import Pool
from cba_core.methods.objects.splits import edges, gains, mixed_nodes
from cba_core.methods.objects.squares import find_grid

# These bound the time of a search.
_ROWS, _ROUNDS, _PROPOSALS, _NODES, _PAIRED, _SELECTIONS = 300, 4, 6, 8, 4, 10
_JUDGES = ("trees", "curves")
_PROMISING = 8.0  # nats behind the best, within which a guess is tried again without its idle terms
_IDLE = 0.5  # lessons' worth of relevance
_OPEN_MIND = 25  # inputs up to which the nearest object is kept, unless there are lanes


@dataclass(frozen=True)
class _Guess:
    """Holds some terms, with the committee that was fitted to them and its score."""

    terms: tuple[Term, ...]
    committee: Committee  # whose first columns are the terms
    score: float

    def without(self, selection: Selection | None) -> list[Term]:
        return [term for term in self.terms if term.selection != selection]


class Search:
    """Searches for the terms that best explain the labels of some states."""

    def __init__(
        self,
        lists: Lists,
        listings: Sequence[Listing],
        states: Sequence[State],
        labels: Array,
        seed: int = 0,
        inputs: int | None = None,
    ) -> None:
        """There are fewer `inputs` than states if a symmetry has given each lesson its images."""
        self._inputs = inputs or len(states)
        self._seed = seed
        self._sources = lists.sources
        some = np.sort(np.random.default_rng(seed).permutation(len(states))[: max(_ROWS, self._inputs)])
        rows = some[_sample(labels[some])]
        states = [states[row] for row in rows]
        self._labels = np.unique(labels[rows], return_inverse=True)[1]
        self._weight = min(self._inputs / len(rows), 1)
        self._pools = [
            Pool(Grammar(at, listings[at], table, lists.sources[at].placing), table)
            for at, table in enumerate(lists(states))
        ]
        # If a list is given twice, the first is as the robot sees it.
        seen = {
            source.place: pool for source, pool in zip(lists.sources[::-1], self._pools[::-1], strict=True)
        }
        self._around = [pool.term(*one) for pool in seen.values() for one in pool.grammar.around()]
        grouped = {int(at) for source in lists.sources for at in source.members.ravel()}
        plain = [x for at, x in enumerate(numbers(states).T) if at not in grouped]
        self._plain = [x for x in plain if x.min() < x.max()]
        self._given = self._read(self._around)
        self._guesses: dict[frozenset[Term], _Guess] = {}

    def terms(self) -> tuple[Term, ...]:
        """Return the best terms, and those that a model gets in any case."""
        chosen = [*(self._best().terms if self._labels.any() else ()), *self._around]
        located = {self._sources[term.selection.source].place for term in chosen if term.read >= 0}
        lanes = any(term.read >= 0 and term.selection.tests for term in self._around)
        for source, pool in zip(self._sources, self._pools, strict=True):
            if source.place >= 0 and ((self._inputs < _OPEN_MIND and not lanes) or not chosen):
                chosen += _nearest(pool)
            # A list that has not mattered yet must still be able to make a state unfamiliar.
            elif source.place >= 0 and source.place not in located:
                chosen += [pool.term(pool.grammar.nearest, read) for read in (ANY, pool.grammar.distance)]
        return tuple(dict.fromkeys(chosen))

    def plainest(self) -> list[Term]:
        """Return the terms that take the fewest words, whatever they explain."""
        grammars = [pool.grammar for pool in self._pools]
        return [Term(one, read) for own in grammars for one in own.plainest() for read in (ANY, *own.varying)]

    def _best(self) -> _Guess:
        best = self._judged([term for pool in self._pools for term in _nearest(pool)])
        for source, pool in enumerate(self._pools):
            others = [term for term in best.terms if term.selection.source != source]
            for opening in pool.grammar.openings():
                best = self._better(best, [*others, *self._usual(opening, pool.grammar.distance)])
        best = self._revised(best)
        for _ in range(_ROUNDS):
            start = best
            for term in self._additions(best):
                new = self._usual([term.selection], term.read)
                has_room = len(_selections(best.terms)) < _SELECTIONS
                added = [[*best.terms, *new]] if has_room else []
                best = self._better(
                    best, *added, [*best.without(self._most_alike(best, term.selection)), *new]
                )
            if best is start:
                break
            best = self._revised(best)
        return best

    def _revised(self, guess: _Guess) -> _Guess:
        """Return a guess in which each selection has been dropped, or replaced for as long as that helps."""
        for selection in _selections(guess.terms):
            for _ in range(_ROUNDS):
                if selection not in (old := _selections(guess.terms)):
                    break
                others = guess.without(selection)
                guess = self._better(
                    guess, others, *([*others, *new] for new in self._rivals(guess, selection))
                )
                if not (new := [one for one in _selections(guess.terms) if one not in old]):
                    break
                selection = new[0]
        return guess

    def _better(self, guess: _Guess, *tries: Sequence[Term]) -> _Guess:
        tried = list(map(self._judged, tries))
        tried += [
            self._judged(self._relevant_terms(one)) for one in tried if one.score > guess.score - _PROMISING
        ]
        return max((guess, *tried), key=lambda one: one.score)

    def _relevant_terms(self, guess: _Guess) -> list[Term]:
        *relevance, of_nothing = guess.committee.relevance
        least = of_nothing + _IDLE / (len(self._labels) + _OPEN_MIND)
        return [term for term, own in zip(guess.terms, relevance, strict=False) if own > least]

    def _judged(self, terms: Sequence[Term]) -> _Guess:
        if (key := frozenset(terms)) not in self._guesses:
            terms = tuple(dict.fromkeys(terms))
            points = self._points(terms)
            count = self._labels.max() + 1
            grid = find_grid([*terms, *[None] * len(self._plain), *self._around], self._sources)
            committee, evidence = fit_committee(
                points, self._labels, np.zeros(points.shape[1]), count, _JUDGES, self._seed, True, grid=grid
            )
            self._guesses[key] = _Guess(terms, committee, self._weight * evidence - self._price(terms))
        return self._guesses[key]

    def _price(self, terms: Sequence[Term]) -> float:
        price = sum(self._pools[term.selection.source].grammar.reading(term.read) for term in terms)
        paid: list[set[tuple[int, float]]] = [set() for _ in self._pools]
        for selection in _selections(terms):
            price += self._pools[selection.source].grammar.price(selection, paid[selection.source])
            paid[selection.source] |= set(map(likeness, selection.tests))
        return price

    def _read(self, terms: Sequence[Term]) -> list[Array]:
        return [self._pools[term.selection.source].values(term) for term in terms]

    def _points(self, terms: Sequence[Term]) -> Array:
        """Return the columns that a committee is fitted to.

        The last is all zeros, to show what no relevance looks like.
        """
        return np.column_stack([*self._read(terms), *self._plain, *self._given, np.zeros(len(self._labels))])

    def _usual(self, selections: Sequence[Selection], read: int) -> list[Term]:
        """Return the terms that read an attribute of each selected object and, as a person would, also where it is."""
        pool = self._pools[selections[0].source]
        reads = (ANY, *pool.grammar.placing, read) if read >= 0 else (read,)
        return [pool.term(selection, one) for selection in selections for one in reads]

    def _most_alike(self, guess: _Guess, new: Selection) -> Selection | None:
        own = [one for one in _selections(guess.terms) if one.source == new.source and one != new]
        return max(own, key=lambda one: self._pools[new.source].agreement(new, one), default=None)

    def _additions(self, guess: _Guess) -> list[Term]:
        """Return terms that tell some lessons apart better than any column that a guess has."""
        labels = self._labels
        used = _selections(guess.terms)
        bins = np.array([edges(np.sort(x)).searchsorted(x) for x in self._points(guess.terms).T])
        common = np.argsort(-np.bincount(labels), kind="stable")[:_PAIRED]
        pairs = [np.flatnonzero(np.isin(labels, pair)) for pair in combinations(common, 2)]
        groups = [*islice(mixed_nodes(bins, labels), _NODES), *pairs]
        to_beat = [gains(bins[:, rows], labels[rows]).max() for rows in groups]
        scored = [
            (score - old, term)
            for pool in self._pools
            for (score, term), old in zip(pool.splitting(groups, labels, used), to_beat, strict=True)
            if term not in guess.terms
        ]
        return list(dict.fromkeys(term for _, term in sorted(scored, key=lambda one: -one[0])))[:_PROPOSALS]

    def _rivals(self, guess: _Guess, selection: Selection) -> list[list[Term]]:
        """Return the terms of some selections that might replace one.

        The committee says how well each object would explain each lesson, and that scores every selection.
        """
        pool = self._pools[selection.source]
        own = [term for term in guess.terms if term.selection == selection]
        lead = max(own, key=lambda term: term.read)
        every = np.arange(len(self._labels))
        points = self._points(guess.terms)
        fits = []
        for outcome in range(pool.none + 1):
            for term in own:
                if (term.read == COUNT) == (lead.read == COUNT):
                    points[:, guess.terms.index(term)] = pool.values(term, np.full(len(every), outcome))
            fits.append(np.log(guess.committee(points)[every, self._labels] + SLIP))
        rivals = pool.rivals(lead, self._weight * np.array(fits), _selections(guess.without(selection)))
        return [[new for term in own for new in self._usual([rival], term.read)] for rival in rivals]


def _selections(terms: Iterable[Term]) -> list[Selection]:
    return list(dict.fromkeys(term.selection for term in terms))


def _nearest(pool: Pool) -> list[Term]:
    """Return the terms that read each of the nearest object's own attributes."""
    return [pool.term(pool.grammar.nearest, read) for read in (ANY, *range(pool.grammar.distance))]


def _sample(labels: Array) -> Array:
    """Return the rows of the newest lessons, with as many of each rare action as there is room for."""
    seen: Counter[int] = Counter()
    ranks = []
    for label in labels[::-1].tolist():
        ranks.append(seen[label])
        seen[label] += 1
    return np.sort(len(labels) - 1 - np.argsort(ranks, kind="stable")[:_ROWS])
