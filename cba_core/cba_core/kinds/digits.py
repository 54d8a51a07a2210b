"""Writes numbers as text: in full for a file or a message, and with enough digits for a person."""

import math

_DIGITS = 15  # All that a float holds for certain, which leaves out the noise of arithmetic.


def in_full(number: float) -> str:
    """Return a number with every digit that it has."""
    return f"{number + 0.0:.{_DIGITS}g}"


def rounded(number: float, digits: int, step: float = 0.0) -> str:
    """Return a number with its whole part, at least `digits` digits, and enough to show a `step`."""
    if not number or not math.isfinite(number):
        return in_full(number)
    decimals = max(digits - 1 - math.floor(math.log10(abs(number))), 0)
    if step:
        decimals = max(decimals, math.ceil(-math.log10(step) - 1e-9))
    return in_full(round(number, decimals))
