"""When episodes show that a policy's success is above a target, however often one looks.

Two bettors stake on each episode at odds that are fair at the target (Waudby-Smith and Ramdas, 2023). If the
true success is no higher, their wealth ever grows by 1 / risk with a chance of at most that risk.
"""

import math
from bisect import bisect_left
from collections.abc import Sequence

import numpy as np

RISK = 0.05  # that any of a session's tests passes a policy which is below its target
# The bold one passes a flawless policy soon, and the careful one a policy that fails now and then.
_STAKES, _PURSES = np.array([0.97, 0.6]), np.array([0.85, 0.15])
# Of the risk: the first test in the background, the first with the session's own robots, and their later ones.
_FIRST, _LATER_LIVE = 0.019, 0.009
_LATER_BACKGROUND = RISK - 2 * _FIRST - _LATER_LIVE


def share_of_risk(spent: int, background: bool) -> float:
    """Return a test's risk after `spent` of its kind have used up theirs, which one does only by losing wealth."""
    if not spent:
        return _FIRST
    # Many tests run in the background while a policy is young, so these shares fall more slowly.
    return (
        _LATER_BACKGROUND * 10 / (spent + 9) / (spent + 10)
        if background
        else _LATER_LIVE / spent / (spent + 1)
    )


def wealth(scores: Sequence[float], target: float, flawless: int = 0) -> float:
    """Return the logarithm of the wealth after the scores and then as many `flawless` ones."""
    gains = np.log1p(_STAKES[:, None] * (np.clip(scores, 0, 1) / target - 1)).sum(axis=1)
    gains += flawless * np.log1p(_STAKES * (1 / target - 1))
    return float(np.logaddexp.reduce(gains + np.log(_PURSES)))


def still_needed(scores: Sequence[float], target: float, risk: float) -> int:
    """Return how many more scores it takes, if they are all flawless."""
    return bisect_left(range(2**17), -math.log(risk), key=lambda more: wealth(scores, target, more))


def lower_bound(scores: Sequence[float], risk: float) -> float:
    """Return the highest target, in thousandths, that the scores would have passed."""
    return bisect_left(range(1, 1000), math.log(risk), key=lambda at: -wealth(scores, at / 1000)) / 1000
