"""Guards for the files that commands write."""

from pathlib import Path

from cba_core.errors import InputError
from cba_core.storage import store
from cba_core.teacher import stop_state


def check_output(file: Path) -> None:
    """Refuse an output file that has no folder to go in, or that would replace part of a session's record."""
    name = file.resolve().name
    if name.startswith(store.FILE_NAME) or name == stop_state.FILE_NAME:
        raise InputError(f"{file}: that is a session's own record; choose another name")
    if not file.absolute().parent.is_dir():
        raise InputError(f"{file}: the folder {file.parent} does not exist")
