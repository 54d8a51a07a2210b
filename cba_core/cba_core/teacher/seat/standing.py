"""What stays in view: the aim, how near the policy is to ready, how the last episodes went, and who is here."""

import re
from typing import Any

from cba_core.records import Ending
from cba_core.task import Task
from cba_core.teacher.seat import wording
from cba_core.teacher.seat.seat import Seat
from cba_core.teacher.seat.view import View

_RESULTS = 8


def standing(seat: Seat) -> dict[str, Any]:
    """`readiness` and `results` say in one text what `test` and `episodes` give in parts."""
    view = seat.view
    task = seat.focus.task
    frozen = bool(view.session.get("frozen"))
    test = _test(view.readiness | {"missing": [wording.FROZEN]} if frozen else view.readiness)
    others = sorted({s.teacher or "unnamed" for id, s in view.seats.items() if id != seat.focus.id})
    episodes = _episodes(view, task)
    ending = _labelled(view.session.get("ending", ""), task)
    test["failures"] = [_labelled(text, task) for text in test["failures"]]
    return {
        "goal": task.goal if task else "",
        "frozen": frozen,
        "ready": test["ready"],
        "test": test,
        "ending": ending,
        "episodes": episodes,
        "readiness": " ".join([test["summary"], *test["next"], *test["failures"][:1], ending]).strip(),
        "results": " ".join(episode["text"] for episode in episodes[:2]),
        "others": f"Also here: {', '.join(others)}." if others else "",
    }


def _test(readiness: dict[str, Any]) -> dict[str, Any]:
    ready, testing, left = (readiness.get(key) or False for key in ("ready", "testing", "left"))
    done = readiness.get("episodes", 0)
    title, _, evidence = readiness.get("summary", "").partition(": ")
    return {
        "title": title,
        "evidence": evidence[:1].upper() + evidence[1:],
        "ready": ready,
        "testing": testing,
        "summary": readiness.get("summary", ""),
        "next": list(readiness.get("missing", ())),
        "failures": list(readiness.get("failures", ())),
        "progress": done / (done + left) if testing and left else float(ready),
    }


def _labelled(text: str, task: Task | None) -> str:
    """A feature that is compared with something goes by the name that the rest of the screen gives it."""
    labels = {f.name: f"“{f.label}”" for f in task.features if f.label} if task else {}
    return re.sub(r"(?<![\w.])\w+(?= *[<>=!]=? )", lambda name: labels.get(name[0], name[0]), text)


def _episodes(view: View, task: Task | None) -> list[dict[str, Any]]:
    """Return how the last episodes ended, newest first."""
    endings = [Ending(**ending) for ending in view.session.get("endings", ())]
    return [
        {
            "number": ending.episode + 1,
            "kind": ending.kind,
            "text": _labelled(f"Episode {ending.episode + 1} {ending}.", task),
        }
        for ending in sorted(endings, key=lambda ending: -ending.episode)[:_RESULTS]
    ]
