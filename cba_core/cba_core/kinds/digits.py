"""Writes numbers as text: in full for a file or a message, and with enough digits for a person."""

import math
from decimal import Decimal

_DIGITS = 15  # All that a float holds for certain, which leaves out the noise of arithmetic.
_FINEST = 6  # decimals, unless a step asks for more. What is smaller is noise to a person.


def in_full(number: float) -> str:
    """Return a number with every digit that it has."""
    return f"{number + 0.0:.{_DIGITS}g}"


def rounded(number: float, digits: int, step: float = 0.0) -> str:
    """Return a number with its whole part, at least `digits` digits, and enough to show a `step`.

    It has no exponent, and one that is far below the step is 0.
    """
    if not number or not math.isfinite(number):
        return in_full(number)
    decimals = max(digits - 1 - math.floor(math.log10(abs(number))), 0)
    needed = max(math.ceil(-math.log10(step) - 1e-9), 0) if step else 0
    finest = needed + digits if step else _FINEST
    return f"{Decimal(in_full(round(number, max(min(decimals, finest), needed)))):f}"
