"""Loads the Python that a session file names."""

import importlib
import runpy
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cba_core.errors import USERS_FAULTS, Failure, InputError, unknown
from cba_core.plugins.slow_calls import watched

_LOADED: set[str] = set()


@contextmanager
def users_faults() -> Iterator[None]:
    """An error in a file that the user named is bad input, and is told by its place there."""
    try:
        yield
    except (InputError, Failure):
        raise
    except USERS_FAULTS as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in _LOADED]
        if not frames:
            raise
        place = f"{frames[-1].filename}: line {frames[-1].lineno}"
        raise InputError(f"{place}: {type(error).__name__}: {error}") from error


def import_from(folder: Path) -> None:
    """Let modules beside the session file be imported. Last in line, they hide no installed package."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def load_object(reference: str, folder: Path) -> Any:
    """Find `FILE.py:NAME`, relative to the folder, or `MODULE:NAME`."""
    source, _, name = reference.rpartition(":")
    if not source:
        raise InputError(f"expected FILE.py:NAME or MODULE:NAME, got {reference!r}")
    import_from(folder)
    try:
        with watched(f"loading {source}"):
            if source.endswith(".py"):
                _LOADED.add(str(folder / source))
                members = runpy.run_path(str(folder / source))
            else:
                members = vars(importlib.import_module(source))
    except USERS_FAULTS as error:
        raise InputError(f"cannot load {source}: {type(error).__name__}: {error}") from error
    if name not in members:
        raise InputError(f"{source}: {unknown('name', name, (key for key in members if key[0] != '_'))}")
    return members[name]
