"""A feature that is worked out, and not sensed."""

from collections.abc import Sequence
from dataclasses import dataclass

from cba_core.enums import StepOutcome
from cba_core.errors import InputError, unknown
from cba_core.kinds.values import Word

EXPRESSION = "expression"
# The last four are short for expressions with the functions of the same names.
MEMORIES = (EXPRESSION, "last_action", "last_outcome", "change", "since")
OPERATIONS = ("count", "any", "full", "min", "max", "teammates", *MEMORIES)
NOTHING_YET = "none"
OUTCOMES = (
    NOTHING_YET,
    *(str(one) for one in StepOutcome if one not in (StepOutcome.PENDING, StepOutcome.REFUSED)),
)


@dataclass(frozen=True)
class Computed:
    """A value worked out from one shared feature of the live teammates, or from the robot's own past.

    `count`, `any` and `full` look at teammates whose value is `equals` (by default, not zero); `full` is 1
    when the count has reached the feature's capacity. `min` and `max` give `default` with no teammate.
    `teammates` is a list of objects, whose attributes are the shared features of the same names.
    `expression` is the value of the expression in `of`, which may remember. `change` is since the last action began.
    `since` is the seconds since the robot's own value was `equals`, or `above` and `below` those bounds
    (by default, seen, or else not zero).
    """

    op: str
    of: str = ""
    equals: Word | None = None
    default: float = 0.0
    above: float | None = None
    below: float | None = None

    @property
    def remembers(self) -> bool:
        return self.op in MEMORIES

    def check(self, high: float | None, capacity: int | None) -> None:
        """Against what its feature declares."""
        if self.op not in OPERATIONS:
            raise InputError(unknown("op", self.op, OPERATIONS))
        if bool(self.of) == self.op.startswith(("last_", "teammates")):
            raise InputError(f"op {self.op!r} {'takes no' if self.of else 'needs'} 'of'")
        if self.op != "since" and (self.above, self.below) != (None, None):
            raise InputError("'above' and 'below' are for op 'since'")
        if self.op == "since" and high is None:
            raise InputError("op 'since' needs a 'high', which is its value after longer, or never")
        if self.op == "full" and capacity is None:
            raise InputError("op 'full' needs a capacity")

    def over(self, values: Sequence[float], wanted: Word | None, capacity: int | None) -> float:
        """Return its value, given the teammates' values. `wanted` is `equals` as a state holds it."""
        if self.op in ("min", "max"):
            return float((min if self.op == "min" else max)(values, default=self.default))
        count = len(values) - values.count(0) if wanted is None else values.count(wanted)
        return float(count if self.op == "count" else count >= (1 if self.op == "any" else capacity or 0))
