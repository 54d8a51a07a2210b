"""Where two policies differ."""

from collections import defaultdict
from collections.abc import Sequence

from cba_core.frozen import Change
from cba_core.terminal.sheet import Sheet


def changes_sheet(changes: Sequence[Change]) -> Sheet:
    kinds = defaultdict(list)
    for change in changes:
        kinds[change.policy, _said(*change.before), _said(*change.after)].append(change)
    rows = [
        [
            *kind,
            str(len(alike)),
            ", ".join(f"{name} {_short(value)}" for name, value in alike[0].state.items()),
        ]
        for kind, alike in sorted(kinds.items(), key=lambda item: -len(item[1]))
    ]
    return Sheet("Decisions that differ", ["Policy", "Before", "Now", "States", "For example"], rows)


def _said(action: str | None, ask: bool) -> str:
    return f"unsure ({action})" if ask else str(action)


def _short(value: object) -> str:
    return f"{value:.4g}" if isinstance(value, float) else str(value)
