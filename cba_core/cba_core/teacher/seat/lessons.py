"""The list of demonstrations that a seat can search, relabel and delete."""

from typing import Any

from cba_core.errors import InputError
from cba_core.methods.stated.fitted import overruling
from cba_core.storage.entries.lessons import Correction, Label
from cba_core.task import Task
from cba_core.teacher.seat import wording
from cba_core.teacher.seat.search import Search
from cba_core.teacher.seat.surroundings import surroundings
from cba_core.teacher.seat.tabs import LISTED
from cba_core.teacher.seat.view import View
from cba_core.vision.picture import Picture

_READINGS = 12  # in a row of the list, where those that are searched for come first


def pictures_of(task: Task, entry: Label) -> dict[str, Picture]:
    """Return a lesson's pictures, by the names under which a page fetches them."""
    shown = (
        Picture(uri)
        for f, value in zip(task.features, entry.state, strict=False)
        if (uri := f.picture(value))
    )
    return {str(picture.digest): picture for picture in shown}


def _readings(task: Task, entry: Label) -> dict[str, list[str]]:
    """Return the title and the text of each reading that is no picture, by the feature's name."""
    values = zip(task.features, entry.state, strict=False)
    return {f.name: [f.title, f.describe(value)] for f, value in values if not f.picture(value)}


def _overruled(view: View, entry: Label) -> str:
    task = view.log.told(view.tasks[entry.policy])
    rule = overruling(task, entry.state, entry.action)
    return f"A rule overrules this lesson. {task.words.of(rule)}" if rule else ""


def opened(view: View, entry: Label, scene: str) -> dict[str, Any]:
    """Return a lesson as it was given."""
    task = view.tasks[entry.policy]
    who = wording.teachers(view.log, entry)
    given = f"{entry.robot} at {wording.clock(entry.time)}: {task.describe(entry.action)}"
    caption = f"#{view.log.numbers[entry.ref]} · {given}"
    return {
        "id": entry.ref,
        "robot": entry.robot,
        "action": task.describe(entry.action),
        "choice": entry.action if task.parameters else "",
        "can_point": task.points_at_things,
        "caption": f"{caption} ({who})" if who else caption,
        "overruled": _overruled(view, entry),
        "scene": scene,
        "surroundings": surroundings(task, entry.state, {}),
        "pictures": list(pictures_of(task, entry)),
        "readings": list(_readings(task, entry).values()),
    }


def listing(view: View, search: str, most: int = LISTED) -> dict[str, Any]:
    """Return the newest demonstrations that match every part of `search`."""
    conflicts = set(view.fleet.conflicts)
    entries = [entry for entry in view.log.standing() if entry.policy in view.tasks]
    try:
        wanted = Search(view, search)
    except InputError as error:
        return {"found": str(error), "refused": True, "search": search, "more": False, "rows": []}

    def row(entry: Label) -> dict[str, Any]:
        task = view.tasks[entry.policy]
        plain = [action for action in task.actions if action not in task.parameters]
        readings = _readings(task, entry)
        names = sorted(readings, key=lambda name: name not in wanted.features)
        return {
            "id": entry.ref,
            "number": view.log.numbers[entry.ref],
            "time": wording.clock(entry.time),
            "robot": f"{entry.robot} (correction)" if isinstance(entry, Correction) else entry.robot,
            "teacher": wording.teachers(view.log, entry),
            "action": entry.action,
            # Other values are typed in the open lesson.
            "actions": [[one, task.action(one).name] for one in dict.fromkeys([*plain, entry.action])],
            "values": "" if entry.action in plain else task.describe(entry.action),
            "readings": [readings[name] for name in names[:_READINGS]],
            "unlisted": len(names[_READINGS:]),
            "pictures": list(pictures_of(task, entry)),
            "conflict": entry.ref in conflicts,
            "overruled": _overruled(view, entry),
        }

    found = [entry for entry in reversed(entries) if wanted.finds(entry)]
    cut = f"newest {most} of " if len(found) > most else ""
    count = f"{len(found)} found in {len(entries)}" if len(found) < len(entries) else f"{len(entries)} in all"
    return {
        "found": cut + count,
        "refused": False,
        "search": search,
        "more": bool(cut),
        "rows": [row(entry) for entry in found[:most]],
    }
