"""The papers' experiments, each by its paper's method and rules. A module for each domain."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from cba_experiments.reports.page import Section

# Who teaches what. The first is the reading of each paper that was fixed before any result was seen.
SCRIPT, PERSON, DEFAULT = ARMS = ("scripted teacher", "modelled person", "default, scripted teacher")
Verdict = tuple[str, bool]  # what was measured, and whether the finding holds
# The papers' curves are not in their text, so only the values that it states are drawn.
PUBLISHED: dict[str, Any] = {"color": "black", "marker": "*", "markersize": 9, "linestyle": "", "zorder": 3}


@dataclass(frozen=True)
class Finding:
    claim: str
    published: str
    measured: str
    holds: bool
    others: Mapping[str, Verdict]  # by reading or arm

    @classmethod
    def of(
        cls, claim: str, published: str, judge: Callable[[str], Verdict], readings: Sequence[str] = ()
    ) -> "Finding":
        return cls(claim, published, *judge(SCRIPT), {arm: judge(arm) for arm in (*readings, *ARMS[1:])})


Outcome = tuple[Section, list[Finding]]
