"""The list of demonstrations that a seat can search, relabel and delete."""

from collections.abc import Sequence
from typing import Any

from cba_core.records import Entry
from cba_core.teacher.seat import wording
from cba_core.teacher.seat.view import View

LISTED = 200


def listing(view: View, entries: Sequence[Entry], search: str) -> dict[str, Any]:
    """The newest entries that have every word of `search` in their robot, action or kind."""
    conflicts, words = set(view.fleet.conflicts), search.casefold().split()

    def matches(entry: Entry) -> bool:
        text = f"{entry.robot} {entry.action} {entry.kind} {'conflict' if entry.ref in conflicts else ''}"
        return entry.policy in view.tasks and all(word in text.casefold() for word in words)

    def row(entry: Entry) -> dict[str, Any]:
        task = view.tasks[entry.policy]
        readings = zip(task.names, wording.readings(task, entry.state), strict=False)
        return {
            "id": entry.ref,
            "time": wording.clock(entry.time),
            "robot": entry.robot + " (correction)" * (entry.kind == "correction"),
            "action": entry.action,
            "actions": task.actions,
            "state": " · ".join(map(" ".join, readings)),
            "conflict": entry.ref in conflicts,
        }

    found = [entry for entry in reversed(entries) if matches(entry)]
    cut = f"newest {LISTED} of " * (len(found) > LISTED)
    count = f"{len(found)} found in {len(entries)}" if len(found) < len(entries) else f"{len(entries)} in all"
    return {"found": cut + count, "rows": [row(entry) for entry in found[:LISTED]]}
