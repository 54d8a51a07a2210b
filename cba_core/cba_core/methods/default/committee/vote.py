"""Each pair of actions holds a duel, in which a member counts by how likely it makes the teacher's labels.

No member wins everywhere: trees learn thresholds fast and slanted boundaries slowly, and lines the opposite.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax, xlogy

from cba_core.arrays import Array
from cba_core.methods.default.committee.bases import BASES
from cba_core.methods.default.committee.derived import Derived
from cba_core.methods.default.committee.expectation import SMALL_RULE, Expectation
from cba_core.methods.default.committee.fitted import Committee, Vote, standardised
from cba_core.methods.default.committee.forest import Forest
from cba_core.methods.default.committee.moves import fit_moves, with_exceptions
from cba_core.methods.default.committee.probit import fit_boundaries
from cba_core.methods.grid import Grid

# To bound the time of a fit, trees alone decide all but the closest duels, and those learn from a sample.
_MOST_DUELS, _MOST_ROWS = 21, 2000
_OWN_EVIDENCE = 0.7  # how much a member's evidence in one duel counts, beside that in all of them
_FEW_ACTIONS = 5  # up to which the duels show all that the trees cost
_SAMPLED = 0.7  # evidence grows with this power of the examples, since later ones surprise less
_SPREADS = 4  # a declared range holds about this many spreads
_MOST_WIDER = 10  # times, that a declared range may widen a spread
_OPEN_MIND = 30  # how many examples the belief that all features matter counts for
_NEEDED = 2.0  # nats that an unlikely column must explain before the other members get it
# The search misses much of the trees' evidence once they must explain more than this many nats. From there on
# all evidence counts for less and less, or one member would silence the others by chance.
_SURE_AT = 40.0
_SILENT = 0.01  # a member with less say in every duel is not asked


def fit_committee(
    points: Array,
    labels: Array,
    ranges: Array,
    count: int,
    members: Sequence[str],
    seed: int,
    derive: bool,
    priors: Array | None = None,
    expected: Expectation = SMALL_RULE,
    grid: Grid | None = None,
) -> tuple[Committee, float]:
    """Fit a committee. Return it, and the log likelihood of the labels under its best member.

    The labels are below `count`. `ranges` has the width of each column's declared range, or 0.

    A column whose prior is under 1 is that much less likely to matter, and takes part only where the trees need it.

    On a `grid`, scores for its moves take the place of the duels if they make the labels likelier.
    """
    shown, labels = np.unique(labels, return_inverse=True)
    priors = np.ones(points.shape[1]) if priors is None else priors
    usual = priors == 1
    relevance = usual / usual.sum()
    if len(shown) == 1:
        return Committee(count, shown, None, relevance), 0.0

    derived = Derived(points, labels, derive, priors)
    forest = Forest(derived.columns(points), labels, derived.chances, seed, expected)
    useful = forest.usefulness @ derived.sources + 1e-9
    useful[~usual & (useful < _NEEDED)] = 0
    relevance += (useful / useful.sum() - relevance) * len(points) / (len(points) + _OPEN_MIND)

    # A feature that has shown only noise so far must not be blown up, if its range says so.
    spread = np.clip(ranges / _SPREADS, points.std(axis=0), _MOST_WIDER * points.std(axis=0))
    centre = points.mean(axis=0)
    spread = np.where(np.ptp(points, axis=0) > 1e-12, spread, np.inf)
    scaled = standardised(points, centre, spread)
    first, second = _closest_pairs(forest.confusion)
    rows, sides = _contestants(labels, first, second)
    others = [fit_boundaries(BASES[m](scaled, relevance), scaled, rows, sides) for m in members if m in BASES]

    merits = _scores(forest, [evidence for _, evidence in others], labels, (first, second), sides)
    tempered = merits / max(1, -forest.evidence / _SURE_AT) ** 2
    if "trees" not in members:
        tempered[0] = -np.inf
    elif expected.trusts_lead:
        tempered = np.minimum(tempered - tempered[0], merits - merits[0])
    says = softmax(tempered, axis=0)[..., None]
    heard = [index for index in range(1, len(says)) if says[index].max() > _SILENT]
    boundaries = tuple(others[index - 1][0] for index in heard)
    vote = Vote(derived.columns, forest.average, centre, spread, boundaries, first, second, says[[0, *heard]])
    # Each example is in several duels, so their evidence is scaled to what there is to explain.
    scale = _surprise(np.bincount(labels)[None]) / _surprise(
        np.stack([sides > 0, sides < 0], axis=1).sum(axis=2)
    )
    evidence = max([forest.evidence, *(scale * x.sum() for _, x in others)])
    scores, of_scores = fit_moves(grid, points, labels, usual, seed) if grid else (None, -np.inf)
    if not scores or of_scores < evidence:
        return Committee(count, shown, vote, relevance), evidence
    on_grid, exceptions = with_exceptions(scores, points, labels, derived, seed)
    used = exceptions.usefulness @ derived.sources > _NEEDED
    used[[*scores.grid.objects.ravel(), *scores.switches]] = True
    return Committee(count, shown, on_grid, used / used.sum()), of_scores + exceptions.gain


def _surprise(counts: Array) -> float:
    """Return the nats of some sets of labels, each given as its count of every label."""
    return float(-xlogy(counts, counts / counts.sum(axis=1, keepdims=True)).sum())


def _scores(
    forest: Forest, of_others: Sequence[Array], labels: Array, pairs: tuple[Array, Array], sides: Array
) -> Array:
    """Return, for the trees and then each other member, the logarithm of its say in each duel."""
    # The trees have explained all of a pair's examples, and the others only a sample.
    counts = np.bincount(labels)
    shrink = (np.count_nonzero(sides, axis=1) / (counts[pairs[0]] + counts[pairs[1]])) ** _SAMPLED
    evidence = np.array([forest.evidence_between(*pairs) * shrink, *of_others])
    rivals = len(counts) - 1
    overall = evidence.sum(axis=1, keepdims=True) / rivals
    # Among many actions most pairs cost the trees nothing, however large they are. So their size counts too.
    whole = forest.evidence * shrink.sum() / rivals**2
    overall[0] += max(1 - _FEW_ACTIONS / len(counts), 0) / 2 * (whole - overall[0])
    return _OWN_EVIDENCE * evidence + overall


def _closest_pairs(confusion: Array) -> tuple[Array, Array]:
    first, second = np.triu_indices(len(confusion), 1)
    closest = np.argsort(-confusion[first, second], kind="stable")[:_MOST_DUELS]
    return first[closest], second[closest]


def _contestants(labels: Array, first: Array, second: Array) -> tuple[Array, Array]:
    """Return, for each pair, the rows of its examples and the side that each is on, padded with side 0."""
    most = _MOST_ROWS // max(len(first), 4) // 2
    samples = []
    for label in range(labels.max() + 1):
        own = np.flatnonzero(labels == label)
        samples.append(own[np.linspace(len(own) - 1, 0, min(len(own), most)).round().astype(int)])
    width = max(len(samples[a]) + len(samples[b]) for a, b in zip(first, second, strict=True))
    rows = np.zeros((len(first), width), dtype=int)
    sides = np.zeros((len(first), width))
    for pair, (a, b) in enumerate(zip(first, second, strict=True)):
        both = np.concatenate([samples[a], samples[b]])
        rows[pair, : len(both)], sides[pair, : len(both)] = both, np.where(labels[both] == a, 1, -1)
    return rows, sides
