"""The list of demonstrations that a seat can search, relabel and delete."""

import operator
import re
from collections.abc import Callable
from typing import Any

from cba_core.records import Entry
from cba_core.storage.cells import NUMBER
from cba_core.task import Task
from cba_core.teacher.seat import wording
from cba_core.teacher.seat.view import View
from cba_core.vision.picture import Picture

LISTED = 200
_COMPARISONS = {"<": operator.lt, ">": operator.gt, "=": operator.eq}
Test = Callable[[int, Entry], bool]


def _test(view: View, word: str) -> Test:
    """`#12` is a row of the export, `gap<2` compares a feature, and a robot's name means no other robot."""
    conflicts = set(view.fleet.conflicts)
    if re.fullmatch(r"#\d+", word):
        return lambda number, _: number == int(word[1:])
    if word.startswith("id:"):
        return lambda _, entry: entry.ref.casefold() == word[3:]
    if word in {robot.name.casefold() for robot in view.fleet.robots}:
        return lambda _, entry: entry.robot.casefold() == word
    if parts := re.fullmatch(r"(.+?)([<>=])(.+)", word):
        name, sign, wanted = parts.groups()

        def compares(_: int, entry: Entry) -> bool:
            named = {key.casefold(): x for key, x in view.tasks[entry.policy].named(entry.state).items()}
            if isinstance(value := named.get(name, ""), str) or not NUMBER.fullmatch(wanted):
                return sign == "=" and str(value).casefold() == wanted
            return bool(_COMPARISONS[sign](value, float(wanted.replace(",", "."))))

        return compares

    def has(_: int, e: Entry) -> bool:
        about = e.robot, e.action, e.kind, e.teacher, wording.clock(e.time), "conflict" * (e.ref in conflicts)
        return word in " ".join(about).casefold()

    return has


def pictures_of(task: Task, entry: Entry) -> dict[str, Picture]:
    """By the names under which a page fetches them."""
    shown = (
        Picture(uri)
        for f, value in zip(task.features, entry.state, strict=False)
        if (uri := f.picture(value))
    )
    return {str(picture.digest): picture for picture in shown}


def listing(view: View, search: str, most: int = LISTED) -> dict[str, Any]:
    """The newest demonstrations that match every word of `search`."""
    conflicts, entries = set(view.fleet.conflicts), view.log.standing()
    tests = [_test(view, word) for word in search.casefold().split()]

    def row(number: int, entry: Entry) -> dict[str, Any]:
        task = view.tasks[entry.policy]
        readings = zip(
            (f.label or f.name for f in task.features), wording.readings(task, entry.state), strict=False
        )
        return {
            "id": entry.ref,
            "time": f"#{number} · {wording.clock(entry.time)}",
            "robot": entry.robot + " (correction)" * (entry.kind == "correction"),
            "teacher": entry.teacher,
            "action": entry.action,
            "actions": task.actions,
            "state": " · ".join(map(": ".join, readings)),
            "pictures": list(pictures_of(task, entry)),
            "conflict": entry.ref in conflicts,
        }

    numbered = [(number, entry) for number, entry in enumerate(entries, 1) if entry.policy in view.tasks]
    found = [pair for pair in reversed(numbered) if all(test(*pair) for test in tests)]
    cut = f"newest {most} of " * (len(found) > most)
    count = f"{len(found)} found in {len(entries)}" if len(found) < len(entries) else f"{len(entries)} in all"
    return {
        "found": cut + count,
        "search": search,
        "more": bool(cut),
        "rows": [row(*pair) for pair in found[:most]],
    }
