"""The table of what a policy has learned, for `cba explain` and for reports."""

from collections.abc import Mapping

from cba_core.explain.session import Explanation, summary
from cba_core.terminal.sheet import Sheet, share

_MOST_SUSPECTS = 20


def rules_sheet(explained: Mapping[str, Explanation]) -> Sheet:
    """Return the table of each policy's rules, with a note on their fidelity and on doubtful lessons."""
    summarised = summary(explained)
    note = " ".join(
        [
            "The first rule that fits decides.",
            f"They match {share(summarised['fidelity'])} of its decisions in {summarised['fidelity_on']}.",
            *summarised["notes"],
        ]
    )
    if summarised["suspects"]:
        note += (
            f" Doubtful rows of cba export: {', '.join(map(str, summarised['suspects'][:_MOST_SUSPECTS]))}."
        )
    return Sheet("What it has learned", ["Rule"], [[rule] for rule in summarised["rules"]], note)
