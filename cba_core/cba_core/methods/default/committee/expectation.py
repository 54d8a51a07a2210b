"""What sort of rule the trees expect: one small rule, or a large one that has a part for each category.

A large rule that is half learned looks like chance. Trees that expect a small one then give up, and doubt every state.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from cba_core.task.feature import Feature

SLIP = 0.03  # the chance that a label is wrong
VAGUE = 0.05  # the chance that a leaf is a place where the teacher does now this and now that
_LESSONS_A_CATEGORY = 12  # fewer could not show a rule for each


@dataclass(frozen=True)
class Expectation:
    """Holds the priors that differ between a small rule and a large one."""

    cases: tuple[int, ...] = ()  # the columns whose categories may each have a rule of their own
    # Questions crowd around a threshold and narrow its gap. A gap counts as at least this share of its column's span.
    least_gap: float = 0.0
    vague: float = VAGUE  # when predicting; the evidence always allows for a vague teacher
    # The search misses some of the trees' evidence, so a lead that they have all the same may count in full.
    trusts_lead: bool = False


SMALL_RULE = Expectation()


def expectation(columns: Sequence[Feature], lessons: int) -> Expectation:
    """Expect a large rule if some column has more than two categories, and there are enough lessons for each."""
    cases = tuple(at for at, one in enumerate(columns) if 2 < len(one.codes) <= lessons / _LESSONS_A_CATEGORY)
    return Expectation(cases, least_gap=0.1, vague=1e-12, trusts_lead=True) if cases else SMALL_RULE
