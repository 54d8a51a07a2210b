"""The table of what a policy has learned, for `cba explain` and for reports."""

from collections.abc import Mapping, Sequence

from cba_core.explain.session import Explanation, summary
from cba_core.terminal.sheet import Sheet

_MOST_SUSPECTS = 20


def rules_sheet(explained: Mapping[str, Explanation]) -> Sheet:
    """Return the table of each policy's rules, with a note on their fidelity and on doubtful lessons."""
    summarised = summary(explained)
    note = " ".join([summarised["match"], *summarised["notes"], *_doubts(summarised["suspects"])])
    return Sheet("What it has learned", ["Rule"], [[rule] for rule in summarised["rules"]], note)


def _doubts(rows: Sequence[int]) -> list[str]:
    if not rows:
        return []
    listed = ", ".join(map(str, rows[:_MOST_SUSPECTS]))
    told = [
        f"The other lessons suggest another answer in these rows of cba export, the most doubtful first: {listed}."
    ]
    if len(rows) > _MOST_SUSPECTS:
        told.append(f"Those are {_MOST_SUSPECTS} of {len(rows):,}, and cba explain --json lists them all.")
    return told
