"""Writes the files that commands make, and never in the place of something that would be lost."""

import hashlib
import re
import shutil
import uuid
from collections.abc import Collection
from pathlib import Path

import click

from cba_core.errors import InputError
from cba_core.storage import store

force_option = click.option("--force", is_flag=True, help="Replace the output file, whatever it holds.")
# The last line of a page: a digest that shows whether it was edited, and what it was made from.
_STAMP = re.compile(rb"(.*)\n%?<!-- cba (\w+) from ([^\n]*) -->\n", re.DOTALL)


def check_output(
    file: Path, force: bool = False, content: bytes = b"", sources: Collection[str] = ()
) -> None:
    """A file may be replaced by `content` that begins with all of it, and a page by one from all its sources."""
    if file.resolve().name in (store.FILE_NAME, *store.COMPANIONS):
        raise InputError(f"{file}: that is a session's own record; choose another name")
    if not file.absolute().parent.is_dir():
        raise InputError(f"{file}: the folder {file.parent} does not exist")
    if force or not file.is_file():
        return
    with file.open("rb") as existing:
        old = existing.read(len(content) + 2**26)
    stamp = _STAMP.fullmatch(old)
    if stamp and stamp[2].decode() == _digest(stamp[1]) and set(stamp[3].decode().split()) <= set(sources):
        return
    if not content.startswith(old):
        raise InputError(
            f"{file}: it holds something that would be lost; choose another name, or add --force"
        )


def write_output(file: Path, text: str | bytes, force: bool, sources: Collection[str] = ()) -> None:
    content = text.encode() if isinstance(text, str) else text
    if sources:
        comment = "%" * content.startswith(b"%PDF")
        content += f"\n{comment}<!-- cba {_digest(content)} from {' '.join(sources)} -->\n".encode()
    check_output(file, force, content, sources)
    if file.exists() and not file.is_file():
        file.write_bytes(content)
        return
    # A full disk or a kill must leave the old file whole.
    target = file.resolve()
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    try:
        draft.write_bytes(content)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    except OSError as error:
        raise OSError(f"{file}: {error.strerror}") from None
    finally:
        draft.unlink(missing_ok=True)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
