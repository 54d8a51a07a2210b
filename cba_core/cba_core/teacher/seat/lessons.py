"""The list of demonstrations that a seat can search, relabel and delete."""

from typing import Any

from cba_core.errors import InputError
from cba_core.storage.entries.lessons import Correction, Label
from cba_core.task import Task
from cba_core.teacher.seat import wording
from cba_core.teacher.seat.search import filters
from cba_core.teacher.seat.tabs import LISTED
from cba_core.teacher.seat.view import View
from cba_core.vision.picture import Picture


def pictures_of(task: Task, entry: Label) -> dict[str, Picture]:
    """Return a lesson's pictures, by the names under which a page fetches them."""
    shown = (
        Picture(uri)
        for f, value in zip(task.features, entry.state, strict=False)
        if (uri := f.picture(value))
    )
    return {str(picture.digest): picture for picture in shown}


def teachers(view: View, entry: Label) -> str:
    other = view.log.relabeller(entry)
    return ", ".join(filter(None, [entry.teacher, other and f"relabelled by {other}"]))


def opened(view: View, entry: Label, scene: str) -> dict[str, Any]:
    """Return a lesson as it was given."""
    task = view.tasks[entry.policy]
    who = teachers(view, entry)
    caption = f"{entry.robot} at {wording.clock(entry.time)}: {task.describe(entry.action)}"
    readings = zip(task.features, entry.state, strict=False)
    return {
        "id": entry.ref,
        "robot": entry.robot,
        "action": task.describe(entry.action),
        "choice": entry.action if task.parameters else "",
        "can_point": task.points_at_things,
        "caption": f"{caption} ({who})" if who else caption,
        "scene": scene,
        "pictures": list(pictures_of(task, entry)),
        "readings": [[f.title, f.describe(value)] for f, value in readings if not f.picture(value)],
    }


def listing(view: View, search: str, most: int = LISTED) -> dict[str, Any]:
    """Return the newest demonstrations that match every word of `search`."""
    conflicts = set(view.fleet.conflicts)
    entries = view.log.standing()
    try:
        wanted = list(filters(view, search))
    except InputError as error:
        return {"found": str(error), "refused": True, "search": search, "more": False, "rows": []}

    def row(number: int, entry: Label) -> dict[str, Any]:
        task = view.tasks[entry.policy]
        plain = [action for action in task.actions if action not in task.parameters]
        return {
            "id": entry.ref,
            "time": f"#{number} · {wording.clock(entry.time)}",
            "robot": f"{entry.robot} (correction)" if isinstance(entry, Correction) else entry.robot,
            "teacher": teachers(view, entry),
            "action": entry.action,
            # Other values are typed in the open lesson.
            "actions": [[choice, task.describe(choice)] for choice in dict.fromkeys([*plain, entry.action])],
            "state": wording.state(task, entry.state),
            "pictures": list(pictures_of(task, entry)),
            "conflict": entry.ref in conflicts,
        }

    numbered = [(number, entry) for number, entry in enumerate(entries, 1) if entry.policy in view.tasks]
    found = [pair for pair in reversed(numbered) if all(test(*pair) for test in wanted)]
    cut = f"newest {most} of " if len(found) > most else ""
    count = f"{len(found)} found in {len(entries)}" if len(found) < len(entries) else f"{len(entries)} in all"
    return {
        "found": cut + count,
        "refused": False,
        "search": search,
        "more": bool(cut),
        "rows": [row(*pair) for pair in found[:most]],
    }
