"""Finds the session file that a user means."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cba_core.config.session import Session
from cba_core.config.session_file import load_session
from cba_core.errors import InputError, unknown

PACKAGED = Path(__file__).with_name("sessions")


def find_session(name: str) -> Path:
    """A YAML file, or the name of a packaged session."""
    packaged = {path.stem: path for path in sorted(PACKAGED.glob("*.yaml"))}
    if Path(name).is_file():
        return Path(name)
    if name in packaged:
        return packaged[name].resolve()
    if Path(name).suffix or "/" in name:
        raise InputError(f"{name}: no such session file")
    raise InputError(unknown("session", name, packaged))


def open_session(name: str, overrides: Mapping[str, Any] | None = None) -> Session:
    """Load a session. Overrides whose value is None are left to the file."""
    given = {key: value for key, value in (overrides or {}).items() if value is not None}
    return load_session(find_session(name), given)
