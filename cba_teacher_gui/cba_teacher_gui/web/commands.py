"""What a page may ask for, and the check of what it sends."""

from __future__ import annotations

import json
from typing import Any

from cba_core.errors import InputError, unknown

TEXT_LENGTH = 512
FIELDS: dict[str, dict[str, type]] = {
    **{verb: {"id": str, "action": str} for verb in ("demonstrate", "correct", "relabel")},
    **{verb: {"epoch": int} for verb in ("release", "pause", "resume", "new_episode")},
    "undo": {"id": str},
    "stop_all": {},
    "configure": {"robot": str, "key": str, "value": str},
    "history": {"robot": str},
    "demonstrations": {"filter": str},
}


def parse(data: str | bytes) -> dict[str, Any]:
    try:
        command = json.loads(data)
    except (ValueError, RecursionError):
        command = None
    if not isinstance(command, dict) or type(command.get("number")) is not int:
        raise InputError("expected a JSON object with a whole 'number'")
    return command


def check(verb: object, fields: dict[str, Any]) -> str:
    if not isinstance(verb, str) or verb not in FIELDS:
        raise InputError(unknown("verb", verb, FIELDS))
    for name, value in fields.items():
        kind = FIELDS[verb].get(name)
        if kind is None:
            raise InputError(unknown("field", name, FIELDS[verb]))
        # A value that does not fit its ROS field can abort the process.
        if kind is int and not (type(value) is int and 0 <= value < 2**64):
            raise InputError(f"{name}: expected a whole number, not negative")
        if kind is str and not (isinstance(value, str) and len(value) <= TEXT_LENGTH and value.isprintable()):
            raise InputError(f"{name}: expected printable text of at most {TEXT_LENGTH} characters")
    return verb
