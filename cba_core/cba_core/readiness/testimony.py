"""Holds a frozen policy's verdict against the session that is to run it."""

from collections.abc import Mapping
from typing import Any

from cba_core.config.session import Session
from cba_core.errors import InputError
from cba_core.readiness.ledger import BACKGROUND
from cba_core.readiness.subject import BODIES, METHOD, WORLD, changed, subject_of


def check_code(tested: Mapping[str, Any] | None, session: Session) -> None:
    """A ready policy acts on close calls, which only the code that was tested has earned."""
    now = subject_of(session)
    for name, digest in tested["subject"][METHOD].items() if tested else ():
        if name in now.code and now.parts[METHOD].get(name, digest) != digest:
            raise InputError(f"{name} has changed since this policy was tested; test and freeze it again")


def reach(tested: Mapping[str, Any] | None, session: Session) -> str:
    """What the verdict says of these robots."""
    if not tested:
        return "This file holds no test of its policy."
    now, then = subject_of(session).parts, tested["subject"]
    if tested["source"] == BACKGROUND and any(robot.body == "hardware" for robot in session.robots):
        return f"{tested['summary']} That says nothing of real robots."
    parts = [WORLD] if tested["source"] == BACKGROUND else [WORLD, BODIES]
    if differ := [name for part in parts for name in changed(then[part], now[part])]:
        return f"This policy passed its test, but not with this session: {' and '.join(differ)} changed."
    return str(tested["summary"])
