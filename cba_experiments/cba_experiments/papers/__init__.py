"""The papers' experiments, each by the method that its paper used. A module for each domain."""

from dataclasses import dataclass

from cba_experiments.reports.page import Section


@dataclass(frozen=True)
class Finding:
    claim: str
    published: str
    measured: str
    holds: bool


Outcome = tuple[Section, list[Finding]]
